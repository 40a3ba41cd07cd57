"""Installs the gate: from its release where there is one, or else from the Action's own checkout."""

from __future__ import annotations

import hashlib
import os
import platform
import shutil
import subprocess
from pathlib import Path

from . import release, runner

SOURCE = Path(__file__).resolve().parents[2]
BUILT_FROM = ("Cargo.toml", "Cargo.lock", "config", "core", "gate")


def _program() -> Path:
    return Path(os.environ["RUNNER_TEMP"], "porchlight-bin", "porchlight.exe" if os.name == "nt" else "porchlight")


def source_digest(source: Path) -> str:
    """A workflow's hashFiles() cannot see an Action's checkout, and a branch's name says nothing of its content."""
    digest = hashlib.sha256()
    for top in (source / name for name in BUILT_FROM):
        for path in filter(Path.is_file, [top, *sorted(top.rglob("*"))]):
            digest.update(path.relative_to(source).as_posix().encode() + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()[:32]


def identify() -> int:
    system = "-".join([platform.system(), platform.machine(), *filter(None, platform.libc_ver())])
    runner.set_outputs({"key": f"porchlight-{system}-{source_digest(SOURCE)}", "program": str(_program())})
    return runner.PASS


def install() -> int:
    program = _program()
    try:
        released = release.program(program.name)
    except runner.Stop as stop:
        runner.annotate("error", str(stop))
        return stop.code
    if released is None:
        return _build(program)
    program.parent.mkdir(exist_ok=True)
    program.write_bytes(released)
    program.chmod(0o755)
    return runner.PASS


def _build(program: Path) -> int:
    way_out = "install a current stable Rust in an earlier step, or name a built program in the input `porchlight`"
    cargo = shutil.which("cargo")
    if cargo is None:
        runner.annotate("error", f"there is no cargo to build Porchlight with; {way_out}")
        return runner.BAD_INPUT
    target = Path(os.environ["RUNNER_TEMP"], "porchlight-target")
    command = [cargo, "build", "--release", "--locked", "--package", "porchlight-gate", "--target-dir", str(target)]
    if subprocess.run(command, cwd=SOURCE, check=False).returncode != 0:
        runner.annotate("error", f"Porchlight did not build; {way_out}")
        return runner.COULD_NOT_JUDGE
    program.parent.mkdir(exist_ok=True)
    shutil.copy2(target / "release" / program.name, program)
    return runner.PASS
