"""What a `Stream` needs beside its policy, from the keywords of a game."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

import numpy as np

from revealgym._support.formats import Json
from revealgym.classifiers.base import Source, made_up
from revealgym.classifiers.estimators import is_estimator
from revealgym.classifiers.loading import load_classifier, without_data
from revealgym.data import Dataset
from revealgym.errors import RevealError, check_integer, warn
from revealgym.game import make_game
from revealgym.ids import id_of, parts_of
from revealgym.kinds.base import Kind
from revealgym.kinds.tables import Tables
from revealgym.spec import GameSpec, resolve


@dataclass(frozen=True)
class Setting:
    spec: GameSpec
    classes: list[str]
    scale: str = ""
    pads: bool = False  # whether the classifier learnt from short series, padded with NaN
    shortest: int = 0  # of those
    channels: tuple[str, ...] = ()  # their names


def setting_of(env_id: str, keywords: Json, shape: Any, classes: Any) -> Setting:
    """A loaded or saved classifier knows what it reads, and a user's own is told."""
    env_id, source, own = id_of(parts_of(env_id).unit), keywords.get("classifier"), None
    if keywords.get("dataset") is not None and (shape is not None or classes is not None):
        raise RevealError("the dataset has a shape and classes already: give it or them")
    if keywords.get("dataset") is None:
        own = without_data(source, keywords.get("device", "cpu"))
    if own is None and (shape is not None or classes is not None):
        if shape is None or classes is None or source is None:
            raise RevealError("shape and classes describe a classifier of your own: give all three")
        options = {key: keywords[key] for key in ("device", "trust") if key in keywords}
        own = own_model(source, _kind_of(env_id, shape), _names(classes), **options)
    if own is None:
        game = make_game(env_id, **keywords)
        data, names = game.dataset, list(game.classifier.identity.class_names)
        if keywords.get("dataset") is None and source is not None and not names:
            warn(
                f"the stream takes your classifier for one of {data.name}, with {data.kind}: if it "
                "is not, give shape= and classes="
            )
        shortest = game.kind.size
        if game.kind.is_temporal:
            shortest -= int(np.isnan(data.split("train")[0][..., ::-1]).all(1).argmin(1).max())
        pads = shortest < game.kind.size
        return Setting(
            game, names or data.classes, data.scale, pads, shortest, tuple(data.channels)
        )
    given: Json = {
        k: v for k, v in keywords.items() if k not in ("dataset", "split", "render_mode")
    }
    known = own.identity.class_names or own.data_classes or own.classes
    names = _names(known if classes is None else classes)
    if len(names) != own.classes:
        raise RevealError(f"{len(names)} classes are named, and the classifier has {own.classes}")
    given["classifier"] = own
    return Setting(resolve(env_id, None, **given), names)


def _names(classes: Any) -> list[str]:
    is_count = isinstance(classes, int | np.integer)
    names = list(map(str, range(classes) if is_count else classes))
    check_integer("the number of classes", len(names), 2)
    return names


def _kind_of(env_id: str, shape: Any) -> Kind:
    """`shape` is that of one example, or for a table the names of its columns."""
    kind, sizes = resolve_name(parts_of(env_id).kind), np.ravel(shape).tolist()
    if kind is Tables:
        names = tuple(map(str, range(sizes[0]) if isinstance(sizes[0], int) else sizes))
        return Tables((len(names),), names, ((),) * len(names))
    return kind.of(
        [np.zeros((1, *(check_integer("shape", size, 1, 2**16) for size in sizes)), np.uint8)]
    )[0]


def own_model(source: object, kind: Kind, classes: list[str], **options: Any) -> Source:
    """Made-up examples stand in for real ones in the checks of what it returns."""
    if is_estimator(source):
        raise RevealError(
            "an estimator is fitted on the game's data, so it needs dataset=. A saved stream holds "
            "it as it was fitted: load that with trust=True"
        )
    labels = np.arange(len(classes))
    probes = Dataset("the stream", classes, {"train": (made_up(kind, len(labels)), labels)}, kind)
    return load_classifier(source, probes, **options)
