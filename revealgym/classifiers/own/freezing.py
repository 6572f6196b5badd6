"""Freeze and check a user's classifier: a module, a function or a torch.export file."""

import contextlib
import warnings
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.export.passes import move_to_device_pass

from revealgym._support.devices import undisturbing
from revealgym._support.files import sha256
from revealgym._support.modules import frozen_copy, weights_sha256
from revealgym._support.naming import build_object, import_object
from revealgym.classifiers.base import Identity, Normalisation
from revealgym.classifiers.fitted import prior_of
from revealgym.classifiers.own.checks import checked, refuse_training
from revealgym.classifiers.own.estimators import is_estimator
from revealgym.classifiers.own.functions import (
    Function,
    SeriesFunction,
    rows_per_call,
)
from revealgym.classifiers.own.images import ImageFunction
from revealgym.data import Dataset
from revealgym.errors import RevealError
from revealgym.kinds.images import Images
from revealgym.kinds.series import Series

FORMS: dict[type, type[Function]] = {Images: ImageFunction, Series: SeriesFunction}


@undisturbing(draws=True)
def build(name: str) -> object:
    """The module, function or estimator that "package.module:factory" stands for."""
    with torch.inference_mode(False), torch.enable_grad():  # the user's code may train its network
        built = import_object(name)
        if isinstance(built, type) or not (
            is_estimator(built) or isinstance(built, torch.nn.Module)
        ):
            built = build_object(built, name)
    if not (callable(built) or hasattr(built, "fit") or hasattr(built, "classify")):
        raise RevealError(f"{name}() must return a module or function, not {built!r}")
    return built


@undisturbing(draws=True)
def freeze(
    function: Any, dataset: Dataset, device: torch.device, normalize: Normalisation | None
) -> Function:
    name = getattr(function, "__qualname__", type(function).__name__)
    if not isinstance(function, torch.nn.Module):
        refuse_training(function, name)
        identity = Identity(name, "")
        return _identified_by_output(_checked(function, identity, dataset, device, normalize))
    module = frozen_copy(function).to(device)
    return _checked(module, Identity(name, weights_sha256(module)), dataset, device, normalize)


@undisturbing(draws=True)
def load_exported(
    path: Path, dataset: Dataset, device: torch.device, normalize: Normalisation | None
) -> Function:
    try:
        with warnings.catch_warnings(action="ignore"):
            program = move_to_device_pass(torch.export.load(path), device)
        name = program.graph_signature.user_inputs[0]
        batch = next(node for node in program.graph.nodes if node.name == name).meta["val"].shape[0]
        module = program.module()
        if not isinstance(batch, int):  # a dynamic batch may still have bounds
            bounds = program.range_constraints[batch.node.expr]
            usual = rows_per_call(dataset.kind)
            if bounds.lower > 2 or bounds.upper < usual:
                batch = int(max(bounds.lower, min(bounds.upper, usual)))
    except Exception as error:
        raise RevealError(f"cannot load {path} as a torch.export file: {error}") from error
    identity = Identity(path.name, sha256(path.read_bytes()), cacheable=True)
    fixed_batch = batch if isinstance(batch, int) else None
    return _checked(module, identity, dataset, device, normalize, fixed_batch)


def _identified_by_output(classifier: Function) -> Function:
    """A function shows no weights, so its answer on one fixed input stands in for them."""
    kind = classifier.kind
    name = classifier.identity.name
    answer = np.zeros(0)
    shape = classifier.inputs(np.zeros((1, *kind.shape), kind.dtype)).shape[1:]
    probe = torch.linspace(0, 1, shape.numel(), device=classifier.device, dtype=torch.float32)
    batch = probe.view(shape).expand(classifier.rows, *shape).clone()
    with contextlib.suppress(RevealError):  # it need only read real examples
        answer = (100 * classifier.logits(batch)[0].clamp(-1e6, 1e6)).round().long().cpu().numpy()
    classifier.identity = replace(classifier.identity, sha256=sha256(name.encode(), answer))
    return classifier


def _checked(
    function: Callable[[torch.Tensor], object],
    identity: Identity,
    dataset: Dataset,
    device: torch.device,
    normalize: Normalisation | None,
    fixed_batch: int | None = None,
) -> Function:
    if normalize:
        identity = replace(identity, sha256=sha256(repr((identity.sha256, normalize)).encode()))
    form = FORMS.get(type(dataset.kind), Function)
    classifier = form(identity, dataset.kind, len(dataset.classes), function, device, fixed_batch)
    classifier.normalize = normalize
    classifier.data_classes = tuple(dataset.classes)
    examples, labels = dataset.split(dataset.first_split)
    probe = classifier.inputs(examples[np.arange(classifier.rows) % len(examples)])
    if _gives_probabilities(classifier, probe):
        raise RevealError(
            f"the classifier {identity.name} returns probabilities, and must return logits: "
            "drop its softmax or sigmoid, or take the log"
        )
    if isinstance(classifier, SeriesFunction):
        classifier.prior = prior_of(labels, classifier.classes)
        _find_shortest(classifier, examples[: classifier.rows])
    return checked(classifier, examples)


def _gives_probabilities(classifier: Function, probe: torch.Tensor) -> bool:
    """Logits that merely happen to lie from 0 to 1 leave that range when the input is extreme."""
    logits = _first_logits(classifier, probe)
    if not _is_within_unit(logits) or logits.max() == 0:
        return False
    if classifier.has_one_logit or (logits.sum(1) - 1).abs().max() < 1e-2:
        return True
    with contextlib.suppress(RevealError):
        if not all(_is_within_unit(classifier.logits(gain * probe)) for gain in (100, -100)):
            return False
    return not torch.isin(logits, logits.new_tensor([0, 1])).all()


def _is_within_unit(values: torch.Tensor) -> bool:
    return bool(values.min() >= 0 and values.max() <= 1)


def _first_logits(classifier: Function, probe: torch.Tensor) -> torch.Tensor:
    """Also settles the precision that the function takes."""
    errors = []
    for classifier.dtype in torch.float32, torch.float64, torch.bfloat16, torch.float16:
        try:
            return classifier.logits(probe.clone())
        except RevealError as error:
            errors.append(error)
    raise errors[0]


def _find_shortest(classifier: SeriesFunction, series: np.ndarray) -> None:
    causes = []

    def can_read(points: int) -> bool:
        try:
            classifier.predict(series[:, :, :points])
        except RevealError as error:
            causes.append(error)
            return False
        return True

    if not can_read(1):
        classifier.shortest = bisect_left(range(series.shape[2]), True, 2, key=can_read)
        classifier.cause = str(causes[-1])
