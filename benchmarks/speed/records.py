"""What speed.json holds."""

from msgspec import Struct


class SpeedResult(Struct):
    what: str
    baseline: str
    unit: str
    rate: float
    baseline_rate: float
    ratio: float


class CommandResult(Struct):
    what: str
    seconds: float
    peak_gb: float


class Speed(Struct):
    hardware: str
    repeats: int
    races: list[SpeedResult]
    peak_gb: float
    runs: list[CommandResult]
    environment_share: float | None = None  # of the time of a PPO run
    raw_environment_share: float | None = None  # likewise, on 1,024 copies of RowReveal-Raw-v0
