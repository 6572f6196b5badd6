"""Turn cells of text into the values of a series. Nothing unreadable becomes a missing value."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from revealgym.data.labels import MISSING
from revealgym.errors import RevealError

GAPS = {*MISSING, "?", "na"}
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


@contextmanager
def naming(place: str) -> Iterator[None]:
    """Say where an error arose."""
    try:
        yield
    except RevealError as error:
        raise RevealError(f"{place}: {error}") from error


def points_in(cells: Sequence[str]) -> np.ndarray:
    with np.errstate(over="ignore"):
        try:
            values = np.array(cells, np.float32)
        except ValueError:
            values = np.array([_point(cell.strip()) for cell in cells], np.float32)
    if (infinite := np.isinf(values)).any():
        raise RevealError(f"{cells[int(infinite.argmax())].strip()!r} is too large for float32")
    return values


def _point(cell: str) -> float:
    try:
        return np.nan if cell.lower() in GAPS else float(cell.replace(",", "."))
    except ValueError:
        raise RevealError(f"{cell[:40]!r} is neither a number nor NaN") from None


class Commas:
    """Watches a table for commas that may mark thousands, and not decimals."""

    def __init__(self) -> None:
        self.first: tuple[int, str] | None = None
        self.are_decimal = self.beside_points = False

    def see(self, line: int, cells: Sequence[str]) -> None:
        text = "".join(cells)
        self.beside_points |= "." in text
        if "," in text and not self.are_decimal:
            found = [cell.strip() for cell in cells if "," in cell]
            self.first = self.first or (line, found[0])
            self.are_decimal = not all(map(GROUPED.fullmatch, found))

    def check(self) -> None:
        if self.first and (self.beside_points or not self.are_decimal):
            raise RevealError(
                f"line {self.first[0]}: the comma in {self.first[1]!r} may mark decimals or "
                "thousands: write all numbers with a decimal point, and no other mark"
            )
