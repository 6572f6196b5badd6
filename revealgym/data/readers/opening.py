"""Open a data file, whether or not it is gzipped, and say where in it an error arose."""

import gzip
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from revealgym import limits
from revealgym.errors import RevealError


def open_bytes(path: Path) -> Any:
    """The bytes decide, and not the name: browsers unpack a .gz and keep its name."""
    with path.open("rb") as file:
        start = file.read(64)
    if start.lstrip().lower().startswith((b"<!doctype", b"<html", b"<?xml")):
        raise RevealError(f"{path.name} is a web page, not data: download the raw file")
    return gzip.open(path) if start.startswith(b"\x1f\x8b") else path.open("rb")


def open_text(path: Path) -> IO[str]:
    limits.check_at_most(path.stat().st_size, limits.MAX_BYTES, "bytes")
    return io.TextIOWrapper(open_bytes(path), "utf-8-sig")


def lines_of(path: Path) -> Iterator[str]:
    total = 0
    try:
        with open_text(path) as file:
            while line := file.readline(limits.MAX_LINE + 1):
                total += len(line)
                if len(line) > limits.MAX_LINE or total > limits.MAX_BYTES:
                    limits.check_at_most(len(line), limits.MAX_LINE, "characters in a line")
                    limits.check_at_most(total, limits.MAX_BYTES, "bytes")
                if "\0" in line:
                    raise UnicodeError
                yield line
    except UnicodeError as error:
        raise RevealError("it is not UTF-8 text: save it as UTF-8, or as CSV UTF-8") from error


@contextmanager
def naming(place: str) -> Iterator[None]:
    try:
        yield
    except RevealError as error:
        raise RevealError(f"{place}: {error}") from error
