"""`GameConfig`: the keywords of a game, named, typed and checked in one place."""

import difflib
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

from revealgym.data import SPLITS, load_dataset
from revealgym.errors import RevealError, check_choice
from revealgym.ids import id_of, parts_of

OBSERVATIONS = ("probs", "input", "image")
CUTTING = ("order", "patch", "pixels_per_step", "steps", "prices", "bundles")


@dataclass(frozen=True, kw_only=True, eq=False)
class GameConfig:
    """What `gym.make`, `make_game`, `evaluate`, `Stream` and the commands all take.

    `Game` explains each field. None stands for the id's own choice.
    """

    split: str = "train"
    classifier: Any = None
    dataset: Any = None
    fill: float | None = None
    pixels_per_step: int | None = None
    observation: str = "probs"
    device: str = "cpu"
    trust: bool = False
    unit: str = "pixel"
    order: str | Sequence[int] = "raster"
    patch: int | None = None
    reward: object = None
    deadline: float | None = None
    steps: int | None = None
    prices: Any = None
    bundles: Any = None
    agent_answers: bool = False

    def __post_init__(self) -> None:
        check_choice("split", self.split, (*SPLITS, "fit"))
        check_choice("observation", self.observation, OBSERVATIONS)
        id_of(self.unit)
        for name in "trust", "agent_answers":  # the text "false" would count as true
            value = getattr(self, name)
            if not isinstance(value, bool):
                raise RevealError(f"{name} must be True or False, not {value!r}")

    @classmethod
    def of(
        cls,
        keywords: Mapping[str, Any],
        env_id: str | None = None,
        caller: Callable[..., object] | None = None,
    ) -> Self:
        """The config for a user's keywords. A slip may also have meant one of `caller`'s own."""
        given = dict(keywords)
        given.pop("render_mode", None)  # it changes nothing about the game
        for name in given.keys() - set(KEYWORDS):
            raise RevealError(_about_unknown(name, caller))
        if env_id is not None:
            unit = parts_of(env_id).unit
            if given.setdefault("unit", unit) != unit:
                raise RevealError(f"{env_id} has the unit {unit!r}: leave unit out")
        return cls(**given)

    @property
    def env_id(self) -> str:
        return id_of(self.unit)

    @property
    def cutting(self) -> dict[str, Any]:
        """The keywords that cut an example into units, where the user gave them."""
        given = {name: getattr(self, name) for name in CUTTING}
        if isinstance(self.order, str) and self.order == "raster":
            del given["order"]
        return {name: value for name, value in given.items() if value is not None}


KEYWORDS = tuple(field.name for field in fields(GameConfig))


def nearest(name: str, choices: Iterable[str]) -> str | None:
    """The choice that `name` is most likely a slip for, if there is one."""
    matches = difflib.get_close_matches(name.lower(), list(choices), 1, cutoff=0.7)
    return matches[0] if matches else None


def check_reset_options(options: Mapping[str, Any], known: Sequence[str]) -> None:
    """Refuse an option that was meant for us. Others pass, since Minari adds its own."""
    for name in options.keys() - set(known):
        if name in KEYWORDS:
            raise RevealError(f"{name} is a keyword of gym.make, and no option of reset")
        meant = "index" if name in ("idx", "indices") else nearest(str(name), known)
        if meant:
            raise RevealError(f"reset has no option {name!r}: did you mean {meant!r}?")


def _about_unknown(name: str, caller: Callable[..., object] | None) -> str:
    if name in inspect.signature(load_dataset).parameters:
        return f"{name}= belongs to load_dataset: pass its result as dataset="
    choices = [*KEYWORDS, "render_mode"]
    if caller is not None:
        parameters = inspect.signature(caller).parameters.values()
        choices += [each.name for each in parameters if each.kind != each.VAR_KEYWORD]
    if meant := nearest(name, choices):
        return f"unknown keyword {name!r}: did you mean {meant!r}?"
    return f"unknown keyword {name!r}: a game takes {', '.join(KEYWORDS)}"
