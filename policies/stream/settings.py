"""What a `Stream` needs beside its policy, from the keywords of a game."""

from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import Any, Literal

import numpy as np

from revealgym.classifiers.base import Source
from revealgym.classifiers.loading import load_classifier, without_data
from revealgym.classifiers.own.estimators import is_estimator
from revealgym.classifiers.precomputed import Precomputed
from revealgym.config import GameConfig
from revealgym.data import Dataset
from revealgym.data.ranges import Ranges, usual_ranges
from revealgym.errors import RevealError, check_integer
from revealgym.game import Game
from revealgym.ids import parts_of
from revealgym.kinds.base import Kind
from revealgym.spec import GameSpec, resolve


@dataclass(frozen=True)
class Setting:
    spec: GameSpec
    classes: list[str]
    scale: str = ""
    pads: bool = False  # whether the classifier learnt from short series, padded with NaN
    shortest: int = 0  # of those
    channels: tuple[str, ...] = ()  # their names
    needs_prior: bool = False  # whether traces differ before any input
    ranges: Ranges = ()
    out_of_range: Literal["refuse", "clip"] = "refuse"


def setting_of(config: GameConfig, shape: Any, classes: Any) -> Setting:
    """A loaded or saved classifier knows what it reads, and a user's own is told."""
    is_described = shape is not None or classes is not None
    if config.dataset is not None:
        if is_described:
            raise RevealError("the dataset has a shape and classes already: give it or them")
        return _on_data(config)
    own = without_data(config.classifier, config.device)
    if own is None and not is_described:
        return _on_data(config)
    if own is None:
        if shape is None or classes is None or config.classifier is None:
            raise RevealError("shape and classes describe a classifier of your own: give all three")
        kind = resolve_name(parts_of(config.env_id).kind).of_shape(shape)
        own = own_model(config.classifier, kind, _names(classes), config.device, config.trust)
    known = own.identity.class_names or own.data_classes or own.classes
    names = _names(known if classes is None else classes)
    if len(names) != own.classes:
        raise RevealError(f"{len(names)} classes are named, and the classifier has {own.classes}")
    return Setting(
        resolve(replace(config, classifier=own), None), names, ranges=own.identity.ranges
    )


def _on_data(config: GameConfig) -> Setting:
    game = Game(replace(config, split="train"))
    data = game.dataset
    names = list(game.classifier.identity.class_names)
    if config.dataset is None and config.classifier is not None and not names:
        raise RevealError(
            "the stream cannot tell what your classifier reads and answers: give shape= and "
            f'classes=, or dataset="{data.name}" if it is one of that data'
        )
    shortest = game.kind.shortest(game.examples)
    pads = shortest < game.kind.size
    needs_prior = isinstance(game.classifier, Precomputed) and not game.classifier.has_one_prior
    classes = names or data.classes
    ranges = game.classifier.identity.ranges or usual_ranges(data)
    channels = tuple(data.channels)
    return Setting(game, classes, data.scale, pads, shortest, channels, needs_prior, ranges)


def _names(classes: Any) -> list[str]:
    is_count = isinstance(classes, int | np.integer)
    names = list(map(str, range(classes) if is_count else classes))
    check_integer("the number of classes", len(names), 2)
    return names


def own_model(
    source: object,
    kind: Kind,
    classes: list[str],
    device: str = "cpu",
    trust: bool = False,
    normalize: object = None,
) -> Source:
    """Made-up examples stand in for real ones in the checks of what it returns."""
    if is_estimator(source):
        raise RevealError(
            "an estimator is fitted on the game's data, so it needs dataset=. A saved stream holds "
            "it as it was fitted: load that with trust=True"
        )
    labels = np.arange(len(classes))
    probes = Dataset("the stream", classes, {"train": (kind.made_up(len(labels)), labels)}, kind)
    return load_classifier(source, probes, device=device, trust=trust, normalize=normalize)
