"""The figures of a comparison, in a paper's sizes."""

import io
import textwrap
from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure

from revealgym.benchmarks.comparing.pairing import Group
from revealgym.benchmarks.reports.differences import differences
from revealgym.benchmarks.reports.style import (
    ShowsItself,
    point_style,
    shortened,
    styled,
)
from revealgym.kinds.base import spent

COLUMN_INCHES = 3.3
ROW_INCHES = 0.17
IN_PRINT = {"font.size": 8, "pdf.fonttype": 42}  # journals refuse Type 3 fonts


def as_pdf(groups: Sequence[Group]) -> bytes:
    """Two pages for each group, each as wide as a column."""
    from matplotlib.backends.backend_pdf import PdfPages  # slow to import

    buffer = io.BytesIO()
    with styled(IN_PRINT), PdfPages(buffer) as pdf:
        for group in groups:
            for draw, height in ((_differences, 0.9), (_frontier, 2.3)):
                size = COLUMN_INCHES, height + ROW_INCHES * len(group.shown)
                figure = Figure(size, layout="constrained")
                draw(figure, group)
                if len(groups) > 1:
                    figure.suptitle(textwrap.shorten(", ".join(group.runs), 48), size=8)
                pdf.savefig(figure)
    return buffer.getvalue()


def side_by_side(group: Group) -> Figure:
    """Both figures in one, as wide as a page."""
    with styled(IN_PRINT):
        size = 2.1 * COLUMN_INCHES, 2 + ROW_INCHES * len(group.shown) / 2
        figure = ShowsItself(size, dpi=130, layout="constrained")
        halves: Any = figure.subfigures(1, 2, width_ratios=(1, 1.2))
        left, right = halves
        _differences(left, group)
        _frontier(right, group, "outside right center")
    return figure


def _differences(figure: Any, group: Group) -> None:
    gaps = {name: group.resampling.difference(name, group.reference) for name in group.shown}
    differences(figure, gaps, group.reference, group.record.digits)


def _frontier(figure: Any, group: Group, legend_at: str = "outside lower center") -> None:
    axes = figure.subplots()
    handles = []
    for number, name in enumerate(group.shown):
        row = group.rows[name]
        style = point_style(number) | {"linestyle": "", "fillstyle": "none"}
        handles += axes.plot(row.mean_revealed, row.accuracy, **style)
    axes.set(xlabel=f"mean {spent(group.record.unit)}", ylabel="accuracy")
    figure.legend(handles, [f" {name}" for name in shortened(group.shown)], loc=legend_at)
