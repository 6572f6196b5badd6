"""Tell a table's label column from its pixels and its index, or say that it is ambiguous."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from revealgym.data.labels import MISSING, natural_order
from revealgym.errors import RevealError, some_of, warn
from revealgym.kinds.pixels import shape_advice, square_side

LABEL_NAMES = {"label", "labels", "class", "target", "y", "category", "digit"}
INDEX_NAMES = {"", "id", "index", "unnamed: 0", "imageid", "image_id"}
UNLABELLED = ". Scores need labels: leave an unlabelled file out, or add a column named 'label'"


@dataclass(frozen=True)
class Layout:
    label: int
    pixels: list[int]


def number_in(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return np.nan


def possible_layouts(width: int, header: list[str] | None, pixels: int | None) -> list[Layout]:
    """One layout if the header decides it. Otherwise two: the label first, or last."""
    names = [name.strip().lower() for name in header or []]
    if by_name := _layout_by_name(names):
        return [by_name]
    others = [n for n in (1, 2) if (width - n == pixels if pixels else square_side(width - n))]
    if not others and (width == pixels if pixels else square_side(width)):
        raise RevealError(
            f"its {width} columns are the pixels alone, so it has no labels{UNLABELLED}"
        )
    if not others:
        raise RevealError(
            f"{width} columns are not a label, an optional index and "
            + (f"{pixels} pixels" if pixels else f"a square grey image: {shape_advice(width)}")
        )
    first = others[0] - 1
    layouts = [
        Layout(first, list(range(first + 1, width))),
        Layout(width - 1, list(range(first, width - 1))),
    ]
    return [each for each in layouts if names and names[each.label] in LABEL_NAMES] or layouts


def choose_layout(layouts: list[Layout], values: np.ndarray) -> Layout:
    """Of two layouts, the one whose label column alone passes a test, in the order of the tests."""
    if len(layouts) == 1:
        return layouts[0]
    is_indexed = layouts[0].label == 1
    if is_indexed and not _is_text(values[:, 0]) and len(np.unique(values[:, 0])) < len(values):
        raise RevealError("it has two columns besides the pixels: add a header that names 'label'")
    for test in (_is_text, _is_varied_and_whole, _is_balanced_without_gaps):
        passing = [layout for layout in layouts if test(values[:, layout.label])]
        if len(passing) == 1:
            return passing[0]
        if not passing and test is not _is_text:
            break
    raise RevealError(
        "cannot tell whether the first or the last column is the label: "
        "add a header that names it 'label'"
    )


def labels_in(cells: np.ndarray, lines: list[int]) -> np.ndarray:
    """Numbers if they all are, else text. A stray word among numbers is a slip, not a class."""
    missing = np.isin(np.char.lower(cells), MISSING)
    if missing.any():
        raise RevealError(f"line {lines[missing.argmax()]} has no label")
    numbers = np.array([number_in(cell) for cell in cells])
    is_text = np.isnan(numbers)
    if 0 < is_text.sum() <= max(len(cells) // 100, 1):
        row = is_text.argmax()
        raise RevealError(f"line {lines[row]} has the label {str(cells[row])!r} among numbers")
    if not is_text.any() and len(np.unique(numbers)) < len(spellings := np.unique(cells)):
        warn(f"the labels were read as numbers, which merges some of {some_of(spellings)}")
    return cells if is_text.any() else numbers


def _layout_by_name(names: list[str]) -> Layout | None:
    """Most columns are named alike, as in pixel1, pixel2 and so on. Those are the pixels."""
    patterns = [re.sub(r"\d+", "#", name) for name in names]
    for pattern, count in Counter(patterns).most_common(1):
        if "#" in pattern and len(names) / 2 < count < len(names):
            pixels = [column for column, each in enumerate(patterns) if each == pattern]
            if pattern.count("#") == 1:
                pixels.sort(key=lambda column: natural_order(names[column]))
            elif not _rises_in_some_order([re.findall(r"\d+", names[c]) for c in pixels]):
                warn("the pixel columns are out of order, and were read as they stand: sort them")
            others = [c for c, each in enumerate(patterns) if each != pattern]
            labels = [c for c in others if names[c] in LABEL_NAMES]
            labels = labels or [c for c in others if names[c] not in INDEX_NAMES]
            if len(labels) == 1:
                return Layout(labels[0], pixels)
            found = ", ".join(repr(names[column]) for column in others[:5])
            if not labels and square_side(count):
                raise RevealError(f"it has {found} beside the pixels, and no labels{UNLABELLED}")
            if labels:
                raise RevealError(f"found no one label column among {found}: name it 'label'")
    return None


def _rises_in_some_order(numbers: list[list[str]]) -> bool:
    """Names such as 3x7 may count rows or columns first."""
    places = [tuple(map(int, each)) for each in numbers]
    return places in (sorted(places), sorted(places, key=lambda place: place[::-1]))


def _is_text(column: np.ndarray) -> bool:
    return bool(np.isnan(column).mean() > 0.5)


def _is_varied_and_whole(column: np.ndarray) -> bool:
    return bool(np.ptp(column) > 0 and (column % 1 == 0).all())


def _is_balanced_without_gaps(column: np.ndarray) -> bool:
    """A corner pixel is nearly always background, or else takes scattered values."""
    counts = np.unique(column, return_counts=True)[1]
    return bool(len(counts) == np.ptp(column) + 1 and counts.max() < 0.8 * len(column))
