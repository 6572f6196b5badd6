"""A whole new kind of input in one module: five-word notes, whose words have fractional prices."""

import numpy as np

from revealgym.classifiers.base import Classifier, Identity
from revealgym.data import load_dataset
from revealgym.ids import Parts
from revealgym.kinds.base import Kind
from revealgym.units import Units

PRICES = (0.1, 0.2, 0.4, 1.5, 0.3)
LINE = Parts("word", "words:Votes", "words:Notes", "words:notes", "cost")  # of the table of ids


class Notes(Kind):
    """Each word is -1 or 1."""

    name = many = "notes"
    one, measure = "note", "cents"

    @classmethod
    def checked(cls, parts):
        return [np.array(part, np.float32) for part in parts]

    def cut(self, unit, prices=PRICES, steps=None):
        """With `steps`, the words come in their order, and the agent picks none."""
        keywords, words, picks = {"prices": list(prices), "steps": steps}, self.own_order, not steps
        counts = np.arange(self.size + 1)
        return Units(words, counts, np.array(prices), words, picks, 0, keywords, keywords)

    def picture(self, example):
        return (127 + 127 * example[None]).astype(np.uint8)


class Votes(Classifier):
    """The exact posterior, when each word agrees with the label three times in four."""

    def __init__(self, data):
        self.identity, self.kind, self.classes = Identity("votes", "0"), data.kind, 2

    def classify(self, examples, shown):
        one = 1 / (1 + 3.0 ** -examples.sum(1))  # hidden words are 0 already
        return np.c_[1 - one, one].astype(np.float32)


def notes():
    random, labels = np.random.default_rng(0), np.arange(400) % 2
    words = np.where(random.random((400, 5)) < 0.75, 1, -1) * (2 * labels[:, None] - 1)
    return load_dataset((words, labels), kind="notes")
