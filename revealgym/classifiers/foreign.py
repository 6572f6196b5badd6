"""Freeze and check a user's classifier: a module, a function or a torch.export file."""

import contextlib
import copy
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.export.passes import move_to_device_pass

from revealgym._support.devices import undisturbing
from revealgym._support.files import sha256
from revealgym._support.naming import build_object, import_object
from revealgym.classifiers.base import Identity
from revealgym.classifiers.frozen import Calling, FrozenFunction, prefixes_per_call
from revealgym.classifiers.series.prefixes import FrozenPrefixes
from revealgym.data import Dataset, SeriesDataset
from revealgym.errors import RevealError


@undisturbing(draws=True)
def build(name: str) -> object:
    """The module, function or estimator that "package.module:factory" stands for."""
    with torch.enable_grad():  # the user's code may train its network
        built = import_object(name)
        is_estimator = hasattr(built, "fit") and not callable(built)
        if not (is_estimator or isinstance(built, torch.nn.Module)):
            built = build_object(built, name)
    if not (callable(built) or hasattr(built, "fit")):
        raise RevealError(f"{name}() must return a module or function, not {built!r}")
    return built


@undisturbing(draws=True)
def freeze(function: Any, dataset: Dataset, device: torch.device) -> Calling:
    """Code can change unseen between runs, so these traces are never cached on disk."""
    name = getattr(function, "__qualname__", type(function).__name__)
    if not isinstance(function, torch.nn.Module):
        return _identified_by_output(_checked(function, Identity(name, ""), dataset, device))
    try:
        module = copy.deepcopy(function).to(device)
    except Exception as error:
        raise RevealError(
            f"cannot make a frozen copy of {name} ({error}): pass a function that calls it"
        ) from error
    with contextlib.suppress(NotImplementedError):  # an exported module keeps its mode
        module.eval()
    tensors = [value for value in module.state_dict().values() if isinstance(value, torch.Tensor)]
    digest = sha256(*(tensor.detach().float().cpu().numpy() for tensor in tensors))
    return _checked(module, Identity(name, digest), dataset, device)


@undisturbing(draws=True)
def load_exported(path: Path, dataset: Dataset, device: torch.device) -> Calling:
    try:
        with warnings.catch_warnings(action="ignore"):
            program = move_to_device_pass(torch.export.load(path), device)
        name = program.graph_signature.user_inputs[0]
        batch = next(node for node in program.graph.nodes if node.name == name).meta["val"].shape[0]
        module = program.module()
        if not isinstance(batch, int):  # a dynamic batch may still have bounds
            bounds, usual = (
                program.range_constraints[batch.node.expr],
                prefixes_per_call(dataset.image_shape),
            )
            if bounds.lower > 2 or bounds.upper < usual:
                batch = int(max(bounds.lower, min(bounds.upper, usual)))
    except Exception as error:
        raise RevealError(f"cannot load {path} as a torch.export file: {error}") from error
    identity = Identity(path.name, sha256(path.read_bytes()), cacheable=True)
    return _checked(module, identity, dataset, device, batch if isinstance(batch, int) else None)


def _identified_by_output(classifier: Calling) -> Calling:
    """A function shows no weights, so its answer on one fixed image stands in for them."""
    probe = torch.linspace(0, 1, int(np.prod(classifier.image_shape)), device=classifier.device)
    shape = classifier.image_shape[: 2 if isinstance(classifier, FrozenPrefixes) else 3]
    batch = probe.view(shape).expand(classifier.prefixes_per_call, *shape).clone()
    answer = (100 * classifier.logits(batch)[0].clamp(-1e6, 1e6)).round().long().cpu().numpy()
    name = classifier.identity.name
    return replace(classifier, identity=Identity(name, sha256(name.encode(), answer)))


def _checked(
    function: Callable[[torch.Tensor], object],
    identity: Identity,
    dataset: Dataset,
    device: torch.device,
    fixed_batch: int | None = None,
) -> Calling:
    size = fixed_batch or prefixes_per_call(dataset.image_shape)
    form = FrozenPrefixes if isinstance(dataset, SeriesDataset) else FrozenFunction
    classifier = form(
        identity,
        dataset.image_shape,
        len(dataset.classes),
        0.0,
        torch.device(device),
        function,
        size,
        not fixed_batch,
    )
    images = dataset.split("train")[0]
    probe = classifier.inputs(images[np.arange(size) % len(images)])
    logits = classifier.logits(probe.clone())
    if logits.min() >= 0 and (logits.sum(1) - 1).abs().max() < 1e-3:
        raise RevealError(
            f"the classifier {identity.name} returns probabilities, and must return logits: "
            "drop its softmax, or take the log"
        )
    # Dropout shows in a second call; batch statistics, when the other images change.
    probe[size // 2 + 1 :] = 0
    again = classifier.logits(probe)
    if not torch.allclose(logits[: size // 2 + 1], again[: size // 2 + 1], rtol=1e-3, atol=1e-3):
        raise RevealError(
            f"the classifier {identity.name} gave two answers for one image: call .eval() on the "
            "network inside it, or pass that module itself"
        )
    return classifier
