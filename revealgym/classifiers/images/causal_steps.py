"""The causal network one pixel at a time, in NumPy: it keeps its state, and repeats no work."""

from typing import Any

import numpy as np

from revealgym.classifiers.arrays import pixel_views, relu_in_place, softmax
from revealgym.classifiers.base import Reader
from revealgym.classifiers.images.folders import arrays_in
from revealgym.rules import Rules
from revealgym.state import State


class CausalSteps(Reader):
    """One episode. It follows `CausalCNN.trace`."""

    def __init__(self, classifier: Any, rules: Rules) -> None:
        super().__init__(classifier.classify, classifier.kind, rules)
        _, height, self._width = classifier.kind.planes
        self.prior = np.full(rules.classes, 1 / rules.classes, np.float32)
        shapes = {
            "row_position": (height,),
            "column_position": (self._width,),
            "output.bias": (rules.classes,),
        }
        self._weights = weights = arrays_in(classifier.saved, shapes)
        self._views = pixel_views()
        self._layers = [
            _Convolution(weights[f"{name}.weight"], weights[f"{name}.bias"], height, self._width)
            for name in ("stem", "blocks.0", "blocks.1")
        ]
        by_column = weights["project.weight"].T.reshape(
            self._width, -1, len(weights["project.weight"])
        )
        self._project = np.ascontiguousarray(by_column)

    def start(self, slots: np.ndarray) -> None:
        self._seen = 0
        self._output = self._cell = np.zeros_like(self._weights["recall.weight"][0])

    def read(self, examples: np.ndarray, state: State, slots: np.ndarray) -> np.ndarray:
        image = examples[state.index.item()]
        for pixel in range(self._seen, state.seen.item()):
            row, column = divmod(pixel, self._width)
            if column == 0:
                self._begin(row)
            self._row_sum += self._features(image[row, column], row, column) @ self._project[column]
        self._seen = state.seen.item()
        summary = self._row_sum + self._context + self._weights["column_position"][column]
        hidden = relu_in_place(self._dense("hidden", relu_in_place(summary)))
        return softmax(self._dense("output", hidden))[None]

    def _features(self, pixel: np.ndarray, row: int, column: int) -> np.ndarray:
        stem, *blocks = self._layers
        features = stem(self._views[:, pixel].ravel(), row, column)
        for block in blocks:
            features += block(features, row, column)
        return features

    def _begin(self, row: int) -> None:
        """The LSTM takes in the row that has just ended."""
        weights = self._weights
        positions = self._weights["row_position"]
        if row:
            values = self._row_sum + positions[row - 1]
            values = (values - values.mean()) / np.sqrt(values.var() + 1e-5)
            values = relu_in_place(values * weights["norm.weight"] + weights["norm.bias"])
            gates = weights["memory.weight_ih_l0"] @ values + weights["memory.bias_ih_l0"]
            gates += weights["memory.weight_hh_l0"] @ self._output + weights["memory.bias_hh_l0"]
            write, keep, _, show = np.tanh(gates.reshape(4, -1) / 2) / 2 + 0.5  # the sigmoid
            self._cell = keep * self._cell + write * np.tanh(gates.reshape(4, -1)[2])
            self._output = show * np.tanh(self._cell)
        self._context = self._dense("recall", self._output) + positions[row]
        self._row_sum: np.ndarray = np.zeros_like(self._context)

    def _dense(self, name: str, values: np.ndarray) -> np.ndarray:
        return self._weights[f"{name}.weight"] @ values + self._weights[f"{name}.bias"]


class _Convolution:
    """Keeps its inputs so far. Its mask hides what an earlier image left in later places."""

    def __init__(self, weight: np.ndarray, bias: np.ndarray, height: int, width: int) -> None:
        outputs, inputs, self._rows, self._columns = weight.shape
        weight[:, :, -1, self._columns // 2 + 1 :] = 0
        self._kernel = weight.transpose(0, 2, 3, 1).reshape(outputs, -1)
        self._bias = bias
        padded = height + self._rows - 1, width + self._columns - 1
        self._inputs = np.zeros((*padded, inputs), np.float32)

    def __call__(self, values: np.ndarray, row: int, column: int) -> np.ndarray:
        window = self._inputs[row : row + self._rows, column : column + self._columns]
        window[-1, self._columns // 2, : len(values)] = values  # the stem's last channel stays 0
        return relu_in_place(self._kernel @ window.ravel() + self._bias)
