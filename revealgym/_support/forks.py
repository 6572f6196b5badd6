"""Tell whether this process was forked. It is imported with the package, to note the first pid."""

import os
import sys

_IMPORTED_IN = os.getpid()


def is_forked() -> bool:
    if os.getpid() != _IMPORTED_IN:
        return True
    # A worker may be the first to import the package, through "revealgym:PixelReveal-v0".
    workers = sys.modules.get("multiprocessing")
    return bool(workers and workers.parent_process() and workers.get_start_method() == "fork")
