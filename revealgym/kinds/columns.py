"""A column of a table knows how to read a cell, for every split and for a `Stream` alike."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from numbers import Real

import numpy as np

from revealgym._support.spelling import spelling_of
from revealgym.errors import RevealError

# Python's float() also takes 1_000, and words such as "infinity".
NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
# The one list of missing marks, for every column of every text file.
MISSING = ("", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null")
MISSING_IN_ANY_CASE = {mark.lower() for mark in MISSING} | {"<na>"}
MISSING_IN_PANDAS = ("nan", "NaN", "<NA>", "NaT")  # the text of its own missing values
TRUTHS = {"true": 1.0, "false": 0.0}


@dataclass(frozen=True)
class Notation:
    """How a text file writes its cells. A typed source, such as a data frame, needs none."""

    decimal: str = "."
    missing: tuple[str, ...] = ()

    def is_missing(self, cell: object) -> bool:
        if isinstance(cell, str):
            return cell.strip() in self.missing
        return cell is None or str(cell) in MISSING_IN_PANDAS

    def number_in(self, cell: object) -> float | None:
        """The cell's number, NaN if it is missing, and None if it is neither."""
        if self.is_missing(cell):
            return math.nan
        if isinstance(cell, Real | Decimal | np.bool_):
            return float(cell)
        text = text_of(cell)
        if self.decimal != ".":
            if "." in text:  # it may mark thousands
                return None
            text = text.replace(self.decimal, ".")
        return float(text) if NUMBER.fullmatch(text) else TRUTHS.get(text.lower())


@dataclass(frozen=True)
class Column:
    name: str
    categories: tuple[str, ...]  # none for a column of numbers
    notation: Notation

    @property
    def unknown(self) -> int:
        """The code of every category that the training data lacks."""
        return len(self.categories)

    def read(self, cells: Iterable[object]) -> np.ndarray:
        """float64: each cell's number or the position of its category, and NaN if it is missing."""
        read_one = self._category_of if self.categories else self._number_of
        return np.array([read_one(cell) for cell in cells], float)

    def _number_of(self, cell: object) -> float:
        number = self.notation.number_in(cell)
        if number is None and text_of(cell) in MISSING:  # as pandas leaves some in a frame
            return math.nan
        if number is None:
            raise RevealError(f"the column {self.name!r} holds numbers, and not {cell!r:.40}")
        return number

    def _category_of(self, cell: object) -> float:
        text = text_of(cell)
        if isinstance(cell, str) and text in self._by_text:
            return self._by_text[text]
        if self.notation.is_missing(cell) or text in MISSING_IN_PANDAS:
            return math.nan
        if text in self._by_text:
            return self._by_text[text]
        if not isinstance(cell, str):  # pandas reads the code "01" as 1 when it is left to itself
            return self._by_number.get(self.notation.number_in(cell), self.unknown)
        return self._by_spelling.get(spelling_of(text), self.unknown)

    @cached_property
    def _by_text(self) -> dict[str, int]:
        return {text: code for code, text in enumerate(self.categories)}

    @cached_property
    def _by_spelling(self) -> dict[object, int]:
        return _unambiguous([spelling_of(text) for text in self.categories])

    @cached_property
    def _by_number(self) -> dict[object, int]:
        return _unambiguous([self.notation.number_in(text) for text in self.categories])


def text_of(cell: object) -> str:
    """A cell as the name of a category. pandas turns whole numbers into floats beside a gap."""
    if isinstance(cell, bytes):
        return cell.decode().strip()
    if isinstance(cell, float | np.floating) and cell.is_integer():
        return str(int(cell))
    return str(cell).strip()


def _unambiguous(keys: list[object]) -> dict[object, int]:
    codes: dict[object, list[int]] = {}
    for code, key in enumerate(keys):
        codes.setdefault(key, []).append(code)
    return {key: each[0] for key, each in codes.items() if len(each) == 1 and key is not None}
