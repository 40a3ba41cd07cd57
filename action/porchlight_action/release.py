"""Fetches the gate from the release that the Action's own tag names."""

from __future__ import annotations

import hashlib
import http.client
import io
import os
import platform
import re
import sys
import tarfile
import urllib.request

from . import runner

MAX_BYTES = 200 << 20
TIMEOUT_SECONDS = 60
MACHINES = {"x86_64": "x64", "amd64": "x64", "aarch64": "arm64"}


def program(name: str) -> bytes | None:
    """None where there is no release to be had. A branch or a commit has none, since its source may differ from any."""
    tag, repository = os.environ.get("ACTION_REF", ""), os.environ.get("ACTION_REPOSITORY", "")
    if not repository or not re.fullmatch(r"v\d+\.\d+\.\d+[\w.-]*", tag):
        return None
    machine = platform.machine().lower()
    asset = f"porchlight-{sys.platform}-{MACHINES.get(machine, machine)}.tar.gz"
    folder = f"{os.environ['GITHUB_SERVER_URL']}/{repository}/releases/download/{tag}"
    try:
        sums, archive = _download(f"{folder}/SHA256SUMS"), _download(f"{folder}/{asset}")
    except (OSError, http.client.HTTPException):
        runner.annotate("notice", f"{asset} of release {tag} could not be fetched, so Porchlight is built from source.")
        return None
    if [hashlib.sha256(archive).hexdigest().encode(), asset.encode()] not in map(bytes.split, sums.splitlines()):
        why = f"{asset} of release {tag} does not match its checksum; run the job again, or name the Action by a commit"
        raise runner.Stop(runner.COULD_NOT_JUDGE, why)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        member = files.extractfile(name) if name in files.getnames() else None
        return member.read(MAX_BYTES) if member else None


def _download(url: str) -> bytes:
    with urllib.request.urlopen(url, timeout=TIMEOUT_SECONDS) as response:
        return bytes(response.read(MAX_BYTES))
