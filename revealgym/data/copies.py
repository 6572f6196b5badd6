"""Recognise exact copies of an example."""

import hashlib

import numpy as np

FEW_COPIES = 10
FEWEST_DISTINCT = 10  # among fewer, every example is a value that comes up often


def fingerprints(examples: np.ndarray) -> np.ndarray:
    """64 bits for each example. Only an exact copy has the same."""
    digests = (hashlib.blake2b(example.tobytes(), digest_size=8).digest() for example in examples)
    return np.frombuffer(b"".join(digests), "<i8")


def is_common_value(prints: np.ndarray) -> np.ndarray:
    """Whether so many examples equal each one that they are no copies, as rows of zeros are not."""
    if len(np.unique(prints)) < FEWEST_DISTINCT:
        return np.ones(len(prints), bool)
    return _set_sizes(prints) > max(FEW_COPIES, len(prints) // 100)


def originals_of(prints: np.ndarray) -> np.ndarray:
    """The position of each example's first copy. A common value keeps its own position."""
    _, firsts, sets = np.unique(prints, return_index=True, return_inverse=True)
    return np.where(is_common_value(prints), np.arange(len(prints)), firsts[sets])


def count_known(prints: np.ndarray, known: np.ndarray, may_repeat: bool) -> int:
    """How many examples are copies of known ones.

    Examples that `may_repeat`, as rows do, count only if they repeat the known ones far more often
    than those repeat each other.
    """
    is_common = is_common_value(known)
    prints = prints[~np.isin(prints, known[is_common])]
    known = known[~is_common]
    count = int(np.isin(prints, known).sum())
    if not may_repeat or not count:
        return count
    rate = (_set_sizes(known) > 1).mean()
    by_chance = rate * len(prints)
    deviation = np.sqrt(by_chance * (1 - rate) * (1 + 2 * len(prints) / len(known)))
    return count if count > by_chance + 4 * deviation + max(0.01 * len(prints), 2) else 0


def _set_sizes(prints: np.ndarray) -> np.ndarray:
    _, sets, sizes = np.unique(prints, return_inverse=True, return_counts=True)
    return sizes[sets]
