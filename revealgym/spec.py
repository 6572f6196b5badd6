"""`GameSpec`: what a game is, apart from its examples. A config is resolved here, once."""

import inspect
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

import numpy as np
from gymnasium import spaces

from revealgym import signatures
from revealgym._support.formats import Json
from revealgym.classifiers.base import Source
from revealgym.classifiers.loading import Request, as_device, classifier_for, with_fill
from revealgym.config import GameConfig
from revealgym.data import Dataset
from revealgym.errors import RevealError
from revealgym.ids import IDS
from revealgym.kinds.base import Kind
from revealgym.kinds.images import Images
from revealgym.rewards import as_reward
from revealgym.rules import Rules
from revealgym.signatures import OUTPUTS, REFITTED
from revealgym.units import Units
from revealgym.values import FURTHEST, ValueCoder, coder_for

Observations = Any  # an array, or under observation="input" a dict of arrays
View = str | ValueCoder  # "probs", the Dict of "input", or the coder of a flat observation


@dataclass(frozen=True, eq=False, repr=False)
class GameSpec:
    env_id: str
    classifier: Source  # on traces, the ready-made probabilities
    rules: Rules
    observation: str
    coder: ValueCoder | None  # of observation="flat"

    @property
    def view(self) -> View:
        return self.observation if self.coder is None else self.coder

    @property
    def kind(self) -> Kind:
        return self.classifier.kind

    @property
    def unit(self) -> str:
        return IDS[self.env_id].unit

    @property
    def has_last_turn(self) -> bool:
        """With no classifier to answer for it, an agent acts once more after it has seen all."""
        return self.rules.agent_answers and self.classifier.is_blind

    @property
    def measure(self) -> str:
        """What prices count."""
        return self.kind.measure_of(self.rules.units)

    @property
    def signature(self) -> Json:
        """What decides the meaning of an observation and a reward. A fitted policy records it."""
        scaling = self.classifier.scaling
        where_given = {
            "prefix_scaling": scaling and scaling.to_json(),
            OUTPUTS: self.classifier.identity.output_fingerprints,
            "reward_sha256": self.rules.reward_sha256,
        }
        return {
            "classifier_sha256": self.classifier.identity.sha256,
            "fill": self.classifier.fill,
            "observation_size": self.observation_size,
            "pixels": self.rules.total,
            **self.rules.units.signature,
            "reward": self.rules.reward.to_json(self.rules.classes, self.rules.total),
            "deadline": self.rules.deadline,
        } | {key: value for key, value in where_given.items() if value}

    @property
    def provenance(self) -> Json:
        """What a policy records of the game that it was fitted to."""
        return self.signature

    def differences(self, then: Json) -> dict[str, str]:
        """How a stored signature differs from this game's, in words, by key."""
        found = signatures.differences(then, self.signature)
        if "classifier_sha256" not in found:
            return found
        identity = self.classifier.identity
        is_estimator = identity.fit_sha256 and identity.output_fingerprints
        if then.get("classifier_sha256") == identity.former_sha256:
            del found["classifier_sha256"]
            found[REFITTED] = (
                "its classifier was fitted by an earlier release, and that fit has changed"
            )
        elif is_estimator and not then.get(OUTPUTS):
            del found["classifier_sha256"]
            found[REFITTED] = "its classifier had other settings or data"
        elif is_estimator and then[OUTPUTS].keys() == identity.output_fingerprints.keys():
            # Its hash covers default settings, which move with its library. Its outputs decide.
            del found["classifier_sha256"]
        return found

    @property
    def config(self) -> GameConfig:
        """The config that resolves to this spec again, with nothing left to a default."""
        return GameConfig(
            classifier=self.classifier,
            fill=self.classifier.fill,
            observation=self.observation,
            device=str(self.classifier.device),
            unit=self.unit,
            env_id=self.env_id,
            reward=self.rules.reward,
            deadline=self.rules.deadline,
            agent_answers=self.rules.agent_answers,
            **self.rules.units.keywords,
        )

    @property
    def keywords(self) -> Json:
        """The config as JSON. The classifier appears by name."""
        return {
            "classifier": self.classifier.identity.name,
            "fill": self.classifier.fill,
            "observation": self.observation,
            "device": str(self.classifier.device),
            **self.rules.units.keywords,
            "reward": self.signature["reward"],
            "deadline": self.rules.deadline,
        } | ({"agent_answers": True} if self.rules.agent_answers else {})

    @property
    def terms(self) -> str:
        """The reward, the deadline and all else that changes a score, in words."""
        rules = self.rules
        measure = self.measure
        sentences = [rules.reward.describe(measure)]
        if not rules.reward.answers_top:
            sentences.append("The answer is the class with the best expected pay.")
        if self.classifier.is_blind:
            sentences.append("There is no classifier, so a commit is a blind guess.")
        if rules.agent_answers:
            sentences.append("An agent may also name the class itself.")
        if rules.deadline is not None:
            sentences.append(
                f"The budget is {rules.deadline:g}."
                if measure == "price"
                else f"An answer is due within {rules.deadline} {measure}."
            )
        sentences.append(self._steps_in_words())
        if self.classifier.fill:
            sentences.append(f"Hidden pixels are filled with {self.classifier.fill:g}.")
        if normalize := self.classifier.normalize:
            mean, deviation = (", ".join(f"{each:g}" for each in part) for part in normalize)
            sentences.append(f"Pixels are normalised by the mean {mean} and the std {deviation}.")
        if self.kind.is_temporal:
            scaling = self.classifier.scaling or "each prefix is read as it was given"
            sentences.append(f"{str(scaling).capitalize()}.")
        return " ".join(sentences)

    def _steps_in_words(self) -> str:
        units = self.rules.units
        order = units.signature.get("order", "raster")
        words = f"A whole {self.kind.one} takes {len(units.prices):,} steps"
        if self.measure == "price":
            words += f" and costs {self.rules.total:g}"
        return words + ("." if order == "raster" else f", in the order {order}.")

    @property
    def observation_size(self) -> int:
        return self.rules.observation_size

    def observation_space(self) -> spaces.Space[Any]:
        probs = spaces.Box(0, 1, (self.observation_size,), np.float32)
        if self.observation == "probs":
            return probs
        if self.coder is None:
            return spaces.Dict([("probs", probs), *self.kind.spaces().items()])
        low, high = (0, 1) if isinstance(self.kind, Images) else (-FURTHEST, FURTHEST)
        sizes = [self.observation_size, len(self.coder)]
        return spaces.Box(*np.repeat(np.array([[0, low], [1, high]], np.float32), sizes, 1))

    def draw(self, view: View, examples: np.ndarray, shown: np.ndarray) -> dict[str, np.ndarray]:
        """What a view adds to the probabilities, for a batch."""
        if isinstance(view, str):
            return self.kind.observe(examples, shown, self.classifier.fill or 0)
        if scaling := self.classifier.scaling:  # or else the first values would tell of later ones
            examples = scaling.apply(np.where(shown[:, None], examples, np.nan))
        cells = shown.reshape(len(shown), self.kind.size)
        return {"values": view.code(self.kind.values_of(examples), cells)}

    def cells_behind(self, view: View) -> dict[str, np.ndarray]:
        """For each entry of what `draw` makes, the cell that reveals it."""
        if not isinstance(view, str):
            return {"values": view.positions % self.kind.size}
        shapes = {name: space.shape or () for name, space in self.kind.spaces().items()}
        return {name: np.broadcast_to(self.kind.own_order, each) for name, each in shapes.items()}

    def observe_one(
        self, probs: np.ndarray, example: np.ndarray, shown: np.ndarray
    ) -> Observations:
        """The observation of one example, in a game that shows its values."""
        drawn = self.draw(self.view, example[None], shown[None])
        if self.coder is None:
            return {"probs": probs} | {name: plane[0] for name, plane in drawn.items()}
        return np.concatenate([probs, drawn["values"][0]])


