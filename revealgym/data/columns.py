"""Tell a table's label column from its pixels and its index, or say that it is ambiguous."""

import numpy as np

from revealgym.data.arrays import SHAPE_ADVICE, square_side
from revealgym.errors import RevealError

EDGES = (0, 1, -1)  # where a label can stand: first, after an index, or last
LABEL_NAMES = {"label", "labels", "class", "target", "y", "category", "digit"}
INDEX_NAMES = {"", "id", "index", "unnamed: 0", "imageid", "image_id"}


def number_in(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return np.nan


def split_columns(
    values: np.ndarray,
    edges: np.ndarray,
    header: list[str] | None,
    lines: list[int],
    pixels: int | None,
) -> tuple[np.ndarray, np.ndarray]:
    """Flat images and their labels. `edges` holds the text of the EDGES columns of `values`."""
    width = values.shape[1]
    names = [name.strip().lower() for name in header or []]
    others = [n for n in (1, 2) if (width - n == pixels if pixels else square_side(width - n))]
    if not others:
        raise RevealError(
            f"{width} columns are not a label, an optional index and "
            + (f"{pixels} pixels" if pixels else f"a square grey image: {SHAPE_ADVICE}")
        )
    first = others[0] - 1
    if names and not first and names[0] in INDEX_NAMES:
        raise RevealError("it has an index column and pixels, but no label column")
    named_label = [column for column in EDGES if names and names[column] in LABEL_NAMES]
    if first and not named_label and len(set(edges[:, 0])) < len(edges):
        raise RevealError("it has two columns besides the pixels: name the label column 'label'")
    label = named_label[0] if named_label else _find_label(values, names, first)

    # An index stands first, or second after a label, or first with the label last.
    images = values[:, first:-1] if label == -1 else values[:, first + 1 :]
    if not np.isfinite(images).all():
        row = np.argwhere(~np.isfinite(images))[0][0]
        raise RevealError(f"line {lines[row]} has a pixel that is NaN, empty or not a number")
    text = edges[:, EDGES.index(label)]
    missing = np.isin(np.char.lower(text), ("", "nan"))
    if missing.any():
        raise RevealError(f"line {lines[missing.argmax()]} has no label")
    is_text = np.isnan(values[:, label])
    if 0 < is_text.mean() < 0.01:
        row = is_text.argmax()
        raise RevealError(f"line {lines[row]} has the label {str(text[row])!r} among numbers")
    return images, text if is_text.any() else np.array([number_in(cell) for cell in text])


def _find_label(values: np.ndarray, names: list[str], first: int) -> int:
    """Choose between the first and last column by the first test that only one of them passes."""
    candidates = [first, -1]
    tests = [_is_text, _is_varied_and_whole, _has_no_gaps, _is_balanced]
    if names:
        pixel_stem = _stem(names[len(names) // 2])
        odd_names = [column for column in candidates if _stem(names[column]) != pixel_stem]
        if len(odd_names) == 1:
            return odd_names[0]
    for test in tests:
        passing = [column for column in candidates if test(values[:, column])]
        if len(passing) == 1:
            return passing[0]
        if not passing and test is not _is_text:
            break
    raise RevealError(
        "cannot tell whether the first or the last column is the label: "
        "add a header that names it 'label'"
    )


def _stem(name: str) -> str:
    return name.strip("0123456789")


def _is_text(column: np.ndarray) -> bool:
    return bool(np.isnan(column).mean() > 0.5)


def _is_varied_and_whole(column: np.ndarray) -> bool:
    return bool(np.ptp(column) > 0 and (column % 1 == 0).all())


def _has_no_gaps(column: np.ndarray) -> bool:
    return len(np.unique(column)) == np.ptp(column) + 1


def _is_balanced(column: np.ndarray) -> bool:
    """A corner pixel is nearly always background."""
    return bool(np.unique(column, return_counts=True)[1].max() < 0.8 * len(column))
