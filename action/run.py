"""The steps of the GitHub Action. They need nothing but Python's standard library."""

import sys

sys.dont_write_bytecode = True

from porchlight_action import install, main  # noqa: E402

STEPS = {"identify": install.identify, "install": install.install, "gate": main.run}

sys.exit(STEPS[sys.argv[1]]())