def resolve(
    config: GameConfig,
    data: Dataset | None,
    is_stored: bool = False,
    coder: ValueCoder | None = None,
) -> GameSpec:
    """The spec of a config. Without `data`, its classifier must be a loaded one.

    A stream that `is_stored` was checked when it was made, and goes on answering as it did.
    It brings its `coder`.
    """
    parts = IDS[config.env_id]
    kind = data.kind if data else config.classifier.kind
    holder = data.name if data else f"the classifier {config.classifier.identity.name}"
    _check_kind(config.env_id, kind, holder)
    if config.observation == "flat":
        coder = coder_for(kind, data) if coder is None else coder
    elif config.observation != "probs":
        kind.spaces()
    cutting = config.cutting
    if parts.steps and "pixels_per_step" not in cutting:
        cutting.setdefault("steps", parts.steps)

    classifier = config.classifier
    if data is not None:
        classifier = _classifier_on(data, config, cutting)
    classifier = with_fill(classifier, config.fill)
    reward = as_reward({"kind": parts.reward} if config.reward is None else config.reward)
    names = data.classes if data else classifier.identity.class_names or classifier.data_classes
    rules = Rules(
        units=_cut(kind, parts.unit, classifier.cutting(parts.unit) | cutting),
        classes=classifier.classes,
        reward=reward.for_classes(names),
        deadline=config.deadline,
        agent_answers=config.agent_answers,
    )
    if not is_stored:
        classifier.check(rules)
    return GameSpec(config.env_id, classifier, rules, config.observation, coder)


def _classifier_on(data: Dataset, config: GameConfig, cutting: dict[str, Any]) -> Source:
    source = config.classifier
    parts = IDS[config.env_id]
    units = None
    if not data.kind.has_fit_split:  # then the classifier is fitted for the game's units
        units = _cut(data.kind, parts.unit, cutting)
    elif source is None:  # ids of one kind may differ in their classifier
        source = parts.classifier
    return classifier_for(Request(source, data, as_device(config.device), config.trust, units))


def _cut(kind: Kind, unit: str, cutting: dict[str, Any]) -> Units:
    taken = inspect.signature(kind.cut).parameters
    if unused := sorted(cutting.keys() & {"prices", "bundles"} - taken.keys()):
        raise RevealError(f"a game of {kind.name} takes no {unused[0]}: see TableReveal-v0")
    return kind.cut(unit, **cutting)


def _check_kind(env_id: str, kind: Kind, holder: str) -> None:
    """Traces stand for any kind."""
    suited = [each for each, parts in IDS.items() if isinstance(kind, resolve_name(parts.kind))]
    if suited and env_id not in suited:
        raise RevealError(f"{holder} holds {kind}, so use {suited[0]} and not {env_id}")
