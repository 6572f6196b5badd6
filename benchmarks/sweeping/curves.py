"""`Sweep`: finished curves, and the forms in which they can be shown and saved."""

import pandas as pd
from matplotlib.figure import Figure

from revealgym._support.files import PathLike, write_atomically
from revealgym._support.formats import Json, write_record
from revealgym._support.outputs import OutputFolder, claimed
from revealgym.benchmarks import jobs
from revealgym.benchmarks.reports import markup
from revealgym.benchmarks.reports.style import drawn, to_png
from revealgym.benchmarks.sweeping import report
from revealgym.benchmarks.sweeping.metrics import TITLES
from revealgym.benchmarks.sweeping.records import Estimate, SweepRecord
from revealgym.errors import check_choice

SIZE = (11, 4.2)


class Sweep:
    """What `sweep` returns.

    Args:
        record: What sweep.json holds.
    """

    def __init__(self, record: SweepRecord) -> None:
        self.record = record

    @property
    def table(self) -> pd.DataFrame:
        """One row for each policy and each budget or alpha.

        It has `accuracy`, `auroc`, `f1` and `mean_reward`. Each comes with its interval, as in
        `accuracy_ci95`, and with its paired difference from the reference, as in
        `accuracy_difference` and `accuracy_difference_ci95`.
        """
        record = self.record
        return pd.DataFrame(
            {"policy": row.name, record.axis: setting}
            | _columns_of(point[row.name])
            | {"mean_revealed": row.mean_revealed}
            for setting, run, point in zip(record.settings, record.runs, record.points, strict=True)
            for row in run.policies
        )

    @property
    def summary(self) -> pd.DataFrame:
        """Each policy's means over the budgets or alphas, in the columns of `table`."""
        rows = [{"policy": name} | _columns_of(each) for name, each in self.record.summary.items()]
        return pd.DataFrame(rows).set_index("policy")

    def plot(self, metric: str | None = None) -> Figure:
        """Draw the curves, beside their paired differences from the reference.

        Args:
            metric: "accuracy", "auroc", "f1" or "mean_reward". By default, it is the accuracy under
                budgets. Over alphas it is the cost, beside the accuracy against the input seen.

        Returns:
            A Matplotlib figure.
        """
        if metric is not None:
            check_choice("metric", metric, TITLES)
        return drawn(report.sweep_figure, self.record, metric, size=SIZE)

    def to_latex(self) -> str:
        """The summary for a paper. It needs the LaTeX package booktabs.

        Returns:
            A `tabular`, after a comment that holds its caption.
        """
        caption = markup.latex_text(report.caption(self.record))
        table = markup.latex_table(report.summary_table(self.record))
        return f"% Needs \\usepackage{{booktabs}}.\n% \\caption{caption}\n{table}\n"

    def save(self, folder: PathLike) -> None:
        """Write sweep.json, sweep.png and sweep.tex.

        Args:
            folder: Where to write. Another sweep that is there moves to its subfolder `earlier`.
        """
        with claimed(folder, jobs.SWEEP) as out:
            self.save_into(out)

    def save_into(self, out: OutputFolder) -> None:
        """`save`, for a command that claimed its folder before the work began."""
        with out.new_run() as draft:
            write_record(draft / "sweep.json", "sweep", self.record)
            write_atomically(draft / "sweep.tex", self.to_latex())
            picture = to_png(report.sweep_figure, self.record, None, size=SIZE)
            write_atomically(draft / "sweep.png", picture)

    def __repr__(self) -> str:
        return f"{report.summary_table(self.record).as_text()}\n\n{report.caption(self.record)}"


def _columns_of(figures: dict[str, Estimate]) -> Json:
    columns: Json = {metric: each.mean for metric, each in figures.items()}
    for metric, each in figures.items():
        gap = each.difference
        columns[f"{metric}_ci95"] = each.ci95
        columns[f"{metric}_difference"] = gap.mean if gap else float("nan")
        columns[f"{metric}_difference_ci95"] = gap and gap.ci95
    return columns
