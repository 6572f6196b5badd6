"""`load_classifier`: turn whatever the user gives into a frozen classifier that fits the data.

Modules that need torch are imported where they are used, so that a warm game starts without it.
"""

import copy
import functools
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal

from revealgym._support.files import user_path
from revealgym._support.naming import import_object, is_import_name
from revealgym.classifiers import blind
from revealgym.classifiers.base import CPU, Classifier, Identity, Normalisation, Source
from revealgym.classifiers.images.architectures import load_network_folder
from revealgym.classifiers.images.frozen import Frozen
from revealgym.classifiers.own.checks import check_answers
from revealgym.classifiers.own.declarations import as_normalisation, declared
from revealgym.classifiers.own.estimators import is_estimator
from revealgym.classifiers.own.objects import Own, has_classify
from revealgym.classifiers.precomputed import precomputed_for
from revealgym.classifiers.series import rocket
from revealgym.classifiers.series.fitting import fit_on_series, with_prefix_scaling
from revealgym.classifiers.shipped import SHIPPED, shipped_folder
from revealgym.classifiers.tables import network, posterior
from revealgym.classifiers.tables.fitting import fit_on_table
from revealgym.data import Dataset, load_dataset
from revealgym.errors import RevealError, check_number
from revealgym.ids import parts_for
from revealgym.kinds.base import Kind
from revealgym.kinds.series import Series
from revealgym.kinds.tables import Tables
from revealgym.kinds.traces import Traces
from revealgym.units import Units

# The kinds whose classifier is fitted when a game needs it, and the name of the built-in one.
FITTERS: dict[type[Kind], Callable[..., Source]] = {
    Series: fit_on_series,
    Tables: fit_on_table,
}
FITTED_NAMES: dict[str, type[Kind]] = {rocket.NAME: Series, network.NAME: Tables}
BUILT_IN = (*SHIPPED, *FITTED_NAMES, posterior.NAME, blind.NAME)
MODULE_FILE = "module.safetensors"
# The file that marks a folder, and its reader. Any other folder holds a network of images.
FOLDER_READERS: dict[str, Callable[[Path], Source]] = {
    rocket.FILE: rocket.load_rocket,
    network.FILE: network.load_set,
    posterior.FILE: posterior.load_posterior,
}


@dataclass(frozen=True)
class Request:
    """A user's classifier, with what it takes to load it."""

    source: Any
    data: Dataset
    device: Any = CPU
    trust: bool = False
    units: Units | None = None  # of the game, for a classifier that is fitted for them
    normalize: Normalisation | None = None


def load_classifier(
    source: object = None,
    dataset: object = "fashion-mnist",
    *,
    fill: float | None = None,
    device: str = "cpu",
    trust: bool = False,
    normalize: object = None,
    name: str | None = None,
    trained_on: Literal["fit", "all"] | None = None,
) -> Source:
    """A frozen classifier for `dataset`. The caller's module is copied, never changed.

    Args:
        source: A built-in name; a folder from `revealgym train-classifier`; a module or function
            from float (N, C, H, W) in [0, 1] to logits; "package.module:factory"; a torch.export
            file; any object with `classify(examples, shown)`; a scikit-learn estimator, for series
            and tables; or a classifier from this function, which keeps its device. By default,
            that of the first id that plays such data.
        dataset: Anything that `load_dataset` takes.
        fill: The value of masked pixels, if not the classifier's own.
        device: Where the classifier runs.
        trust: Allow a torch.export file, which can run code when it is loaded.
        normalize: The (mean, std) that your network's images were normalised with, as in
            torchvision's `Normalize`. It is applied after the fill.
        name: What tables and records call the classifier.
        trained_on: What your own model has seen of FashionMNIST's training images: "fit" for only
            the first 50,000, or "all". With "all", its games cut "train", "val" and "test" out of
            the test split. Without either, no guarantee is given.

    Returns:
        A classifier that any game on such data takes as `classifier=`.
    """
    data = load_dataset(dataset)
    normalize = as_normalisation(normalize, data.kind)
    classifier = classifier_for(Request(source, data, as_device(device), trust, None, normalize))
    if normalize not in (None, classifier.normalize):
        raise RevealError(
            f"normalize is for a module or a function of your own as you wrote it, and "
            f"{classifier.identity.name} takes its pixels as they are"
        )
    if name in BUILT_IN and name != classifier.identity.name:
        raise RevealError(f"{name} is the name of a built-in classifier: choose another")
    if isinstance(classifier, Frozen):
        classifier.network  # noqa: B018, as this loads it, and so finds any damage now
    return with_fill(declared(classifier, name, trained_on), fill)


def classifier_for(request: Request) -> Source:
    """The classifier, checked against the data. A saved network is loaded when it first runs."""
    data = request.data
    classifier = _resolve(request)
    _check_shape(classifier, data)
    _check_class_order(classifier.identity, data)
    return with_prefix_scaling(classifier, data.scaling)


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
    if isinstance(source, Source):
        return source
    if not isinstance(source, str | os.PathLike) or source in BUILT_IN:
        return None
    folder = user_path(source)
    if not folder.is_dir():
        return None
    return from_folder(folder, folder.resolve().name, as_device(device))


