"""Open a data file, whether or not it is gzipped."""

import gzip
from pathlib import Path
from typing import Any

from revealgym.errors import RevealError


def open_bytes(path: Path) -> Any:
    """The bytes decide, and not the name: browsers unpack a .gz and keep its name."""
    with path.open("rb") as file:
        start = file.read(64)
    if start.lstrip().lower().startswith((b"<!doctype", b"<html", b"<?xml")):
        raise RevealError(f"{path.name} is a web page, not data: download the raw file")
    return gzip.open(path) if start.startswith(b"\x1f\x8b") else path.open("rb")
