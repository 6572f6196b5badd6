"""Find a user's object from its name, as in `package.module:name`."""

import pkgutil
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from revealgym.errors import RevealError, located


def is_import_name(text: str) -> bool:
    return re.fullmatch(r"[\w.]+:[\w.]+", text) is not None and not Path(text).exists()


def is_module(source: object) -> bool:
    """Whether it is a torch module. One cannot exist before torch is imported, which is slow."""
    return "torch" in sys.modules and isinstance(source, sys.modules["torch"].nn.Module)


@contextmanager
def working_folder_importable() -> Iterator[None]:
    """A console script, unlike `python -m`, does not look in the working folder by itself."""
    folder = str(Path.cwd())
    if folder in sys.path:
        yield
        return
    sys.path.append(folder)
    try:
        yield
    finally:
        sys.path.remove(folder)


def import_object(name: str) -> Any:
    try:
        with working_folder_importable():
            return pkgutil.resolve_name(name)
    except Exception as error:
        raise RevealError(f"cannot import {name}: {located(error)}") from error


def build_object(factory: Callable[[], object], name: str) -> object:
    try:
        with working_folder_importable():
            return factory()
    except Exception as error:
        raise RevealError(f"calling {name}() failed: {located(error)}") from error
