"""Let a long run save its work on SIGTERM, as it does on Ctrl-C."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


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
