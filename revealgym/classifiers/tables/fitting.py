"""Fit a classifier of a table when a game first needs it."""

from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np

from revealgym.classifiers import keeping
from revealgym.classifiers.base import CPU
from revealgym.classifiers.fitted import fitted_identity, fitted_sha256
from revealgym.classifiers.own.estimators import recipe_of
from revealgym.classifiers.tables.folds import Folds
from revealgym.classifiers.tables.masked_rows import fit_on_masked_rows
from revealgym.classifiers.tables.network import NAME, load_set
from revealgym.data import Dataset
from revealgym.errors import RevealError
from revealgym.kinds.tables import Tables
from revealgym.units import Units

RECIPE = "set 2"  # part of every identity: raise it when the fit changes
FORMER_RECIPE = "set 1"  # policies that were fitted behind it still play


def fit_on_table(
    source: Any, data: Dataset, units: Units | None, device: Any = CPU, seed: int = 0
) -> Folds:
    kind = cast(Tables, data.kind)
    if len(np.unique(data.folds(2))) < 2:
        raise RevealError(f"{data.name} has too few rows or groups to fit a classifier")
    of_cell = units.of_cell if units else kind.own_order
    if source != NAME:
        identity = fitted_identity(type(source).__name__, recipe_of(source), data, of_cell)
        fit = partial(fit_on_masked_rows, source, identity, data, kind, of_cell)
        return keeping.of_estimator(source, (identity, kind, kind.prices), fit)
    identity = fitted_identity(NAME, f"{RECIPE} {device.type} {seed}", data, of_cell)
    former = fitted_sha256(FORMER_RECIPE, identity.fit_sha256, data, of_cell)
    identity = replace(identity, former_sha256=former)

    def fit_anew() -> Folds:
        from revealgym.classifiers.tables.training import fit_networks  # torch is slow to import

        return fit_networks(identity, data, of_cell, device, seed)

    load = partial(load_set, identity=identity, kind=kind)
    kept = partial(keeping.on_disk, identity, fit_anew, load, kind.categories)
    return keeping.in_memory((identity, kind), kept)
