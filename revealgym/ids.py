"""The one table of ids. Every id is the same game, with its own choice of parts."""

from typing import NamedTuple

from revealgym.errors import check_choice

SERIES_STEPS = 20


class Defaults(NamedTuple):
    """The unit that a wait reveals, and the defaults of some keywords."""

    unit: str
    classifier: str
    dataset: str = "fashion-mnist"
    reward: str = "pixels-left"
    kind: str | None = None  # how files are read
    steps: int | None = None  # evenly spaced, in place of one unit each


# No two ids share a unit, so a unit names its id.
IDS = {
    "PixelReveal-v0": Defaults("pixel", "causal"),
    "RowReveal-v0": Defaults("row", "causal"),
    "PatchReveal-v0": Defaults("patch", "patch"),
    "SeriesReveal-v0": Defaults(
        "point", "rocket", "cylinder-bell-funnel", "cost", "series", SERIES_STEPS
    ),
}


def defaults_of(env_id: str) -> Defaults:
    env_id = env_id.removeprefix("revealgym:") if isinstance(env_id, str) else env_id
    check_choice("environment id", env_id, IDS)
    return IDS[env_id]


def id_of(unit: str) -> str:
    by_unit = {parts.unit: env_id for env_id, parts in IDS.items()}
    check_choice("unit", unit, by_unit)
    return by_unit[unit]
