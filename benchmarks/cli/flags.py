"""The flags that several commands share."""

import json
import os
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Literal

import tyro

from revealgym._support.files import user_path
from revealgym._support.formats import load_json
from revealgym._support.naming import build_object, import_object, is_import_name
from revealgym.classifiers import blind
from revealgym.config import KEYWORDS, GameConfig
from revealgym.data import Dataset
from revealgym.data.loading import dataset_for
from revealgym.data.roles import Roles
from revealgym.data.shifts import with_test
from revealgym.errors import RevealError, check_choice
from revealgym.game import Game
from revealgym.ids import IDS
from revealgym.kinds.tables import Tables
from revealgym.policies.methods import METHODS
from revealgym.rendering.scene import printable

ENV = tyro.conf.arg(help=f"One of {', '.join(IDS)}.")


def keyword(name: str, as_typed: str = "") -> Any:
    """The help of the flag for a game's keyword, with how it is typed."""
    return tyro.conf.arg(help=f"{KEYWORDS[name]} {as_typed}".strip())


def _json_like(example: object, or_else: str = "") -> str:
    return f"Give JSON such as '{json.dumps(example)}' or a JSON file{or_else}."


@dataclass(frozen=True, kw_only=True)
class DataFlags(Roles):
    # The shared flags that make no difference to a command, which its help leaves out.
    unlisted: ClassVar[tuple[str, ...]] = ()

    dataset: Annotated[str | None, keyword("dataset")] = None
    shape: tuple[int, ...] | None = None
    """The shape of an image, for flat rows that are not square and grey: H W, H W 3 or 3 H W.
    Of a series: CHANNELS LENGTH."""
    fit: bool = True
    """Set images aside for train-classifier. With a pretrained classifier, say --no-fit."""
    prefix_scaling: tyro.conf.DisallowNone[bool | None] = None
    """Standardise each prefix of a series. By default, it gets the steps that the whole series got.
    --no-prefix-scaling reads a normalised file as published results do."""
    copies: Literal["find", "keep"] = "find"
    """Keep copies of an example in one split, or look for none, as published protocols need."""
    device: Annotated[str, keyword("device")] = "cpu"

    def data(self, env_id: str = "PixelReveal-v0") -> Dataset:
        return announced(dataset_for(env_id, self.dataset, **self.reading))

    @property
    def reading(self) -> dict[str, Any]:
        """The keywords of `load_dataset`."""
        said: dict[str, Any] = self.roles | {
            "columns": listed(self.columns),
            "shape": self.shape,
            "fit": self.fit,
        }
        said["time"] = self.time
        said["categories"] = listed(self.categories)
        said["classes"] = listed(self.classes)
        said["prefix_scaling"] = self.prefix_scaling
        said["exclude"] = listed(self.exclude)
        said["copies"] = self.copies
        return said


@dataclass(frozen=True, kw_only=True)
class GameFlags(DataFlags):
    env: Annotated[str, ENV] = "PixelReveal-v0"
    classifier: Annotated[
        str | None, keyword("classifier", "Name your own as package.module:factory, or a .pt2.")
    ] = None
    fill: Annotated[float | None, keyword("fill")] = None
    pixels_per_step: Annotated[int | None, keyword("pixels_per_step")] = None
    trust: Annotated[bool, keyword("trust")] = False
    order: Annotated[str | None, keyword("order", "Type one as 2,0,1.")] = None
    patch: Annotated[int | None, keyword("patch")] = None
    reward: Annotated[
        str | None,
        keyword("reward", _json_like({"kind": "cost", "alpha": 0.8}, ", or package.module:name")),
    ] = None
    deadline: Annotated[int | float | None, keyword("deadline")] = None
    steps: Annotated[int | None, keyword("steps")] = None
    prices: Annotated[str | None, keyword("prices", _json_like({"TSH": 22.78}))] = None
    bundles: Annotated[str | None, keyword("bundles", _json_like({"panel": ["T3", "TT4"]}))] = None
    observation: Annotated[
        Literal["probs", "flat", "input", "image"] | None, keyword("observation")
    ] = None
    test: str | None = None
    """A file or a folder whose examples all take the place of the data set's test split."""
    agent_answers: Annotated[bool, keyword("agent_answers")] = False

    def game(self, split: str) -> Game:
        """A flag that is named as a keyword of the game is that keyword."""
        flags = {name: value for name, value in vars(self).items() if name in KEYWORDS}
        keywords = {
            k: value for k, value in flags.items() if value is not None and value is not False
        }
        if self.order is not None:
            keywords["order"] = _order_in(self.order)
        if self.reward is not None:
            keywords["reward"] = read_reward(self.reward)
        for name in ("prices", "bundles"):
            if name in keywords:
                keywords[name] = _json_in(keywords[name], name)
        config = GameConfig.of(keywords | {"split": split}, self.env)
        is_test_alone = self.test is not None and self.dataset is None
        reader = replace(self, fit=False) if config.classifier == blind.NAME else self
        data = dataset_for(self.env, None) if is_test_alone else reader.data(self.env)
        if self.test is not None:
            given = dataset_for(self.env, {"test": self.test}, **self._reading_like(data))
            data = announced(with_test(data, given))
        return Game(replace(config, dataset=data))

    @property
    def inputs(self) -> list[str]:
        """What may name a file that the run reads."""
        given = self.dataset, self.test, self.classifier, self.reward, self.prices, self.bundles
        return [each for each in given if each and os.path.exists(user_path(each))]  # noqa: PTH110

    def _reading_like(self, data: Dataset) -> dict[str, Any]:
        """The training data has settled which columns are data, and which hold categories."""
        reading = self.reading
        if data.channels:
            reading |= {"columns": data.channels, "exclude": None}
        if isinstance(data.kind, Tables):
            reading |= {"columns": data.kind.columns, "exclude": None}
            reading["categories"] = [each.name for each in data.kind.readers if each.categories]
        return reading


def _order_in(given: str) -> str | list[int]:
    entries = given.strip("[] ").replace(",", " ").split()
    return list(map(int, entries)) if all(map(str.isdecimal, entries)) else given


def read_reward(given: str) -> object:
    if is_import_name(given):
        found = import_object(given)
        return build_object(found, given) if isinstance(found, type) else found
    return _json_in(given, "reward")


def _json_in(given: str, flag: str) -> object:
    is_text = given.lstrip().startswith(("{", "["))
    if not is_text and not user_path(given).is_file():
        raise RevealError(f"--{flag} {given} is neither a file nor JSON: see --help for an example")
    try:
        return json.loads(given) if is_text else load_json(user_path(given))
    except (ValueError, RecursionError) as error:
        raise RevealError(f"--{flag} is not valid JSON: {error}") from error


def listed(names: tuple[str, ...] | None) -> list[str] | None:
    """Names may be parted by spaces or by commas."""
    return None if names is None else [name for part in names for name in part.split(",")]


def policy_names(names: tuple[str, ...] | None, may_be_none: bool = False) -> list[str] | None:
    if names == () and not may_be_none:
        raise RevealError("--policies names no policy: name some, or leave the flag out")
    for name in listed(names) or ():
        check_choice("policy", name, METHODS)
    return listed(names)


def announced(data: Dataset) -> Dataset:
    print(f"Loaded {printable(data.summary)}")
    return data
