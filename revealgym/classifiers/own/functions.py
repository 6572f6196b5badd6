"""Classifiers that call a user's module or function for logits, and check what comes back."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch

from revealgym._support.devices import undisturbing
from revealgym.classifiers.base import Classifier, Identity
from revealgym.classifiers.series.kernels import carried_forward
from revealgym.classifiers.series.stepwise import OfSeries, warn_of_short_prefixes
from revealgym.errors import RevealError, located
from revealgym.kinds.base import Kind
from revealgym.rules import Rules


class Function(Classifier):
    """It is given the examples as floats, with 0 in the hidden cells."""

    is_portable = has_one_logit = False
    dtype = torch.float32  # that it takes
    draws = True  # whether it may draw random numbers, whose state is then put back

    def __init__(
        self,
        identity: Identity,
        kind: Kind,
        classes: int,
        function: Callable[[torch.Tensor], object],
        device: Any,
        fixed_rows: int | None = None,
    ) -> None:
        self.identity = identity
        self.kind = kind
        self.classes = classes
        self.function = function
        self.device = torch.device(device)
        self.rows = fixed_rows or rows_per_call(kind)
        self.is_fixed = bool(fixed_rows)

    def inputs(self, examples: np.ndarray) -> torch.Tensor:
        return torch.tensor(examples, dtype=torch.float32, device=self.device)

    def classify(self, examples: np.ndarray, shown: np.ndarray) -> np.ndarray:
        return self._in_calls(len(examples), lambda rows: self.inputs(examples[rows]))

    def own_model(self) -> tuple[object, None]:
        return self.function, None

    def logits(self, inputs: torch.Tensor) -> torch.Tensor:
        """The function's checked output. Call it `undisturbing`."""
        logits = self.shaped_logits(self.function, inputs)
        self.check_finite(logits)
        return logits

    def check_finite(self, logits: torch.Tensor) -> None:
        if not logits.amax(1).isfinite().all():
            raise RevealError(
                f"the classifier {self.identity.name} returned NaN or infinite logits"
            )

    def prepared(self, inputs: torch.Tensor) -> torch.Tensor:
        return inputs.to(self.dtype)

    def shaped_logits(
        self, function: Callable[[torch.Tensor], object], inputs: torch.Tensor
    ) -> torch.Tensor:
        name = self.identity.name
        expected = (len(inputs), self.classes)
        try:
            output = _logits_in(function(self.prepared(inputs)), expected)
            logits = torch.as_tensor(output).float()
        except Exception as error:
            raise RevealError(
                f"the classifier {name} gave no logits for a batch of shape {tuple(inputs.shape)}: "
                f"{located(error)}"
            ) from error
        sizes = [size for size in logits.shape if size != 1]  # as after pooling, or `squeeze`
        if self.classes == 2 and sizes == [len(inputs)] * (len(inputs) > 1):
            logits = torch.nn.functional.pad(logits.reshape(-1, 1), (1, 0))
            self.has_one_logit = True
        elif sizes == [size for size in expected if size != 1]:
            logits = logits.reshape(expected)
        if logits.shape != expected:
            raise RevealError(
                f"the classifier {name} must return logits of shape ({self.kind.many}, classes) = "
                f"{expected}, not {tuple(logits.shape)}"
            )
        return logits

    def _in_calls(
        self, count: int, inputs_of: Callable[[np.ndarray], torch.Tensor], pad: bool = True
    ) -> np.ndarray:
        """`count` rows of probabilities. With `pad`, none depends on the rows beside it."""
        size = self.rows if pad or self.is_fixed else min(self.rows, count)
        probabilities = np.empty((-(-count // size), size, self.classes), np.float32)
        with undisturbing(self.draws):
            for call, start in enumerate(range(0, count, size)):
                rows = np.minimum(np.arange(start, start + size), count - 1)
                probabilities[call] = self.logits(inputs_of(rows)).softmax(1).cpu().numpy()
        return probabilities.reshape(-1, self.classes)[:count]


class SeriesFunction(OfSeries, Function):
    """From float32 (N, channels, points seen)."""

    cause = ""  # why it cannot read fewer points than `shortest`, until a game has said so

    def check(self, rules: Rules) -> None:
        super().check(rules)
        if self.cause and rules.units.counts[1] < self.shortest:
            warn_of_short_prefixes(self.identity.name, self.shortest - 1, self.cause)
            self.cause = ""

    @property
    def batch(self) -> int:  # type: ignore[override]
        return self.rows

    def inputs(self, examples: np.ndarray) -> torch.Tensor:
        return super().inputs(carried_forward(examples, 2))

    def predict(self, prefixes: np.ndarray) -> np.ndarray:
        return self._in_calls(len(prefixes), lambda rows: self.inputs(prefixes[rows]))


def _logits_in(output: object, shape: tuple[int, int]) -> object:
    """Many networks return features or an auxiliary head too."""
    if isinstance(output, Mapping) and "logits" in output:
        return output["logits"]
    if hasattr(output, "logits"):
        return output.logits
    parts = list(output.values()) if isinstance(output, Mapping) else output
    if not isinstance(parts, tuple | list) or not any(
        hasattr(p, "detach") and p.ndim > 1 for p in parts
    ):
        return output
    fitting = [part for part in parts if getattr(part, "shape", None) == shape]
    if len(fitting) != 1:
        raise ValueError(
            f"it returns a {type(output).__name__} with {len(fitting)} entries of shape {shape}: "
            "wrap it in a function that returns the logits alone"
        )
    return fitting[0]


def rows_per_call(kind: Kind) -> int:
    """128 images of 28 × 28 keep a small CNN's activations in the processor's cache."""
    return min(max(128 * 784 // math.prod(kind.shape), 8), 512)
