"""Which examples are not independent: the one place that decides it.

A declared group, an id that repeats, and copies of one example all become one array of group
numbers. Splits, folds, intervals and guarantees read that array, and nothing else.
"""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from revealgym.data.copies import count_known, fingerprints, is_common_value, originals_of
from revealgym.data.splits import Part
from revealgym.errors import RevealError, some_of
from revealgym.kinds.base import Kind

KEPT_FIRST = ("test", "val", "train", "fit")  # a copy stays in the first of these that has it
SPLIT_ANEW = "keep each in one split, or give one file and let it be split"


def separated(
    parts: Mapping[str, Part], kind: Kind, finds_copies: bool, new: Sequence[str] = KEPT_FIRST
) -> tuple[dict[str, Part], list[str]]:
    """Every split passes through here, however it was given.

    Args:
        parts: The splits.
        kind: What their examples are.
        finds_copies: Whether to look for copies.
        new: The splits that have not been through here before.

    Returns:
        The parts with numbered groups and no copy in two splits, and notes on what was found.
    """
    _refuse_shared({split: part.group_names for split, part in parts.items()}, "groups", SPLIT_ANEW)
    named = {s: part.ids for s, part in parts.items() if part.has_ids and not _count_rows(part.ids)}
    _refuse_shared(named, "ids", f"{SPLIT_ANEW}. If they name other things, rename them")

    found = dict(parts)
    notes = []
    prints = {split: fingerprints(part.examples) for split, part in parts.items() if finds_copies}
    for split in [each for each in KEPT_FIRST if each in new and each in parts]:
        if finds_copies and split in found:
            for other, is_new in _not_copied(split, found, prints, kind).items():
                notes.append(f"left out {(~is_new).sum():,} of {other} that {split} repeats")
                prints[other] = prints[other][is_new]
                found[other] = found[other].take(np.flatnonzero(is_new))
                if not is_new.any():
                    _refuse_emptied(other)
                    del found[other]
        if split in found:
            found[split], copies = _grouped(found[split], prints.get(split), kind.has_names)
            if copies:
                notes.append(f"{copies:,} copies in {split} stay with their originals")
    return found, notes


def _not_copied(
    split: str, parts: Mapping[str, Part], prints: Mapping[str, np.ndarray], kind: Kind
) -> dict[str, np.ndarray]:
    """For each later split that `split` was cut from, which of its examples remain."""
    later = [each for each in KEPT_FIRST[KEPT_FIRST.index(split) + 1 :] if each in parts]
    if kind.has_names:
        later = [each for each in later if not _are_told_apart(parts[split], parts[each])]
    if not later:
        return {}
    known = np.concatenate([prints[each] for each in later])
    if not count_known(prints[split], known, kind.may_repeat(parts[split].examples)):
        return {}
    copied = np.setdiff1d(prints[split], known[is_common_value(known)])
    is_new = {each: ~np.isin(prints[each], copied) for each in later}
    return {each: remains for each, remains in is_new.items() if not remains.all()}


def _are_told_apart(one: Part, other: Part) -> bool:
    """Whether declared groups or ids say that no example is in both."""
    if one.group_names is not None and other.group_names is not None:
        return True
    return one.has_ids and other.has_ids and not np.isin(one.ids, other.ids).any()


def _grouped(part: Part, prints: np.ndarray | None, are_rows: bool) -> tuple[Part, int]:
    """The part with its groups numbered, and the number of copies among them."""
    groups = _joined(part.group_names, part.ids)
    is_declared = part.group_names is not None or (are_rows and part.has_ids)
    if prints is None or is_declared:
        return replace(part, groups=groups), 0
    originals = originals_of(prints)
    copies = len(part) - len(np.unique(originals))
    return replace(part, groups=_joined(groups, originals)), copies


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
    first = 1 if ids[0] == "1" else 0
    return bool((ids == np.arange(first, first + len(ids)).astype(str)).all())


def _refuse_emptied(split: str) -> None:
    if split != "val":  # a new val is carved out of train
        raise RevealError(
            f"every example of {split} is a copy of one in another split: give the examples once, "
            "and the other splits are drawn from them"
        )


def _joined(groups: np.ndarray | None, links: np.ndarray) -> np.ndarray | None:
    """Numbers for the groups, with examples that share an entry of `links` together too."""
    links = np.unique(links, return_inverse=True)[1]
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
