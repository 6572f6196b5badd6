"""The plots of a benchmark and of a training run. They draw figures, and compute no score."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from revealgym.benchmarks.reports.style import legend_beside, line_style, point_style
from revealgym.benchmarks.reports.tables import applying
from revealgym.benchmarks.scoring.records import Results
from revealgym.kinds.base import spent
from revealgym.policies.curves import Point


def accuracy_against_pixels(figure: Figure, record: Results) -> None:
    """All families on the left, and a close-up of the better half of the policies on the right."""
    whole, close = figure.subplots(1, 2)
    entries = applying(record)
    pixels = record.pixels
    ranked = sorted(entries, key=lambda entry: -entry.mean_reward)
    best = ranked[: max(2 * len(ranked) // 3, 1)]
    seen, right = np.array([(entry.mean_revealed, entry.accuracy) for entry in best]).T
    whole.set(xlim=(0, pixels), ylim=(0, 1.03), ylabel="accuracy", title="Whole range")
    close.set(
        xlim=(seen.min() - pixels / 50, seen.max() + pixels / 50),
        ylim=(max(right.min() - 0.015, 0), right.max() + 0.015),
        title="Around the best policies",
    )
    for axes in (whole, close):
        handles = []
        for row, entry in enumerate(entries):
            point = entry.mean_revealed, entry.accuracy
            curve = record.curves.get(entry.name)
            if curve:
                axes.plot(
                    curve.revealed, curve.accuracy, **line_style(row), linewidth=1, alpha=0.55
                )
            dashes = line_style(row)["linestyle"] if curve else "none"
            # Hollow, and of three sizes, so that markers in one place all show.
            hollow = {"markerfacecolor": "none", "markeredgewidth": 1.4, "ms": 6 + 3 * (row % 3)}
            style = point_style(row) | hollow | {"linestyle": dashes, "linewidth": 1}
            handles += axes.plot(*point, **style, zorder=3, clip_on=axes is close)
        axes.set_xlabel(f"mean {spent(record.unit)}")
    legend_beside(close, handles, [entry.name for entry in entries])


def stop_times(figure: Figure, revealed: Mapping[str, np.ndarray], record: Results) -> None:
    axes = figure.subplots()
    widths = np.linspace(2.8, 1.4, len(revealed))  # so that no line covers an earlier one
    handles = [
        axes.ecdf(values, **line_style(row), linewidth=widths[row])
        for row, values in enumerate(revealed.values())
    ]
    axes.set(xlim=(0, record.pixels), xlabel=spent(record.unit))
    axes.set_ylabel("share of episodes that have ended")
    legend_beside(axes, handles, list(revealed))


def learning_curves(figure: Figure, curves: Mapping[str, Sequence[Sequence[Point]]]) -> None:
    """`curves` holds the runs of each name, and a run is a list of points from curve.json."""
    axes = figure.subplots()
    handles = {}
    is_exact = all(p.regret is not None for runs in curves.values() for run in runs for p in run)
    for row, (name, runs) in enumerate(curves.items()):
        for run in runs:
            steps = [point.steps for point in run]
            rewards = [point.regret if is_exact else point.val_reward for point in run]
            (handles[name],) = axes.plot(
                np.array(steps) / 1e6,
                np.array(rewards),
                **point_style(row),
                linewidth=1,
                markersize=3,
            )
    axes.set(
        xlabel="million environment steps", ylabel="regret" if is_exact else "mean reward on val"
    )
    axes.set_ylim(bottom=0 if is_exact else None)
    axes.set_xlim(left=0)
    legend_beside(axes, list(handles.values()), list(handles))
