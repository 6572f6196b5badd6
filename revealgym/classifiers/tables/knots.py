"""Where the knots of each column of numbers lie."""

import numpy as np
from sklearn.tree import DecisionTreeClassifier

SAMPLE = 10_000  # rows that set the knots
FAR = float(np.finfo(np.float32).max)  # a cut that no value passes


def cuts_and_spans(
    rows: np.ndarray, labels: np.ndarray, quantiles: int, limits: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """As one network's `Coder` has them, each (columns, quantiles + 2 × limits)."""
    sample = random.permutation(len(rows))[:SAMPLE]
    cuts = np.full((rows.shape[1], quantiles + 2 * limits), FAR)
    spans = np.ones_like(cuts)
    for column, values in enumerate(rows[sample].T.astype(float)):
        is_known = ~np.isnan(values)
        knots = _knots(values[is_known], labels[sample][is_known], quantiles, limits)
        knots = _with_round_ends(knots)
        count = max(len(knots) - 1, 0)
        cuts[column, :count] = knots[:-1]
        spans[column, :count] = np.diff(knots)
    return cuts, spans


def _knots(values: np.ndarray, labels: np.ndarray, quantiles: int, limits: int) -> np.ndarray:
    """The least value, which often means "none", and quantiles of the others.

    Those would blur a sharp limit, so a small tree adds a knot on each side of its splits.
    """
    distinct, ranks = np.unique(values, return_inverse=True)
    if len(distinct) <= quantiles + 1:
        return distinct
    chosen = [0, *np.quantile(ranks[ranks > 0], np.linspace(0, 1, quantiles), method="lower")]
    if limits:
        tree = DecisionTreeClassifier(
            criterion="entropy", max_leaf_nodes=limits + 1, min_samples_leaf=20, random_state=0
        )
        tree.fit(ranks[:, None], labels)  # on ranks, as it merges values closer than 1e-7
        below = tree.tree_.threshold[tree.tree_.feature == 0].astype(int)
        chosen += [*below, *(below + 1)]
    return distinct[np.unique(chosen)]


def _with_round_ends(knots: np.ndarray) -> np.ndarray:
    """The very ends are values of single rows, which a saved stream must not give away."""
    if len(knots) < 2:
        return knots
    first, last = 10 ** np.floor(np.log10(np.diff(knots)[[0, -1]])) / 2
    low = min(np.floor(knots[0] / first) * first, knots[0])
    high = max(np.ceil(knots[-1] / last) * last, knots[-1])
    return np.r_[low, knots[1:-1], high]
