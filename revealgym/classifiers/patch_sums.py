"""The patch network in the game: a running sum for each episode, in NumPy.

Its layers are so small that torch's cost for a call, or a trip to a GPU, would outweigh them.
"""

from dataclasses import dataclass

import numpy as np
import torch

from revealgym.classifiers.arrays import as_array, relu_in_place, softmax
from revealgym.classifiers.base import Classifier, Reader
from revealgym.classifiers.causal import views
from revealgym.classifiers.patch import PatchNetwork
from revealgym.errors import RevealError
from revealgym.orders import Order
from revealgym.rules import Rules
from revealgym.state import State

IMAGES_PER_PASS = 64


@dataclass(eq=False, repr=False)
class FrozenPatch(Classifier):
    network: PatchNetwork

    def __post_init__(self) -> None:
        network, (colours, height, width) = self.network, self.image_shape
        self.side = side = network.side
        self._raster = Order(height, width, (side, side))
        self._views = as_array(torch.stack(views(torch.arange(256) / 255), 1))
        # Where each patch's values lie in a flat image. Past the edge they get no weight.
        places = np.arange(height * width * colours).reshape(height, width, colours)
        places = np.pad(
            places, ((0, -height % side), (0, -width % side), (0, 0)), constant_values=-1
        )
        self._places = np.stack(
            [places[self._raster.window(u)].ravel() for u in self._raster.units]
        )
        inside = (self._places >= 0).repeat(3, axis=1)[..., None]
        self._first = (
            as_array(network.shared + network.own) * inside,
            as_array(network.own_bias[:, 0]),
        )
        self._second = as_array(network.embed), as_array(network.embed_bias[:, 0])
        self.nothing = as_array(network.nothing)
        layers = network.wide, network.narrow, network.output
        self._head = [(as_array(layer.weight.T), as_array(layer.bias)) for layer in layers]

    @property
    def batch(self) -> int:
        return IMAGES_PER_PASS

    @property
    def is_quick(self) -> bool:
        return True

    def check(self, rules: Rules) -> None:
        if not rules.patches or rules.order.unit != (self.side, self.side):
            raise RevealError(
                f"the classifier {self.identity.name} reads patches of side {self.side}: use "
                f"PatchReveal-v0 with patch={self.side}, choose plain or masked, or train one with "
                "`revealgym train-classifier --architecture patch --patch SIDE`"
            )

    def reader(self, rules: Rules, count: int) -> Reader:
        return _Sums(self, rules, count)

    def trace(self, images: np.ndarray, revealed: np.ndarray) -> np.ndarray:
        """`revealed` counts the pixels of whole patches, row by row."""
        return self.trace_in(self._raster, images, revealed)

    def trace_in(self, order: Order, images: np.ndarray, revealed: np.ndarray) -> np.ndarray:
        ends = np.append(0, order.sizes[order.units].cumsum())
        if not np.isin(revealed, ends).all():
            raise RevealError(f"the classifier {self.identity.name} reads whole patches only")
        steps, parts = ends.searchsorted(revealed), []
        for start in range(0, len(images), self.batch):
            flat = images.take(np.arange(start, start + self.batch), 0, mode="clip")
            flat = flat.reshape(self.batch, -1)
            terms = [np.tile(self.nothing, (self.batch, 1))]
            terms += [self.embed(flat[:, self._places[u]], u) for u in order.units[: steps[-1]]]
            sums = np.cumsum(terms, 0)[steps].reshape(-1, len(self.nothing))
            parts.append(self.head(sums).reshape(len(steps), self.batch, -1))
        return np.concatenate(parts, 1)[:, : len(images)].swapaxes(0, 1)

    def classify(self, images: np.ndarray, visible: np.ndarray) -> np.ndarray:
        flat, sums = images.reshape(len(images), -1), np.tile(self.nothing, (len(images), 1))
        shown = visible[:, :: self.side, :: self.side].reshape(len(images), -1)
        for patch in np.flatnonzero(shown.any(0)).tolist():
            rows = np.flatnonzero(shown[:, patch])
            sums[rows] += self.embed(flat[rows[:, None], self._places[patch]], patch)
        return self.head(sums)

    def embed(self, values: np.ndarray, patch: int) -> np.ndarray:
        """What one patch adds to the sum, from its uint8 values (..., side × side × colours)."""
        inputs = self._views.take(values, 0).reshape(*values.shape[:-1], -1)
        features = inputs @ self._first[0][patch]
        features += self._first[1][patch]
        embedded = relu_in_place(features) @ self._second[0][patch]
        embedded += self._second[1][patch]
        return embedded

    def head(self, sums: np.ndarray) -> np.ndarray:
        """Probabilities (..., K)."""
        size = np.sqrt(np.vecdot(sums, sums) / sums.shape[-1] + 1e-6)
        values = sums / size[..., None]
        for weight, bias in self._head:
            values = relu_in_place(values) @ weight
            values += bias
        return softmax(values)

    def places(self, patch: int | np.ndarray) -> np.ndarray:
        return self._places[patch]


class _Sums(Reader):
    _classifier: FrozenPatch

    def __init__(self, classifier: FrozenPatch, rules: Rules, count: int) -> None:
        super().__init__(classifier, rules)
        self._sums = np.tile(classifier.nothing, (count, 1))

    def start(self, examples: np.ndarray, state: State, slots: np.ndarray) -> np.ndarray:
        self._sums[slots] = self._classifier.nothing
        return super().start(examples, state, slots)

    def read(self, examples: np.ndarray, state: State, slots: np.ndarray) -> np.ndarray:
        """Slots that took the same patch share its weights, so they are embedded together."""
        network, by_patch = self._classifier, state.latest[slots].argsort(kind="stable")
        slots = slots[by_patch]
        patches, flat = state.latest[slots], examples.reshape(len(examples), -1)
        values = flat[state.index[slots, None], network.places(patches)]
        sums, starts = self._sums[slots], np.flatnonzero(np.diff(patches, prepend=-1)).tolist()
        for start, end in zip(starts, [*starts[1:], len(slots)], strict=True):
            sums[start:end] += network.embed(values[start:end], patches.item(start))
        self._sums[slots] = sums
        return network.head(sums)[by_patch.argsort()]

    def read_one(self, image: np.ndarray, taken: np.ndarray, patch: int) -> np.ndarray:
        network, sums = self._classifier, self._sums[0]
        before = network.nothing if taken.item(patch) == 1 else sums
        np.add(before, network.embed(image.take(network.places(patch)), patch), out=sums)
        return network.head(sums)
