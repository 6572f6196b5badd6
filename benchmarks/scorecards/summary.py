"""From a table of entries to curves, final scores and areas."""

import numpy as np
import pandas as pd
from scipy import stats

from revealgym.tasks import CHECKPOINTS, TASKS

ALL = "all"
SLACK = 1.05  # a trainer finishes its rollout, and so passes a checkpoint a little
NEEDED = 4  # the last checkpoints, without which a curve has no area


def grid_of(table: pd.DataFrame) -> np.ndarray:
    """The checkpoints, as far as the longest run went."""
    furthest = min(table["steps"].max(), CHECKPOINTS[-1]) if len(table) else CHECKPOINTS[-1]
    reached = [each for each in CHECKPOINTS if each <= furthest * SLACK]
    return np.array(
        reached if reached and furthest <= reached[-1] * SLACK else [*reached, furthest]
    )


def curves_of(table: pd.DataFrame, task: str, grid: np.ndarray) -> pd.DataFrame:
    """(seeds, checkpoints): the score of the last entry since the checkpoint before, or NaN.

    Every seed of the table has a row, whether or not it has played this task.
    """
    own = table[table["task"] == task]
    places = np.searchsorted(grid * SLACK, own["steps"])
    is_short = (places == len(grid) - 1) & (own["steps"] * SLACK < grid[-1])  # it has yet to end
    latest = own.assign(place=places)[~is_short].groupby(["seed", "place"])["score"].last()
    curves = latest.unstack().reindex(np.unique(table["seed"]), columns=range(len(grid)))
    return curves.set_axis(grid, axis=1).astype(float)


def summary_of(table: pd.DataFrame) -> pd.DataFrame:
    grid = grid_of(table)
    finals = {}
    areas = {}
    missing = {}
    for task in TASKS:
        curves = curves_of(table, task, grid)
        finals[task] = curves.iloc[:, -1].to_numpy()
        has_curve = curves.iloc[:, -NEEDED:].notna().all(axis=1)
        areas[task] = curves.ffill(axis=1).fillna(0).mean(axis=1).where(has_curve).to_numpy()
        missing[task] = _lacking(curves.index[np.isnan(finals[task])].tolist(), len(curves))
    missing[ALL] = "; ".join(f"{task}: {text}" for task, text in missing.items() if text)
    rows = []
    for name, text in missing.items():
        tasks = TASKS if name == ALL else [name]
        row = {"task": name, "steps": grid[-1], "seeds": table["seed"].nunique()}
        for column, values in {"score": finals, "area": areas}.items():
            row[column], row[f"{column}_ci95"] = _estimate(np.stack([values[t] for t in tasks]))
        rows.append(row | {"missing": text})
    return pd.DataFrame(rows).set_index("task")


def _lacking(seeds: list[int], of: int) -> str:
    if len(seeds) == of:
        return "every seed"
    return f"seed{'s' * (len(seeds) > 1)} {', '.join(map(str, seeds))}" if seeds else ""


def _estimate(runs: np.ndarray) -> tuple[float, tuple[float, float]]:
    """The mean of (tasks, seeds). The tasks are fixed and each run is independent, so the interval
    is Welch's, with Satterthwaite's degrees of freedom."""
    tasks, seeds = runs.shape
    mean = float(runs.mean()) if seeds else np.nan
    if seeds < 2:
        return mean, (np.nan, np.nan)
    variances = runs.var(1, ddof=1) / seeds
    half = 0.0
    if variances.sum() != 0:
        freedom = (seeds - 1) * variances.sum() ** 2 / np.square(variances).sum()
        half = float(stats.t.ppf(0.975, freedom) * np.sqrt(variances.sum()) / tasks)
    return mean, (mean - half, mean + half)
