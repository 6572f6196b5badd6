"""Recognise copies of an example, and tell them from examples that are equal by chance."""

import hashlib

import numpy as np

UNSEEN = 0.5  # the count of a value that no other example has
NEGLIGIBLE = 1e-9  # expected repeats
FEWEST_DISTINCT = 10  # with fewer, nothing tells a copy from a value that comes up often


def fingerprints(examples: np.ndarray) -> np.ndarray:
    """64 bits for each example. Only an exact copy has the same."""
    digests = (hashlib.blake2b(example.tobytes(), digest_size=8).digest() for example in examples)
    return np.frombuffer(b"".join(digests), "<i8")


def originals_of(parts: list[np.ndarray]) -> np.ndarray:
    """For each example of these parts in turn, the position of the first of its copies.

    An example that has no copy, or whose repeats chance explains, gets its own position.
    """
    prints = np.concatenate([fingerprints(part) for part in parts])
    positions = np.arange(len(prints))
    _, firsts, distinct, counts = np.unique(
        prints, return_index=True, return_inverse=True, return_counts=True
    )
    if counts.max() == 1 or len(firsts) < FEWEST_DISTINCT:
        return positions
    by_chance = _expected_repeats(parts, firsts, counts)
    is_rare = by_chance < 1
    expected = by_chance[is_rare].sum() / 2  # each pair was counted from both ends
    found = (counts[is_rare] - 1).sum()
    if found <= 3 * expected + 3 * np.sqrt(expected):  # generous, as the model is rough
        return positions
    return np.where(is_rare[distinct], firsts[distinct], positions)


def count_known(examples: np.ndarray, known: np.ndarray, may_repeat: bool) -> int:
    """How many have a known fingerprint. If examples `may_repeat`, 0 where chance explains it."""
    count = int(np.isin(fingerprints(examples), known).sum())
    if not may_repeat:
        return count
    repeats = np.unique(known, return_counts=True)[1]
    by_chance = repeats[repeats > 1].sum() / max(len(known), 1) * len(examples)
    limit = by_chance + 4 * np.sqrt(by_chance) + max(0.01 * len(examples), 2)
    return count if count > limit else 0


def _expected_repeats(
    parts: list[np.ndarray], firsts: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """How often each distinct example would come up again by chance.

    The model is a Markov chain over the cells, counted on all examples that differ from it.
    """
    flat = [part.reshape(len(part), -1) for part in parts]
    expected = np.full(len(firsts), float(counts.sum()))
    others = counts.sum() - counts
    previous = np.zeros(len(firsts), np.int64)
    for cell in range(flat[0].shape[1]):
        values = np.concatenate([part[:, cell] for part in flat])[firsts]
        codes = np.unique(values, return_inverse=True)[1]
        if codes.max() == 0:
            continue
        alone = (_others_with(codes, counts) + UNSEEN) / (others + UNSEEN)
        together = _others_with(previous * len(codes) + codes, counts)
        expected *= (together + alone) / (_others_with(previous, counts) + 1)
        previous = codes
        if expected.max() < NEGLIGIBLE:
            break
    return expected


def _others_with(keys: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """For each distinct example, how many examples that differ from it have its key."""
    inverse = np.unique(keys, return_inverse=True)[1]
    return np.bincount(inverse, counts)[inverse] - counts
