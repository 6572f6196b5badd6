"""`load_classifier`: turn whatever the user gives into a frozen classifier that fits the data.

Modules that need torch are imported where they are used, so that a warm game starts without it.
"""

import copy
import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from revealgym._support.files import ASSETS, sha256, user_path
from revealgym._support.naming import import_object, is_import_name
from revealgym.classifiers import fingerprints, folders, posterior
from revealgym.classifiers.base import CPU, Classifier, Identity, Source
from revealgym.classifiers.estimators import is_estimator
from revealgym.classifiers.frozen import Frozen, FrozenCausal, FrozenPlain
from revealgym.classifiers.own import Own, has_classify
from revealgym.classifiers.ready import ReadyMade
from revealgym.classifiers.recipes import Recipe
from revealgym.classifiers.series import rocket
from revealgym.classifiers.series.estimators import fit_estimators
from revealgym.classifiers.series.scaling import PrefixScaled
from revealgym.classifiers.series.stepwise import Stepwise
from revealgym.classifiers.tables import network
from revealgym.classifiers.tables.choice import fit_on_table
from revealgym.data import Dataset, fashion, load_dataset
from revealgym.data.diagnoses import Diagnosis
from revealgym.errors import RevealError, check_choice, check_number, warn
from revealgym.ids import SERIES_STEPS
from revealgym.kinds.traces import Traces
from revealgym.units import Units, even_steps

SHIPPED = ("causal", "plain", "masked", "masked-broad", "masked-narrow", "patch")
ALIASES = {"masked": "masked-narrow"}


def load_classifier(
    source: object = "causal",
    dataset: object = "fashion-mnist",
    *,
    fill: float | None = None,
    device: str = "cpu",
    trust: bool = False,
    times: np.ndarray | None = None,
    defer: bool = False,
    units: Units | None = None,
) -> Source:
    """A frozen classifier for `dataset`. The caller's module is copied, never changed.

    Args:
        source: A shipped name; a folder from `revealgym train-classifier`; a module or function
            from float (N, C, H, W) in [0, 1] to logits; "package.module:factory"; a torch.export
            file; any object with `classify(examples, shown)`; or a classifier from this function,
            which keeps its device.
        dataset: Anything that `load_dataset` takes.
        fill: The value of masked pixels, if not the classifier's own.
        device: Where the classifier runs.
        trust: Allow a torch.export file, which can run code when it is loaded.
        times: For a classifier of series that is fitted here: the points seen at each step, if
            not 20 even steps. Such a source is "rocket", or an estimator.
        defer: Load a saved network only when it first has to run.
        units: Those of the game, for a classifier that is fitted here, such as "set" on a table.
    """
    data = load_dataset(dataset)
    classifier = _resolve(source, data, _device(device), trust, times, units)
    if isinstance(classifier, Frozen) and not defer:
        classifier.network  # noqa: B018, as this loads it
    if classifier.kind != data.kind and str(classifier.kind) == str(data.kind):
        raise RevealError(
            f"the classifier {classifier.identity.name} was fitted on other columns or categories "
            f"than {data.name} has, or on another order of them: fit one on this data"
        )
    if (classifier.kind, classifier.classes) != (data.kind, len(data.classes)):
        raise RevealError(
            f"the classifier {classifier.identity.name} takes {classifier.kind} in "
            f"{classifier.classes} classes, but {data.name} has {data.kind} in "
            f"{len(data.classes)}. Train one with `revealgym train-classifier --dataset "
            f"{data.path or 'PATH'} --out DIR`, and pass DIR as the classifier"
        )
    _check_class_order(classifier.identity, data)
    if data.prefix_scaling:
        classifier = with_prefix_scaling(classifier)
    return with_fill(classifier, fill)


def with_prefix_scaling(classifier: Source) -> Source:
    if classifier.scales_prefixes or not isinstance(classifier, Classifier):
        return classifier
    if isinstance(classifier, Stepwise):  # it was fitted earlier, and must answer as it did
        warn(
            f"the classifier {classifier.identity.name} was fitted without prefix scaling, so this "
            "game is that of prefix_scaling=False, in which a prefix tells of later values: fit "
            "the classifier again for a score that a live sensor could reach"
        )
        return classifier
    return PrefixScaled(classifier)


def with_fill(classifier: Source, fill: float | None) -> Source:
    if fill is None or fill == classifier.fill:
        return classifier
    if classifier.fill is None:
        raise RevealError(
            f"the classifier {classifier.identity.name} never reads masked pixels, so it takes no "
            "fill: leave fill out, or choose plain or masked"
        )
    changed = copy.copy(classifier)
    changed.fill = check_number("fill", fill, 0, 1)
    return changed


def without_data(source: object, device: str) -> Source | None:
    """The classifier, if `source` is a loaded or a saved one, which knows what it reads."""
    if isinstance(source, str | os.PathLike) and source not in (
        *SHIPPED,
        rocket.NAME,
        network.NAME,
        posterior.NAME,
    ):
        folder = user_path(source)
        return (
            from_folder(folder, folder.resolve().name, _device(device)) if folder.is_dir() else None
        )
    return source if isinstance(source, Source) else None


def shipped_folder(name: str) -> Path:
    return ASSETS / ALIASES.get(name, name)


def shipped_name(digest: str) -> str | None:
    """The shipped classifier whose weights have this hash, if there is one."""
    for name in SHIPPED:
        if folders.read_config(shipped_folder(name)).sha256 == digest:
            return name
    return None


