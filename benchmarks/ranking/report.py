"""A suite's standings: the table, and Demšar's critical-difference diagram."""

import numpy as np
from matplotlib.figure import Figure

from revealgym.benchmarks.ranking.ranks import Suite
from revealgym.benchmarks.reports.style import COLOURS, short
from revealgym.benchmarks.reports.tables import TextTable, number


def standings_table(suite: Suite) -> TextTable:
    rows = [
        [s.name, number(s.mean_rank, 2), number(s.mean_reward, 3), number(s.p_against_first, 3)]
        for s in suite.standings
    ]
    return TextTable(["policy", "mean rank", "mean reward", "p"], rows)


def critical_difference(policies: int, sets: int) -> float:
    """Nemenyi's: mean ranks closer than this do not differ at the 5% level."""
    from scipy.stats import studentized_range  # slow to import

    spread = np.sqrt(policies * (policies + 1) / (12 * sets))
    return float(studentized_range.ppf(0.95, policies, np.inf) * spread)


def rank_diagram(figure: Figure, suite: Suite) -> None:
    ranks = np.array([each.mean_rank for each in suite.standings])
    axes = figure.subplots()
    count = len(ranks)
    half = (len(ranks) + 1) // 2
    gap = critical_difference(count, len(suite.rewards))
    ends = ranks.searchsorted(ranks + gap) - 1
    groups = [(i, end) for i, end in enumerate(ends) if end > i and (not i or end > ends[i - 1])]
    for row, (first, last) in enumerate(groups):
        axes.plot(
            [ranks[first] - 0.04, ranks[last] + 0.04],
            [0.5 * row + 0.6] * 2,
            lw=4,
            color=COLOURS[1],
            zorder=3,
        )
    for place, (rank, each) in enumerate(zip(ranks, suite.standings, strict=True)):
        is_left = place < half
        edge = 0.8 if is_left else count + 0.2
        depth = 1 + 0.5 * len(groups) + min(place, count - 1 - place)
        axes.plot([rank, rank, edge], [0, depth, depth], lw=1, color=COLOURS[0], clip_on=False)
        axes.text(
            edge,
            depth,
            f" {short(each.name)}, {rank:.1f} ",
            ha="right" if is_left else "left",
            va="center",
        )
    axes.set(
        xlim=(1, count),
        ylim=(half + 0.5 * len(groups) + 0.5, 0),
        xticks=range(1, count + 1),
        yticks=[],
    )
    axes.set_title(
        f"Mean rank on {len(suite.rewards)} data sets. "
        f"A bar joins ranks within the critical difference, {gap:.2f}.",
        size=9.5,
    )
    axes.xaxis.tick_top()
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set_visible(True)
