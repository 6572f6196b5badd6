"""Ready-made probabilities, which stand for an input and its classifier."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from revealgym import limits
from revealgym.errors import RevealError, check_number
from revealgym.kinds.base import Kind, check_finite
from revealgym.units import Units

LEAST_SHARE = 1e-5


class Traces(Kind):
    """float32 (N, steps + 1, K). The first row is the prediction before any input, and is no cell.

    NaN pads a short trace.
    """

    name = "precomputed traces"
    measure = "steps"

    @classmethod
    def checked(cls, parts: Sequence[Any]) -> list[np.ndarray]:
        checked = [_padded(part) for part in parts]
        rows = max(part.shape[1] for part in checked)
        gaps = (((0, 0), (0, rows - part.shape[1]), (0, 0)) for part in checked)
        return [
            np.pad(part, gap, constant_values=np.nan)
            for part, gap in zip(checked, gaps, strict=True)
        ]

    def may_repeat(self, examples: np.ndarray) -> bool:
        return True

    def as_changed(self, examples: np.ndarray, changed: np.ndarray) -> np.ndarray:
        return self.checked([changed])[0]

    def lengths(self, examples: np.ndarray) -> np.ndarray | None:
        lengths = np.count_nonzero(~np.isnan(examples[:, 1:, 0]), 1)
        return lengths if lengths.min() < self.size else None

    def cut(self, unit: str, *, prices: Any = None, **others: Any) -> Units:
        units = super().cut(unit, **others)
        if prices is None:
            return units
        if np.ndim(prices) != 1 or len(prices) != self.size:
            raise RevealError(f"prices must be a list of {self.size} numbers, one for each step")
        each = [
            check_number("a step's price", price, 0, 1e12) for price in np.asarray(prices).tolist()
        ]
        if min(each) <= LEAST_SHARE * sum(each):  # an observation tells its step by what was paid
            raise RevealError(f"each step's price must be above {LEAST_SHARE:g} of their sum")
        named = {"prices": each}
        sums = np.add.reduceat(each, units.counts[:-1])
        return replace(
            units, prices=sums, keywords=units.keywords | named, signature=units.signature | named
        )

    def measure_of(self, units: Units) -> str:
        return "price" if "prices" in units.keywords else self.measure

    def values_of(self, examples: np.ndarray) -> np.ndarray:
        raise RevealError('traces hold only probabilities, so they take observation="probs" alone')

    def by_cell(self, example: np.ndarray) -> np.ndarray:
        return example[1:]

    def arriving(self, values: np.ndarray, scale: str = "") -> np.ndarray:
        if values.ndim not in (1, 2) or values.shape[-1] != self.shape[1]:
            raise RevealError(
                f"feed the {self.shape[1]} probabilities of a step, not the shape {values.shape}"
            )
        return _as_probabilities(values.reshape(-1, 1, self.shape[1]))[:, 0]

    @property
    def cells(self) -> tuple[int, ...]:
        return (self.shape[0] - 1,)

    @property
    def board(self) -> tuple[int, ...]:
        return self.size, 1

    def blank(self, examples: np.ndarray, shown: np.ndarray) -> np.ndarray:
        return np.where(np.insert(shown, 0, True, 1)[..., None], examples, 0)

    def picture(self, example: np.ndarray) -> np.ndarray:
        """A row of probabilities for each step."""
        return np.rint(255 * np.nan_to_num(example[1:])).astype(np.uint8)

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


def _padded(part: Any) -> np.ndarray:
    if hasattr(part, "shape") and np.ndim(part) == 3:
        return _as_traces(np.asarray(part))
    try:
        traces = [np.asarray(trace)[None] for trace in part]
    except (TypeError, ValueError) as error:
        raise RevealError(f"each trace must be an array (steps, classes): {error}") from error
    if (
        len({trace.shape[2:] for trace in traces}) != 1
        or min(min(t.shape[1:], default=0) for t in traces) < 2
        or traces[0].ndim != 3
    ):
        raise RevealError(
            "traces must have shape (examples, steps, classes), with the same classes, "
            "and two steps and two classes or more"
        )
    shape = len(traces), max(trace.shape[1] for trace in traces), traces[0].shape[2]
    limits.check_array(shape, 4)
    padded = np.zeros(shape, np.float32)
    is_real = np.zeros(shape[:2], bool)
    for index, trace in enumerate(traces):
        padded[index, : trace.shape[1]] = trace[0]
        is_real[index, : trace.shape[1]] = True
    checked = _as_traces(np.where(is_real[..., None], padded, padded[:, :1]))
    return np.where(is_real[..., None], checked, np.nan)


def _as_traces(traces: np.ndarray) -> np.ndarray:
    if traces.ndim != 3 or min(traces.shape[1:]) < 2:
        raise RevealError(
            "traces must have shape (examples, steps, classes), with two steps and two classes or "
            f"more, not {traces.shape}"
        )
    limits.check_at_most(traces.shape[1] - 1, limits.MAX_PIXELS, "steps")
    limits.check_array(traces.shape, 4)
    return _as_probabilities(traces)


def _as_probabilities(traces: np.ndarray) -> np.ndarray:
    check_finite(traces, "traces", "example")
    if traces.min() < 0 or not np.allclose(traces.sum(-1, dtype=np.float32), 1, atol=0.01):
        raise RevealError("traces must be probabilities that sum to 1: apply a softmax to logits")
    return np.minimum(traces, 1, dtype=np.float32)
