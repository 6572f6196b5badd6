"""Train a copy of a user's own module on masked images."""

import json
import random
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn

from revealgym._support.checkpoints import stored_settings
from revealgym._support.devices import (
    check_device,
    for_training,
    own_generators,
    seeded,
    undisturbing,
)
from revealgym._support.files import sha256
from revealgym._support.formats import Json, read_arrays, write_arrays
from revealgym._support.modules import frozen_copy
from revealgym.classifiers.base import Source
from revealgym.classifiers.images.training import Run, report_accuracy
from revealgym.classifiers.loading import MODULE_FILE, load_classifier
from revealgym.classifiers.own.images import ImageFunction
from revealgym.classifiers.recipes import Recipe
from revealgym.data import Dataset
from revealgym.data.shifts import from_test_alone
from revealgym.errors import RevealError

MARKED_IMAGES = 4


class _AsInPlay(nn.Module):
    """The module behind its normalisation, with its logits alone."""

    def __init__(self, module: nn.Module, start: ImageFunction) -> None:
        super().__init__()
        self.module = module
        self._start = start

    def forward(self, images: Tensor) -> Tensor:
        return self._start.shaped_logits(self.module, images)


def retrain(
    out: Path, recipe: Recipe, data: Dataset, device: str, report: Callable[[str], object]
) -> Source:
    """No file can hold the module's code, so the same call loads the weights of a finished run."""
    start: Any = load_classifier(recipe.start_from, data, device=device)
    module = start.own_model()[0]
    can_learn = isinstance(module, nn.Module) and any(p.requires_grad for p in module.parameters())
    if not (isinstance(start, ImageFunction) and can_learn and start.dtype == torch.float32):
        raise RevealError(
            "start_from is a name, a folder, or a float32 torch module of images that has weights "
            f"to train, and {start.identity.name} is none of these"
        )
    images, labels = data.split("fit")
    recipe = recipe.for_own_module(len(images))
    settings = asdict(recipe) | {"start_from": start.identity.sha256, "images": sha256(images)}
    settings["set of labels"] = sha256(labels)
    settings["set of frozen weights"] = [
        name for name, weights in module.named_parameters() if not weights.requires_grad
    ]
    with for_training():
        settings |= _marks_of_code(out, start, images)
        module = frozen_copy(module).to(device)
        if not (out / MODULE_FILE).exists():
            _train(out, _AsInPlay(module, start), recipe, data, device, settings, report)
        _load(out, module, settings)
    trained_on: Any = start.identity.trained_on
    classifier = load_classifier(
        module,
        data,
        fill=recipe.masking.fill,
        device=device,
        normalize=start.normalize,
        name=f"masked {start.identity.name}",
        trained_on=trained_on,
    )
    report_accuracy(classifier, from_test_alone(data) if trained_on == "all" else data, report)
    return classifier


def _marks_of_code(out: Path, start: ImageFunction, images: np.ndarray) -> Json:
    """Weights say nothing of a changed line, but outputs in training and then in play do.

    Within rounding of those that `out` was trained with, they are given as stored.
    """
    module = frozen_copy(cast(nn.Module, start.function)).to(start.device)
    inputs = start.inputs(images[:MARKED_IMAGES])
    with undisturbing(), own_generators(), seeded(0, start.device):
        random.seed(0)
        np.random.seed(0)  # noqa: NPY002
        for weights in module.parameters():
            if not weights.any():  # it would hide all that comes before
                weights.normal_(std=0.01)
        logits = [start.shaped_logits(module.train(mode), inputs) for mode in (True, False)]
    marks = (torch.cat(logits).cpu() @ torch.linspace(1, 2, start.classes)).tolist()
    key = f"forward pass on {start.device.type}"  # each draws its own random numbers
    about = read_arrays(out / MODULE_FILE, "module")[0] if (out / MODULE_FILE).exists() else {}
    stored = about.get("settings", stored_settings(out)).get(key, marks)
    rounding = 1e-4 * torch.cat(logits).abs().sum(1).max().item()
    is_same = len(stored) == len(marks) and np.allclose(marks, stored, rtol=0, atol=rounding)
    return {key: stored if is_same else marks}


def _train(
    out: Path,
    network: _AsInPlay,
    recipe: Recipe,
    data: Dataset,
    device: str,
    settings: Json,
    report: Callable[[str], object],
) -> None:
    with seeded(recipe.seed, check_device(device)):
        run = Run(network.train(), recipe, data, check_device(device))
        checkpoint = run.finish(out, settings, report)
    weights = run.average.module.module.state_dict()
    arrays = {name: tensor.cpu().numpy() for name, tensor in weights.items()}
    write_arrays(out / MODULE_FILE, "module", {"settings": settings}, arrays)
    checkpoint.path.unlink()


def _load(out: Path, module: nn.Module, settings: Json) -> None:
    about, arrays = read_arrays(out / MODULE_FILE, "module")
    stored = about.get("settings", {})
    wanted = json.loads(json.dumps(settings))
    if changed := [key for key, value in wanted.items() if stored.get(key, value) != value]:
        raise RevealError(
            f"{out} holds a network that was trained with another {changed[0]}: remove it, or "
            "choose another folder"
        )
    module.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
