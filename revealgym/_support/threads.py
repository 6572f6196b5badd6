"""In our own command, idle threads sleep soon, since spinning is ruinous on a busy machine.

NumPy and torch read these settings once, as they load, and the command loads this package before
its `main`. So the package imports this first. In any other program it changes nothing.
"""

import os
import sys
from pathlib import Path

SLEEP_SOON = {"GOMP_SPINCOUNT": "3000", "KMP_BLOCKTIME": "0", "OPENBLAS_THREAD_TIMEOUT": "16"}

_arguments = getattr(sys, "argv", [""])
_program = sys.orig_argv[-len(_arguments)] if _arguments[:1] == ["-m"] else "".join(_arguments[:1])
if Path(_program).stem == "revealgym" and "OMP_WAIT_POLICY" not in os.environ:
    os.environ.update(SLEEP_SOON | dict(os.environ))
