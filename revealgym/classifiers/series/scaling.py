"""Scale each prefix of a series by itself, which is all that a live sensor can do."""

import numpy as np

from revealgym._support.formats import Json
from revealgym.classifiers.base import Classifier
from revealgym.data.normalisation import PrefixScaling
from revealgym.rules import Rules


class PrefixScaled(Classifier):
    """A user's model of series, which is given each prefix scaled by itself."""

    any_order = False
    scaling: PrefixScaling

    def __init__(self, model: Classifier, scaling: PrefixScaling) -> None:
        self.scaling = scaling
        self.model = model
        self.identity = model.identity
        self.kind = model.kind
        self.classes = model.classes
        self.data_classes = model.data_classes
        self.device = model.device
        self.batch = model.batch
        self.is_portable = model.is_portable
        self.is_blind = model.is_blind
        self.prior = getattr(model, "prior", None)

    def check(self, rules: Rules) -> None:
        self.model.check(rules)

    def own_model(self) -> tuple[object, Json | None]:
        return self.model.own_model()

    def classify(self, examples: np.ndarray, shown: np.ndarray) -> np.ndarray:
        prefixes = np.where(shown[:, None], examples, np.nan)
        return self.model.classify(self.kind.blank(self.scaling.apply(prefixes), shown), shown)
