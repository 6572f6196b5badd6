"""Classifiers that call a user's module or function for logits, and check what comes back."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import torch

from revealgym._support.devices import fork_safe, undisturbing
from revealgym.classifiers.base import Classifier, Identity, Reader
from revealgym.classifiers.images.passes import as_tensor, keep_freed_memory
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
        self._is_fixed = bool(fixed_rows)

    def inputs(self, examples: np.ndarray) -> torch.Tensor:
        return torch.tensor(examples, dtype=torch.float32, device=self.device)

    def classify(self, examples: np.ndarray, shown: np.ndarray) -> np.ndarray:
        return self._in_calls(len(examples), lambda rows: self.inputs(examples[rows]))

    def own_model(self) -> tuple[object, None]:
        return self.function, None

    def logits(self, inputs: torch.Tensor) -> torch.Tensor:
        """The function's checked output. Call it `undisturbing`."""
        name = self.identity.name
        expected = (len(inputs), self.classes)
        try:
            output = _logits_in(self.function(inputs.to(self.dtype)), expected)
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
        if not logits.amax(1).isfinite().all():
            raise RevealError(f"the classifier {name} returned NaN or infinite logits")
        return logits

    def _in_calls(
        self, count: int, inputs_of: Callable[[np.ndarray], torch.Tensor], pad: bool = True
    ) -> np.ndarray:
        """`count` rows of probabilities. With `pad`, none depends on the rows beside it."""
        size = self.rows if pad or self._is_fixed else min(self.rows, count)
        probabilities = np.empty((-(-count // size), size, self.classes), np.float32)
        with undisturbing(self.draws):
            for call, start in enumerate(range(0, count, size)):
                rows = np.minimum(np.arange(start, start + size), count - 1)
                probabilities[call] = self.logits(inputs_of(rows)).softmax(1).cpu().numpy()
        return probabilities.reshape(-1, self.classes)[:count]


class ImageFunction(Function):
    """From float (N, C, H, W), with the fill in hidden pixels."""

    fill: float | None = 0.0

    def inputs(self, examples: np.ndarray) -> torch.Tensor:
        return as_tensor(examples, self.device)

    def classify(self, examples: np.ndarray, shown: np.ndarray, pad: bool = False) -> np.ndarray:
        """Not padded, since one environment would then pay for a whole batch at every step."""
        return self._filled(examples, np.arange(len(examples)), shown.__getitem__, pad)

    def trace(
        self, examples: np.ndarray, counts: np.ndarray, rank: np.ndarray | None = None
    ) -> np.ndarray:
        """Only the steps that differ from the one before are classified."""
        rank = self.kind.own_order if rank is None else rank
        differs = examples.astype(np.float32) / 255 != np.float32(self.fill or 0.0)
        differs = differs.reshape(len(examples), rank.size, -1).any(2)[:, rank.argsort(None)]
        differing_so_far = np.pad(differs.cumsum(1), ((0, 0), (1, 0)))[:, counts]
        is_new = np.diff(differing_so_far, prepend=-1) > 0
        image, step = np.nonzero(is_new)
        found = self._filled(
            examples, image, lambda rows: np.greater.outer(counts[step[rows]], rank), True
        )
        return found[is_new.cumsum() - 1].reshape(*is_new.shape, self.classes)

    def reader(self, rules: Rules, count: int, exact: bool = False) -> Reader:
        return Reader(partial(self.classify, pad=exact), self.kind, rules)

    def _filled(
        self,
        images: np.ndarray,
        image: np.ndarray,
        shown: Callable[[np.ndarray], np.ndarray],
        pad: bool,
    ) -> np.ndarray:
        """One row for each entry of `image`. `shown` gives the masks of some of those rows."""
        keep_freed_memory()
        with fork_safe():
            pixels = self.inputs(images)

        def inputs_of(rows: np.ndarray) -> torch.Tensor:
            hidden = torch.from_numpy(~shown(rows)).to(self.device)[:, None]
            chosen = pixels.index_select(0, torch.from_numpy(image[rows]).to(self.device))
            return chosen.masked_fill_(hidden, self.fill or 0.0)

        return self._in_calls(len(image), inputs_of, pad)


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
