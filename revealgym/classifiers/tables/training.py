"""Fit the set networks of a table: their size, their folds and their temperature."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from scipy.special import logsumexp

from revealgym._support.devices import for_training, fork_safe, seeded, without_denormals
from revealgym.classifiers.base import Identity
from revealgym.classifiers.fitted import prior_of
from revealgym.classifiers.tables.folds import FOLDS
from revealgym.classifiers.tables.knots import cuts_and_spans
from revealgym.classifiers.tables.learner import Learner
from revealgym.classifiers.tables.masks import random_masks
from revealgym.classifiers.tables.network import Chooser, SetNetwork, SetNetworks, categories_of
from revealgym.classifiers.tables.paths import EXPLORATION, Plan, Rows, train, walk
from revealgym.classifiers.tables.trunk import Coder, Trunk, layers_in, named
from revealgym.data import Dataset
from revealgym.kinds.tables import Tables

LARGE = 20_000  # rows
MANY = 32  # units
WIDE = 100  # units
CALIBRATED = 10_000  # rows
SHARPNESSES = np.geomspace(0.05, 2, 33)


def plan_for(rows: int, units: int) -> Plan:
    """The size and the length of a fit follow those of the data."""
    if rows < LARGE:
        has_many = units > MANY  # then random orders need more masks to be served well
        return Plan(
            width=48 if rows < 2500 else 64 if rows < 8000 else 96,
            updates=int(np.clip(rows / 4, 150, 2000)),
            steps=min(units, 10),
            paths=32,
            masks=512 if has_many else 192,
            mask_weight=2 if has_many else 1,
            quantiles=5,
            limits=3,
            rate=0.01,
            weight_decay=0.15,
        )
    is_wide = units > WIDE  # then a path can single out a row, and learn its label by heart
    usual = 3500 if is_wide else 4400
    return Plan(
        width=192,
        updates=int(usual * min(rows / 50_000, 1) * np.clip(units / 20, 1, 40) ** 0.3),
        steps=min(units, 25),
        paths=128,
        masks=32 if is_wide else 128,
        mask_weight=0.1 if is_wide else 0.2,
        quantiles=3 if is_wide else 5,
        limits=1 if is_wide else 2,
        rate=0.005,
        weight_decay=0.05,
        jitter=0.15 if is_wide else 0,
    )


def fit_networks(
    identity: Identity, data: Dataset, of_cell: np.ndarray, device: Any, seed: int = 0
) -> SetNetworks:
    """A small table gets five networks, each fitted without one fold.

    A large one gets one network on all its rows. Two more, each fitted briefly on one half along
    the same paths, give the out-of-fold predictions.
    """
    kind = data.kind
    assert isinstance(kind, Tables)
    rows, labels = data.fitting()
    prior = prior_of(labels, len(data.classes))
    plan = plan_for(len(rows), of_cell.max() + 1)
    is_large = len(rows) >= LARGE
    folds = np.unique(data.folds(2 if is_large else FOLDS), return_inverse=True)[1]
    is_outside = folds != np.arange(folds.max() + 1)[:, None]
    random = np.random.default_rng(seed)

    def fitted(is_own: np.ndarray, plan: Plan, paths: Any = None) -> tuple[Learner, Rows]:
        knots = [
            cuts_and_spans(rows[own], labels[own], plan.quantiles, plan.limits, random)
            for own in is_own
        ]
        coder = Coder(categories_of(kind), *map(np.stack, zip(*knots, strict=True)))
        on_device = partial(torch.as_tensor, device=device)
        own = Rows(on_device(_places(coder, rows)), on_device(labels), on_device(is_own), of_cell)
        learner = Learner(coder, of_cell, prior, plan.width, plan.jitter).to(device)
        train(learner, own, plan, random, paths)
        return learner, own

    with fork_safe(), for_training(), without_denormals(), seeded(seed, torch.device(device)):
        leader, own = fitted(np.ones((1, len(rows)), bool) if is_large else is_outside, plan)
        learners = [leader]
        if is_large:
            everyone = torch.arange(len(rows), device=device)
            exploration = torch.full((len(rows),), EXPLORATION, device=device)
            paths = walk(leader, own.places, everyone, plan.steps, exploration)
            brief = replace(plan, updates=plan.updates // 8)
            learners = [*(fitted(half[None], brief, paths)[0] for half in is_outside), leader]
        networks = _joined(kind, learners)
    networks = _calibrated(networks, rows, labels, folds, of_cell, prior)
    chooser = Chooser(leader.chooser.arrays(), of_cell)
    return SetNetworks(identity, networks, chooser, prior, folds, is_large)


def _places(coder: Coder, rows: np.ndarray) -> np.ndarray:
    places = np.empty((len(coder.cuts), *rows.shape), np.float32)
    for column, values in enumerate(rows.T):
        places[:, :, column] = coder.places(values, np.array([column]))
    return places


def _joined(kind: Tables, learners: list[Learner]) -> SetNetwork:
    parts = [each.trunk().arrays() | named("output", each.output.arrays()) for each in learners]
    arrays = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    trunk = Trunk.from_arrays(arrays | {"categories": categories_of(kind)})
    return SetNetwork(kind, trunk, layers_in(arrays, "output"))


def _calibrated(
    networks: SetNetwork,
    rows: np.ndarray,
    labels: np.ndarray,
    folds: np.ndarray,
    of_cell: np.ndarray,
    prior: np.ndarray,
) -> SetNetwork:
    """Trust the networks against the prior as far as their log loss on rows left out allows."""
    random = np.random.default_rng(1)
    losses = np.zeros(len(SHARPNESSES))
    base = np.log(prior + 1e-9)
    count = folds.max() + 1
    for fold in range(count):
        apart = random.choice(
            np.flatnonzero(folds == fold), min(CALIBRATED, 4 * len(rows)) // count
        )
        network = networks.of_networks(slice(fold, fold + 1))
        probabilities = network.classify(rows[apart], random_masks(len(apart), of_cell, random))
        logits = base + SHARPNESSES[:, None, None] * (np.log(probabilities + 1e-12) - base)
        losses += (logsumexp(logits, 2) - logits[:, np.arange(len(apart)), labels[apart]]).sum(1)
    sharpness = np.float32(SHARPNESSES[losses.argmin()])
    ((weight, bias),) = networks.output
    networks.output = [(sharpness * weight, sharpness * bias + (1 - sharpness) * base)]
    return networks
