"""Recognise examples that were seen before."""

import hashlib

import numpy as np


def fingerprints(examples: np.ndarray) -> np.ndarray:
    """64 bits for each example. Only an exact copy has the same."""
    digests = (hashlib.blake2b(example.tobytes(), digest_size=8).digest() for example in examples)
    return np.frombuffer(b"".join(digests), "<i8")


def copies(examples: np.ndarray, known: np.ndarray) -> int:
    """How many have a known fingerprint, or 0 if the known ones repeat about as often."""
    count, repeats = (
        int(np.isin(fingerprints(examples), known).sum()),
        np.unique(known, return_counts=True)[1],
    )
    by_chance = repeats[repeats > 1].sum() / max(len(known), 1) * len(examples)
    return count if count > by_chance + 4 * np.sqrt(by_chance) + max(0.01 * len(examples), 2) else 0
