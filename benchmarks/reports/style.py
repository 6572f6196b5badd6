"""The shared look of plots. Nothing here touches pyplot or the caller's Matplotlib settings."""

import io
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from revealgym.kinds.columns import NUMBER
from revealgym.rendering.scene import printable

# Okabe and Ito's palette for colour-blind readers. Dashes and markers repeat what colour says.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222")
DASHES = ("-", "--", "-.", ":")
MARKERS = "osD^vP*X<>h"
SETTINGS: Any = {
    "text.parse_math": False,  # a "$" in a user's name is a dollar sign
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,  # or a user's style would print ticks as formulas
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "font.size": 9.5,
}
MOST_IN_LEGEND = 20


def line_style(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index % len(COLOURS)], "linestyle": DASHES[index % len(DASHES)]}


def point_style(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def class_titles(names: Sequence[str]) -> list[str]:
    """A bare number would read as a count."""
    return [f"class {name}" if NUMBER.fullmatch(name) else name for name in names]


def short(name: str) -> str:
    name = printable(name)
    return name if len(name) <= 32 else f"{name[:29]}..."


def shortened(names: Sequence[str]) -> list[str]:
    """Short forms that still differ. Paths often differ only near their ends."""
    starts = [short(name) for name in names]
    ends = [name if len(name) <= 32 else f"...{name[-29:]}" for name in map(printable, names)]
    for labels in starts, ends:
        if len(set(labels)) == len(set(names)):
            return labels
    return [f"{number}: {label}" for number, label in enumerate(starts, 1)]


def legend_beside(axes: Axes, handles: Sequence[Any], names: Sequence[str]) -> None:
    # A leading underscore would hide an entry, so a space goes first.
    labels = [f" {name}" for name in shortened(names[:MOST_IN_LEGEND])]
    axes.legend(handles[:MOST_IN_LEGEND], labels, loc="upper left", bbox_to_anchor=(1.01, 1))


class ShowsItself(Figure):
    """A notebook shows a figure that pyplot never saw only if it can draw itself."""

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        with styled():
            self.savefig(buffer, format="png")
        return buffer.getvalue()


@contextmanager
def styled(more: Mapping[str, Any] | None = None) -> Iterator[None]:
    with matplotlib.rc_context(SETTINGS | dict(more or {})), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def drawn(draw: Callable[..., None], *data: Any, size: tuple[float, float]) -> ShowsItself:
    """Call `draw(figure, *data)` on a new figure."""
    with styled():
        figure = ShowsItself(size, dpi=110, layout="constrained")
        draw(figure, *data)
    return figure


def to_png(draw: Callable[..., None], *data: Any, size: tuple[float, float] = (9, 4.4)) -> bytes:
    return drawn(draw, *data, size=size)._repr_png_()
