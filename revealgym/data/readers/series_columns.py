"""Tell the label column of a table of series from its time points, or say that it is ambiguous."""

import re

import numpy as np

from revealgym.data.readers.columns import INDEX_NAMES, LABEL_NAMES, number_in
from revealgym.data.readers.points import GAPS
from revealgym.errors import RevealError, some_of, warn

ADD_HEADER = "add a header that names the label column 'label', and any index 'id'"


def is_header(cells: list[str]) -> bool:
    """Names, or times beside a label's name. The name alone may be a class, as "target" is."""
    names = [cell.strip().lower() for cell in cells]
    numbers = np.array([number_in(name) for name in names])
    words = [n for n, x in zip(names, numbers, strict=True) if np.isnan(x) and n not in GAPS]
    words = [word for word in words if re.search(r"[^\W\d]", word)]  # (1.5) is a bad number
    if "label" in words or (len(words) > 1 and 2 * len(words) > len(names)):
        return True
    return bool(LABEL_NAMES & set(words)) and is_steady(numbers[~np.isnan(numbers)])


def is_steady(values: np.ndarray) -> bool:
    """Whether they only rise or only fall, as times or wavelengths do."""
    steps = np.diff(values)
    return len(steps) > 0 and bool((steps > 0).all() or (steps < 0).all())


def named_columns(header: list[str], channels: int) -> tuple[int, list[int]]:
    """The label's column, and those of the time points, which have numbers in their names."""
    names = [name.strip().lower() for name in header]
    columns = [c for c, name in enumerate(names) if name not in INDEX_NAMES]
    points = [c for c in columns if re.search(r"\d", names[c])]
    others = sorted(set(columns) - set(points))
    labels = (
        [c for c in others if names[c] == "label"]
        or [c for c in others if names[c] in LABEL_NAMES]
        or others
    )
    if len(points) < max(len(others), 2):
        raise RevealError(
            f"its columns ({some_of(header)}) do not look like time points: put one series in "
            "each row, and name the columns label, t1, t2 and so on"
        )
    if len(labels) != 1:
        found = f" among {some_of(header[c] for c in labels)}" if labels else ""
        raise RevealError(f"found no one label column{found}: name it 'label'")
    if "" in names[points[0] : points[-1]]:
        raise RevealError(f"column {names.index('', points[0]) + 1} has no name: name or delete it")
    if skipped := [header[c] for c in others if c != labels[0]]:
        warn(f"skipped the columns {some_of(skipped)}: time points have numbers in their names")
    if len(points) % channels == 0 and not all(
        _rises([names[c] for c in channel]) for channel in np.reshape(points, (channels, -1))
    ):
        warn(
            "the columns' numbers do not rise, and they were read as they stand: sort them by "
            "time, and for several channels, put one after another and give shape="
        )
    return labels[0], points


def label_is_first(first: list[str], second: np.ndarray, last: list[str], is_ucr: bool) -> bool:
    """For a table with no header. The UCR archive's files have the label first."""
    starts, ends = _kinds(first), _kinds(last)
    is_second = bool((second % 1 == 0).all()) and 1 < len(np.unique(second)) < len(second)
    is_index = starts == len(first) and (not is_ucr or is_second or 1 < ends < len(last))
    if is_index:
        raise RevealError(f"its first column never repeats, and may be an index: {ADD_HEADER}")
    if is_ucr and starts and not _is_text(last) and not (1 < ends < starts and _has_gaps(first)):
        return True
    if starts and ends and _is_text(first) != _is_text(last):
        return _is_text(first)
    if bool(starts) == bool(ends):
        raise RevealError(
            f"cannot tell whether the first or the last column is the label: {ADD_HEADER}"
            if starts
            else "neither its first nor its last column holds classes, which are whole numbers or "
            f"text: regression targets will not do. If another does, {ADD_HEADER}"
        )
    if starts and is_second:
        raise RevealError(f"its first two columns could both be the label: {ADD_HEADER}")
    return bool(starts)


def _kinds(cells: list[str]) -> int:
    """How many classes the column would have, or 0 if it cannot hold labels."""
    filled = [cell for cell in cells if cell.lower() not in GAPS]
    numbers = np.array([number_in(cell) for cell in filled])
    is_whole = bool((numbers[np.isfinite(numbers)] % 1 == 0).all())
    return len(set(filled)) if 2 * len(filled) > len(cells) and (is_whole or _is_text(cells)) else 0


def _is_text(cells: list[str]) -> bool:
    words = [cell for cell in cells if cell.lower() not in GAPS and np.isnan(number_in(cell))]
    return 2 * len(words) > len(cells)


def _has_gaps(cells: list[str]) -> bool:
    return bool((np.diff(np.unique([number_in(cell) for cell in cells])) > 1).any())


def _rises(names: list[str]) -> bool:
    """Whether one of the numbers in the names counts up, as the second does in ch0_t1."""
    if not np.isnan(times := np.array([number_in(name) for name in names])).any():
        return bool((np.diff(times) > 0).all())
    numbers = [map(float, re.findall(r"\d+(?:\.\d+)?", name)) for name in names]
    return any((np.diff(place) > 0).all() for place in zip(*numbers, strict=False))
