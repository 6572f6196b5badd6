"""A user's module or function of images, by the quickest route that its code allows."""

import contextlib
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch

from revealgym._support.devices import fork_safe, undisturbing
from revealgym._support.modules import frozen_copy
from revealgym.classifiers.base import Reader, reader_of_traces
from revealgym.classifiers.images.graphs import Graph
from revealgym.classifiers.images.incremental import IncrementalPass
from revealgym.classifiers.images.passes import as_tensor, keep_freed_memory
from revealgym.classifiers.own.functions import Function
from revealgym.rules import Rules

FEWEST_STEPS = 8  # of a trace that is worth an incremental pass
CHECKED_STEPS = 12
TOLERANCE = 1e-4  # in a probability


class ImageFunction(Function):
    """From float (N, C, H, W), with the fill in hidden pixels."""

    fill: float | None = 0.0

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._made: dict[object, Any] = {}  # the graph and its passes, which copies share

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_made": {}}

    def __copy__(self) -> "ImageFunction":
        other = object.__new__(type(self))
        vars(other).update(vars(self))
        return other

    @property
    def cache_key(self) -> str | None:
        """Code can change between runs, and its graph shows all that it does."""
        return super().cache_key or (self._graph.sha256 if self._graph else None)

    def prepared(self, inputs: torch.Tensor) -> torch.Tensor:
        if self.normalize:
            mean, deviation = (inputs.new_tensor(each).view(-1, 1, 1) for each in self.normalize)
            inputs = (inputs - mean) / deviation
        return super().prepared(inputs)

    def inputs(self, examples: np.ndarray) -> torch.Tensor:
        return as_tensor(examples, self.device)

    def classify(self, examples: np.ndarray, shown: np.ndarray, pad: bool = False) -> np.ndarray:
        """Not padded, since one environment would then pay for a whole batch at every step."""
        return self._filled(examples, np.arange(len(examples)), shown.__getitem__, pad)

    def trace(
        self, examples: np.ndarray, counts: np.ndarray, rank: np.ndarray | None = None
    ) -> np.ndarray:
        rank = self.kind.own_order if rank is None else rank
        if incremental := self._pass_for(counts, rank):
            return self._by_pass(incremental, examples)
        return self._by_prefix(examples, counts, rank)

    @property
    def _graph(self) -> Graph | None:
        if "graph" not in self._made:
            self._made["graph"] = self._captured()
        return self._made["graph"]

    def _captured(self) -> Graph | None:
        """None for code that no graph describes, which is then called as it is."""
        if not isinstance(self.function, torch.nn.Module) or self.dtype != torch.float32:
            return None
        count = self.rows if self.is_fixed else 3
        traced, others = np.split(self.kind.made_up(2 * count), 2)
        with contextlib.suppress(Exception), torch.inference_mode(False), undisturbing(draws=True):
            module = frozen_copy(self.function)  # it may keep what it is traced with
            graph = Graph(partial(self.shaped_logits, module), self.inputs(traced))
            found = graph(self.inputs(others)).softmax(1).cpu().numpy()
            expected = self.classify(others, np.ones((count, *self.kind.cells), bool))
            if np.abs(found - expected).max() < TOLERANCE and graph.sha256:
                return graph
        return None

    def _pass_for(self, counts: np.ndarray, rank: np.ndarray) -> IncrementalPass | None:
        key = counts.tobytes(), rank.tobytes(), self.fill
        if key not in self._made:
            is_worth_it = len(counts) >= FEWEST_STEPS and self._graph
            self._made[key] = self._checked_pass(counts, rank) if is_worth_it else None
        return self._made[key]

    def _checked_pass(self, counts: np.ndarray, rank: np.ndarray) -> IncrementalPass | None:
        assert self._graph
        images = self.kind.made_up(3)
        images[1:] //= np.uint8(8)  # dark ones too
        some = np.linspace(0, len(counts) - 1, CHECKED_STEPS).astype(int)
        with contextlib.suppress(Exception), undisturbing():
            found = IncrementalPass(self._graph, rank, counts, self.fill or 0.0, self.device)
            if found.saves_work:
                expected = self._by_prefix(images, counts[some], rank)
                if np.abs(self._by_pass(found, images)[:, some] - expected).max() < TOLERANCE:
                    return found
        return None

    def _by_pass(self, incremental: IncrementalPass, examples: np.ndarray) -> np.ndarray:
        """One image at a time, so that no trace depends on the images beside it."""
        keep_freed_memory()
        with undisturbing():
            inputs = self.inputs(examples)
            # Small results that stay alive would fragment the heap, which trebles the time.
            logits = inputs.new_empty(len(inputs), incremental.steps, self.classes)
            for row, image in enumerate(inputs):
                logits[row] = incremental(image)
            self.check_finite(logits.flatten(0, 1))
            by_class = [each.T.contiguous().softmax(0) for each in logits]  # far quicker so
            return torch.stack(by_class).mT.cpu().numpy()

    def _by_prefix(self, examples: np.ndarray, counts: np.ndarray, rank: np.ndarray) -> np.ndarray:
        """Only the steps that differ from the one before are classified."""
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
        units = rules.units
        if exact and not rules.picks and self._pass_for(units.counts, units.rank):
            return reader_of_traces(self, rules)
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
