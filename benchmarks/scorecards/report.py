"""The table, the caption, the figure and the page of one scorecard or of several."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, NullFormatter

from revealgym import __version__
from revealgym._support.files import write_atomically
from revealgym.benchmarks.reports import markup
from revealgym.benchmarks.reports.pages import write_page
from revealgym.benchmarks.reports.style import line_style, shortened, to_png
from revealgym.benchmarks.reports.tables import Cell, TextTable
from revealgym.benchmarks.scorecards.summary import ALL, NEEDED, curves_of, grid_of, summary_of
from revealgym.tasks import CHECKPOINTS, MARKS, TASKS

Methods = Mapping[str, pd.DataFrame]  # the table of each, by its name
SIZE = (10, 7.6)
LEGEND_COLUMNS = 4


def score_table(methods: Methods) -> TextTable:
    """A column for each method: its final score on each task and on all, and then its area."""
    summaries = list(map(summary_of, methods.values()))
    rows = [[task, *(_cell(each.loc[task], "score") for each in summaries)] for task in TASKS]
    overall = [each.loc[ALL] for each in summaries]
    rows.append(["score over all tasks", *(_cell(each, "score") for each in overall)])
    rows.append(["area under the curve", *(_cell(each, "area") for each in overall)])
    rows.append(["seeds", *(str(each["seeds"]) for each in overall)])
    rows.append(["steps", *(str(each["steps"]) for each in overall)])
    return TextTable(["task", *methods], rows)


def _cell(row: pd.Series, column: str) -> str:
    mean = row[column]
    if np.isnan(mean):
        return ""
    half = row[f"{column}_ci95"][1] - mean
    return Cell.of(f"{mean:.2f}" + ("" if np.isnan(half) else f" ± {half:.2f}"), mean)


def caption(split: str) -> str:
    return (
        f"Scores on the {split} split of the nine tasks of revealgym {__version__}, with "
        "95% intervals over seeds. 0 is the best policy that does not adapt, and 1 the best that "
        "was known. The area is the mean score over the checkpoints."
    )


def gaps(methods: Methods) -> list[str]:
    """Why a cell is empty, or holds less than a full result."""
    sentences = []
    for name, table in methods.items():
        overall = summary_of(table).loc[ALL]
        steps = overall["steps"]
        if overall["missing"]:
            sentences.append(
                f"The longest run of {name} took {steps:,} steps. These have no entry within 5% "
                f"of that: {overall['missing']}."
            )
        elif np.isnan(overall["area"]):
            needed = "; ".join(f"{each:,}" for each in grid_of(table)[-NEEDED:])
            sentences.append(
                f"{name} has no area, as each run needs an entry at these steps, or at most 5% "
                f"later: {needed}."
            )
        if steps < CHECKPOINTS[-1]:
            sentences.append(f"{name} ends at {steps:,} of the {CHECKPOINTS[-1]:,} steps.")
    return sentences


def latex(methods: Methods, split: str) -> str:
    text = markup.latex_text(" ".join([caption(split), *gaps(methods)]))
    table = markup.latex_table(score_table(methods))
    return f"% Needs \\usepackage{{booktabs}}.\n% \\caption{text}\n{table}\n"


def curves_figure(figure: Figure, methods: Methods, split: str) -> None:
    """A line is the mean over the seeds, and its band runs from the worst to the best."""
    panels = figure.subplots(3, 3, sharex=True, sharey=True)
    for task, panel in zip(TASKS, panels.flat, strict=True):
        panel.axhline(1, color="0.75", linewidth=0.8)
        for index, table in enumerate(methods.values()):
            curves = curves_of(table, task, grid_of(table)).dropna(how="all").dropna(axis=1)
            if curves.size:
                style = line_style(index)
                steps = curves.columns.to_numpy(float)
                panel.plot(steps, curves.mean(), marker=".", **style)
                band = {"color": style["color"], "alpha": 0.15, "linewidth": 0}
                panel.fill_between(steps, curves.min(), curves.max(), **band)
        panel.set_title(f"{task}\n{MARKS[task].tests}", fontsize=9.5)
    panel.set_xscale("log")
    panel.xaxis.set_major_formatter(EngFormatter(sep=""))
    panel.xaxis.set_minor_formatter(NullFormatter())
    figure.supxlabel("steps of the game")
    figure.supylabel(f"score on {split}")
    handles = [Line2D([], [], **line_style(index)) for index in range(len(methods))]
    labels = [f" {name}" for name in shortened(list(methods))]  # an underscore would hide one
    figure.legend(handles, labels, loc="outside upper center", ncols=LEGEND_COLUMNS)


def write_report(folder: Path, methods: Methods, split: str) -> None:
    figure = to_png(curves_figure, methods, split, size=SIZE)
    write_atomically(folder / "scorecard.png", figure)
    write_atomically(folder / "scorecard.tex", latex(methods, split))
    marks = [[task, each.tests, f"{each.zero:g}", f"{each.one:g}"] for task, each in MARKS.items()]
    write_page(
        folder / "scorecard.html",
        "scorecard.html",
        figure=figure,
        caption=caption(split),
        gaps=gaps(methods),
        scores=score_table(methods),
        marks=TextTable(["task", "what it tests", "reward at 0", "reward at 1"], marks, 2),
    )
