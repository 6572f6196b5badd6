"""curve.json: the settings of an agent's run, and its rewards on val along the way."""

from pathlib import Path

from msgspec import Struct

from revealgym._support.formats import Json, read_record

CURVE_FILE = "curve.json"


class Point(Struct, omit_defaults=True):
    steps: int
    val_reward: float
    regret: float | None = None  # exact, where the optimum is known

    @property
    def merit(self) -> float:
        """The checkpoint with the most is kept."""
        return self.val_reward if self.regret is None else -self.regret


class Curve(Struct):
    settings: Json
    curve: list[Point]


def read_curve(folder: Path) -> list[Point]:
    return read_record(folder / CURVE_FILE, "curve", Curve).curve
