"""Open a data file, and say where in it an error arose."""

import gzip
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from revealgym import limits
from revealgym.errors import RevealError


def open_bytes(path: Path) -> Any:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def open_text(path: Path) -> IO[str]:
    limits.check_at_most(path.stat().st_size, limits.MAX_BYTES, "bytes")
    return io.TextIOWrapper(open_bytes(path), "utf-8-sig")


def lines_of(path: Path) -> Iterator[str]:
    total = 0
    with open_text(path) as file:
        while line := file.readline(limits.MAX_LINE + 1):
            total += len(line)
            if len(line) > limits.MAX_LINE or total > limits.MAX_BYTES:
                limits.check_at_most(len(line), limits.MAX_LINE, "characters in a line")
                limits.check_at_most(total, limits.MAX_BYTES, "bytes")
            yield line


@contextmanager
def naming(place: str) -> Iterator[None]:
    try:
        yield
    except (RevealError, gzip.BadGzipFile) as error:
        raise RevealError(f"{place}: {error}") from error
    except UnicodeDecodeError as error:
        raise RevealError(
            f"{place}: it is not UTF-8 text: save it as UTF-8, or as CSV UTF-8"
        ) from error
