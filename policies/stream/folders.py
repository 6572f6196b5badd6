"""Save a `Stream` as one folder, and load it with no data and no fit."""

import contextlib
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal

import msgspec
import numpy as np
from msgspec import Struct

from revealgym._support.files import file_sha256, write_atomically
from revealgym._support.formats import Json, read_record, write_record
from revealgym._support.outputs import Job, claimed, finish_moving
from revealgym.classifiers import blind
from revealgym.classifiers.base import CPU, Identity, Normalisation, Source
from revealgym.classifiers.blind import Blind
from revealgym.classifiers.images.folders import CONFIG, WEIGHTS
from revealgym.classifiers.loading import FOLDER_READERS, from_folder
from revealgym.classifiers.own.declarations import declared
from revealgym.classifiers.precomputed import Precomputed
from revealgym.classifiers.series import refitting
from revealgym.classifiers.series.fitting import with_prefix_scaling
from revealgym.classifiers.tables import masked_rows
from revealgym.classifiers.tables.cube_posterior import CubePosterior
from revealgym.config import GameConfig
from revealgym.data.normalisation import PrefixScaling
from revealgym.data.ranges import Ranges
from revealgym.errors import RevealError
from revealgym.ids import parts_of
from revealgym.kinds.base import Kind
from revealgym.kinds.series import Series
from revealgym.kinds.tables import Tables
from revealgym.kinds.traces import Traces
from revealgym.policies.base import Policy
from revealgym.policies.foreign.adapters import as_policy
from revealgym.policies.foreign.wrapped import Behind
from revealgym.policies.storage import is_savable, read_policy, save_policy, suffix_of
from revealgym.policies.stream import pickles
from revealgym.policies.stream.settings import Setting, own_model
from revealgym.signatures import OUTPUTS
from revealgym.spec import resolve
from revealgym.values import ValueCoder

FILE = "stream.json"
CLASSIFIER = "classifier"
PICKLE = "classifier.pickle"
POLICY_PICKLE = "policy.pickle"
ESTIMATORS = {Series: refitting.restore_estimators, Tables: masked_rows.restore_estimators}


class Stored(Struct):
    """What stream.json holds."""

    env_id: str
    keywords: Json
    signature: Json
    classes: list[str]
    scale: str
    pads: bool
    shape: tuple[int, ...]
    prior: list[float] | None  # where the data gave it, and not the model
    is_traces: bool
    has_own_model: bool
    policy: str
    policy_sha256: str | None = None  # of a user's own network
    policy_file_sha256: str | None = None
    ranges: Ranges = ()
    out_of_range: Literal["refuse", "clip"] = "refuse"
    shortest: int = 0
    needs_prior: bool = False
    # Of a table: how each column reads a cell.
    columns: tuple[str, ...] = ()
    categories: tuple[tuple[str, ...], ...] = ()
    decimal: str = "."
    missing: tuple[str, ...] = ()
    is_precise: bool = False
    channels: tuple[str, ...] = ()
    estimator: Json | None = None  # what the pickled fits of an estimator need beside them
    coder: Json | None = None  # of a flat observation
    normalize: Normalisation | None = None
    classifier_is_code: bool = False  # then it has no files
    pickles_classifier: bool = False  # as version 1 did, and not the user's objects alone


_CLASSIFIER_FILES = [f"{CLASSIFIER}/{name}" for name in (CONFIG, WEIGHTS, *FOLDER_READERS)]
STREAM = Job(
    "stream",
    (FILE,),
    (PICKLE, POLICY_PICKLE, "policy.json", "policy.safetensors", *_CLASSIFIER_FILES),
)


def save_stream(folder: Path, setting: Setting, policy: Policy, trust: bool) -> None:
    with claimed(folder, STREAM) as out, out.new_run(keep_old=False) as draft:
        write_stream(draft, setting, policy, trust)


def write_stream(folder: Path, setting: Setting, policy: Policy, trust: bool) -> None:
    spec = setting.spec
    kind = setting.spec.kind
    source = setting.spec.classifier
    policy_file = _write_policy(folder, policy, trust)
    is_own = False
    is_code = source.is_blind or isinstance(source, CubePosterior)
    if not (is_code or isinstance(source, Precomputed)):
        is_own = not source.for_deployment().save(folder / CLASSIFIER)
    model, estimator = source.own_model()
    if estimator and not trust:
        raise RevealError(
            f"a fitted {source.identity.name} can be saved only as a pickle, which may hold the "
            "training examples: pass trust=True or --trust if those may go with the stream"
        )
    if is_own and trust:
        write_atomically(folder / PICKLE, pickles.dumped(model, source.identity.name))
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
        needs_prior=setting.needs_prior,
        **kind.to_json(),
        prior=None if prior is None else prior.tolist(),
        is_traces=isinstance(kind, Traces),
        has_own_model=is_own,
        policy=policy_file,
        policy_sha256=policy.sha256,
        policy_file_sha256=file_sha256(folder / policy_file) if policy_file else None,
        ranges=setting.ranges,
        out_of_range=setting.out_of_range,
        estimator=estimator,
        coder=None if spec.coder is None else spec.coder.to_json(),
        normalize=source.normalize,
        classifier_is_code=is_code,
    )
    write_record(folder / FILE, "stream", stored)


