"""The plot of each policy's paired difference from a reference."""

from collections.abc import Mapping, Sequence
from typing import Any

from revealgym.benchmarks.reports.style import COLOURS, short, shortened
from revealgym.benchmarks.scoring.records import Difference

FAR = 4  # times as far out as every nearer row, which would squeeze their intervals


def differences(
    figure: Any, by_name: Mapping[str, Difference], reference: str, digits: int
) -> None:
    axes = figure.subplots()
    gaps = list(by_name.values())
    reach = _reach_of(gaps)
    for place, gap in enumerate(gaps):
        if _extent(gap) <= reach:
            axes.plot(gap.ci95, [place] * 2, color=COLOURS[0], linewidth=1.2)
            axes.plot(gap.mean, place, "o", color=COLOURS[0], markersize=3)
            continue
        value = f"{gap.mean:+.{digits}f}".replace("-", "−")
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
    axes.set_yticks(range(len(gaps)), shortened(list(by_name)))
    axes.set_ylim(len(gaps) - 0.5, -0.5)
    figure.supxlabel(f"reward minus that of {short(reference)}", size="medium")


def _reach_of(gaps: Sequence[Difference]) -> float:
    """How far the axis goes. A few rows that lie far beyond the rest get an arrow instead."""
    extents = sorted(extent for extent in map(_extent, gaps) if extent > 0) or [0.0]
    for kept in range((len(extents) + 1) // 2, len(extents)):
        if extents[kept] > FAR * extents[kept - 1]:
            return extents[kept - 1]
    return extents[-1]


def _extent(gap: Difference) -> float:
    return max(map(abs, gap.ci95))
