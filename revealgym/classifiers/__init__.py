"""Frozen classifiers: the only code that turns examples into probabilities."""

from revealgym.classifiers.base import Classifier
from revealgym.classifiers.loading import SHIPPED, load_classifier

__all__ = ["SHIPPED", "Classifier", "load_classifier"]
