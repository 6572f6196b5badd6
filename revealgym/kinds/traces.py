"""Ready-made probabilities, which stand for an input and its classifier."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from revealgym import limits
from revealgym.errors import RevealError
from revealgym.kinds.base import Kind, check_finite, stacked


class Traces(Kind):
    """float32 (N, steps + 1, K). The first row is the belief before any input, and is no cell."""

    name, measure = "precomputed traces", "steps"

    @classmethod
    def checked(cls, parts: Sequence[Any]) -> list[np.ndarray]:
        return [_as_traces(stacked(part, "traces")) for part in parts]

    @property
    def cells(self) -> tuple[int, ...]:
        return (self.shape[0] - 1,)

    @property
    def board(self) -> tuple[int, ...]:
        return self.size, 1

    def blank(self, examples: np.ndarray, shown: np.ndarray) -> np.ndarray:
        return examples * np.insert(shown, 0, True, 1)[..., None]

    def picture(self, example: np.ndarray) -> np.ndarray:
        """A row of probabilities for each step."""
        return np.rint(255 * example[1:]).astype(np.uint8)

    def class_names(
        self, labels: Sequence[ArrayLike], given: Sequence[str] | None
    ) -> Sequence[str]:
        count = self.shape[1]
        if given is not None and len(given) != count:
            raise RevealError(f"the traces have {count} classes, but {len(given)} are named")
        if given is not None:
            return given
        found = {label for part in labels for label in np.ravel(part).tolist()}
        is_text = any(isinstance(label, str) for label in found)
        if is_text and not found <= set(map(str, range(count))):
            raise RevealError(
                "text labels do not say which column of the traces is which: give classes"
            )
        first = int(found == set(range(1, count + 1)))
        return [str(first + column) for column in range(count)]


def _as_traces(traces: np.ndarray) -> np.ndarray:
    if traces.ndim != 3 or min(traces.shape[1:]) < 2:
        raise RevealError(
            "traces must have shape (examples, steps, classes), with two steps and two classes or "
            f"more, not {traces.shape}"
        )
    limits.check_at_most(traces.shape[1] - 1, limits.MAX_PIXELS, "steps")
    limits.check_array(traces.shape, 4)
    check_finite(traces, "traces", "example")
    if traces.min() < 0 or not np.allclose(traces.sum(-1, dtype=np.float32), 1, atol=0.01):
        raise RevealError("traces must be probabilities that sum to 1: apply a softmax to logits")
    return np.minimum(traces, 1, dtype=np.float32)
