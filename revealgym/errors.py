"""The error and the warning that bad input gets, and the checks that many modules share."""

import math
import sysconfig
import traceback
import warnings
from collections.abc import Iterable
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np


class RevealError(ValueError):
    """Bad input. The message names the cause, and the command line prints it alone."""


class RevealWarning(UserWarning):
    """Something worth knowing about a result that is right, such as a column that was left out."""


def warn(message: str) -> None:
    warnings.warn(message, RevealWarning, stacklevel=2)


def some_of(names: Iterable[object], most: int = 5) -> str:
    texts = [repr(str(name)) for name in names]
    return ", ".join(texts[:most]) + (f" and {len(texts) - most:,} more" if texts[most:] else "")


def located(error: BaseException) -> str:
    """An error from a user's own code, with the last line of theirs that it passed through."""
    here = Path(__file__).parent
    layers = [
        here,
        *(top / name for top in (here, here.parent) for name in ("policies", "benchmarks")),
    ]
    libraries = [Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")]
    theirs = [
        f" ({frame.filename}, line {frame.lineno})"
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith("<frozen")
        and not any(map(Path(frame.filename).is_relative_to, layers + libraries))
    ]
    return f"{type(error).__name__}: {error}{''.join(theirs[-1:])}"


def check_choice(name: str, value: object, choices: Iterable[str]) -> None:
    choices = list(choices)
    if not isinstance(value, str) or value not in choices:
        raise RevealError(f"unknown {name} {value!r}: choose from {', '.join(choices)}")


def check_integer(name: str, value: Any, low: int, high: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise RevealError(f"{name} must be an integer {_span(low, high)}, not {value!r}")
    return int(value)


def check_number(name: str, value: Any, low: float, high: float = math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        raise RevealError(f"{name} must be a number {_span(low, high)}, not {value!r}")
    return float(value)


def with_python_numbers(config: Any) -> None:
    """Turn NumPy's numbers in a frozen dataclass into Python's, which JSON can hold."""
    for name, value in vars(config).items():
        if isinstance(value, tuple | list | np.ndarray):
            object.__setattr__(config, name, tuple(np.asarray(value).tolist()))
        elif isinstance(value, np.generic):
            object.__setattr__(config, name, value.item())


def _span(low: float, high: float) -> str:
    return f"of at least {low}" if high == math.inf else f"from {low} to {high}"
