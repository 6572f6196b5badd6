"""All steps of a `PlainCNN` at once, recomputing only the receptive fields that a step touches.

A cell of a feature map changes only at the steps that reveal a pixel in its receptive field. So
each layer is kept as a list of *versions*, one for each cell and step at which that cell changes,
and a version is computed from the versions of its inputs that were current at its step. Which
versions those are depends on the image's size alone, so they are looked up once.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional as F

from revealgym.classifiers.images.plain import PlainCNN


@dataclass(frozen=True)
class Versions:
    """The versions of a feature map, as sorted keys `cell * steps + step`."""

    keys: np.ndarray
    height: int
    width: int
    steps: int

    def through_window(self, size: int, stride: int, padding: int) -> tuple["Versions", np.ndarray]:
        """The next layer's versions, and for each the rows of this layer that it reads.

        The row `len(self.keys)` stands for a cell outside the map.
        """
        height = -(-self.height // stride)
        width = -(-self.width // stride)
        row, column, down, across = np.indices((height, width, size, size)).reshape(4, -1, size**2)
        row = row * stride + down - padding
        column = column * stride + across - padding
        inside = (row >= 0) & (row < self.height) & (column >= 0) & (column < self.width)
        inputs = np.where(inside, row * self.width + column, self.height * self.width)

        cell, step = np.divmod(self.keys, self.steps)
        rank = np.arange(len(cell)) - np.searchsorted(cell, cell)
        changes = np.zeros((self.height * self.width + 1, rank.max() + 1), np.int64)
        changes[cell, rank] = step
        keys = np.unique(np.arange(len(inputs))[:, None, None] * self.steps + changes[inputs])

        cell, step = np.divmod(keys, self.steps)
        rows = np.searchsorted(self.keys, inputs[cell] * self.steps + step[:, None], "right") - 1
        rows[~inside[cell]] = len(self.keys)
        return Versions(keys, height, width, self.steps), rows


class IncrementalPass:
    """Logits (N, steps, K) that equal `network` on every masked prefix, up to rounding."""

    def __init__(
        self, network: PlainCNN, rank: np.ndarray, revealed: np.ndarray, fill: float
    ) -> None:
        self.network = network
        self.fill = fill
        self.steps = len(revealed)
        _, height, width = network.image_shape

        def on_device(indices: np.ndarray) -> torch.Tensor:
            return torch.tensor(indices, device=network.output.weight.device)

        pixel = np.arange(height * width)
        appears = np.searchsorted(revealed, rank.ravel(), "right")
        shown = (pixel * self.steps + appears)[appears < self.steps]
        versions = Versions(np.union1d(pixel * self.steps, shown), height, width, self.steps)
        cell, step = np.divmod(versions.keys, self.steps)
        self.source = on_device(np.where(step >= appears[cell], cell, len(pixel)))

        self.stages = []
        for layer in network.convolutions:
            versions, convolved = versions.through_window(size=3, stride=1, padding=1)
            versions, pooled = versions.through_window(size=2, stride=2, padding=0)
            pooled = np.where(pooled == len(convolved), pooled[:, :1], pooled)
            weight, bias = layer.parameters()
            kernel = weight.permute(1, 2, 3, 0).flatten(1).contiguous()
            windows = on_device(convolved * 9 + np.arange(9))
            self.stages.append((windows, kernel, bias, on_device(np.ascontiguousarray(pooled.T))))

        # The dense layer is linear, so each version adds its difference from the one before.
        cell, step = np.divmod(versions.keys, self.steps)
        first = np.searchsorted(cell, np.arange(cell[-1] + 2))
        rows = np.minimum(first[:-1, None] + np.arange(np.diff(first).max()), first[1:, None] - 1)
        before = np.pad(rows[:, :-1], ((0, 0), (1, 0)), constant_values=len(cell))
        self.now = on_device(rows)
        self.before = on_device(before)
        self.by_step = on_device(step[rows].ravel().argsort(kind="stable"))
        self.step_starts = on_device(np.searchsorted(np.sort(step[rows], None), range(self.steps)))
        by_cell = network.hidden.weight.unflatten(1, (-1, len(rows)))
        self.dense = by_cell.permute(2, 1, 0).contiguous()

    def __call__(self, images: torch.Tensor) -> torch.Tensor:
        hidden = torch.stack([self._changes(image) for image in images]).cumsum(1)
        return self.network.output(hidden.add_(self.network.hidden.bias).relu_())

    def _changes(self, image: torch.Tensor) -> torch.Tensor:
        """What each step adds to the dense layer, (steps, units)."""
        values = F.embedding(self.source, _with_row(image.flatten(1).T, self.fill))
        for windows, kernel, bias, corners in self.stages:
            # Many windows share an input, so it meets each of the kernel's nine taps only once.
            by_tap = (_with_row(values, 0.0) @ kernel).view(-1, len(bias))
            values = F.embedding_bag(windows, by_tap, mode="sum")
            values = F.embedding(corners, values).amax(0).add_(bias).relu_()
        values = _with_row(values, 0.0)
        changes = F.embedding(self.now, values).sub_(F.embedding(self.before, values))
        added = torch.bmm(changes, self.dense).flatten(0, 1)
        return F.embedding_bag(self.by_step, added, self.step_starts, mode="sum")


def _with_row(values: torch.Tensor, value: float) -> torch.Tensor:
    return F.pad(values, (0, 0, 0, 1), value=value)
