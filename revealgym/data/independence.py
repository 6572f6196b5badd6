"""Which examples are not independent: the one place that decides it.

A declared group, an id that repeats, and copies of one example all become one array of group
numbers. Splits, folds, intervals and guarantees read that array, and nothing else.
"""

import itertools
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from revealgym.data.copies import originals_of
from revealgym.data.splits import Part
from revealgym.errors import RevealError, some_of

KEPT_FIRST = ("test", "val", "train", "fit")  # a copy stays in the first of these that has it
SPLIT_ANEW = "keep each in one split, or give one file and let it be split"


def separated(parts: dict[str, Part], ids_may_restart: bool) -> tuple[dict[str, Part], list[str]]:
    """The parts with numbered groups and no copy in two splits, and notes on what was found."""
    _refuse_shared({split: part.groups for split, part in parts.items()}, "groups", SPLIT_ANEW)
    if not ids_may_restart:
        named = {split: part.ids for split, part in parts.items() if not _count_rows(part.ids)}
        _refuse_shared(named, "ids", f"{SPLIT_ANEW}. If they name other things, rename them")
    order = [split for split in KEPT_FIRST if split in parts]
    originals = originals_of([parts[split].examples for split in order])
    found = {}
    notes = []
    start = 0
    for split in order:
        part = parts[split]
        own = originals[start : start + len(part)]
        is_new = own >= start
        start += len(part)
        if not is_new.all():
            notes.append(f"left out {(~is_new).sum():,} of {split} that another split repeats")
            if split == "val" and not is_new.any():
                continue  # a new one is carved out of train
            _refuse_emptied(split, is_new)
            part = part.take(np.flatnonzero(is_new))
        copies = np.unique(own[is_new], return_inverse=True)[1]
        if repeats := len(part) - 1 - copies.max():
            notes.append(f"{repeats:,} copies in {split} stay with their originals")
        groups = _joined(part.groups, np.unique(part.ids, return_inverse=True)[1])
        found[split] = replace(part, groups=_joined(groups, copies))
    return {split: found[split] for split in parts if split in found}, notes


def _refuse_shared(names: Mapping[str, np.ndarray | None], what: str, advice: str) -> None:
    given = {split: each for split, each in names.items() if each is not None}
    for one, other in itertools.combinations(given, 2):
        shared = np.intersect1d(given[one], given[other])
        if len(shared):
            raise RevealError(
                f"{one} and {other} share the {what} {some_of(shared)}, which would flatter the "
                f"scores: {advice}"
            )


def _count_rows(ids: np.ndarray) -> bool:
    """Such ids start again in each file."""
    if ids.dtype.kind in "iu":
        return True
    first = 1 if ids[0] == "1" else 0
    return bool((ids == np.arange(first, first + len(ids)).astype(str)).all())


def _refuse_emptied(split: str, is_new: np.ndarray) -> None:
    if not is_new.any():
        raise RevealError(
            f"every example of {split} is a copy of one in another split: give the examples once, "
            "and the other splits are drawn from them"
        )


def _joined(groups: np.ndarray | None, links: np.ndarray) -> np.ndarray | None:
    """Numbers for the groups, with examples that share a number in `links` together too."""
    has_links = links.max() + 1 < len(links)
    if groups is None:
        return links if has_links else None
    groups = np.unique(groups, return_inverse=True)[1]
    if not has_links:
        return groups
    from scipy.sparse import coo_array, csgraph  # slow to import

    count = groups.max() + 1
    size = count + links.max() + 1
    graph = coo_array((np.ones(len(groups)), (groups, count + links)), shape=(size, size))
    return csgraph.connected_components(graph, directed=False)[1][groups].astype(np.int64)
