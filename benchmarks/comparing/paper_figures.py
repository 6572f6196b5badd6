"""The figures of a comparison, in a paper's sizes."""

import io
import textwrap
from collections.abc import Sequence
from typing import Any

from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from revealgym.benchmarks.comparing.pairing import Group
from revealgym.benchmarks.reports.style import (
    COLOURS,
    ShowsItself,
    point_style,
    short,
    shortened,
    styled,
)
from revealgym.benchmarks.scoring.records import Difference
from revealgym.kinds.base import spent

COLUMN_INCHES = 3.3
ROW_INCHES = 0.17
IN_PRINT = {"font.size": 8, "pdf.fonttype": 42}  # journals refuse Type 3 fonts
FAR = 4  # times as far out as every nearer row, which would squeeze their intervals


def as_pdf(groups: Sequence[Group]) -> bytes:
    """Two pages for each group, each as wide as a column."""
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
    axes = figure.subplots()
    gaps = [group.resampling.difference(name, group.reference) for name in group.shown]
    reach = _reach_of(gaps)
    for place, gap in enumerate(gaps):
        if _extent(gap) <= reach:
            axes.plot(gap.ci95, [place] * 2, color=COLOURS[0], linewidth=1.2)
            axes.plot(gap.mean, place, "o", color=COLOURS[0], markersize=3)
            continue
        value = f"{gap.mean:+.{group.record.digits}f}".replace("-", "−")
        edge, text, side = (
            (0.01, f"← {value}", "left") if gap.mean < 0 else (0.99, f"{value} →", "right")
        )
        axes.text(
            edge,
            place,
            text,
            ha=side,
            va="center",
            color=COLOURS[0],
            transform=axes.get_yaxis_transform(),
        )
    axes.axvline(0, color="#888888", linewidth=0.6, zorder=0)
    axes.set_yticks(range(len(gaps)), shortened(group.shown))
    axes.set_ylim(len(gaps) - 0.5, -0.5)
    figure.supxlabel(f"reward minus that of {short(group.reference)}", size=8)


def _reach_of(gaps: Sequence[Difference]) -> float:
    """How far the axis goes. A few rows that lie far beyond the rest get an arrow instead."""
    extents = sorted(extent for extent in map(_extent, gaps) if extent > 0) or [0.0]
    for kept in range((len(extents) + 1) // 2, len(extents)):
        if extents[kept] > FAR * extents[kept - 1]:
            return extents[kept - 1]
    return extents[-1]


def _extent(gap: Difference) -> float:
    return max(map(abs, gap.ci95))


def _frontier(figure: Any, group: Group, legend_at: str = "outside lower center") -> None:
    axes = figure.subplots()
    handles = []
    for number, name in enumerate(group.shown):
        row = group.rows[name]
        style = point_style(number) | {"linestyle": "", "fillstyle": "none"}
        handles += axes.plot(row.mean_revealed, row.accuracy, **style)
    axes.set(xlabel=f"mean {spent(group.record.unit)}", ylabel="accuracy")
    figure.legend(handles, [f" {name}" for name in shortened(group.shown)], loc=legend_at)
