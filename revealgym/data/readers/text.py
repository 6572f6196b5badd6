"""Read a CSV file or one of its relatives: look at its first lines, and then call pandas once."""

import csv
import re
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from revealgym import limits
from revealgym.data.readers.opening import lines_of, naming, open_text
from revealgym.data.readers.table import Table
from revealgym.errors import RevealError
from revealgym.kinds.columns import MISSING, NUMBER, Notation

SEPARATORS = (";", "\t", " ", ",")  # on a tie, the first: beside another mark, commas are decimal
SAMPLE_LINES = 200
SAMPLE_CHARACTERS = 200_000
WITH_COMMA = re.compile(r"[+-]?\d+,\d+([eE][+-]?\d+)?")
WITH_POINTS = re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+,\d+")  # for thousands, as in 1.234,5
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")

Rows = list[list[str]]


@dataclass(frozen=True)
class Dialect:
    separator: str
    decimal: str
    header: list[str] | None
    first_line: int  # of data, counted from 0
    width: int  # with any empty cells at the end of a line


def read_text(
    path: Path,
    suffix: str,
    is_header: Callable[[Rows], bool],
    as_text: Callable[[list[str] | None, int], Iterable[int]],
    most_rows: int,
    not_missing: Collection[str] = (),
    check_width: Callable[[int], None] = lambda cells: None,
) -> Table:
    """The table in a text file.

    Args:
        path: The file.
        suffix: That of its format.
        is_header: Whether the first of a table's first rows names the columns.
        as_text: From the header and the width, the columns in which "007" is not "7".
        most_rows: Reading stops past this many.
        not_missing: Missing marks that the user has declared to be the names of classes.
        check_width: Refuses a row of too many cells, before the file is parsed.
    """
    dialect = _dialect_of(path, suffix, is_header)
    check_width(dialect.width)
    notation = Notation(dialect.decimal, tuple(m for m in MISSING if m not in not_missing))
    most_rows = min(most_rows, limits.MAX_BYTES // (4 * dialect.width))
    try:
        with open_text(path) as file, warnings.catch_warnings(action="ignore"):
            for _ in range(dialect.first_line):
                file.readline()
            frame = pd.read_csv(
                file,
                sep=r"\s+" if dialect.separator == " " else dialect.separator,
                decimal=notation.decimal,
                na_values=notation.missing,
                keep_default_na=False,
                header=None,
                names=range(dialect.width),
                index_col=False,
                dtype=dict.fromkeys(as_text(dialect.header, dialect.width), str),
                skipinitialspace=True,
                skip_blank_lines=False,  # so that a row knows its line
                nrows=most_rows + 1,
            )
    except pd.errors.ParserError as error:
        _check_cells(path, dialect, dialect.width)
        raise RevealError(f"its quotation marks do not pair up ({str(error).strip()})") from error
    if len(frame) > most_rows:
        raise RevealError(f"it has more rows than the limit of {most_rows:,}")

    frame = _without_filler(frame, dialect.header)
    if frame.shape[1] and frame.iloc[:, -1].isna().any():  # pandas pads a short row in silence
        _check_cells(path, dialect, frame.shape[1])
    header = dialect.header and (dialect.header + [""] * dialect.width)[: frame.shape[1]]
    table = Table(frame, header, frame.index + dialect.first_line + 1, notation)
    table.is_ucr = suffix != ".csv"
    return table


def _dialect_of(path: Path, suffix: str, is_header: Callable[[Rows], bool]) -> Dialect:
    sample = _first_lines(path)
    if "".join(sample[:3]).lstrip().lower().startswith(("<!doctype", "<html")):
        raise RevealError("it is a web page, not data: download the raw file")
    separators = [mark for mark in SEPARATORS if mark != " " or suffix in (".txt", "")]
    by_separator = {mark: list(_rows_of(sample, mark)) for mark in separators}
    separator = max(separators, key=lambda mark: _regularity(by_separator[mark], mark))
    rows = by_separator[separator]
    if not rows:
        return Dialect(separator, ".", None, 0, 1)
    usual = _usual_width(rows)
    start = next(i for i, (_, cells) in enumerate(rows) if not _is_title(cells, usual))
    table = [cells for _, cells in rows[start:]]
    width = max(map(len, table))
    with naming(f"line {rows[start][0]}"):
        limits.check_at_most(width, limits.MAX_COLUMNS, "columns")

    header = _trimmed(table[0]) if is_header([_trimmed(cells) for cells in table]) else None
    data = rows[start + bool(header) :]
    if header and _has_row_names(len(table[0]), table[1:]):
        header = ["", *header]
    for line, cells in data if header else ():
        if len(_trimmed(cells)) > len(header or ()):
            raise _uneven(line, len(cells), len(header or ()))
    # A title or a header may run over several lines, so count from where the last one ends.
    before = rows[: start + bool(header)]
    first_line = before[-1][0] if before else 0
    return Dialect(separator, _decimal_of(data), header, first_line, width)


def _has_row_names(named: int, rows: Rows) -> bool:
    """R's write.table gives each row a name, and the header no cell for it."""
    is_longer = all(len(cells) == named + 1 for cells in rows) and any(row[-1] for row in rows)
    return is_longer and len({cells[0] for cells in rows}) == len(rows)


def _first_lines(path: Path) -> list[str]:
    sample: list[str] = []
    size = 0
    for line in lines_of(path):
        sample.append(line)
        size += len(line)
        if len(sample) >= SAMPLE_LINES or (size > SAMPLE_CHARACTERS and len(sample) >= 8):
            break
    return sample


def _rows_of(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """The cells of each row that has any, and the number of the line on which it ends."""
    if separator == " ":
        lines = (" ".join(line.split()) for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield reader.line_num, cells
    except csv.Error:  # a cell that is too long, which a wrong separator gives
        return


def _usual_width(rows: list[tuple[int, list[str]]]) -> int:
    widths, counts = np.unique([len(cells) for _, cells in rows], return_counts=True)
    return int(widths[::-1][counts[::-1].argmax()])


def _regularity(rows: list[tuple[int, list[str]]], separator: str) -> tuple[bool, float]:
    """The true separator cuts most rows into equally many cells, and leaves no other one behind."""
    if not rows or (usual := _usual_width(rows)) == 1:
        return False, 0
    full = [cells for _, cells in rows if len(cells) == usual]
    # A cell such as "1,0.5,7" or "3," shows that the comma separates, and this mark does not.
    hides_commas = separator != "," and any(
        re.search(r"\d,[^,\s]*,|[\d.],$|\.\d+,\d", cell) and not WITH_POINTS.fullmatch(cell)
        for cell in full[-1]
    )
    return not hides_commas, round(len(full) / len(rows), 1)


def _is_title(cells: list[str], usual_width: int) -> bool:
    filled = [cell.strip() for cell in cells if cell.strip()]
    is_short = len(filled) <= max((usual_width - 1) // 2, min(usual_width - 1, 1))
    has_no_data = not any(NUMBER.fullmatch(cell) for cell in filled[:1])
    return (
        is_short
        and has_no_data
        and (len(cells) != usual_width or len(filled) == 1 < usual_width - 1)
    )


def _trimmed(cells: list[str]) -> list[str]:
    """Without the empty cells at the end."""
    stripped = [cell.strip() for cell in cells]
    while stripped and not stripped[-1]:
        stripped.pop()
    return stripped


def _decimal_of(rows: list[tuple[int, list[str]]]) -> str:
    with_comma = [
        (line, cell)
        for line, cells in rows
        for cell in cells
        if "," in cell and WITH_COMMA.fullmatch(cell.strip())
    ]
    if not with_comma:
        return "."
    if any(not THOUSANDS.fullmatch(cell.strip()) for _, cell in with_comma):
        return ","
    line, cell = with_comma[0]
    raise RevealError(
        f"line {line}: the comma in {cell!r} may mark decimals or thousands: write numbers with a "
        "decimal point alone"
    )


def _without_filler(frame: pd.DataFrame, header: list[str] | None) -> pd.DataFrame:
    """Without blank rows, a header that comes again in joined files, and empty last columns."""
    first = frame[0]
    suspects = first.isna()
    if suspects.any():
        frame = frame.drop(index=frame.index[suspects][frame[suspects].isna().all(axis=1)])
    if header and frame[len(header) - 1].dtype.kind not in "biuf":
        last = len(header) - 1
        suspects = frame[frame[last].isin([header[last]])].iloc[:, : len(header)]
        cells = suspects.to_numpy(object, na_value="").astype(str)  # far quicker than by column
        is_header = (cells == header).all(axis=1)
        if is_header.any():
            frame = frame.drop(index=suspects.index[is_header])
    width = frame.shape[1]
    while width > len(header or [""]) and frame[width - 1].isna().all() and header:
        width -= 1
    return frame.iloc[:, :width]


def _check_cells(path: Path, dialect: Dialect, width: int) -> None:
    for line, cells in _rows_of(lines_of(path), dialect.separator):
        is_uneven = len(cells) < width or len(cells) > dialect.width
        if line > dialect.first_line and is_uneven:
            raise _uneven(line, len(cells), width)


def _uneven(line: int, cells: int, width: int) -> RevealError:
    return RevealError(
        f"line {line} has {cells} cells, but the table has {width} columns: the file may be "
        "truncated, or have commas within numbers. Pad a short row with NaN"
    )
