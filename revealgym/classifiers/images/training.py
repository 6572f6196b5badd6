"""Train a network of images on the fit split, resumably."""

from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import torch
from msgspec import Meta, Struct
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from revealgym._support.checkpoints import Checkpoint, stored_settings
from revealgym._support.devices import check_device, for_training, has_bfloat16, seeded
from revealgym._support.files import sha256, user_path
from revealgym._support.formats import Json
from revealgym._support.progress import progress_bar
from revealgym.classifiers.base import Source
from revealgym.classifiers.fingerprints import save_fingerprints
from revealgym.classifiers.images import storage
from revealgym.classifiers.images.muon import Muon
from revealgym.classifiers.images.objectives import objective_of
from revealgym.classifiers.images.passes import as_tensor
from revealgym.classifiers.loading import load_classifier
from revealgym.classifiers.recipes import Recipe
from revealgym.classifiers.shipped import SHIPPED, shipped_folder
from revealgym.classifiers.suitability import is_near_chance
from revealgym.data import Dataset
from revealgym.errors import RevealError, warn
from revealgym.kinds.images import Images
from revealgym.rules import predict

WARMUP_UPDATES = 50
AVERAGED_SHARE = 0.03  # the saved weights average about this last share of the updates


def train_network(
    out: Path, recipe: Recipe, data: Dataset, device: str, report: Callable[[str], object]
) -> None:
    Images.required(data.kind)
    _train(out, recipe, data, check_device(device), report)
    report_accuracy(load_classifier(out, data, device=device), data, report)


def report_accuracy(classifier: Source, data: Dataset, report: Callable[[str], object]) -> None:
    images, labels = data.split("val")
    probabilities = classifier.trace(images, np.array([data.kind.size]))[:, 0]
    report(f"whole-image accuracy on val: {(predict(probabilities) == labels).mean():.3f}")
    if is_near_chance(probabilities, labels):
        warn("the classifier ended near chance: check the labels, or train for more epochs")


class _Progress(Struct):
    epochs: Annotated[int, Meta(ge=0)]


def _train(
    out: Path, recipe: Recipe, data: Dataset, device: torch.device, report: Callable[[str], object]
) -> None:
    recipe = _settled(out, recipe, data)
    with seeded(recipe.seed, device), for_training():
        size = Images.required(data.kind).planes, len(data.classes), recipe.patch
        network = storage.build_network(recipe.architecture, *size).to(device)
        if recipe.start_from is not None:
            _start_from(recipe.start_from, network)
        run = Run(network, recipe, data, device)
        settings = asdict(recipe) | {"images": sha256(run.images)}
        checkpoint = run.finish(out, settings, report)

    config = {
        "architecture": recipe.architecture,
        "image_shape": Images.required(data.kind).planes,
        "classes": data.classes,
        "fill": recipe.masking.fill if recipe.architecture == "plain" else None,
        "dataset": data.name,
        "fit_sha256": settings["images"],
        "recipe": asdict(recipe),
    }
    save_fingerprints(out, run.images, _seen_before(recipe, data))
    storage.save_network(out, run.average.module, config)
    checkpoint.path.unlink()


def _settled(out: Path, recipe: Recipe, data: Dataset) -> Recipe:
    """An unfinished run keeps what it began with, even if this release would choose otherwise."""
    stored = stored_settings(out)
    recipe = replace(recipe, masking=recipe.masking.settled())
    if stored and "noise" not in stored:
        recipe = replace(recipe, noise=0.0)
    if (stored.get("epochs"), stored.get("batch_size")) == (recipe.epochs, recipe.batch_size):
        return recipe
    return recipe.for_size(len(data.split("fit")[1]))


def _start_from(source: str, network: torch.nn.Module) -> None:
    folder = shipped_folder(source) if source in SHIPPED else user_path(source)
    start, config = storage.load_network(folder)
    try:
        network.load_state_dict(start.state_dict())
    except RuntimeError as error:
        raise RevealError(
            f"cannot start from {source}, which is a {config.architecture} network for "
            f"{len(config.classes)} classes of shape {config.image_shape}: the recipe and the data "
            "must agree with it"
        ) from error


