"""How two games differ. Policies, runs, checkpoints and streams all record a signature to ask this.

A signature is a dict of whatever decides the meaning of an observation and of a reward. A key that
one of two signatures lacks counts as None there, so the comparison is the same in both directions.

No hash covers a user's code, so what it does is recorded: a classifier's outputs on a few examples,
and the hash of what a reward gives at each step. Precomputed traces are known by their first ones.
"""

import textwrap

import numpy as np

from revealgym._support.formats import Json
from revealgym.classifiers.shipped import shipped_name

OUTPUTS = "conduct"  # the stored name of a user's model's output fingerprints
# These stand in for a user's code. Earlier releases did not record them, so only two can differ.
OF_OWN_CODE = (OUTPUTS, "reward_sha256")
# Rewards can be compared between games that agree in these, whatever their classifiers and steps.
TERMS = ("reward", "reward_sha256", "deadline", "prices", "bundles", "pixels")
KEYS = (
    *TERMS,
    *("classifier_sha256", OUTPUTS, "fill", "prefix_scaling", "observation_size"),
    *("order", "unit", "pixels_per_step", "steps", "columns"),
)
SPLIT = "split"  # that a policy was fitted on. It says nothing about the game.
REFITTED = "refitted"  # a difference that is no key: the same model, in a fit of another release
OUTPUT_TOLERANCE = 0.002


def differences(then: Json, now: Json) -> dict[str, str]:
    """How the game of `then` differs from that of `now`, in words, by key."""
    found = {}
    for key in then | now:
        old = then.get(key)
        new = now.get(key)
        if not _agree(key, old, new):
            found[key] = _in_words(key, old, new)
    return found


def terms_of(signature: Json) -> Json:
    return {key: signature.get(key) for key in TERMS}


def _agree(key: str, old: object, new: object) -> bool:
    if key == SPLIT or (key in OF_OWN_CODE and not (old and new)):
        return True
    if key == OUTPUTS and isinstance(old, dict) and isinstance(new, dict):
        probes = old.keys() & new.keys()
        return all(np.allclose(old[p], new[p], OUTPUT_TOLERANCE, OUTPUT_TOLERANCE) for p in probes)
    return old == new


def _in_words(key: str, old: object, new: object) -> str:
    if key == OUTPUTS:
        return "its classifier gave other outputs"
    if key == "prices":
        return "its prices differ, so give the same prices="
    if key == "prefix_scaling":
        if isinstance(old, dict):
            return "its data was normalised in another way, so its prefixes were too"
        return f"its data was loaded with prefix_scaling={bool(old)}"
    if key == "classifier_sha256" and (name := shipped_name(str(old))):
        return f'it needs classifier="{name}", or --classifier {name}'
    name = "size or total price" if key == "pixels" else key
    return f"its {name} is {_brief(old)}, not {_brief(new)}"


def _brief(value: object) -> str:
    return textwrap.shorten(str(value), 80) if isinstance(value, dict) else str(value)[:12]
