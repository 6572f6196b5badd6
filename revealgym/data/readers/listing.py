"""List what a person put in a folder, and tell them what was left unread."""

from collections.abc import Sequence
from pathlib import Path

from revealgym.data.labels import natural_order
from revealgym.errors import some_of, warn

SYSTEM_FILES = (".", "__MACOSX", "~$", "Thumbs.db", "desktop.ini")


def entries(folder: Path) -> list[Path]:
    """In natural order, without what systems leave behind."""
    found = [path for path in folder.iterdir() if not path.name.startswith(SYSTEM_FILES)]
    return sorted(found, key=lambda path: natural_order(path.name))


def subfolders(folder: Path) -> list[Path]:
    return [path for path in entries(folder) if path.is_dir()]


def files_in(folder: Path) -> list[Path]:
    return [path for path in entries(folder) if path.is_file()]


def report_skipped(paths: Sequence[Path], root: Path, why: str) -> None:
    if paths:
        warn(f"skipped {some_of(path.relative_to(root) for path in paths)} in {root}: {why}")
