"""Save a `Stream` as one folder, and load it with no data and no fit."""

import pickle
import shutil
import uuid
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
from msgspec import Struct

from revealgym._support.files import write_atomically
from revealgym._support.formats import Json, read_record, write_record
from revealgym.classifiers.base import CPU, Identity, Source
from revealgym.classifiers.loading import from_folder, with_prefix_scaling
from revealgym.classifiers.ready import ReadyMade
from revealgym.errors import RevealError, located
from revealgym.ids import id_of, parts_of
from revealgym.kinds.tables import Tables
from revealgym.kinds.traces import Traces
from revealgym.policies.base import Policy
from revealgym.policies.storage import read_policy, save_policy, suffix_of
from revealgym.policies.stream_settings import Setting, own_model
from revealgym.spec import resolve

FILE, CLASSIFIER, PICKLE = "stream.json", "classifier", "classifier.pickle"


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
        source = own_model(classifier, own, stored.classes, trust=trust)
        if stored.prior:
            source.prior = prior  # type: ignore[attr-defined]
        return with_prefix_scaling(source) if stored.signature.get("prefix_scaling") else source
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
