"""What is guessed about a table whose columns the user did not name.

Add no guess: let the user declare, and name what is unused.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

import numpy as np

from revealgym.data.labels import natural_order
from revealgym.data.readers.cells import is_word, number_in
from revealgym.errors import RevealError, some_of
from revealgym.kinds.columns import MISSING_IN_ANY_CASE
from revealgym.kinds.pixels import shape_advice, square_side

LABEL_NAMES = {"label", "labels", "class", "target", "y", "category", "digit"}
INDEX_NAMES = {"", "id", "index", "unnamed: 0", "imageid", "image_id", "__index_level_0__"}
# A number with any marks for decimals and thousands.
SEPARATED = re.compile(r"[+-]?(\d[\d.,' ]*|\.\d+)([eE][+-]?\d+)?")
SAY_END = 'give label="first" or label="last" (--label), or add a header that names it \'label\''
SAY_LABEL = "say which it is with label= or --label"
SAY_LONG = "If a row is one time point, name the columns with id= and time=, or --id and --time"
SAY_GROUP = "If one names subjects, give it as group= or --group. "
UNLABELLED = ". Scores need labels: move an unlabelled file away, or add a column named 'label'"
UNDECIDED = f"cannot tell whether the first or the last column is the label: {SAY_END}"

Names = dict[int, str]  # in lower case, by column


def heads_columns(rows: list[list[str]]) -> bool:
    """A header has a word above numbers, or only words that no row below repeats."""
    repeats = False
    for name, *below in zip_longest(*rows, fillvalue=""):
        if is_word(name) and below and not any(map(is_word, below)):
            return True
        repeats |= name in below
    return is_text(rows[0]) and not repeats


def heads_pixels(cells: list[str]) -> bool:
    inner = np.array([number_in(cell) for cell in cells[1:-1]])
    counts_up = len(inner) > 6 and inner[1] <= 2 and (np.diff(inner[1:]) == 1).all()
    return bool(counts_up or is_text(cells[1:-1]))  # pandas numbers columns that have no name


def heads_points(cells: list[str]) -> bool:
    """Names, or times beside a label's name. The name alone may be a class, as "target" is."""
    words = [c.strip().lower() for c in cells if is_word(c) and re.search(r"[^\W\d]", c)]
    if "label" in words or (len(words) > 1 and 2 * len(words) > len(cells)):
        return True
    numbers = np.array([number_in(cell) for cell in cells])
    return bool(LABEL_NAMES & set(words)) and _is_steady(numbers[~np.isnan(numbers)])


def refuse_header_of_numbers(
    values: np.ndarray, labels: np.ndarray, place: str, said_label: str | None
) -> None:
    """A header of numbers, such as pandas gives to columns with no name, looks like a series."""
    first = values[0][~np.isnan(values[0])]  # a comma at each line's end adds an empty cell
    label = number_in(labels[0])
    counts = np.arange(len(first) + 1)
    is_count = any(np.array_equal(row, counts) for row in ([label, *first], [*first, label]))
    is_odd = (labels == labels[0]).sum() == 1 and not all(map(_is_steady, values))
    # label="first" or "last" says that there is no header, which settles a mere doubt.
    if is_count or (is_odd and _is_steady(values[0]) and not said_label):
        raise RevealError(
            f"{place} may be a header or a series: if it is a header, give the label's cell in it "
            "as label= or --label" + ("" if said_label else f". If not, {SAY_END}")
        )


def label_among(names: Names) -> int:
    labels = (
        [c for c, name in names.items() if name == "label"]
        or [c for c, name in names.items() if name in LABEL_NAMES]
        or [c for c, name in names.items() if name not in INDEX_NAMES]
    )
    if len(labels) != 1:
        found = f" among {some_of(names[c] for c in labels)}" if labels else ""
        raise RevealError(f"found no one label column{found}: {SAY_LABEL}{UNLABELLED}")
    return labels[0]


def numbered_alike(names: Names) -> list[int]:
    """The columns named as in pixel1, pixel2 and so on, if they are the most."""
    patterns = {c: re.sub(r"\d+", "#", name) for c, name in names.items()}
    for pattern, count in Counter(patterns.values()).most_common(1):
        if "#" in pattern and 2 * count > len(names):
            return [c for c, each in patterns.items() if each == pattern]
    return []


def sorted_pixels(names: Names) -> list[int]:
    """Names such as 3x7 may count rows or columns first, so those stay as they stand."""
    places = [tuple(map(int, re.findall(r"\d+", name))) for name in names.values()]
    if len(places[0]) == 1:
        return sorted(names, key=lambda c: natural_order(names[c]))
    if places not in (sorted(places), sorted(places, key=lambda place: place[::-1])):
        raise RevealError("the pixel columns are out of order: list them in columns=, or sort them")
    return list(names)