def from_folder(folder: Path, name: str, device: Any) -> Source:
    if (folder / MODULE_FILE).is_file():
        raise RevealError(
            f"{folder} holds the weights of your own module, and not its code: repeat the call of "
            "train_classifier, which returns the classifier at once"
        )
    for file, read in FOLDER_READERS.items():
        if (folder / file).is_file():
            return read(folder)
    return load_network_folder(folder, name, device)


def as_device(name: str) -> Any:
    if name == CPU:
        return CPU
    from revealgym._support.devices import check_device

    return check_device(name)


def _resolve(request: Request) -> Source:
    for applies, load in FORMS:
        if applies(request.source, request.data):
            return load(request)
    raise RevealError(f"a classifier is a name, a path or a callable, not {request.source!r}")


def _default(request: Request) -> Source:
    name = request.data.classifier or parts_for(request.data.kind).classifier
    return _resolve(replace(request, source=resolve_name(name) if ":" in name else name))


def _from_class(request: Request) -> Source:
    if not issubclass(request.source, Classifier):
        raise RevealError(f"{request.source.__name__} is a class: pass an instance of it")
    classifier = request.source(request.data)
    check_answers(classifier, request.data.split(request.data.first_split)[0])
    return classifier


def _is_fitted_here(source: object, data: Dataset) -> bool:
    if isinstance(source, str):
        return source in FITTED_NAMES
    return is_estimator(source) and type(data.kind) in FITTERS


def _fit(request: Request) -> Source:
    source = request.source
    data = request.data
    kind = FITTED_NAMES[source] if isinstance(source, str) else type(data.kind)
    if not isinstance(data.kind, kind):
        raise RevealError(f"{source} classifies {kind.many}, and {data.name} holds {data.kind}")
    where = {"device": request.device} if kind is Tables else {}
    return FITTERS[kind](source, data, request.units, **where)


@functools.cache
def _shipped(name: str, device: Any) -> Source:
    return from_folder(shipped_folder(name), name, device)


def _blind(request: Request) -> Source:
    return blind.Blind(request.data.kind, request.data.classes)


def _freeze(request: Request) -> Source:
    from revealgym.classifiers.own import freezing

    return freezing.freeze(request.source, request.data, request.device, request.normalize)


def _import(request: Request) -> Source:
    found = import_object(request.source)
    if not has_classify(found):
        from revealgym.classifiers.own import freezing

        found = freezing.build(request.source)
    return _resolve(replace(request, source=found))


def _from_path(request: Request) -> Source:
    path = user_path(request.source)
    if path.is_dir():
        return from_folder(path, path.resolve().name, request.device)
    if not path.exists():
        raise RevealError(
            f"the classifier {str(path)!r} is neither a path nor one of {', '.join(BUILT_IN)}"
        )
    if path.suffix.lower() != ".pt2":
        raise RevealError(
            f"{path} is neither a classifier's folder nor a torch.export file (.pt2): for other "
            "weights, write a function that loads them and name it as package.module:factory"
        )
    if not request.trust:
        raise RevealError(
            f"loading {path} can run code: pass --trust or trust=True if you trust it"
        )
    from revealgym.classifiers.own import freezing

    return freezing.load_exported(path, request.data, request.device, request.normalize)


def _is_name(source: object, names: tuple[str, ...]) -> bool:
    return isinstance(source, str) and source in names


# Each form that a classifier can be given in: how to tell it, and how to load it. The first wins.
FORMS: list[tuple[Callable[[Any, Dataset], bool], Callable[[Request], Source]]] = [
    (lambda source, _: isinstance(source, Source), lambda r: r.source),
    (lambda _, data: isinstance(data.kind, Traces), lambda r: precomputed_for(r.source, r.data)),
    (lambda source, _: source is None, _default),
    (lambda source, _: isinstance(source, type) and hasattr(source, "classify"), _from_class),
    (lambda source, _: has_classify(source), lambda r: Own(r.source, r.data)),
    (_is_fitted_here, _fit),
    (lambda source, _: _is_name(source, SHIPPED), lambda r: _shipped(r.source, r.device)),
    (lambda source, _: _is_name(source, (posterior.NAME,)), lambda r: posterior.of_task(r.data)),
    (lambda source, _: _is_name(source, (blind.NAME,)), _blind),
    (lambda source, _: callable(source), _freeze),
    (lambda source, _: isinstance(source, str) and is_import_name(source), _import),
    (lambda source, _: isinstance(source, str | os.PathLike), _from_path),
]


def _check_shape(classifier: Source, data: Dataset) -> None:
    name = classifier.identity.name
    if classifier.kind != data.kind and str(classifier.kind) == str(data.kind):
        raise RevealError(
            f"the classifier {name} was fitted on other columns or categories "
            f"than {data.name} has, or on another order of them: fit one on this data"
        )
    if (classifier.kind, classifier.classes) != (data.kind, len(data.classes)):
        raise RevealError(
            f"the classifier {name} takes {classifier.kind} in "
            f"{classifier.classes} classes, but {data.name} has {data.kind} in "
            f"{len(data.classes)}. Train one with `revealgym train-classifier --dataset "
            f"{data.path or 'PATH'} --out DIR`, and pass DIR as the classifier"
        )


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
