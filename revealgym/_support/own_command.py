"""What our own command sets for its whole process. In any other program this changes nothing.

NumPy and torch read their settings once, as they load, and the command loads this package before
its `main`. So the package imports this first.
"""

import atexit
import gc
import os
import sys
from pathlib import Path

# Idle threads should not spin, which is ruinous on a busy machine.
SLEEP_SOON = {"GOMP_SPINCOUNT": "3000", "KMP_BLOCKTIME": "0", "OPENBLAS_THREAD_TIMEOUT": "16"}

_arguments = getattr(sys, "argv", [""])
_program = sys.orig_argv[-len(_arguments)] if _arguments[:1] == ["-m"] else "".join(_arguments[:1])
if Path(_program).stem == "revealgym":
    atexit.register(gc.freeze)  # a last search for garbage would take up to a second
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.update(SLEEP_SOON | dict(os.environ))
