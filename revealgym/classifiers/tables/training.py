"""Fit the set network of each fold, all side by side."""

from dataclasses import replace

import numpy as np
import torch
from scipy.special import logsumexp
from sklearn.tree import DecisionTreeClassifier
from torch.nn import functional as F

from revealgym._support.devices import for_training, fork_safe
from revealgym._support.progress import progress_bar
from revealgym.classifiers.base import Identity
from revealgym.classifiers.fitted import prior_of
from revealgym.classifiers.tables.folds import FOLDS, Folds
from revealgym.classifiers.tables.masks import random_masks
from revealgym.classifiers.tables.network import CUTS, Bins, SetNetwork, SetNetworks, Weights
from revealgym.data import Dataset
from revealgym.kinds.tables import Tables

WIDTH = 48
BATCH = 128
LEARNING_RATE = 0.01
WEIGHT_DECAY = 0.1
EPOCHS = 60
FEWEST_UPDATES = 150
MOST_UPDATES = 3000
SAMPLE = 10_000  # rows that set the cuts, and the temperature
SHARPNESSES = np.geomspace(0.05, 2, 33)


def fit_networks(identity: Identity, data: Dataset, kind: Tables, of_cell: np.ndarray) -> Folds:
    (rows, labels) = data.fitting()
    random = np.random.default_rng(0)
    bins = Bins(kind)
    folds = np.unique(data.folds(FOLDS), return_inverse=True)[1]
    members = [np.flatnonzero(folds != fold) for fold in range(folds.max() + 1)]
    samples = [random.permutation(each)[:SAMPLE] for each in members]
    cuts = np.array(
        [[_cuts(column, labels[each]) for column in rows[each].T] for each in samples], rows.dtype
    )
    prior = prior_of(labels, len(data.classes))
    updates = int(np.clip(EPOCHS * len(members[0]) // BATCH, FEWEST_UPDATES, MOST_UPDATES))
    with fork_safe(), for_training():
        network = _Networks(bins, len(members), prior, random)
        optimiser = torch.optim.AdamW(
            network.parameters(), LEARNING_RATE, weight_decay=WEIGHT_DECAY, fused=True
        )
        schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, updates)
        for _ in progress_bar("fitting", range(updates)):
            batch = np.concatenate([random.choice(each, BATCH) for each in members])
            row, column = np.nonzero(random_masks(len(batch), of_cell, random))
            fold = row // BATCH
            found = bins.of(rows[batch[row], column], column, cuts[fold, column])
            logits = network(found, row)
            optimiser.zero_grad()
            F.cross_entropy(logits, torch.from_numpy(labels[batch])).backward()
            optimiser.step()
            schedule.step()
        weights = [Weights(*each) for each in zip(cuts, *network.arrays(), strict=True)]
    sharpness = _sharpness(
        [SetNetwork(kind, each) for each in weights], rows, labels, folds, of_cell, prior
    )
    shift = (1 - sharpness) * np.log(prior + 1e-9)
    weights = [
        replace(w, output=sharpness * w.output, output_bias=sharpness * w.output_bias + shift)
        for w in weights
    ]
    return SetNetworks(identity, kind, [SetNetwork(kind, each) for each in weights], prior, folds)


def _cuts(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Quantiles alone would miss a sharp limit, so half come from a tree on this column."""
    known = ~np.isnan(values)
    distinct = np.unique(values[known]).astype(float)
    cuts = np.zeros(0)
    middles = (distinct[:-1] + distinct[1:]) / 2
    if len(middles) > CUTS:
        ranks = distinct.searchsorted(values[known])  # scikit-learn merges values closer than 1e-7
        tree = DecisionTreeClassifier(
            criterion="entropy", max_leaf_nodes=CUTS // 2 + 1, min_samples_leaf=20, random_state=0
        )
        tree.fit(ranks[:, None], labels[known])
        cuts = tree.tree_.threshold[tree.tree_.feature == 0]
        cuts = np.append(cuts, np.quantile(ranks, np.linspace(0, 1, CUTS - len(cuts) + 2)[1:-1]))
        middles = middles[np.unique(cuts.astype(int).clip(max=len(middles) - 1))]
    return np.append(middles, np.full(CUTS - len(middles), np.finfo(np.float32).max))


class _Networks(torch.nn.Module):
    def __init__(
        self, bins: Bins, folds: int, prior: np.ndarray, random: np.random.Generator
    ) -> None:
        super().__init__()

        def drawn(*shape: int, spread: float = 0.0) -> torch.nn.Parameter:
            return torch.nn.Parameter(
                torch.tensor(random.normal(0, spread, (folds, *shape))).float()
            )

        # Categories may be many, so they are kept apart from the sums over ranges.
        self.is_category = bins.is_category.repeat(bins.sizes)
        self.steps = drawn((~self.is_category).sum().item(), WIDTH)
        self.categories = drawn(self.is_category.sum().item(), WIDTH)
        among_ranges = (~self.is_category).cumsum()
        self.places = np.where(self.is_category, self.is_category.cumsum(), among_ranges) - 1
        self.nothing = drawn(1, WIDTH, spread=1)
        self.hidden = drawn(WIDTH, WIDTH, spread=WIDTH**-0.5)
        self.hidden_bias = drawn(1, WIDTH)
        self.output = drawn(WIDTH, len(prior), spread=0.3 * WIDTH**-0.5)
        self.output_bias = drawn(1, len(prior))
        self.prior = torch.tensor(np.log(prior + 1e-9))

    def ranges(self) -> torch.Tensor:
        """A range adds a step to the one below it, so that near values get near embeddings."""
        by_column = self.steps.unflatten(1, (self.steps.shape[1] // (CUTS + 2), CUTS + 2))
        missing, steps = by_column.split([1, CUTS + 1], 2)
        return torch.cat([missing, steps.cumsum(2)], 2).flatten(1, 2)

    def embeddings(self) -> torch.Tensor:
        """Those of all bins, in their order."""
        places = self.places + self.is_category * self.steps.shape[1]
        return torch.cat([self.ranges(), self.categories], 1)[:, torch.from_numpy(places)]

    def forward(self, bins: np.ndarray, rows: np.ndarray) -> torch.Tensor:
        """`bins` are those that show, each in its row of the folds' batches."""
        folds = len(self.steps)
        sums: torch.Tensor = self.nothing
        for table, is_own in (self.ranges(), False), (self.categories, True):
            own = self.is_category[bins] == is_own
            if own.any():
                indices = self.places[bins[own]] + rows[own] // BATCH * table.shape[1]
                starts = rows[own].searchsorted(np.arange(folds * BATCH))
                bags = torch.from_numpy(indices), table.flatten(0, 1), torch.from_numpy(starts)
                sums = sums + F.embedding_bag(*bags, mode="sum").view(folds, BATCH, WIDTH)
        values = F.rms_norm(sums, (WIDTH,), eps=1e-6)
        values = torch.baddbmm(self.hidden_bias, values.relu(), self.hidden)
        return torch.baddbmm(self.output_bias + self.prior, values.relu(), self.output).flatten(
            0, 1
        )

    def arrays(self) -> list[np.ndarray]:
        """In the order of `Weights`."""
        head = self.hidden, self.hidden_bias[:, 0], self.output, self.output_bias[:, 0] + self.prior
        return [each.detach().numpy() for each in (self.embeddings(), self.nothing[:, 0], *head)]


def _sharpness(
    models: list[SetNetwork],
    rows: np.ndarray,
    labels: np.ndarray,
    folds: np.ndarray,
    of_cell: np.ndarray,
    prior: np.ndarray,
) -> np.float32:
    """How far to trust the networks against the prior, by their log loss on rows left out."""
    random = np.random.default_rng(1)
    losses = np.zeros(len(SHARPNESSES))
    base = np.log(prior + 1e-9)
    for fold, model in enumerate(models):
        apart = random.choice(np.flatnonzero(folds == fold), SAMPLE // len(models))
        evidence = (
            np.log(model.classify(rows[apart], random_masks(len(apart), of_cell, random)) + 1e-12)
            - base
        )
        logits = base + SHARPNESSES[:, None, None] * evidence
        losses += (logsumexp(logits, 2) - logits[:, np.arange(len(apart)), labels[apart]]).sum(1)
    return np.float32(SHARPNESSES[losses.argmin()])
