"""The error that bad input raises, and the checks that many modules share."""

import math
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any


class RevealError(ValueError):
    """Bad input. The message names the cause, and the command line prints it alone."""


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


def _span(low: float, high: float) -> str:
    return f"of at least {low}" if high == math.inf else f"from {low} to {high}"
