"""The patch network in the game: a running sum for each episode, in NumPy.

Its layers are so small that torch's cost for a call, or a trip to a GPU, would outweigh them.
"""

from typing import Any

import numpy as np

from revealgym.classifiers.arrays import pixel_views, relu_in_place, set_head
from revealgym.classifiers.base import Identity, Reader
from revealgym.classifiers.images.folders import Saved, arrays_in, damaged
from revealgym.classifiers.images.frozen import Frozen
from revealgym.errors import RevealError
from revealgym.kinds.orders import Order
from revealgym.rules import Rules
from revealgym.state import State


class FrozenPatch(Frozen):
    usual_batch = 64
    is_quick = True

    def __init__(self, identity: Identity, saved: Saved, device: Any) -> None:
        super().__init__(identity, saved, device)
        (colours, height, width) = self.kind.planes
        side = saved.config.recipe.get("patch")
        if not isinstance(side, int) or not 0 < side <= max(height, width):
            raise damaged(saved.folder, f"the side of its patches is {side!r}")
        self.side = side
        self.batch = self.usual_batch
        self._raster = Order(height, width, (side, side))
        self._views = np.ascontiguousarray(pixel_views().T)
        shapes = {
            "own": (len(self._raster.units), 3 * colours * side**2),
            "output.bias": (self.classes,),
        }
        weights = arrays_in(saved, shapes)
        # Where each patch's values lie in a flat image. Past the edge they get no weight.
        places = np.arange(height * width * colours).reshape(height, width, colours)
        places = np.pad(
            places, ((0, -height % side), (0, -width % side), (0, 0)), constant_values=-1
        )
        self.places = np.stack([places[self._raster.window(u)].ravel() for u in self._raster.units])
        inside = (self.places >= 0).repeat(3, axis=1)[..., None]
        self._first = (weights["shared"] + weights["own"]) * inside, weights["own_bias"][:, 0]
        self._second = weights["embed"], weights["embed_bias"][:, 0]
        self.nothing = weights["nothing"]
        self._head = [
            (np.ascontiguousarray(weights[f"{layer}.weight"].T), weights[f"{layer}.bias"])
            for layer in ("wide", "narrow", "output")
        ]

    def cutting(self, unit: str) -> dict[str, Any]:
        return {"patch": self.side} if unit == "patch" else {}

    def check(self, rules: Rules) -> None:
        if rules.units.side != self.side:
            raise RevealError(
                f"the classifier {self.identity.name} reads patches of side {self.side}: use "
                f"PatchReveal-v0 with patch={self.side}, choose plain or masked, or train one with "
                "`revealgym train-classifier --architecture patch --patch SIDE`"
            )

    def reader(self, rules: Rules, count: int, exact: bool = False) -> Reader:
        return _Sums(self, rules, count)

    def trace(
        self, examples: np.ndarray, counts: np.ndarray, rank: np.ndarray | None = None
    ) -> np.ndarray:
        """Its own order is that of the patches, row by row."""
        order = (
            self._raster.units if rank is None else rank[:: self.side, :: self.side].argsort(None)
        )
        ends = np.append(0, self._raster.sizes[order].cumsum())
        if not np.isin(counts, ends).all():
            raise RevealError(f"the classifier {self.identity.name} reads whole patches only")
        steps = ends.searchsorted(counts)
        parts = []
        for start in range(0, len(examples), self.batch):
            flat = examples.take(np.arange(start, start + self.batch), 0, mode="clip")
            flat = flat.reshape(self.batch, -1)
            terms = [np.tile(self.nothing, (self.batch, 1))]
            terms += [self.embed(flat[:, self.places[u]], u) for u in order[: steps[-1]]]
            sums = np.cumsum(terms, 0)[steps].reshape(-1, len(self.nothing))
            parts.append(self.head(sums).reshape(len(steps), self.batch, -1))
        return np.concatenate(parts, 1)[:, : len(examples)].swapaxes(0, 1)

    def classify(self, examples: np.ndarray, shown: np.ndarray) -> np.ndarray:
        flat = examples.reshape(len(examples), -1)
        sums = np.tile(self.nothing, (len(examples), 1))
        shown = shown[:, :: self.side, :: self.side].reshape(len(examples), -1)
        for patch in np.flatnonzero(shown.any(0)).tolist():
            rows = np.flatnonzero(shown[:, patch])
            sums[rows] += self.embed(flat[rows[:, None], self.places[patch]], patch)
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
        return set_head(sums, self._head)


class _Sums(Reader):
    def __init__(self, classifier: FrozenPatch, rules: Rules, count: int) -> None:
        super().__init__(classifier.classify, classifier.kind, rules)
        self._classifier = classifier
        self._sums = np.tile(classifier.nothing, (count, 1))

    def start(self, slots: np.ndarray) -> None:
        self._sums[slots] = self._classifier.nothing

    def read(self, examples: np.ndarray, state: State, slots: np.ndarray) -> np.ndarray:
        """Slots that took the same patch share its weights, so they are embedded together."""
        network = self._classifier
        by_patch = state.latest[slots].argsort(kind="stable")
        slots = slots[by_patch]
        patches = state.latest[slots]
        flat = examples.reshape(len(examples), -1)
        values = flat[state.index[slots, None], network.places[patches]]
        sums = self._sums[slots]
        starts = np.flatnonzero(np.diff(patches, prepend=-1)).tolist()
        for start, end in zip(starts, [*starts[1:], len(slots)], strict=True):
            sums[start:end] += network.embed(values[start:end], patches.item(start))
        self._sums[slots] = sums
        return network.head(sums)[by_patch.argsort()]

    def read_one(self, example: np.ndarray, taken: np.ndarray, unit: int) -> np.ndarray:
        network = self._classifier
        sums = self._sums[0]
        before = network.nothing if taken.item(unit) == 1 else sums
        np.add(before, network.embed(example.take(network.places[unit]), unit), out=sums)
        return network.head(sums)