def _seen_before(recipe: Recipe, data: Dataset) -> np.ndarray:
    """The fingerprints of the images that the starting weights were fitted on."""
    if recipe.start_from is not None:
        fitted = load_classifier(recipe.start_from, data).identity.fitted
        if fitted is not None:
            return fitted()
    return np.zeros(0, np.int64)


class Run:
    def __init__(
        self, network: torch.nn.Module, recipe: Recipe, data: Dataset, device: torch.device
    ) -> None:
        self.recipe = recipe
        self.device = device
        self.bfloat16 = recipe.bfloat16 and has_bfloat16(device)
        self.mirror = (
            0.5 * (recipe.architecture != "plain") if recipe.mirror is None else recipe.mirror
        )
        self.images, self.labels = data.split("fit")
        self.batches = max(len(self.images) // recipe.batch_size, 1)
        self.updates = self.batches * recipe.epochs

        self.network = network
        self.objective = objective_of(network, recipe).to(device)
        decay = 1 - 1 / max(AVERAGED_SHARE * self.updates, 1)
        self.average: Any = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(decay))

        dense = self.objective.dense_weights()
        others = [p for p in self.objective.parameters() if all(p is not q for q in dense)]
        muon = torch.optim.Muon if has_bfloat16(device) else Muon
        decays: Any = {"weight_decay": recipe.weight_decay}
        self.optimisers: dict[str, torch.optim.Optimizer] = {}
        if dense:
            self.optimisers["muon"] = muon(dense, recipe.muon_rate, **decays)
        self.optimisers["adam"] = torch.optim.AdamW(others, recipe.adam_rate, **decays)
        self.parts: dict[str, Any] = {"live": self.objective, "average": self.average}
        self.parts |= self.optimisers

    def finish(self, out: Path, settings: Json, report: Callable[[str], object]) -> Checkpoint:
        """Train on from the checkpoint in `out`, if there is one."""
        epochs = self.recipe.epochs
        checkpoint = Checkpoint(out, settings, self.parts)
        for epoch in range((checkpoint.restore(_Progress) or _Progress(0)).epochs, epochs):
            # Seeded by epoch, so that a resumed run equals an uninterrupted one.
            with seeded(np.random.SeedSequence([self.recipe.seed, epoch]).generate_state(1)[0]):
                loss = self.train_epoch(epoch)
            checkpoint.save(_Progress(epoch + 1))
            report(f"epoch {epoch + 1} of {epochs}: loss {loss:.4f}")
        return checkpoint

    def train_epoch(self, epoch: int) -> float:
        order = torch.randperm(len(self.images))[: self.batches * self.recipe.batch_size]
        batches = progress_bar(f"epoch {epoch + 1}", order.view(self.batches, -1).numpy())
        first = epoch * self.batches
        loss = float(np.mean([self._update(first + i, batch) for i, batch in enumerate(batches)]))
        if not np.isfinite(loss):
            raise RevealError("the loss is no longer finite: lower the learning rates")
        return loss

    def _update(self, update: int, batch: np.ndarray) -> float:
        images = as_tensor(self.images[batch], self.device)
        labels = torch.tensor(self.labels[batch], device=self.device)
        mirrored = (torch.rand(len(batch)) < self.mirror).to(self.device)
        images = torch.where(mirrored.view(-1, 1, 1, 1), images.flip(3), images)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16):
            loss = self.objective(images, labels, mirrored.float())
        self.objective.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.objective.parameters(), 1.0)
        schedule = min((update + 1) / WARMUP_UPDATES, 1 - update / self.updates)
        for optimiser in self.optimisers.values():
            optimiser.param_groups[0]["lr"] = schedule * optimiser.defaults["lr"]
            optimiser.step()
        self.average.update_parameters(self.network)
        return loss.item()