def numbered_points(names: Names) -> list[int]:
    """The columns with a number in their name, if they are the most."""
    columns = [c for c, name in names.items() if name not in INDEX_NAMES]
    points = [c for c in columns if re.search(r"\d", names[c])]
    return points if len(points) >= max(len(columns) - len(points), 2) else []


def rises(names: np.ndarray) -> bool:
    """Whether one of the numbers in the names counts up, as the second does in ch0_t1."""
    times = np.array([number_in(name) for name in names])
    if not np.isnan(times).any():
        return bool((np.diff(times) > 0).all())
    numbers = [map(float, re.findall(r"\d+(?:\.\d+)?", name)) for name in names]
    return any((np.diff(place) > 0).all() for place in zip(*numbers, strict=False))


def index_before_pixels(width: int, pixels: int | None) -> int:
    """0 or 1, from how many columns there are besides the pixels and the label."""
    for extra in (1, 2, 0):
        if width - extra == pixels if pixels else square_side(width - extra):
            if extra:
                return extra - 1
            raise RevealError(
                f"its {width} columns are the pixels alone, so it has no labels{UNLABELLED}. If "
                "the images are not square and grey, give shape= or --shape"
            )
    raise RevealError(
        f"{width} columns are not a label, an optional index and "
        + (f"{pixels} pixels" if pixels else f"a square grey image: {shape_advice(width)}")
    )


def image_label_is_first(first: np.ndarray, last: np.ndarray) -> bool:
    """By the first test that one end alone passes."""
    if is_text(first) != is_text(last):
        return is_text(first)
    ends = [np.array([number_in(cell) for cell in end]) for end in (first, last)]
    for test in (_is_varied_and_whole, _is_balanced_without_gaps):
        passes = [test(end) for end in ends]
        if sum(passes) == 1:
            return passes[0]
        if not any(passes):
            break
    raise RevealError(UNDECIDED)


def series_label_is_first(
    first: np.ndarray, second: np.ndarray, last: np.ndarray, is_ucr: bool
) -> bool:
    """The UCR archive's files have the label first."""
    starts = _kinds(first)
    ends = _kinds(last)
    second = np.array([*map(number_in, second)])
    is_second = bool((second % 1 == 0).all()) and 1 < len(np.unique(second)) < len(second)
    if starts == len(first) and (not is_ucr or is_second or 1 < ends < len(last)):
        raise RevealError(f"its first column never repeats, and may be an index: {SAY_END}")
    has_gaps = (np.diff(np.unique([number_in(cell) for cell in first])) > 1).any()
    if is_ucr and starts and not is_text(last) and not (1 < ends < starts and has_gaps):
        return True
    if starts and ends and is_text(first) != is_text(last):
        return is_text(first)
    if starts and (ends or is_second):
        raise RevealError(
            UNDECIDED if ends else f"its first two columns could both be the label: {SAY_END}"
        )
    if not starts and not ends:
        raise RevealError(
            "neither its first nor its last column holds classes, which are whole numbers or text: "
            f"regression targets will not do. If another does, add a header, and {SAY_LABEL}"
        )
    return bool(starts)


def is_text(cells: Sequence[str] | np.ndarray) -> bool:
    return 2 * sum(map(is_word, cells)) > len(cells)


def _kinds(cells: np.ndarray) -> int:
    """How many classes the column would have, or 0 if it cannot hold labels."""
    filled = [cell for cell in cells if cell.lower() not in MISSING_IN_ANY_CASE]
    numbers = np.array([number_in(cell) for cell in filled])
    is_whole = bool((numbers[np.isfinite(numbers)] % 1 == 0).all())
    return len(set(filled)) if 2 * len(filled) > len(cells) and (is_whole or is_text(cells)) else 0


def _is_steady(values: np.ndarray) -> bool:
    """Whether they only rise or only fall, as times or wavelengths do."""
    steps = np.diff(values)
    return len(steps) > 0 and bool((steps > 0).all() or (steps < 0).all())


def _is_varied_and_whole(column: np.ndarray) -> bool:
    return bool(np.ptp(column) > 0 and (column % 1 == 0).all())


def _is_balanced_without_gaps(column: np.ndarray) -> bool:
    """A corner pixel is nearly always background, or else takes scattered values."""
    counts = np.unique(column, return_counts=True)[1]
    return bool(len(counts) == np.ptp(column) + 1 and counts.max() < 0.8 * len(column))
