"""The tables, the caption and the figure of a sweep."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from revealgym.benchmarks.reports import tables
from revealgym.benchmarks.reports.style import legend_beside, line_style, point_style, short
from revealgym.benchmarks.reports.tables import TextTable, number
from revealgym.benchmarks.sweeping.metrics import TITLES
from revealgym.benchmarks.sweeping.records import Estimate, SweepRecord
from revealgym.classifiers import blind

ALPHA = "α, the weight of errors against time"


def sweep_table(sweep: SweepRecord) -> TextTable:
    """The accuracy of each policy under each budget, or its mean cost at each α."""
    rows = []
    for own in zip(*(run.policies for run in sweep.runs), strict=True):
        values = [row.accuracy if sweep.budgets else 0 - row.mean_reward for row in own]
        rows.append([own[0].name, *(number(value, 3) for value in values)])
    title = "accuracy at a budget of" if sweep.budgets else "mean cost at α"
    return TextTable([title, *(f"{setting:g}" for setting in sweep.settings)], rows)


def summary_table(sweep: SweepRecord) -> TextTable:
    """The means over the sweep, and the difference in what it is mainly about."""
    last = sweep.runs[-1]
    main = "accuracy" if sweep.budgets else "mean_reward"
    digits = dict.fromkeys(TITLES, 3) | {"mean_reward": last.digits}
    rows = []
    for row in last.policies:
        own = sweep.summary[row.name]
        cells = [_with_interval(own[metric], digits[metric]) for metric in TITLES]
        gap = tables.difference(own[main].difference, digits[main])
        rows.append([row.name + tables.marks_of(row), *cells, gap])
    return TextTable(["policy", *TITLES.values(), f"difference in {TITLES[main]}"], rows)


def _with_interval(estimate: Estimate, digits: int) -> str:
    half = max(abs(end - estimate.mean) for end in estimate.ci95)
    return f"{estimate.mean:.{digits}f} ± {half:.{digits}f}"


def caption(sweep: SweepRecord) -> str:
    last = sweep.runs[-1]
    settings = sweep.settings
    what = "budgets" if sweep.budgets else "values of α"
    sentences = [
        f"{last.env_id} with the classifier {last.keywords['classifier']}, on {last.scored} "
        f"(revealgym {last.package_version}).",
        f"Means over {len(settings)} {what} from {settings[0]:g} to {settings[-1]:g}, with 95% "
        f"intervals. Differences are from {sweep.reference}, and ~ marks one within noise.",
        f"At the last of them: {last.terms}",
    ]
    if sweep.budgets:
        sentences.append("Built-in policies spend all that each budget allows.")
    if last.keywords["classifier"] == blind.NAME:
        sentences.append("The AUROC is that of the answers alone.")
    elif last.keywords.get("agent_answers"):
        sentences.append("The AUROC is that of the classifier, whoever answers.")
    return " ".join([*sentences, *tables.notes_on(last.policies)])


def sweep_figure(figure: Figure, sweep: SweepRecord, metric: str | None) -> None:
    if metric or sweep.budgets:
        _curves(figure, sweep, metric or "accuracy")
    else:
        _costs(figure, sweep)


def _style(index: int) -> dict[str, object]:
    return line_style(index) | point_style(index) | {"linewidth": 1.1, "markersize": 4}


def _curves(figure: Figure, sweep: SweepRecord, metric: str) -> None:
    curves, gaps = figure.subplots(1, 2, sharex=True)
    handles = []
    for index, name in enumerate(sweep.summary):
        own = [point[name][metric] for point in sweep.points]
        style = _style(index)
        band = {"color": style["color"], "alpha": 0.15, "linewidth": 0}
        handles += curves.plot(sweep.settings, [each.mean for each in own], **style)
        curves.fill_between(sweep.settings, *np.transpose([each.ci95 for each in own]), **band)
        paired = [(d.mean, *d.ci95) if (d := each.difference) else (0, 0, 0) for each in own]
        means, *ends = np.transpose(paired)
        gaps.plot(sweep.settings, means, **style)
        gaps.fill_between(sweep.settings, *ends, **band)
    axis = f"budget ({sweep.runs[0].unit})" if sweep.budgets else ALPHA
    curves.set(xlabel=axis, ylabel=TITLES[metric])
    gaps.set(xlabel=axis, ylabel=f"paired difference from {short(sweep.reference)}")
    curves.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    legend_beside(gaps, handles, list(sweep.summary))


def _costs(figure: Figure, sweep: SweepRecord) -> None:
    cost, frontier = figure.subplots(1, 2)
    first = sweep.runs[0]
    handles = []
    for index, rows in enumerate(zip(*(run.policies for run in sweep.runs), strict=True)):
        handles += cost.plot(sweep.alphas, [-row.mean_reward for row in rows], **_style(index))
        shares = [row.mean_revealed / first.pixels for row in rows]
        frontier.plot(shares, [row.accuracy for row in rows], **_style(index))
    cost.set(xlabel=ALPHA, ylabel="mean cost (lower is better)")
    frontier.set(xlabel=f"mean share of {first.unit} seen", ylabel="accuracy")
    frontier.set_title("One point for each α")
    legend_beside(frontier, handles, [row.name for row in first.policies])
