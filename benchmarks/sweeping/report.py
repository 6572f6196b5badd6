"""The table and the figure of a sweep over α."""

from matplotlib.figure import Figure

from revealgym.benchmarks.reports.style import legend_beside, line_style, point_style
from revealgym.benchmarks.reports.tables import TextTable, number
from revealgym.benchmarks.sweeping.sweep import AlphaSweep


def sweep_table(sweep: AlphaSweep) -> TextTable:
    """The mean cost of each policy at each α."""
    rows = [
        [rows[0].name, *(number(0 - row.mean_reward, 3) for row in rows)]
        for rows in zip(*(run.policies for run in sweep.runs), strict=True)
    ]
    return TextTable(["mean cost at α", *(f"{alpha:g}" for alpha in sweep.alphas)], rows)


def sweep_figure(figure: Figure, sweep: AlphaSweep) -> None:
    cost, frontier = figure.subplots(1, 2)
    first = sweep.runs[0]
    handles = []
    for index, rows in enumerate(zip(*(run.policies for run in sweep.runs), strict=True)):
        style = line_style(index) | point_style(index) | {"linewidth": 1.1, "markersize": 4}
        handles += cost.plot(sweep.alphas, [-row.mean_reward for row in rows], **style)
        shares = [row.mean_revealed / first.pixels for row in rows]
        frontier.plot(shares, [row.accuracy for row in rows], **style)
    cost.set(xlabel="α, the weight of errors against time", ylabel="mean cost (lower is better)")
    frontier.set(xlabel=f"mean share of {first.unit} seen", ylabel="accuracy")
    frontier.set_title("One point for each α")
    legend_beside(frontier, handles, [row.name for row in first.policies])
