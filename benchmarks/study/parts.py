"""What the study's functions return: plain data that can draw itself."""

from collections.abc import Callable
from typing import Any

from matplotlib.figure import Figure

from revealgym.benchmarks.reports.style import drawn

SIZE = (11, 3.9)


class _Drawing:
    draw: Callable[[Figure], None]

    def plot(self) -> Figure:
        """Draw this part, as the study's report does."""
        return drawn(self.draw, size=SIZE)

    def _repr_png_(self) -> bytes:
        return drawn(self.draw, size=SIZE)._repr_png_()


class Part(_Drawing, dict[str, Any]):
    def __init__(self, content: Any, draw: Callable[[Figure], None]) -> None:
        super().__init__(content)
        self.draw = draw


class Parts(_Drawing, list[Any]):
    def __init__(self, content: Any, draw: Callable[[Figure], None]) -> None:
        super().__init__(content)
        self.draw = draw