def _write_policy(folder: Path, policy: Policy, trust: bool) -> str:
    """The name of its file, or "" if the user will have to give it again."""
    if is_savable(policy):
        name = f"policy{suffix_of(policy)}"
        save_policy(policy, folder / name)
        return name
    if not trust or isinstance(policy, Behind):
        return ""
    own = policy.own_object()
    if hasattr(own, "get_env"):  # a Stable-Baselines3 model also holds observations of training
        own = own.policy  # type: ignore[attr-defined]
    write_atomically(folder / POLICY_PICKLE, pickles.dumped(own, type(own).__name__))
    return POLICY_PICKLE


def _policy_of(folder: Path, stored: Stored, given: object, trust: bool) -> Policy:
    is_own = stored.policy in ("", POLICY_PICKLE)
    if given is not None and not is_own:
        raise RevealError(f"{folder} holds its own policy: leave policy out")
    path = folder / Path(stored.policy).name
    if (
        given is None
        and path.is_file()
        and stored.policy_file_sha256 not in (None, file_sha256(path))
    ):
        raise RevealError(f"{path} is not the policy that the stream was saved with: save it again")
    if not is_own:
        return read_policy(path)
    if given is None and not stored.policy:
        raise RevealError(f"{folder} was saved without your policy: pass it as policy=")
    if given is None and not trust:
        raise RevealError(
            f"{folder} holds your policy as a pickle, which can run code: pass trust=True if you "
            "trust it"
        )
    policy = as_policy(pickles.load_model(folder / POLICY_PICKLE) if given is None else given)
    if policy.sha256 != stored.policy_sha256:
        raise RevealError(f"the stream in {folder} was saved with a policy of other weights")
    return policy


def load_stream(
    folder: Path, classifier: object, reward: object, policy: object, trust: bool
) -> tuple[Setting, Policy]:
    with contextlib.suppress(OSError):  # the folder may be read-only
        finish_moving(folder)
    stored = read_record(folder / FILE, "stream", Stored)
    if classifier is not None and not stored.has_own_model:
        raise RevealError(f"{folder} holds its own classifier: leave classifier out")
    keywords: Json = dict(stored.keywords, classifier=_source_of(folder, stored, classifier, trust))
    if reward is not None:
        keywords["reward"] = reward
    try:
        config = GameConfig.of({"agent_answers": False} | keywords, stored.env_id)
        coder = ValueCoder.from_json(stored.coder) if stored.coder else None
    except (RevealError, LookupError, TypeError, ValueError) as error:
        raise RevealError(f"{folder / FILE} is damaged: {error}") from error
    spec = resolve(config, None, is_stored=True, coder=coder)
    if len(stored.classes) != spec.rules.classes:
        raise RevealError(f"{folder / FILE} is damaged: its classes are not its classifier's")
    if differences := spec.differences(stored.signature):
        raise RevealError(
            f"the stream in {folder} was saved with another classifier or reward "
            f"({'; '.join(differences.values())}): give the one that it was made with"
        )
    setting = Setting(
        spec,
        stored.classes,
        stored.scale,
        stored.pads,
        stored.shortest,
        stored.channels,
        stored.needs_prior,
        stored.ranges,
        stored.out_of_range,
    )
    return setting, _policy_of(folder, stored, policy, trust)


def _source_of(folder: Path, stored: Stored, classifier: object, trust: bool) -> Source:
    name = str(stored.keywords.get("classifier"))
    identity = Identity(name, stored.signature.get("classifier_sha256", ""))
    prior = np.array(stored.prior or [], np.float32)
    kind = _kind_in(stored)
    if stored.is_traces:
        return Precomputed(identity, kind, np.arange(kind.size + 1), prior[None])
    scaling = PrefixScaling.from_json(stored.signature.get("prefix_scaling"), kind.shape[0])
    if stored.classifier_is_code:
        code = Blind(kind, stored.classes) if name == blind.NAME else CubePosterior()
        return with_prefix_scaling(code, scaling)
    if not stored.has_own_model:
        return from_folder(folder / CLASSIFIER, name, CPU)

    estimator = None
    if classifier is None:
        classifier, estimator = _unpickled(folder, stored, name, trust)
    if estimator is not None:
        identity.output_fingerprints.update(stored.signature.get(OUTPUTS, {}))
        source = _restored(identity, kind, prior, classifier, estimator)
        source.scaling = scaling
        return source
    source = own_model(classifier, kind, stored.classes, trust=trust, normalize=stored.normalize)
    source = declared(source, name, None)
    if stored.prior:
        source.prior = prior  # type: ignore[attr-defined]
    return with_prefix_scaling(source, scaling)


def _kind_in(stored: Stored) -> Kind:
    if stored.columns:
        return Tables.from_json(msgspec.structs.asdict(stored))
    kind = Traces if stored.is_traces else resolve_name(parts_of(stored.env_id).kind)
    return kind(stored.shape)


def _unpickled(folder: Path, stored: Stored, name: str, trust: bool) -> tuple[Any, Json | None]:
    if not (folder / PICKLE).exists():
        raise RevealError(f"{folder} was saved without your model {name}: pass it as classifier=")
    if not trust:
        raise RevealError(
            f"{folder} holds your model {name} as a pickle, which can run code: "
            "pass trust=True if you trust it"
        )
    if stored.pickles_classifier:
        return pickles.load_version_1(folder / PICKLE)
    return pickles.load_model(folder / PICKLE), stored.estimator


def _restored(
    identity: Identity, kind: Kind, prior: np.ndarray, models: Any, settings: Json
) -> Source:
    try:
        return ESTIMATORS[type(kind)](identity, kind, prior, models, settings)
    except (LookupError, TypeError, ValueError) as error:
        raise RevealError(f"the estimator {identity.name} is damaged: {error!r}") from error
