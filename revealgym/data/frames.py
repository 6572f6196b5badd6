"""A data frame of examples has names and an index that an array lacks, and both are used."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from revealgym.errors import RevealError, some_of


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
