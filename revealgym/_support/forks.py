"""Tell whether this process was forked. It is imported with the package, to note the first pid."""

import contextlib
import functools
import os
import sys
import threading

_IMPORTED_IN = os.getpid()


def is_forked() -> bool:
    if os.getpid() != _IMPORTED_IN:
        return True
    # A worker may be the first to import the package, through "revealgym:PixelReveal-v0".
    workers = sys.modules.get("multiprocessing")
    return bool(workers and workers.parent_process() and workers.get_start_method() == "fork")


def is_only_thread() -> bool:
    """Whether no other thread could be drawing random numbers. tqdm's monitor draws none."""
    return sum(type(each).__module__ != "tqdm._monitor" for each in threading.enumerate()) == 1


def one_thread_if_forked() -> None:
    """A forked child would wait for ever for the OpenMP threads of its parent."""
    if is_forked():
        _limit_threads(os.getpid())


@functools.cache
def _limit_threads(pid: int) -> None:
    with contextlib.suppress(ImportError):  # a deployed stream may do without scikit-learn
        from threadpoolctl import threadpool_limits

        threadpool_limits(1, "openmp")
