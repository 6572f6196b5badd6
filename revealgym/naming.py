"""Find a user's object from its name, as in `package.module:name`."""

import importlib
import re
import sys
from operator import attrgetter
from pathlib import Path
from typing import Any

from revealgym.errors import RevealError


def is_import_name(text: str) -> bool:
    return re.fullmatch(r"[\w.]+:[\w.]+", text) is not None and not Path(text).exists()


def import_object(name: str) -> Any:
    module, attribute = name.split(":")
    # A console script, unlike `python -m`, does not look in the working folder by itself.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        return attrgetter(attribute)(importlib.import_module(module))
    except Exception as error:
        raise RevealError(f"cannot import {name}: {type(error).__name__}: {error}") from error


def build_object(factory: Any, name: str) -> Any:
    try:
        return factory()
    except Exception as error:
        raise RevealError(f"calling {name}() failed: {type(error).__name__}: {error}") from error
