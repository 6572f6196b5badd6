"""Keep a long run's work safe: from a second run, from SIGTERM, and from the next run's results."""

import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from revealgym.errors import RevealError


class Terminated(KeyboardInterrupt):
    """SIGTERM, which is how clusters end jobs. It is answered as Ctrl-C is."""


@contextmanager
def interruptible() -> Iterator[None]:
    """Raise `Terminated` on SIGTERM, unless the program has a handler of its own."""

    def interrupt(*_: object) -> None:
        raise Terminated

    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


@contextmanager
def sole_run_in(folder: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout  # slow to import

    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / ".lock").acquire(timeout=0)
    except Timeout as error:
        raise RevealError(f"another run is writing to {folder}: choose another folder") from error
    with held, interruptible():
        yield


def set_aside(folder: Path, names: Sequence[str]) -> Path:
    """Move these files of an earlier run into the next free `earlier/N`."""
    kept = next(path for n in count(1) if not (path := folder / "earlier" / str(n)).exists())
    kept.mkdir(parents=True)
    for name in names:
        if (folder / name).exists():
            (folder / name).rename(kept / name)
    return kept
