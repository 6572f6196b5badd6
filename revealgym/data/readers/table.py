"""`Table`: the typed columns that every table becomes, from a file or from a data frame."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from revealgym.data.readers import guesses
from revealgym.errors import RevealError
from revealgym.kinds.columns import Notation, text_of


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

    def numbers(self, columns: Sequence[int]) -> np.ndarray:
        """float32 (rows, columns), with NaN for a missing value."""
        chosen = self.frame[list(columns)]
        values = np.empty(chosen.shape, np.float32)
        is_typed = np.array([dtype.kind in "biuf" for dtype in chosen.dtypes])
        with np.errstate(over="ignore"):
            values[:, is_typed] = chosen.loc[:, is_typed].to_numpy(np.float32, na_value=np.nan)
            for at in np.flatnonzero(~is_typed).tolist():
                values[:, at] = self.numbers_in(columns[at])
        infinite = np.isinf(values).any(1)
        if infinite.any():
            place = self.place(int(infinite.argmax()))
            raise RevealError(f"{place} has a value too large for float32")
        return values

    def numbers_in(self, column: int, advice: str = "") -> np.ndarray:
        """float64, from a column of text."""
        codes, cells = pd.factorize(self.frame[column])
        numbers = [self.notation.number_in(cell) for cell in cells]
        if None in numbers:
            code = numbers.index(None)
            raise RevealError(
                f"{self.place(int((codes == code).argmax()))}: {cells[code]!r:.40} is neither a "
                f"number nor NaN, in {self.names[column]!r}{self._about_marks(cells[code])}{advice}"
            )
        return np.array([*numbers, np.nan], float)[codes]

    def _about_marks(self, cell: object) -> str:
        if not guesses.SEPARATED.fullmatch(str(cell).strip()):
            return ""
        return (
            f". This file's decimal mark is {self.notation.decimal!r}, so write every number with "
            "that, and with no mark for thousands"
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
