"""Write release_0_1_0/ by running the release.

    python tests/upgrade/generate.py CHECKOUT [fixture] [surface]

CHECKOUT is a checkout of commit d5ddb28, installed in CHECKOUT/.venv.
"""

import os
import sys
from pathlib import Path

if __name__ == "__main__":
    checkout = Path(sys.argv[1]).resolve()
    python = checkout / ".venv/bin/python"
    # `tests` is a namespace package: tests.support comes from CHECKOUT, tests.upgrade from here.
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(checkout), str(Path(__file__).resolve().parents[2])]),
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    arguments = [python, "-P", "-m", "tests.upgrade.recording", checkout, *sys.argv[2:]]
    os.execve(python, arguments, environment)
