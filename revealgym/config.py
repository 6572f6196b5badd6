"""`GameConfig`: the keywords of a game, named, typed and checked in one place."""

import difflib
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Self

from revealgym.data import SPLITS, load_dataset
from revealgym.errors import RevealError, check_choice
from revealgym.ids import id_of, parts_of

OBSERVATIONS = ("probs", "flat", "input", "image")
CUTTING = ("order", "patch", "pixels_per_step", "steps", "prices", "bundles")


def _keyword(default: Any, about: str) -> Any:
    """`Game`'s docstring, the commands' help and the manual's table are all made from `about`."""
    return field(default=default, metadata={"about": about})


@dataclass(frozen=True, kw_only=True, eq=False)
class GameConfig:
    """What `gym.make`, `make_game`, `evaluate`, `Stream` and the commands all take.

    None stands for the id's own choice.
    """

    split: str = _keyword(
        "train",
        'The examples in play: "train", "val" or "test". "fit" has the images that the classifier '
        "was trained on, for an agent to learn from, and cannot be scored.",
    )
    classifier: Any = _keyword(
        None,
        'A shipped classifier such as "masked" or "plain", a saved one, your own model or "none", '
        "if not the id's own.",
    )
    dataset: Any = _keyword(None, "A data set, a data file or a folder, if not the id's own.")
    fill: float | None = _keyword(
        None,
        "The grey level of hidden pixels, from 0 to 1, if not the classifier's own or 0. It is an "
        "error for a classifier that never reads them.",
    )
    pixels_per_step: int | None = _keyword(
        None, "How many pixels a wait reveals, if not one unit. The last step may be partial."
    )
    observation: str = _keyword(
        "probs",
        'What an agent observes, if not the id\'s own: "probs"; "flat", which appends the values '
        'that show; or "input" (also named "image") for a Dict that adds them.',
    )
    device: str = _keyword("cpu", 'Where the classifier runs: "cpu" or "cuda".')
    trust: bool = _keyword(
        False,
        "Load files that can run code: a .pt2 classifier, or all of a Stable-Baselines3 .zip.",
    )
    unit: str = _keyword(
        "pixel", 'What a wait reveals: "pixel", "row", "patch", "point" or "column". An id sets it.'
    )
    order: str | Sequence[int] = _keyword(
        "raster",
        'The order in which waits reveal the units: "raster", "columns", "centre-out", "random", '
        "or a permutation.",
    )
    patch: int | None = _keyword(None, "The side of a patch, if not the classifier's own or 4.")
    reward: object = _keyword(
        None, "What an ending pays, if not the id's own: a cost, or a reward of your own."
    )
    deadline: float | None = _keyword(
        None,
        "An answer is due within this many pixels or time points. For a table, it is the budget.",
    )
    steps: int | None = _keyword(
        None, "Reveal the input in this many even steps. SeriesReveal-v0 has 20."
    )
    prices: Any = _keyword(
        None,
        "For a table, the price of each column or bundle by its name, which is else 1. For traces, "
        "a list with the price of each step.",
    )
    bundles: Any = _keyword(None, "For a table, the columns that come together, under a name.")
    agent_answers: bool = _keyword(
        False, "Add one action for each class, which ends the episode with that answer."
    )
    env_id: str = _keyword(
        "", "The id whose game these keywords change. By default, it is the first with this unit."
    )

    def __post_init__(self) -> None:
        check_choice("split", self.split, (*SPLITS, "fit"))
        check_choice("observation", self.observation, OBSERVATIONS)
        object.__setattr__(self, "env_id", self.env_id or id_of(self.unit))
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
        env_id = env_id or given.get("env_id")
        if not env_id:
            return cls(**given)
        parts = parts_of(env_id)
        if given.setdefault("unit", parts.unit) != parts.unit:
            raise RevealError(f"{env_id} has the unit {parts.unit!r}: leave unit out")
        own = {name: value for name, value in parts.keywords.items() if given.get(name) is None}
        given["env_id"] = env_id.removeprefix("revealgym:")
        return cls(**given | own)

    @property
    def cutting(self) -> dict[str, Any]:
        """The keywords that cut an example into units, where the user gave them."""
        given = {name: getattr(self, name) for name in CUTTING}
        if isinstance(self.order, str) and self.order == "raster":
            del given["order"]
        return {name: value for name, value in given.items() if value is not None}


# What each means, by its name.
KEYWORDS: dict[str, str] = {each.name: each.metadata["about"] for each in fields(GameConfig)}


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