def shipped_recipe(name: str) -> Recipe:
    check_choice("shipped classifier", name, SHIPPED)
    stored = folders.read_config(shipped_folder(name)).recipe
    return msgspec.convert({"noise": 0.0} | stored, Recipe)  # a recipe that names none had none


def _check_class_order(identity: Identity, data: Dataset) -> None:
    """Text labels are numbered alphabetically, which need not be how the classifier learnt them."""
    own = [name.casefold() for name in identity.class_names]
    for label, name in enumerate(data.classes):
        if name.casefold() in own and own[label] != name.casefold():
            raise RevealError(
                f"{name!r} is class {label} of {data.name}, but class {own.index(name.casefold())} "
                f"of the classifier {identity.name}: number the labels from 0 in its order "
                f"({', '.join(identity.class_names)}), or train a classifier on this data"
            )


def _device(name: str) -> Any:
    if name == CPU:
        return CPU
    from revealgym._support.devices import check_device

    return check_device(name)


def _resolve(
    source: object,
    data: Dataset,
    device: Any,
    trust: bool,
    times: np.ndarray | None,
    units: Units | None,
) -> Source:
    if isinstance(source, Source):
        return source
    if isinstance(source, type) and issubclass(source, Classifier):
        return source(data)  # type: ignore[call-arg]
    if isinstance(source, type) and hasattr(source, "classify"):
        raise RevealError(f"{source.__name__} is a class: pass an instance of it")
    if isinstance(data.kind, Traces):
        if source not in (None, "causal"):
            raise RevealError(f"{data.name} holds precomputed traces, so it takes no classifier")
        identity = Identity("precomputed", sha256(data.split("train")[0][:64]))
        firsts = data.split("train")[0][:, 0]
        return ReadyMade(
            identity, data.kind, len(data.classes), np.arange(data.kind.size + 1), firsts
        )
    if isinstance(data, Diagnosis) and source == posterior.NAME:
        return posterior.posterior_of(data)
    if has_classify(source):
        return Own(source, data)
    if data.kind.is_temporal and (source == rocket.NAME or is_estimator(source)):
        if times is None:
            times = units.counts if units else even_steps(data.kind.size, SERIES_STEPS)
        is_own = source != rocket.NAME
        return fit_estimators(source, data, times) if is_own else rocket.fit_rocket(data, times)
    if source == network.NAME or (data.kind.has_names and is_estimator(source)):
        return fit_on_table(source, data, units)
    if source == rocket.NAME:
        raise RevealError(f"rocket classifies series, and {data.name} holds {data.kind.name}")
    if not (callable(source) or isinstance(source, str | os.PathLike)):
        raise RevealError(f"a classifier is a name, a path or a callable, not {source!r}")
    if source in SHIPPED:
        return _shipped(str(source), device)
    if not (callable(source) or is_import_name(str(source))):
        return _from_path(user_path(str(source)), data, device, trust)
    if callable(source):
        from revealgym.classifiers import foreign

        return foreign.freeze(source, data, device)
    return _resolve(_built(str(source)), data, device, trust, times, units)


def _built(name: str) -> object:
    if has_classify(found := import_object(name)):
        return found
    from revealgym.classifiers import foreign

    return foreign.build(name)


def _from_path(path: Path, data: Dataset, device: Any, trust: bool) -> Source:
    if path.is_dir():
        return from_folder(path, path.resolve().name, device)
    if not path.exists():
        raise RevealError(
            f"the classifier {str(path)!r} is neither a path nor one of {', '.join(SHIPPED)}"
        )
    if path.suffix.lower() != ".pt2":
        raise RevealError(
            f"{path} is neither a classifier's folder nor a torch.export file (.pt2): for other "
            "weights, write a function that loads them and name it as package.module:factory"
        )
    if not trust:
        raise RevealError(
            f"loading {path} can run code: pass --trust or trust=True if you trust it"
        )
    from revealgym.classifiers import foreign

    return foreign.load_exported(path, data, device)


@functools.cache
def _shipped(name: str, device: Any) -> Source:
    return from_folder(shipped_folder(name), name, device)


def from_folder(folder: Path, name: str, device: Any) -> Source:
    if (folder / rocket.FILE).is_file():
        return rocket.load_rocket(folder)
    if (folder / network.FILE).is_file():
        return network.load_set(folder)
    if (folder / posterior.FILE).is_file():
        return posterior.load_posterior(folder)
    saved, own = folders.read_folder(folder), folder / fingerprints.FILE
    config = saved.config
    fitted: Callable[[], np.ndarray] | None = None
    if config.fit_sha256 == fashion.FIT_SHA256:
        fitted = functools.partial(fingerprints.read_fingerprints, ASSETS / fingerprints.FILE)
    elif own.exists():
        fitted = fingerprints.read_fingerprints(own).copy  # now, since the folder may go
    identity = Identity(
        name, config.sha256, True, tuple(config.classes), config.dataset, config.fit_sha256, fitted
    )
    if config.architecture == "patch":  # no table holds its beliefs, so it always runs
        from revealgym.classifiers.patch_sums import FrozenPatch

        return FrozenPatch(identity, saved, device)
    return (FrozenCausal if config.architecture == "causal" else FrozenPlain)(
        identity, saved, device
    )
