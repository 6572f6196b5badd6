"""The one table of ids. Every id is the same game, with its own choice of parts.

People cite these ids, so a line never changes: a better default gets a new id.
"""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any, NamedTuple

import gymnasium

from revealgym.errors import check_choice

SERIES_STEPS = 20
SHIRT = 6  # its class in FashionMNIST


class Parts(NamedTuple):
    """Code is named as "module:name", so that importing the package stays quick."""

    unit: str  # what a wait reveals. Given alone, it stands for the first id that has it.
    classifier: str  # a shipped name, or a `Classifier` class that is built from the data set
    kind: str = "revealgym.kinds.images:Images"
    dataset: str = "revealgym.data.builtin.fashion:load_packaged"
    reward: str = "pixels-left"
    steps: int | None = None  # evenly spaced, in place of one unit each
    keywords: Mapping[str, Any] = {}  # of a game, which hold unless the user gives others


_TABLE = Parts("column", "set", "revealgym.kinds.tables:Tables", "revealgym.data:diagnosis", "cost")
_DEAR_SHIRTS = {
    "kind": "cost",
    "alpha": 0.5,
    "errors": [[10 if label == SHIRT else 1] * 10 for label in range(10)],
}
_RAW = {"classifier": "none", "observation": "flat", "agent_answers": True}

IDS = {
    "PixelReveal-v0": Parts("pixel", "robust"),
    "RowReveal-v0": Parts("row", "robust"),
    "PatchReveal-v0": Parts("patch", "patch-robust"),
    "SeriesReveal-v0": Parts(
        "point",
        "rocket",
        "revealgym.kinds.series:Series",
        "revealgym.data.builtin.cbf:load_cbf",
        "cost",
        SERIES_STEPS,
    ),
    "TableReveal-v0": _TABLE,
    "PixelReveal-Plain-v0": Parts("pixel", "plain"),
    "RowReveal-Costs-v0": Parts("row", "robust", keywords={"reward": _DEAR_SHIRTS}),
    "TableReveal-Cube-v0": _TABLE._replace(
        dataset="revealgym.data.builtin.cube:cube_nm",
        keywords={"classifier": "posterior", "observation": "flat"},
    ),
    "RowReveal-Raw-v0": Parts("row", "none", keywords=_RAW),
    "PatchReveal-Raw-v0": Parts("patch", "none", keywords=_RAW),
}


def register(env_id: str) -> None:
    gymnasium.register(
        env_id,
        entry_point="revealgym.envs.single:RevealEnv",
        vector_entry_point="revealgym.envs.vector:RevealVectorEnv",
        kwargs={"env_id": env_id},
        # The environment checks its own calls, so these wrappers would only cost time.
        order_enforce=False,
        disable_env_checker=True,
    )


def parts_of(env_id: str) -> Parts:
    env_id = env_id.removeprefix("revealgym:") if isinstance(env_id, str) else env_id
    check_choice("environment id", env_id, IDS)
    return IDS[env_id]


def parts_for(kind: object) -> Parts:
    """Those of the first id that plays this kind. Traces stand for any, and so get the first."""
    suited = [parts for parts in IDS.values() if isinstance(kind, resolve_name(parts.kind))]
    return (suited or list(IDS.values()))[0]


def id_of(unit: str) -> str:
    by_unit = {parts.unit: env_id for env_id, parts in reversed(IDS.items())}
    check_choice("unit", unit, list(by_unit)[::-1])
    return by_unit[unit]
