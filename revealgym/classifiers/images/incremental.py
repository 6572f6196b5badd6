"""All the steps of a network at once, recomputing only the receptive fields that a step touches.

The leading local layers run on versions of their maps. A dense layer or a mean after them adds up
what each step changes. All that follows runs as it is, once for each step.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from revealgym.classifiers.images.graphs import Graph, Operation, aten
from revealgym.classifiers.images.local_layers import MOST_VALUES, Layer, local_layer, with_row
from revealgym.classifiers.images.versions import Versions

RELABELLING = (aten.reshape.default, aten.clone.default, aten.alias.default, aten.detach.default)
HELD_VALUES = 2**19  # of whole maps at a time, which keeps them in the processor's cache


class IncrementalPass:
    """Logits (steps, K) that equal the graph's on every masked prefix, up to rounding."""

    def __init__(
        self, graph: Graph, rank: np.ndarray, counts: np.ndarray, fill: float, device: torch.device
    ) -> None:
        self._graph = graph
        self._fill = fill
        self.steps = steps = len(counts)
        on_device = partial(torch.tensor, device=device)

        pixel = np.arange(rank.size)
        appears = np.searchsorted(counts, rank.ravel(), "right")
        keys = np.union1d(pixel * steps, (pixel * steps + appears)[appears < steps])
        cell, step = np.divmod(keys, steps)
        self._pixels = on_device(np.where(step >= appears[cell], cell, rank.size))

        maps = {graph.input: Versions(keys, rank.shape, steps)}
        self._layers: dict[Operation, Layer] = {}
        self._linear: dict[Operation, tuple[Operation, Callable[[Tensor], Tensor]]] = {}
        for operation in graph.operations:
            if (source := _map_before_linear(operation, maps)) is not None:
                self._linear[operation] = source, _linear_layer(operation, maps[source], on_device)
            elif maps.keys() >= set(operation.inputs):
                layer = local_layer(operation, [maps[each] for each in operation.inputs], device)
                if layer:
                    self._layers[operation] = layer
                    maps[operation] = layer.versions

        self._rest = graph.needed_after(maps.keys() | self._linear.keys())
        read = {each for operation in self._rest for each in operation.inputs} | {graph.output}
        self._whole = {each: maps[each] for each in maps if each in read}
        size = sum(each.shape[0] * versions.cells for each, versions in self._whole.items())
        self._at_a_time = max(HELD_VALUES // size, 8) if size else steps
        self._rows = {
            each: on_device(
                versions.current(np.add.outer(range(steps), steps * np.arange(versions.cells)))
            )
            for each, versions in self._whole.items()
            if self.saves_work
        }

    @property
    def saves_work(self) -> bool:
        is_small = all(each.cells * each.steps <= MOST_VALUES for each in self._whole.values())
        return is_small and any(each.function is aten.convolution.default for each in self._layers)

    def __call__(self, image: Tensor) -> Tensor:
        """`image` is (C, H, W)."""
        pixels = with_row(image.flatten(1).T, self._fill)
        maps = {self._graph.input: F.embedding(self._pixels, pixels)}
        for operation, layer in self._layers.items():
            maps[operation] = layer.apply(*(maps[each] for each in operation.inputs))
        linear = {each: apply(maps[source]) for each, (source, apply) in self._linear.items()}
        logits = []
        for start in range(0, self.steps, self._at_a_time):
            some = slice(start, start + self._at_a_time)
            known = {each: values[some] for each, values in linear.items()}
            for each, rows in self._rows.items():
                by_cell = F.embedding(rows[some], maps[each])
                known[each] = by_cell.mT.contiguous().unflatten(2, each.shape[1:])
            logits.append(self._graph.run(self._rest, known))
        return torch.cat(logits)


def _map_before_linear(operation: Operation, maps: dict[Operation, Versions]) -> Operation | None:
    """The map that this operation reads, if it is a dense layer or a mean over all the cells."""
    if operation.function is aten.mean.dim:
        axes = {axis % 4 for axis in operation.settings["dim"] or ()}
        return operation.inputs[0] if operation.inputs[0] in maps and axes == {2, 3} else None
    place = {aten.addmm.default: 1, aten.mm.default: 0}.get(operation.function)
    if place is None or operation.keywords or operation.inputs != [operation.arguments[place]]:
        return None
    (flat,) = (source,) = operation.inputs
    while source not in maps and source.function in RELABELLING:
        (source,) = source.inputs
    return source if source in maps and np.prod(source.shape) == flat.shape[0] else None


def _linear_layer(
    operation: Operation, versions: Versions, on_device: Callable[[np.ndarray], Tensor]
) -> Callable[[Tensor], Tensor]:
    """It is linear, so each version adds its difference from the one before."""
    by_cell = None
    if operation.function is not aten.mean.dim:
        weight = operation.settings["mat2"]
        by_cell = weight.unflatten(0, (-1, versions.cells)).transpose(0, 1).contiguous()
    bias = operation.arguments[0] if operation.function is aten.addmm.default else 0
    rows = versions.by_cell
    now = on_device(rows)
    before = on_device(np.pad(rows[:, :-1], ((0, 0), (1, 0)), constant_values=len(versions)))
    steps = (versions.keys[rows] % versions.steps).ravel()
    by_step = on_device(steps.argsort(kind="stable"))
    starts = on_device(np.searchsorted(np.sort(steps), range(versions.steps)))

    def apply(values: Tensor) -> Tensor:
        values = with_row(values, 0.0)
        changes = F.embedding(now, values).sub_(F.embedding(before, values))
        added = changes.div_(versions.cells) if by_cell is None else torch.bmm(changes, by_cell)
        sums = F.embedding_bag(by_step, added.flatten(0, 1), starts, mode="sum").cumsum(0)
        return sums.add_(bias).view(-1, *operation.shape)

    return apply
