"""Frozen classifiers: the only code that turns examples into probabilities."""

from revealgym.classifiers.base import Classifier
from revealgym.classifiers.loading import load_classifier
from revealgym.classifiers.shipped import SHIPPED

__all__ = ["SHIPPED", "Classifier", "load_classifier"]
