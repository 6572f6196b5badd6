"""Scale each prefix of a series by itself, which is all that a live sensor can do."""

import numpy as np

from revealgym._support.formats import Json
from revealgym.classifiers.base import Classifier
from revealgym.rules import Rules


def scaled(prefixes: np.ndarray) -> np.ndarray:
    """float32 (N, channels, points), with mean 0 and deviation 1 in each channel of each prefix.

    A flat channel becomes 0, and a missing value stays NaN.
    """
    is_known = ~np.isnan(prefixes)
    count = np.maximum(is_known.sum(2, keepdims=True), 1)
    # Taking one of its own values away first leaves a flat channel at exactly 0.
    highest = np.max(prefixes, axis=2, keepdims=True, where=is_known, initial=-np.inf)
    values = np.where(is_known, prefixes.astype(float) - highest, 0)
    mean = values.sum(2, keepdims=True) / count
    centred = np.where(is_known, values - mean, 0)
    deviation = np.sqrt(np.square(centred).sum(2, keepdims=True) / count)
    standardised = centred / np.where(deviation > 0, deviation, 1)
    return np.where(is_known, standardised, np.nan).astype(np.float32)


class PrefixScaled(Classifier):
    """A user's model of series, which is given each prefix scaled by itself."""

    any_order = False
    scales_prefixes = True

    def __init__(self, model: Classifier) -> None:
        self.model = model
        self.identity = model.identity
        self.kind = model.kind
        self.classes = model.classes
        self.data_classes = model.data_classes
        self.device = model.device
        self.batch = model.batch
        self.is_portable = model.is_portable
        self.prior = getattr(model, "prior", None)

    def check(self, rules: Rules) -> None:
        self.model.check(rules)

    def own_model(self) -> tuple[object, Json | None]:
        return self.model.own_model()

    def classify(self, examples: np.ndarray, shown: np.ndarray) -> np.ndarray:
        prefixes = np.where(shown[:, None], examples, np.nan)
        return self.model.classify(self.kind.blank(scaled(prefixes), shown), shown)
