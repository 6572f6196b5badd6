"""What a `Stream` needs, from the keywords of a game or from a saved folder."""

import pickle
import shutil
import uuid
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
from msgspec import Struct

from revealgym._support.files import write_atomically
from revealgym._support.formats import Json, read_record, write_record
from revealgym.classifiers.base import CPU, Identity, Source, made_up
from revealgym.classifiers.estimators import is_estimator
from revealgym.classifiers.loading import from_folder, load_classifier, without_data
from revealgym.classifiers.ready import ReadyMade
from revealgym.data import Dataset
from revealgym.errors import RevealError, check_integer, located, warn
from revealgym.game import make_game
from revealgym.ids import id_of, parts_of
from revealgym.kinds.base import Kind
from revealgym.kinds.tables import Tables
from revealgym.kinds.traces import Traces
from revealgym.policies.base import Policy
from revealgym.policies.storage import read_policy, save_policy, suffix_of
from revealgym.spec import GameSpec, resolve

FILE, CLASSIFIER, PICKLE = "stream.json", "classifier", "classifier.pickle"


@dataclass(frozen=True)
class Setting:
    spec: GameSpec
    classes: list[str]
    scale: str = ""
    pads: bool = False  # whether the classifier learnt from short series, padded with NaN
    shortest: int = 0  # of those
    channels: tuple[str, ...] = ()  # their names


class Stored(Struct):
    """What stream.json holds."""

    env_id: str
    keywords: Json
    signature: Json
    classes: list[str]
    scale: str
    pads: bool
    shape: tuple[int, ...]
    columns: tuple[str, ...]
    categories: tuple[tuple[str, ...], ...]
    prior: list[float] | None  # where the data gave it, and not the model
    is_traces: bool
    has_own_model: bool
    policy: str
    shortest: int = 0
    channels: tuple[str, ...] = ()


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
        own = _own_model(source, _kind_of(env_id, shape), _names(classes), **options)
    if own is None:
        game = make_game(env_id, **keywords)
        data, names = game.dataset, list(game.classifier.identity.class_names)
        if keywords.get("dataset") is None and not names:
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


def _own_model(source: object, kind: Kind, classes: list[str], **options: Any) -> Source:
    """Made-up examples stand in for real ones in the checks of what it returns."""
    if is_estimator(source):
        raise RevealError(
            "an estimator is fitted on the game's data, so it needs dataset=. A saved stream holds "
            "it as it was fitted: load that with trust=True"
        )
    labels = np.arange(len(classes))
    probes = Dataset("the stream", classes, {"train": (made_up(kind, len(labels)), labels)}, kind)
    return load_classifier(source, probes, **options)


def save_stream(folder: Path, setting: Setting, policy: Policy, trust: bool) -> None:
    """The new folder takes the place of an old one only when it is whole."""
    if (
        folder.exists()
        and not (folder / FILE).exists()
        and (folder.is_file() or any(folder.iterdir()))
    ):
        raise RevealError(f"{folder} holds something other than a stream: choose another folder")
    folder = folder.resolve()
    draft = folder.with_name(f".{folder.name}.{uuid.uuid4().hex}")
    try:
        _write(draft, setting, policy, trust)
        if folder.exists():
            ours = (FILE, CLASSIFIER, PICKLE, "policy.json", "policy.safetensors")
            for other in (path for path in folder.iterdir() if path.name not in ours):
                (shutil.copytree if other.is_dir() else shutil.copy2)(other, draft / other.name)
            old = folder.rename(draft.with_name(f"{draft.name}.old"))
            draft.rename(folder)
            shutil.rmtree(old)
        else:
            draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _write(folder: Path, setting: Setting, policy: Policy, trust: bool) -> None:
    spec, kind, source = setting.spec, setting.spec.kind, setting.spec.classifier
    save_policy(policy, folder / (policy_file := f"policy{suffix_of(policy)}"))
    is_own = not isinstance(source, ReadyMade) and not source.save(folder / CLASSIFIER)
    if is_own and (trust or source.identity.fit_sha256):  # a fitted estimator has no other form
        try:
            write_atomically(folder / PICKLE, pickle.dumps(source))
        except Exception as error:
            raise RevealError(f"cannot pickle {source.identity.name}: {located(error)}") from error
    prior = getattr(source, "prior", None)
    stored = Stored(
        env_id=spec.env_id,
        keywords={
            k: v for k, v in spec.keywords.items() if k not in ("split", "dataset", "device")
        },
        signature=spec.signature,
        classes=setting.classes,
        scale=setting.scale,
        pads=setting.pads,
        shortest=setting.shortest,
        channels=setting.channels,
        shape=kind.shape,
        columns=getattr(kind, "columns", ()),
        categories=getattr(kind, "categories", ()),
        prior=None if prior is None else prior.tolist(),
        is_traces=isinstance(kind, Traces),
        has_own_model=is_own,
        policy=policy_file,
    )
    write_record(folder / FILE, "stream", stored)


def load_stream(
    folder: Path, classifier: object, reward: object, trust: bool
) -> tuple[Setting, Policy]:
    stored = read_record(folder / FILE, "stream", Stored)
    if classifier is not None and not stored.has_own_model:
        raise RevealError(f"{folder} holds its own classifier: leave classifier out")
    keywords: Json = dict(stored.keywords, classifier=_source_of(folder, stored, classifier, trust))
    if reward is not None:
        keywords["reward"] = reward
    try:
        spec = resolve(
            id_of(parts_of(stored.env_id).unit),
            None,
            **keywords,
        )
    except TypeError as error:
        raise RevealError(f"{folder / FILE} is damaged: {error}") from error
    if len(stored.classes) != spec.rules.classes:
        raise RevealError(f"{folder / FILE} is damaged: its classes are not its classifier's")
    if differences := spec.differences(stored.signature):
        raise RevealError(
            f"the stream in {folder} was saved with another classifier or reward "
            f"({'; '.join(differences.values())}): give the one that it was made with"
        )
    policy = read_policy(folder / Path(stored.policy).name)
    return Setting(
        spec, stored.classes, stored.scale, stored.pads, stored.shortest, stored.channels
    ), policy


def _source_of(folder: Path, stored: Stored, classifier: object, trust: bool) -> Source:
    name, prior = str(stored.keywords.get("classifier")), np.array(stored.prior or [], np.float32)
    if stored.is_traces:
        identity, kind = (
            Identity(name, stored.signature.get("classifier_sha256", "")),
            Traces(stored.shape),
        )
        return ReadyMade(identity, kind, len(prior), np.arange(kind.size + 1), prior[None])
    if not stored.has_own_model:
        return from_folder(folder / CLASSIFIER, name, CPU)
    if classifier is not None:
        own = (
            Tables(stored.shape, stored.columns, stored.categories)
            if stored.columns
            else resolve_name(parts_of(stored.env_id).kind)(stored.shape)
        )
        source = _own_model(classifier, own, stored.classes, trust=trust)
        if stored.prior:
            source.prior = prior  # type: ignore[attr-defined]
        return source
    if not (folder / PICKLE).exists():
        raise RevealError(f"{folder} was saved without your model {name}: pass it as classifier=")
    if not trust:
        raise RevealError(
            f"{folder} holds your model {name} as a pickle, which can run code: "
            "pass trust=True if you trust it"
        )
    try:
        return pickle.loads((folder / PICKLE).read_bytes())
    except Exception as error:
        raise RevealError(f"cannot load {folder / PICKLE}: {located(error)}") from error
