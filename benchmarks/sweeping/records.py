"""What sweep.json holds, and how its figures follow from the episodes."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from revealgym.benchmarks.scoring.records import Difference, Results, Row
from revealgym.benchmarks.scoring.side_by_side import BenchmarkRun
from revealgym.benchmarks.scoring.statistics import Resampling
from revealgym.benchmarks.sweeping.metrics import BY_CLASS, TITLES, by_example

Values = dict[str, dict[str, np.ndarray]]  # (seeds, examples), by policy and by metric


class Estimate(Struct):
    mean: float
    ci95: tuple[float, float]
    difference: Difference | None = None  # from the reference, paired by example


Figures = dict[str, dict[str, Estimate]]  # by policy and by metric


class SweepRecord(Struct):
    """One benchmark run for each α, or for each budget."""

    alphas: list[float]
    runs: list[Results]
    budgets: list[float] = []
    reference: str = ""
    points: list[Figures] = []  # for each run
    summary: Figures = {}  # the means over the runs

    @property
    def axis(self) -> str:
        return "budget" if self.budgets else "alpha"

    @property
    def settings(self) -> list[float]:
        return self.budgets or self.alphas


def values_of(run: BenchmarkRun) -> Values:
    values = {}
    for name, seeds in run.seeds.items():
        each = [by_example(result, run.game) for result in seeds]
        values[name] = {metric: np.stack([seed[metric] for seed in each]) for metric in TITLES}
    return values


def mean_of(points: Sequence[Values]) -> Values:
    return {
        name: {metric: np.mean([each[name][metric] for each in points], 0) for metric in TITLES}
        for name in points[0]
    }


def figures_of(
    values: Values,
    rows: Sequence[Row],
    reference: str,
    stakes: dict[str, float],
    groups: np.ndarray,
    seed: int,
) -> Figures:
    """All metrics share one resampling of the examples."""
    series = {}
    at_stake = {}
    for row in rows:
        accuracy = values[row.name]["accuracy"].mean()
        for metric, each in values[row.name].items():
            key = f"{metric} {row.name}"
            series[key] = each
            # The accuracy says nothing of how a rare class fares.
            right = 0.5 if metric in BY_CLASS else accuracy
            at_stake[key] = replace(row, stake=stakes.get(metric, row.stake), accuracy=right)
    resampling = Resampling(series, seed, groups, at_stake)

    def estimate(name: str, metric: str) -> Estimate:
        key = f"{metric} {name}"
        gap = None if name == reference else resampling.difference(key, f"{metric} {reference}")
        interval = resampling.interval(key)
        if metric != "mean_reward":
            interval = _within(interval, 0, 1)
            gap = gap and replace(gap, ci95=_within(gap.ci95, -1, 1))
        return Estimate(float(series[key].mean()), interval, gap)

    return {name: {metric: estimate(name, metric) for metric in TITLES} for name in values}


def _within(interval: tuple[float, float], least: float, most: float) -> tuple[float, float]:
    low, high = np.clip(interval, least, most).tolist()
    return low, high
