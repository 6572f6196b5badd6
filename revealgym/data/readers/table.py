"""The one table reader: CSV and its relatives, Parquet, ARFF and data frames."""

import csv
import io
import itertools
import re
import warnings
from array import array
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from revealgym import limits
from revealgym.data.labels import MISSING
from revealgym.data.readers import guesses
from revealgym.data.readers.cells import is_word, number_in
from revealgym.data.readers.opening import lines_of, naming, open_text
from revealgym.data.readers.parquet import open_shards
from revealgym.errors import RevealError, some_of, warn

GROUPED = re.compile(r"\s*[+-]?[1-9]\d{0,2},\d{3}\s*")


class Table:
    """Columns by their position. Each becomes numbers or text when its role is known."""

    is_ucr = False  # whether it has the form of that archive's files

    def __init__(self, frame: pd.DataFrame, label: str | None = None) -> None:
        frame = frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)
        self.header: list[str] | None = [str(name).strip() for name in frame.columns]
        self.frame = frame.set_axis(range(frame.shape[1]), axis=1)
        self.rows, self.width = frame.shape
        self.label = label  # the column that its format names as the label

    @property
    def names(self) -> list[str]:
        return self.header or [f"column {column + 1}" for column in range(self.width)]

    def place(self, row: int) -> str:
        return f"row {row}"

    def require(self, columns: Sequence[int]) -> None:
        """Refuse a row that ends before these columns."""

    def as_written(self, column: int) -> pd.Series:
        return self.frame[column]

    def text(self, column: int) -> np.ndarray:
        """An object array, with "" for an empty cell."""
        codes, values = pd.factorize(self.as_written(column))
        return np.array([*(str(value).strip() for value in values), ""], object)[codes]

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
        self.require(columns)
        chosen, commas, has_points = self.frame[list(columns)], {}, False
        values = np.empty(chosen.shape, np.float32)
        is_read = np.array([dtype.kind in "biuf" for dtype in chosen.dtypes])
        with np.errstate(over="ignore"):
            values[:, is_read] = chosen.loc[:, is_read].to_numpy(np.float32, na_value=np.nan)
            for at in np.flatnonzero(~is_read).tolist():
                codes, cells = pd.factorize(
                    self.frame[columns[at]].dropna().astype(str).reindex(chosen.index)
                )
                values[:, at] = np.array([*map(number_in, cells), np.nan])[codes]
                for code, cell in enumerate(cells.tolist()):
                    if is_word(cell):
                        raise RevealError(
                            f"{self.place(int((codes == code).argmax()))}: {cell[:40]!r} is "
                            f"neither a number nor NaN, in {self.names[columns[at]]!r}"
                        )
                    has_points |= "." in cell
                    if "," in cell:
                        commas[cell] = columns[at]
        if (infinite := np.isinf(values).any(1)).any():
            raise RevealError(
                f"{self.place(int(infinite.argmax()))} has a value too large for float32"
            )
        has_points = has_points or (bool(commas) and bool((values[:, is_read] % 1 > 0).any()))
        if commas and (has_points or all(map(GROUPED.fullmatch, commas))):
            cell, column = next(iter(commas.items()))
            raise RevealError(
                f"{self.place(int((self.frame[column] == cell).argmax()))}: the comma in "
                f"{cell!r} may mark decimals or thousands: write numbers with a decimal point alone"
            )
        return values

    def filled(self, column: int, what: str) -> tuple[np.ndarray, np.ndarray]:
        """Each row's number among the distinct cells, and those cells. None may be empty."""
        self.require([column])
        codes, cells = pd.factorize(self.text(column))
        if (missing := np.array([cell.lower() in MISSING for cell in cells])).any():
            raise RevealError(f"{self.place(int(missing[codes].argmax()))} has no {what}")
        return codes, cells.astype(str)

    def labels(self, column: int) -> tuple[np.ndarray, np.ndarray]:
        """As `filled`, but numbers if they all are. A stray word among numbers is a slip."""
        codes, cells = self.filled(column, "label")
        numbers = np.array([number_in(cell) for cell in cells])
        is_text = np.isnan(numbers)
        if is_text[codes].sum() > (max(len(codes) // 100, 1) if not is_text.all() else 0):
            return codes, cells
        if (is_odd := is_text | (np.rint(numbers) != numbers)).any():
            row = int((is_text if is_text.any() else is_odd)[codes].argmax())
            raise RevealError(
                f"{self.place(row)} has the label {str(cells[codes[row]])!r} among numbers"
                + ("" if is_text.any() else ": classes are whole, and regression will not do")
                + f". If {self.names[column]!r} is not the label, {guesses.SAY_LABEL}"
            )
        if len(np.unique(numbers)) < len(cells):
            warn(f"the labels were read as numbers, which merges some of {some_of(cells)}")
        return codes, numbers


class TextTable(Table):
    """pandas pads a short row in silence, so a first pass counts the cells of every line."""

    def __init__(
        self, path: Path, suffix: str, starts: Callable[..., bool], is_header: Callable[..., bool]
    ) -> None:
        self._path, self.is_ucr, self.label, self.header = path, suffix != ".csv", None, None
        lines = lines_of(path)
        sample = list(itertools.islice(lines, 20))
        self._mark, usual = guesses.separator(sample, spaces=suffix in (".txt", ""))
        lines = itertools.chain(sample, lines)
        reader = csv.reader(
            map(str.strip, lines) if self._mark == " " else lines,
            delimiter=self._mark,
            skipinitialspace=True,
        )
        self._skipped, self._lines, self._sizes = [], array("q"), array("q")
        self.width, self._widest, heading = 0, 0, None
        for record, cells in enumerate(reader):
            size = len(cells)
            while cells and not cells[-1].strip():
                cells.pop()
            # A header comes again in files that were joined.
            if not cells or cells == heading or not (self.width or starts(cells, usual)):
                self._skipped.append(record)
                continue
            if len(cells) > self.width:
                if heading:
                    raise self._uneven(reader.line_num, size)
                with naming(f"line {reader.line_num}"):
                    limits.check_at_most(len(cells), limits.MAX_COLUMNS, "columns")
                is_first, self.width, self._widest = not self.width, len(cells), reader.line_num
                if is_first and is_header(cells):
                    heading, self.header = cells, [cell.strip() for cell in cells]
                    self._skipped.append(record)
                    continue
            self._lines.append(reader.line_num)
            self._sizes.append(size)
        self.rows = len(self._lines)
        limits.check_at_most(4 * self.rows * self.width, limits.MAX_BYTES, "bytes")

    @cached_property
    def frame(self) -> pd.DataFrame:
        return self._parsed(range(self.width), na_values=["", "NaN", "nan"])

    def as_written(self, column: int) -> pd.Series:
        """Parsed again, or "007" and "7" would be one id."""
        return self._parsed([column], dtype=str)[column]

    def place(self, row: int) -> str:
        return f"line {self._lines[row]}"

    def require(self, columns: Sequence[int]) -> None:
        if (is_short := np.array(self._sizes) <= max(columns)).any():
            raise self._uneven(self._lines[is_short.argmax()], self._sizes[is_short.argmax()])

    def _uneven(self, line: int, size: int) -> RevealError:
        return RevealError(
            f"line {line} has {size} cells, but line {self._widest} has {self.width}: the file may "
            "be truncated, or have commas within numbers or unnamed row names. Pad with NaN"
        )

    def _parsed(self, columns: Sequence[int], **options: Any) -> pd.DataFrame:
        self.require([0])
        with open_text(self._path) as file, warnings.catch_warnings(action="ignore"):
            frame = pd.read_csv(
                file, sep=r"\s+" if self._mark == " " else self._mark, header=None, index_col=False,
                names=range(max(self._sizes)), usecols=lambda c: c in columns,
                skiprows=self._skipped, skipinitialspace=True, keep_default_na=False,
                **options,
            )  # fmt: skip
        if len(frame) != self.rows:
            raise RevealError("its quotation marks do not pair up")
        return frame.reindex(columns=columns)


def read_parquet_table(paths: Sequence[Path]) -> Table:
    frames = [shard.read().to_pandas() for shard in open_shards(paths).values()]
    if len({frozenset(frame.columns) for frame in frames}) > 1:
        raise RevealError("its shards do not have the same columns")
    return Table(pd.concat(frames, ignore_index=not any(frames[0].index.names)))


def read_arff(path: Path) -> Table:
    """The class comes last. A relational attribute holds one row for each channel."""
    from scipy.io import arff  # slow to import

    lines = list(lines_of(path))
    try:
        rows, about = arff.loadarff(io.StringIO("".join(lines)))
    except (ValueError, OSError, LookupError, StopIteration, NotImplementedError) as error:
        raise RevealError(f"it is truncated, or is not dense ARFF ({error!r:.200})") from error
    columns: dict[str, Any] = {}
    for name, form in zip(about.names(), about.types(), strict=True):
        columns[name] = cells = rows[name]
        if form == "relational":
            columns[name] = [np.array(cell.tolist()) for cell in cells]
        elif form == "nominal":
            columns[name] = np.where(cells == b"?", "", cells.astype(str))
    data = itertools.dropwhile(lambda each: each[1][:5].lower() != "@data", enumerate(lines, 1))
    for number, line in data:  # SciPy drops any further cells in silence
        if line[0] != "%" and re.sub(r"'.*?'|\".*?\"", "", line).strip(", \n").count(",") >= len(
            columns
        ):
            raise RevealError(f"line {number} has more cells than the file has attributes")
    return Table(pd.DataFrame(columns), label=about.names()[-1])
