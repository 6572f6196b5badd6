"""The cache of traces and of fits: where it lies, and how large it may grow."""

import contextlib
import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from revealgym._support.files import ASSETS, cache_folder, sha256
from revealgym.errors import RevealError

Fitted = TypeVar("Fitted")

DEFAULT_GIGABYTES = 8.0
SPARSE = os.name != "nt"  # on Windows, a new file takes its whole size at once
PATTERNS = ("traces/*.traces", "fits/*/[!.]*")


def kept(
    key: object,
    fit: Callable[[], Fitted],
    save: Callable[[Fitted, Path], object],
    load: Callable[[Path], Fitted],
) -> Fitted:
    """The outcome of `fit`, from the disk if it is there. `key` has all else that decides it.

    A damaged file, or a disk that is full or read-only, only costs the time of a fit.
    """
    cache = cache_folder()
    if cache is None:
        return fit()
    folder = cache / "fits" / sha256(repr((_code_sha256(), key)).encode())[:32]
    with contextlib.suppress(RevealError, OSError, StopIteration):
        file = next(folder.glob("[!.]*"))
        fitted = load(file)
        with contextlib.suppress(OSError):
            file.touch()  # the least recently used go first
        return fitted
    fitted = fit()
    with contextlib.suppress(OSError):
        folder.parent.mkdir(0o700, parents=True, exist_ok=True)  # a fit tells of the user's data
        save(fitted, folder)
        shrink_to(size_limit())
    return fitted


@functools.cache
def _code_sha256() -> str:
    """Another release, or a change to this one, may fit otherwise."""
    package = ASSETS.parent
    files = {*package.rglob("*.py"), *(package / "policies").rglob("*.py")}  # which may be a link
    return sha256(*(file.read_bytes() for file in sorted(files)))


def trace_folder() -> Path | None:
    folder = cache_folder()
    return folder / "traces" if folder else None


def size_limit() -> int:
    setting = os.environ.get("REVEALGYM_CACHE_GB") or DEFAULT_GIGABYTES
    try:
        return int(float(setting) * 1e9)
    except (ValueError, OverflowError) as error:
        raise RevealError(f"REVEALGYM_CACHE_GB must be a number, not {setting!r}") from error


def cached_files() -> list[tuple[Path, os.stat_result]]:
    """The files of the cache, least recently used first."""
    folder = cache_folder()
    found = []
    for path in [each for pattern in PATTERNS for each in folder.glob(pattern)] if folder else []:
        with contextlib.suppress(FileNotFoundError):
            found.append((path, path.stat()))
    return sorted(found, key=lambda entry: entry[1].st_mtime)


def bytes_on_disk(status: os.stat_result) -> int:
    """A sparse file takes room only for the traces that it holds."""
    return min(512 * status.st_blocks, status.st_size) if SPARSE else status.st_size


def shrink_to(limit: int) -> None:
    """Remove the least recently used files. A process that has one open keeps its content."""
    files = cached_files()
    total = sum(bytes_on_disk(status) for _, status in files)
    for path, status in files:
        if total > limit or limit == 0:
            with contextlib.suppress(PermissionError):  # Windows keeps a file that is open
                path.unlink(missing_ok=True)
                total -= bytes_on_disk(status)
