"""Rank policies over many data sets, and test the ranks as Demšar (2006) advises."""

from collections.abc import Mapping

import numpy as np
from msgspec import Struct

from revealgym.benchmarks.scoring.records import Results


class Standing(Struct):
    name: str
    mean_rank: float
    mean_reward: float
    p_against_first: float | None  # Wilcoxon's signed-rank test, with Holm's over all pairs


class Suite(Struct):
    """What suite.json holds."""

    rewards: dict[str, dict[str, float]]  # by data set, then by policy
    standings: list[Standing]
    friedman_p: float | None  # of "all policies rank alike"; it needs three, and two data sets
    failed: dict[str, str]


def rank(runs: Mapping[str, Results], failed: Mapping[str, str]) -> Suite:
    from scipy import stats  # slow to import

    rewards = {
        name: {row.name: row.mean_reward for row in run.policies} for name, run in runs.items()
    }
    names = [
        name
        for name in next(iter(rewards.values()))
        if all(name in each for each in rewards.values())
    ]
    table = np.array([[each[name] for name in names] for each in rewards.values()]).round(12)
    ranks = stats.rankdata(-table, axis=1).mean(0)
    first, *others = ranks.argsort(kind="stable").tolist()
    corrected = pairwise_p(table)[first, others]
    standings = [
        Standing(names[column], float(ranks[column]), float(table[:, column].mean()), p)
        for column, p in zip([first, *others], [None, *corrected.tolist()], strict=True)
    ]
    can_test = len(names) > 2 and len(runs) > 1 and np.ptp(table, axis=1).any()
    friedman = float(stats.friedmanchisquare(*table.T).pvalue) if can_test else None
    return Suite(rewards, standings, friedman, dict(failed))


def pairwise_p(table: np.ndarray) -> np.ndarray:
    """Wilcoxon's p for each two columns. The winner is not known beforehand, so Holm's correction
    is over all pairs. A tie counts half for each side.
    """
    pairs = np.triu_indices(table.shape[1], 1)
    found = np.zeros((table.shape[1],) * 2)
    gaps = (table[:, pairs[0]] - table[:, pairs[1]]).T.round(12)
    found[pairs] = holm(np.array([signed_rank_p(gap) for gap in gaps]))
    return found + found.T


def signed_rank_p(gaps: np.ndarray) -> float:
    """Wilcoxon's exact two-sided p, given the ranks. SciPy's method with ties varies by version.

    Gaps of 0 take the lowest ranks and count for neither side.
    """
    from scipy.stats import rankdata

    ranks = np.rint(2 * rankdata(np.abs(gaps))).astype(int)  # doubled, as tied ranks end in .5
    chances = np.ones(1)  # of each sum of the positive gaps' ranks, if the signs are random
    for rank in ranks[gaps != 0]:
        chances = (np.pad(chances, (0, rank)) + np.pad(chances, (rank, 0))) / 2
    smaller = min(ranks[gaps > 0].sum(), ranks[gaps < 0].sum())
    return min(2 * float(chances[: smaller + 1].sum()), 1.0)


def holm(values: np.ndarray) -> np.ndarray:
    order = values.argsort()
    scaled = np.maximum.accumulate(values[order] * np.arange(len(values), 0, -1))
    return np.minimum(scaled, 1)[order.argsort()]
