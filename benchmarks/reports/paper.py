"""A comparison of runs as a paper wants it: table.tex, table.md and comparison.pdf."""

import io
import textwrap
import warnings
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

import matplotlib
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from revealgym._support.files import write_atomically
from revealgym.benchmarks.reports import markup
from revealgym.benchmarks.reports.style import COLOURS, SETTINGS, point_style, short, shortened
from revealgym.benchmarks.reports.tables import Table, difference, number, with_interval
from revealgym.benchmarks.scoring.comparison import Comparison, Group

COLUMN_INCHES = 3.3
IN_PRINT = {"font.size": 8, "pdf.fonttype": 42}  # journals refuse Type 3 fonts
LEGEND = (
    "± and [ ] are 95% intervals over examples and seeds, and ~ marks a difference within noise. "
    '"Better" is how often a random seed leads on a resampled split.'
)


def caption(group: Group) -> str:
    record = group.record
    about = f"{', '.join(group.runs)}: {record.images:,} {record.keywords['split']} examples"
    apart = f" Shown apart, and not paired, because of {group.reason}." if group.reason else ""
    return f"{about} of {record.keywords['dataset']}, against {group.reference}.{apart}"


def group_table(group: Group) -> Table:
    digits = group.record.digits
    rows = [
        [
            name,
            str(len(row.seeds) or 1),
            with_interval(row, digits),
            number(row.accuracy, 3),
            number(row.mean_revealed),
            *(["", ""] if name == group.reference else _pair(group, name, group.reference)),
        ]
        for name, row in group.rows.items()
    ]
    return Table(["policy", "seeds", "reward", "accuracy", "seen", "difference", "better"], rows)


def pair_table(group: Group) -> Table:
    """Every two policies, with the leader first. The intervals hold all at once."""
    ranked = sorted(group.rows, key=lambda name: -group.rows[name].mean_reward)
    rows = [
        [name, other, *_pair(group, name, other, True)] for name, other in combinations(ranked, 2)
    ]
    return Table(["policy", "against", "difference", "better"], rows, text_columns=2)


def write_paper(comparison: Comparison, out: Path) -> None:
    latex, markdown = [], []
    for group in comparison.groups:
        # One table drops into a paper's own float. Several need their captions to be told apart.
        text = markup.latex_text(caption(group))
        title = f"% {text}" if len(comparison.groups) == 1 else f"\\par {text}\\par"
        latex += [title, markup.latex_table(group_table(group))]
        markdown += [
            markup.markdown_text(caption(group)),
            markup.markdown_table(group_table(group)),
        ]
    write_atomically(out / "table.tex", "\n".join([r"% Needs \usepackage{booktabs}.", *latex, ""]))
    write_atomically(out / "table.md", "\n\n".join([*markdown, LEGEND]) + "\n")
    write_atomically(out / "comparison.pdf", _figures(comparison.groups))


def _pair(group: Group, name: str, other: str, simultaneous: bool = False) -> list[str]:
    resampling = group.resampling
    compare = resampling.simultaneous_difference if simultaneous else resampling.difference
    gap = difference(compare(name, other), group.record.digits)
    return [gap, f"{group.resampling.chance_better(name, other):.0%}"]


def _figures(groups: Sequence[Group]) -> bytes:
    """Two pages for each group, each as wide as a column."""
    buffer = io.BytesIO()
    with (
        matplotlib.rc_context(SETTINGS | IN_PRINT),
        warnings.catch_warnings(),
        PdfPages(buffer) as pdf,
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing")
        for group in groups:
            for draw, height in ((_differences, 0.9), (_frontier, 2.3)):
                figure = Figure(
                    (COLUMN_INCHES, height + 0.17 * len(group.rows)), layout="constrained"
                )
                draw(figure, group)
                if len(groups) > 1:
                    figure.suptitle(textwrap.shorten(", ".join(group.runs), 48), size=8)
                pdf.savefig(figure)
    return buffer.getvalue()


def _differences(figure: Figure, group: Group) -> None:
    axes = figure.subplots()
    for place, name in enumerate(group.rows):
        gap = group.resampling.difference(name, group.reference)
        axes.plot(gap.ci95, [place] * 2, color=COLOURS[0], linewidth=1.2)
        axes.plot(gap.mean, place, "o", color=COLOURS[0], markersize=3)
    axes.axvline(0, color="#888888", linewidth=0.6, zorder=0)
    axes.set_yticks(range(len(group.rows)), shortened(list(group.rows)))
    axes.invert_yaxis()
    figure.supxlabel(f"reward minus that of {short(group.reference)}", size=8)


def _frontier(figure: Figure, group: Group) -> None:
    axes = figure.subplots()
    handles = [
        axes.plot(
            row.mean_revealed, row.accuracy, **point_style(i), linestyle="", fillstyle="none"
        )[0]
        for i, row in enumerate(group.rows.values())
    ]
    axes.set(xlabel=f"mean {group.record.unit} seen", ylabel="accuracy")
    figure.legend(
        handles, [f" {name}" for name in shortened(list(group.rows))], loc="outside lower center"
    )
