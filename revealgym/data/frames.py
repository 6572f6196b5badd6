"""A data frame of examples has names and an index that an array lacks, and both are used."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from revealgym.errors import RevealError, some_of, warn

FEWEST_TO_JUDGE = 8  # rows; in fewer, a column may count up or follow the label by chance
MOST_CATEGORIES_OF_FEW_ROWS = 10


def is_frame(given: object) -> bool:
    return hasattr(given, "columns") and (hasattr(given, "iloc") or hasattr(given, "to_pandas"))


def as_pandas(given: Any) -> Any:
    """A Polars frame or Series as pandas has it. Anything else stays as it is."""
    if not type(given).__module__.startswith("polars"):
        return given
    try:
        return given.to_pandas()
    except ImportError as error:
        raise RevealError("a Polars frame needs pyarrow: pip install pyarrow") from error


def matched(parts: Mapping[str, tuple[Any, ...]], named: bool) -> dict[str, tuple[Any, ...]]:
    """The parts, with labels aligned by their index, and columns in one order.

    Unless the columns are `named` cells, they are time points or pixels, ordered by their numbers.
    """
    found = dict(parts)
    first = None
    for split in sorted(parts, key=lambda split: split != "train"):
        frame = as_pandas(parts[split][0])
        if not is_frame(frame):
            continue
        about = [_aligned(each, frame.index, split) for each in parts[split][1:]]
        if first is None:
            first = list(frame.columns)
            if not named:
                first = [first[column] for column in by_number(list(map(str, first)))]
        found[split] = _with_columns(frame, first, split), *about
    return found


def by_number(names: Sequence[str]) -> list[int]:
    """Positions that put t2 before t10. Names that do not count from one stem keep their order."""
    parts = [re.fullmatch(r"(.*?)((?:(?<![^\s_=])-)?\d+(?:\.\d+)?)(\D*)", name) for name in names]
    numbered = {place: each for place, each in enumerate(parts) if each}
    if len({(each[1], each[3]) for each in numbered.values()}) != 1:
        return list(range(len(names)))
    in_order = iter(sorted(numbered, key=lambda place: float(numbered[place][2])))
    return [next(in_order) if place in numbered else place for place in range(len(names))]


def _aligned(given: Any, index: Any, split: str) -> Any:
    if not hasattr(given, "iloc") or given.index.equals(index):
        return given
    if given.index.is_unique and index.isin(given.index).all():
        return given.loc[index]
    is_renumbered = any(each.equals(_counting(each)) for each in (index, given.index))
    if not is_renumbered and index.isin(given.index).any():
        raise RevealError(
            f"the {split} frame and its labels differ in their index: give them the same one, or "
            "pass labels.to_numpy() to pair them by position"
        )
    return given


def _counting(index: Any) -> Any:
    import pandas as pd  # slow to import

    return pd.RangeIndex(len(index))


def _with_columns(frame: Any, first: list[Any], split: str) -> Any:
    """A later split of series may be shorter or longer than the first."""
    own = list(frame.columns)
    shared = [name for name in first if name in frame.columns]
    if shared == own[: len(shared)] == first[: len(shared)]:
        return frame
    if not len(set(shared)) == len(first) == len(own):
        raise RevealError(f"the {split} frame's columns differ in {some_of(set(first) ^ set(own))}")
    return frame[first]


def without_giveaways(
    parts: Mapping[str, tuple[Any, ...]], named: bool, declared: Sequence[str] = ()
) -> tuple[dict[str, tuple[Any, ...]], str]:
    """The parts without the columns that could only leak the label, and a note that names those."""
    frame, labels, *_ = parts.get("train", (None, None))
    if not is_frame(frame) or np.ndim(labels) != 1 or len(labels) != len(frame):
        return dict(parts), ""
    reasons = {}
    for name, cells in frame.items():
        is_numbered_cell = not named and re.search(r"\d", str(name))
        if not is_numbered_cell and str(name) not in declared:
            reasons[name] = giveaway(cells, np.asarray(labels))
    reasons = {name: reason for name, reason in reasons.items() if reason}
    if not reasons:
        return dict(parts), ""
    note = "left out " + ", ".join(f"{str(name)!r}, which {why}" for name, why in reasons.items())
    if len(reasons) == frame.shape[1]:
        raise RevealError(f"{note}, and no column remains: {KEEP}")
    warn(f"{note}: {KEEP}")
    kept = {}
    for split, (examples, *about) in parts.items():
        if not is_frame(examples):
            raise RevealError(f"{note}, so give {split} as a data frame too")
        kept[split] = examples.drop(columns=list(reasons), errors="ignore"), *about
    return kept, note


KEEP = (
    "to keep such a column, list the data in columns= of load_dataset, or in --columns. If it "
    "names the examples, give it as id= or --id"
)


def giveaway(cells: Any, labels: np.ndarray) -> str:
    """Why a pandas Series is no data, or "" if it is. Its accuracy alone never decides."""
    if len(cells) < FEWEST_TO_JUDGE or np.ndim(cells.iloc[0]):
        return ""
    if cells.dtype.kind == "M":
        return "holds dates, and no numbers"
    codes, distinct = cells.factorize()
    values = len(distinct) + (codes.min() < 0)
    if cells.dtype.kind in "iuf":
        if len(distinct) == len(cells) and counts_rows(distinct.to_numpy(float)):
            return "counts the rows"
    elif len(distinct) > max(np.count_nonzero(codes >= 0) / 2, MOST_CATEGORIES_OF_FEW_ROWS):
        return "names each row" if isinstance(distinct[0], str | bytes) else ""
    if 1 < values <= len(cells) / 4 and _pair_off(codes + 1, values, labels):
        return "is a code of the label"
    return ""


def counts_rows(distinct: np.ndarray) -> bool:
    """Whole numbers that lie too close together to be all different by chance."""
    if (distinct % 1 != 0).any() or np.ptp(distinct) > 2**53:
        return False
    step = np.gcd.reduce(np.diff(np.sort(distinct)).astype(np.int64))
    places = np.ptp(distinct) / step + 1
    # The birthday problem: measurements would all differ with a chance of exp(-n² / 2 places).
    return bool(places == len(distinct) or len(distinct) ** 2 / (2 * places) > 10)


def _pair_off(codes: np.ndarray, values: int, labels: np.ndarray) -> bool:
    """Whether each code has one label, and each label one code."""
    label_of = np.empty(codes.max() + 1, labels.dtype)
    label_of[codes] = labels
    try:
        has_one_label = (label_of[codes] == labels).all()
    except TypeError:  # a missing label, which is refused later
        return False
    return bool(has_one_label and len(set(label_of[np.unique(codes)].tolist())) == values)
