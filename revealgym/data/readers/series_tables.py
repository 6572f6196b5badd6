"""Read tables with one series in each row: CSV, and the UCR archive's .tsv and .txt."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from revealgym import limits
from revealgym.data.readers import series_columns
from revealgym.data.readers.columns import labels_in, number_in
from revealgym.data.readers.points import Commas, naming, points_in
from revealgym.data.readers.rows import Row, rows_of, trimmed
from revealgym.errors import RevealError

Table = tuple[list[int], np.ndarray, list[str]]  # line numbers, values and labels


def read_series_table(
    path: Path, suffix: str, shape: Sequence[int] | None
) -> tuple[np.ndarray, np.ndarray]:
    rows, commas = _rows(path, spaces=suffix == ".txt"), Commas()
    channels = shape[0] if shape and len(shape) > 1 else 1
    start = next(rows, None)
    if start is None:
        raise RevealError("it has no series")
    rows = _within_limits(itertools.chain([start], rows), channels)
    if series_columns.is_header(trimmed(start[1])):
        lines, values, cells = _with_header(rows, channels, commas)
    else:
        lines, values, cells = _without_header(rows, suffix != ".csv", commas)
    commas.check()
    if (empty := np.isnan(values).all(1)).any():
        raise RevealError(f"line {lines[empty.argmax()]} has no values")
    labels = labels_in(np.array(cells), lines)
    if labels.dtype.kind == "f" and (odd := np.rint(labels) != labels).any():
        raise RevealError(
            f"line {lines[odd.argmax()]} has the label {cells[odd.argmax()]}: classes are whole "
            "numbers or text, and regression targets will not do"
        )
    return values, labels


def _rows(path: Path, spaces: bool) -> Iterator[Row]:
    """Without blank rows and titles. A short row with a number in it is a series, not a title."""
    rows, width = rows_of(path, spaces)
    started = False
    for line, cells in rows:
        if not started:
            filled = [cell for cell in cells if cell.strip()]
            started = len(filled) > max(width // 2, 1) or any(
                np.isfinite(number_in(cell)) for cell in filled
            )
        if started and trimmed(cells):
            yield line, cells


def _within_limits(rows: Iterator[Row], channels: int) -> Iterator[Row]:
    widest = 0
    for count, (line, cells) in enumerate(rows):
        widest = max(widest, len(cells) - 2)  # less a label and an index
        with naming(f"line {line}"):
            limits.check_series((count, channels, widest // channels))
        yield line, cells


def _with_header(rows: Iterator[Row], channels: int, commas: Commas) -> Table:
    header = trimmed(next(rows)[1])
    label, points = series_columns.named_columns(header, channels)
    lines, values, labels = [], [], []
    for line, cells in rows:
        if trimmed(cells) == header:  # it comes again in files that were joined
            continue
        if len(cells) <= max(label, points[-1]) or len(trimmed(cells)) > len(header):
            raise _uneven(line, len(cells), "the header", len(header))
        commas.see(line, chosen := [cells[column] for column in points])
        with naming(f"line {line}"):
            values.append(points_in(chosen))
        lines.append(line)
        labels.append(cells[label].strip())
    if not lines:
        raise RevealError("it has a header and no series")
    return lines, np.stack(values), labels


def _without_header(rows: Iterator[Row], is_ucr: bool, commas: Commas) -> Table:
    """Both ends of each row stay text until it is known which is the label."""
    lines, sizes, firsts, inners, lasts = [], [], [], [], []
    for line, cells in rows:
        filled = trimmed(cells)
        commas.see(line, filled[1:-1])
        with naming(f"line {line}"):
            if len(filled) < 2:
                raise RevealError("it needs a label and values: the file may be truncated")
            inners.append(points_in(filled[1:-1]))
        lines.append(line)
        sizes.append(len(cells))
        firsts.append(filled[0].strip())
        lasts.append(filled[-1].strip())
    widest = int(np.argmax([len(inner) for inner in inners]))
    width = len(inners[widest]) + 2
    for line, size in zip(lines, sizes, strict=True):
        if size < width:
            raise _uneven(line, size, f"line {lines[widest]}", width)
    ends = [last * (len(inner) + 2 == width) for inner, last in zip(inners, lasts, strict=True)]
    second = np.array([inner[0] if len(inner) else np.nan for inner in inners])
    is_first = series_columns.label_is_first(firsts, second, ends, is_ucr)
    labels, outers = (firsts, lasts) if is_first else (ends, firsts)
    values = np.full((len(lines), width - 1), np.nan, np.float32)
    for row, line, inner, outer in zip(values, lines, inners, outers, strict=True):
        commas.see(line, [outer])
        with naming(f"line {line}"):
            point = points_in([outer])
        row[: len(inner) + 1] = np.concatenate([inner, point] if is_first else [point, inner])
    if _starts_with_times(values, labels):
        raise RevealError(
            f"line {lines[0]} may be a header or a series: {series_columns.ADD_HEADER}"
        )
    return lines, values, labels


def _starts_with_times(values: np.ndarray, labels: list[str]) -> bool:
    """A header of numbers, such as pandas gives to columns with no name, looks like a series."""
    counts = np.arange(values.shape[1] + 1)
    label = number_in(labels[0])
    if any(np.array_equal(row, counts) for row in ([label, *values[0]], [*values[0], label])):
        return True
    is_odd = labels.count(labels[0]) == 1 and not all(map(series_columns.is_steady, values))
    return is_odd and series_columns.is_steady(values[0])


def _uneven(line: int, size: int, other: str, width: int) -> RevealError:
    return RevealError(
        f"line {line} has {size} cells, but {other} has {width}: the file may be truncated, or "
        "have commas within numbers. Pad short series with NaN"
    )
