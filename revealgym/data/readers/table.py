"""`Table`: the typed columns that every table becomes, from a file or from a data frame."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from revealgym.data.readers import guesses
from revealgym.errors import RevealError
from revealgym.kinds.columns import MISSING, Notation, text_of


class Table:
    """Columns by their position, with the types that their source gave them."""

    def __init__(
        self,
        frame: pd.DataFrame,
        header: Sequence[str] | None,
        lines: Sequence[int] | None = None,
        notation: Notation | None = None,
    ) -> None:
        """`lines` says where in a file each row stands. A text file has a `notation`."""
        self.frame = frame.set_axis(range(frame.shape[1]), axis=1).reset_index(drop=True)
        self.header = None if header is None else [str(name).strip() for name in header]
        self.rows, self.width = frame.shape
        self.names = self.header or [f"column {column + 1}" for column in range(self.width)]
        self.notation = notation or Notation()
        self.is_text_file = notation is not None
        self._among_numbers = notation or replace(self.notation, missing=MISSING)
        self.label: str | None = None  # the column that its format names as the label
        self.is_ucr = False  # whether it has the form of that archive's files
        self._lines = lines

    @classmethod
    def of_frame(cls, frame: pd.DataFrame) -> "Table":
        """An index that has a name is a column too."""
        if any(frame.index.names):
            frame = frame.reset_index(allow_duplicates=True)
        return cls(frame.infer_objects(), list(frame.columns))

    def place(self, row: int) -> str:
        return f"row {row}" if self._lines is None else f"line {self._lines[row]}"

    def text(self, column: int) -> np.ndarray:
        """An object array, with "" for a missing value."""
        codes, cells = self.distinct(column)
        return np.append(cells, "")[codes]

    def distinct(self, column: int) -> tuple[np.ndarray, np.ndarray]:
        """Each row's place among the column's distinct texts, or -1 for a missing value."""
        codes, cells = pd.factorize(self.frame[column])
        texts = [None if self.notation.is_missing(cell) else text_of(cell) for cell in cells]
        places, merged = pd.factorize(np.array(texts, object))
        return np.append(places, -1)[codes], merged

    def filled(self, column: int, what: str) -> tuple[np.ndarray, np.ndarray]:
        """As `distinct`, for a column in which nothing may be missing."""
        codes, cells = self.distinct(column)
        if codes.min() < 0:
            raise RevealError(f"{self.place(int(codes.argmin()))} has no {what}")
        return codes, cells.astype(str)

    def holds_lists(self, column: int) -> bool:
        return np.ndim(self.frame[column].iloc[0]) > 0

    def holds_numbers(self, column: int) -> bool:
        """A few words among numbers are slips, which `numbers` refuses."""
        cells = self.frame[column].dropna()
        if cells.dtype.kind in "biufmM" or self.holds_lists(column):
            return cells.dtype.kind in "biuf"
        return not guesses.is_text(cells.iloc[:: len(cells) // 1000 + 1].to_numpy())

    def numbers(self, columns: Sequence[int], dtype: type = np.float32) -> np.ndarray:
        """An array (rows, columns), with NaN for a missing value."""
        chosen = self.frame[list(columns)]
        values: np.ndarray = np.empty(chosen.shape, dtype)
        is_typed = np.array([each.kind in "biuf" for each in chosen.dtypes])
        with np.errstate(over="ignore"):
            values[:, is_typed] = chosen.loc[:, is_typed].to_numpy(dtype, na_value=np.nan)
            for at in np.flatnonzero(~is_typed).tolist():
                values[:, at] = self.numbers_in(columns[at])
        infinite = np.isinf(values).any(1)
        if infinite.any():
            place = self.place(int(infinite.argmax()))
            raise RevealError(f"{place} has a value too large for float32")
        return values

    def numbers_in(self, column: int) -> np.ndarray:
        """float64, from a column of text."""
        codes, cells = pd.factorize(self.frame[column])
        numbers = [self._among_numbers.number_in(cell) for cell in cells]
        if None in numbers:
            raise RevealError(f"{self.not_a_number(column)}, in {self.names[column]!r}")
        return np.array([*numbers, np.nan], float)[codes]

    def not_a_number(self, column: int) -> str:
        """Words on the first cell that is neither a number nor missing, or "" if there is none."""
        codes, cells = pd.factorize(self.frame[column])
        for code, cell in enumerate(cells):
            if self._among_numbers.number_in(cell) is None:
                place = self.place(int((codes == code).argmax()))
                return f"{place}: {cell!r:.40} is neither a number nor NaN{self._about_marks(cell)}"
        return ""

    def settle_type(self, column: int, is_category: bool) -> None:
        """Turn text that is all numbers into numbers, and tidy the other text of a file.

        A frame's text stays text, unless pandas left it so because of a missing mark.
        """
        cells = self.frame[column]
        if (
            cells.dtype.kind in "biufmM"
            or cells.dtype.name == "category"
            or self.holds_lists(column)
        ):
            return
        if not is_category and not self.not_a_number(column):
            stripped = {cell.strip() for cell in cells.unique() if isinstance(cell, str | bytes)}
            if self.is_text_file or not stripped or not stripped.isdisjoint(MISSING):
                self.frame[column] = self.numbers_in(column)
        elif self.is_text_file:
            codes, texts = self.distinct(column)
            if set(texts) != set(cells.dropna().unique()):
                self.frame[column] = pd.Series(
                    np.append(texts, np.array([None]))[codes], dtype=object
                )

    def _about_marks(self, cell: object) -> str:
        if not guesses.SEPARATED.fullmatch(str(cell).strip()):
            return ""
        return (
            f" (write every number with the decimal mark {self.notation.decimal!r}, and with no "
            "mark for thousands)"
        )

    def labels(self, column: int) -> tuple[np.ndarray, np.ndarray]:
        """As `filled`, but whole numbers if they all are. A stray word among numbers is a slip."""
        codes, cells = self.filled(column, "label")
        if self.frame[column].dtype.kind == "b":
            return codes, cells
        is_word = np.array(
            [cell.isalpha() or self.notation.number_in(cell) is None for cell in cells]
        )
        if is_word.all() or is_word[codes].sum() > max(len(codes) // 100, 1):
            return codes, cells
        numbers = np.array([self.notation.number_in(cell) for cell in cells], float)
        is_odd = is_word if is_word.any() else numbers % 1 != 0
        if is_odd.any():
            row = int(is_odd[codes].argmax())
            cause = "" if is_word.any() else ": classes are whole, and regression will not do"
            raise RevealError(
                f"{self.place(row)} has the label {str(cells[codes[row]])!r} among numbers{cause}. "
                f"If {self.names[column]!r} is not the label, {guesses.SAY_LABEL}"
            )
        # Such as 01 and 1, which `as_labels` judges.
        are_spellings = len(np.unique(numbers)) < len(cells)
        return codes, cells if are_spellings else numbers
