"""The flags that several commands share."""

import json
import os
from dataclasses import dataclass, replace
from typing import Any, Literal

import tyro

from revealgym._support.files import user_path
from revealgym._support.formats import load_json
from revealgym._support.naming import build_object, import_object, is_import_name
from revealgym.config import KEYWORDS, GameConfig
from revealgym.data import Dataset
from revealgym.data.loading import dataset_for
from revealgym.data.roles import Roles
from revealgym.data.shifts import with_test
from revealgym.errors import RevealError, check_choice
from revealgym.game import Game
from revealgym.kinds.tables import Tables
from revealgym.policies.methods import METHODS
from revealgym.rendering.scene import printable


@dataclass(frozen=True, kw_only=True)
class DataFlags(Roles):
    dataset: str | None = None
    """If not the id's own: a data file, or a folder of data files or of images by class."""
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
    device: str = "cpu"
    """Where the classifier runs: cpu or cuda."""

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
    env: str = "PixelReveal-v0"
    """PixelReveal-v0, RowReveal-v0, PatchReveal-v0, SeriesReveal-v0 or TableReveal-v0."""
    classifier: str | None = None
    """A built-in name such as robust or masked, a folder, package.module:factory, or a .pt2."""
    fill: float | None = None
    """The value of masked pixels from 0 to 1, if not the classifier's own."""
    pixels_per_step: int | None = None
    """How many pixels a wait reveals, if not one pixel or one row."""
    trust: bool = False
    """Load files that can run code: a .pt2 classifier, and all of a Stable-Baselines3 .zip."""
    order: str = "raster"
    """What waits reveal: raster, columns, centre-out, random, or a permutation such as 2,0,1."""
    patch: int | None = None
    """PatchReveal-v0: the side of a patch, if not the classifier's own or 4."""
    reward: str | None = None
    """JSON such as '{"kind": "cost", "alpha": 0.8}', a JSON file, or package.module:name."""
    deadline: int | float | None = None
    """An answer is due within this many pixels or time points. For a table, the budget."""
    steps: int | None = None
    """Reveal the input in this many even steps. SeriesReveal-v0 has 20."""
    prices: str | None = None
    """For a table: JSON such as '{"TSH": 22.78}', or a JSON file. Other columns cost 1.
    For traces: a list with the price of each step."""
    bundles: str | None = None
    """Columns that come together: JSON such as '{"panel": ["T3", "TT4"]}', or a JSON file."""
    observation: Literal["probs", "input", "image"] = "probs"
    """What your own policies and a new agent observe. "input" adds the values that show."""
    test: str | None = None
    """A file or a folder whose examples all take the place of the data set's test split."""
    agent_answers: bool = False
    """Add one action for each class, with which an agent gives an answer of its own."""

    def game(self, split: str) -> Game:
        """A flag that is named as a keyword of the game is that keyword."""
        keywords = {name: value for name, value in vars(self).items() if name in KEYWORDS}
        keywords["order"] = self._order()
        if self.reward is not None:
            keywords["reward"] = read_reward(self.reward)
        for name in ("prices", "bundles"):
            if keywords[name] is not None:
                keywords[name] = _json_in(keywords[name], name)
        config = GameConfig.of(keywords | {"split": split}, self.env)
        is_test_alone = self.test is not None and self.dataset is None
        data = dataset_for(self.env, None) if is_test_alone else self.data(self.env)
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

    def _order(self) -> str | list[int]:
        entries = self.order.strip("[] ").replace(",", " ").split()
        return list(map(int, entries)) if all(map(str.isdecimal, entries)) else self.order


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
