"""The one check of a user's model, in whatever form it came. It runs on a few real examples."""

import sys
from typing import TypeVar

import numpy as np

from revealgym.classifiers.base import Classifier, with_output_fingerprints
from revealgym.errors import RevealError
from revealgym.units import even_steps

EXAMPLES = 8
TOLERANCE = 0.02  # in the logarithm of a probability
FLOOR = 1e-4  # smaller probabilities change nothing

Own = TypeVar("Own", bound=Classifier)


def checked(classifier: Own, examples: np.ndarray) -> Own:
    """The classifier, with its output fingerprints, if an example decides its answers."""
    check_answers(classifier, examples)
    return with_output_fingerprints(classifier, examples)


def check_answers(classifier: Classifier, examples: np.ndarray) -> None:
    name = classifier.identity.name
    one = classifier.kind.one
    # From all over the split, which may be ordered by class.
    chosen = examples[np.linspace(0, len(examples) - 1, EXAMPLES).astype(int)]
    counts = even_steps(classifier.kind.size, 2)[1:]

    def logs_of(batch: np.ndarray) -> np.ndarray:
        return np.log(classifier.trace(batch, counts) + FLOOR)

    together = logs_of(chosen)
    if not np.allclose(together, logs_of(chosen), rtol=0, atol=TOLERANCE):
        raise _still_training(f"the classifier {name} gave two answers for one {one}")
    alone = np.concatenate([logs_of(chosen[[row]]) for row in range(EXAMPLES)])
    if not np.allclose(together, alone, rtol=0, atol=TOLERANCE):
        raise RevealError(
            f"the classifier {name} gave two answers for one {one}, alone and in a batch with "
            "others: call .eval() on any network inside it, give a recurrent layer "
            "batch_first=True, and take no statistics over the batch"
        )


def refuse_training(source: object, name: str) -> None:
    """Before any call, which would change the caller's batch normalisation."""
    if "torch" in sys.modules:
        from revealgym._support.modules import is_still_training

        if is_still_training(source):
            raise _still_training(f"the classifier {name} holds a network in training mode")


def _still_training(what: str) -> RevealError:
    return RevealError(f"{what}: call .eval() on the network inside it, or pass that module itself")
