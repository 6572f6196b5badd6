"""Read CSV files that hold one image in each row, with its label."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from revealgym import limits
from revealgym.data.building import Source
from revealgym.data.readers.columns import choose_layout, labels_in, number_in, possible_layouts
from revealgym.data.readers.rows import Row, rows_of, trimmed
from revealgym.data.splits import split_named_in
from revealgym.errors import RevealError


def is_table(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith((".csv", ".tsv"))


def read_tables(paths: list[Path], pixels: int | None) -> Source:
    """Read one table, or one for each split. `pixels` counts the pixel columns, if known."""
    if len(paths) == 1:
        return Source({"train": _read_table(paths[0], pixels)})
    parts = {}
    for path in paths:
        split = split_named_in(path.name)
        if split in parts:
            raise RevealError(
                f"cannot tell which split {path.name} holds: name one file after each of train, "
                "val and test, or give the path of one file"
            )
        try:
            parts[split] = _read_table(path, pixels)
        except RevealError as error:
            raise RevealError(f"{path.name}: {error}") from error
    return Source(parts)


def _read_table(path: Path, pixels: int | None) -> tuple[np.ndarray, np.ndarray]:
    lines, values, texts = [], [], []
    rows = _rows(path)
    start = next(rows, None)
    if start is None:
        raise RevealError("it has no rows of pixels")
    width = len(start[1])
    limits.check_images((1, pixels or width - 2))
    header = start[1] if _is_header(start[1]) else None
    layouts = possible_layouts(width, header, pixels)
    needed = 1 + max(max(layout.label, *layout.pixels) for layout in layouts)
    for line, cells in itertools.chain([start], rows):
        if cells == header:  # it comes again in files that were joined
            continue
        if not needed <= len(cells) <= width:
            raise RevealError(
                f"line {line} has {len(cells)} cells, but line {start[0]} has {width}: "
                "the file is truncated, or its images have mixed sizes"
            )
        lines.append(line)
        values.append(_numbers(cells[:needed]))
        texts.append([cells[layout.label].strip() for layout in layouts])
        limits.check_array((len(values), width), 4)
    if not values:
        raise RevealError("it has a header and no images")
    table = np.stack(values)
    layout = choose_layout(layouts, table)
    images = table[:, layout.pixels]
    if not np.isfinite(images).all():
        row = np.argwhere(~np.isfinite(images))[0][0]
        raise RevealError(f"line {lines[row]} has a pixel that is NaN, empty or not a number")
    return images, labels_in(np.array(texts)[:, layouts.index(layout)], lines)


def _rows(path: Path) -> Iterator[Row]:
    """The rows from the header or first image on, without titles and blank rows."""
    rows, width = rows_of(path)
    started = False
    for line, cells in rows:
        cells = trimmed(cells)
        started = started or sum(map(bool, cells)) > max(width // 2, 3)
        if started and cells:
            yield line, cells


def _numbers(cells: list[str]) -> np.ndarray:
    """NaN stands for text, which only a label may be."""
    try:
        return np.array(cells, np.float32)
    except ValueError:
        return np.array([number_in(cell) for cell in cells], np.float32)


def _is_header(cells: list[str]) -> bool:
    inner = _numbers(cells[1:-1])
    counts_up = len(inner) > 6 and inner[1] <= 2 and (np.diff(inner[1:]) == 1).all()
    named = sum(
        cell.strip().lower() not in ("", "nan") for cell in np.array(cells[1:-1])[np.isnan(inner)]
    )
    return bool(counts_up or 2 * named > len(inner))  # pandas numbers columns that have no name
