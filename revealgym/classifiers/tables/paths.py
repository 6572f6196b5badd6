"""Train set networks along the paths that they choose themselves, and under random masks.

As in DIME (Gadgil, Covert and Lee, 2024), a second head learns what each unit would tell, and the
paths follow it. The random masks keep the classifier fair to policies that take other paths.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from revealgym._support.progress import progress_bar
from revealgym.classifiers.gains import gain_loss
from revealgym.classifiers.images.muon import Muon
from revealgym.classifiers.tables.learner import Learner
from revealgym.classifiers.tables.masks import random_masks

BATCHES_PER_WALK = 8
WALKED = 1024  # rows at a time
TAKEN = -1e9  # the gain of a unit that shows
MUON_RATE = 0.02
EXPLORATION = 0.07  # the chance of a random unit, once that has fallen from 1
EXPLORING = 0.3  # the share of the updates that this fall takes
RANDOM_PATHS = 0.05  # the share of the paths that stay wholly random
FORESIGHT = 0.3  # the share of a step's target that is the belief at the end of its path


@dataclass(frozen=True)
class Plan:
    width: int
    updates: int
    steps: int  # of a path
    paths: int  # in a batch
    masks: int  # likewise
    mask_weight: float  # of their loss, against that of the paths
    quantiles: int  # knots of a column
    limits: int  # sharp ones in a column, which take two more knots each
    rate: float
    weight_decay: float
    jitter: float = 0  # of a number, in knots


@dataclass(frozen=True)
class Rows:
    """What the networks learn from."""

    places: Tensor  # (networks, rows, columns), as the `Coder` gives them
    labels: Tensor
    is_own: Tensor  # (networks, rows): whether a network may learn from a row
    of_cell: np.ndarray


@torch.no_grad()
def walk(learner: Learner, places: Tensor, rows: Tensor, steps: int, exploration: Tensor) -> Tensor:
    """The units (rows, steps) with the most gain. `exploration` is a row's chance of another."""
    table = learner.table()
    paths = []
    for some, chance in zip(rows.split(WALKED), exploration.split(WALKED), strict=True):
        sums = table.new_zeros(len(table), len(some), table.shape[2])
        taken = table.new_zeros(len(some), learner.units)
        at_random = torch.rand_like(taken)  # the explorers follow this order
        path = []
        for _ in range(steps):
            gains = learner.chooser(torch.cat(learner(sums), 2)).mean(0)
            explores = torch.rand_like(chance) < chance
            units = torch.where(explores[:, None], at_random, gains).add_(taken).argmax(1)
            taken.scatter_(1, units[:, None], TAKEN)
            sums += learner.embed_units(table, places, some, units)
            path.append(units)
        paths.append(torch.stack(path, 1))
    return torch.cat(paths)


def train(
    learner: Learner, data: Rows, plan: Plan, random: np.random.Generator, paths: Tensor | None
) -> None:
    """With `paths`, one for each row, the networks follow those and learn no gains."""
    dense = [*learner.hidden.weights, *([learner.chooser.weights[0]] if paths is None else [])]
    others = [each for each in learner.parameters() if all(each is not one for one in dense)]
    optimisers = [
        Muon(dense, MUON_RATE, plan.weight_decay),
        torch.optim.AdamW(others, plan.rate, weight_decay=plan.weight_decay, fused=True),
    ]
    device = data.labels.device
    usable = data.is_own.any(0).nonzero()[:, 0]

    def drawn(count: int) -> Tensor:
        return usable[torch.randint(len(usable), (count,), device=device)]

    for update in progress_bar("fitting", range(plan.updates)):
        done = update / plan.updates
        if update % BATCHES_PER_WALK == 0:
            rows = drawn(plan.paths * BATCHES_PER_WALK)
            is_random = torch.rand(len(rows), device=device) < RANDOM_PATHS
            exploration = torch.where(is_random, 1, max(EXPLORATION, 1 - done / EXPLORING))
            if paths is None:
                walked = walk(learner, data.places, rows, plan.steps, exploration)
            else:
                walked = paths[rows]
            batches = zip(rows.split(plan.paths), walked.split(plan.paths), strict=True)
        table = learner.table()
        shown = torch.from_numpy(random_masks(plan.masks, data.of_cell, random)).to(device)
        along = _loss_along(learner, table, data, *next(batches), paths is None)
        under = _loss_under(learner, table, data, drawn(plan.masks), shown)
        learner.zero_grad()
        (along + plan.mask_weight * under).backward()
        torch.nn.utils.clip_grad_norm_(learner.parameters(), 1)
        for optimiser in optimisers:
            warmed = (update + 1) / min(50, plan.updates / 10)
            optimiser.param_groups[0]["lr"] = min(warmed, 1 - done) * optimiser.defaults["lr"]
            optimiser.step()


def _loss_along(
    learner: Learner, table: Tensor, data: Rows, rows: Tensor, path: Tensor, learns_gains: bool
) -> Tensor:
    count, steps = path.shape
    embedded = learner.embed_units(
        table, data.places, rows.repeat_interleave(steps), path.flatten()
    )
    sums = F.pad(embedded.unflatten(1, path.shape).cumsum(2), (0, 0, 1, 0))
    normed, hidden = learner(sums.flatten(1, 2))
    log_p = learner.output(hidden).log_softmax(2).unflatten(1, (count, steps + 1))
    labels = F.one_hot(data.labels[rows], log_p.shape[3])[:, None].float()
    targets = torch.lerp(labels, log_p[:, :, -1:].detach().exp(), FORESIGHT)  # has less noise
    losses = -(targets * log_p).sum(3).mean(2)
    if learns_gains:
        units = F.pad(path, (0, 1)).flatten()
        log_gain = learner.chooser.output_at(torch.cat([normed, hidden], 2), units)
        log_gain = log_gain.unflatten(1, (count, steps + 1))[..., :-1]
        losses = losses + gain_loss(log_gain, log_p[:, :, :-1], log_p[:, :, 1:]).mean(2)
    return (losses * data.is_own[:, rows]).mean()


def _loss_under(learner: Learner, table: Tensor, data: Rows, rows: Tensor, shown: Tensor) -> Tensor:
    counts = shown.sum(1)
    row, columns = shown.nonzero().T
    sums = learner.embed(table, data.places, rows[row], columns, counts.cumsum(0) - counts)
    logits = learner.output(learner(sums)[1])
    labels = data.labels[rows].expand(len(logits), -1)
    return (F.cross_entropy(logits.mT, labels, reduction="none") * data.is_own[:, rows]).mean()
