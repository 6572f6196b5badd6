"""`GameSpec`: what a game is, apart from its examples. Its keywords are resolved here, once."""

import inspect
import textwrap
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

import numpy as np
from gymnasium import spaces

from revealgym._support.formats import Json
from revealgym.classifiers.base import Source
from revealgym.classifiers.loading import load_classifier, shipped_name, with_fill
from revealgym.data import Dataset
from revealgym.errors import RevealError, check_choice
from revealgym.ids import IDS
from revealgym.kinds.base import Kind
from revealgym.kinds.traces import Traces
from revealgym.observations import FEATURES
from revealgym.rewards import as_reward
from revealgym.rules import Rules
from revealgym.units import Units

Observations = Any  # an array, or under observation="input" a dict of arrays


def probs_in(observations: Observations) -> np.ndarray:
    return observations["probs"] if isinstance(observations, dict) else observations


@dataclass(frozen=True, eq=False, repr=False)
class GameSpec:
    env_id: str
    classifier: Source  # on traces, the ready-made probabilities
    rules: Rules
    observation: str

    @property
    def kind(self) -> Kind:
        return self.classifier.kind

    @property
    def unit(self) -> str:
        return IDS[self.env_id].unit

    @property
    def measure(self) -> str:
        """What prices count."""
        is_priced = isinstance(self.kind, Traces) and "prices" in self.rules.units.keywords
        return "price" if is_priced else self.kind.measure

    @property
    def signature(self) -> Json:
        """What decides the meaning of an observation and a reward. A fitted policy records it."""
        where_given = {
            "prefix_scaling": self.classifier.scales_prefixes,
            "conduct": self.classifier.identity.conduct,
            "reward_sha256": self.rules.reward_sha256,
        }
        return {
            "classifier_sha256": self.classifier.identity.sha256,
            "fill": self.classifier.fill,
            "observation_size": self.observation_size,
            "pixels": self.rules.total,
            **self.rules.units.signature,
            "reward": self.rules.scoring.to_json(self.rules.classes, self.rules.total),
            "deadline": self.rules.deadline,
        } | {key: value for key, value in where_given.items() if value}

    def differences(self, then: Json) -> dict[str, str]:
        """How a stored signature differs from this game's, in words, by key.

        Only the keys that it has count, since an earlier release recorded fewer.
        """
        now, identity, found = self.signature, self.classifier.identity, {}
        is_estimator = identity.fit_sha256 and identity.conduct
        then = {"steps": None, "prefix_scaling": None, **then}  # they are named only if given
        for key, value in then.items():
            if key == "conduct":
                shared = (probe for probe in identity.conduct if probe in value)
                if not all(
                    np.allclose(value[p], identity.conduct[p], 0.002, 0.002) for p in shared
                ):
                    found[key] = "its classifier gave other outputs"
            elif key == "classifier_sha256" and value == identity.former_sha256:
                found["conduct"] = (
                    "its classifier was fitted by 0.2.0, and the fit is now corrected"
                )
            elif key == "classifier_sha256" and value != now[key] and is_estimator:
                # Its hash covers its default settings, which move with its library's version.
                found["conduct"] = "its classifier had other settings or data"
            elif key == "prefix_scaling" and now.get(key) != value:
                found[key] = f"its data was loaded with prefix_scaling={bool(value)}"
            elif key == "classifier_sha256" and value != now[key] and (name := shipped_name(value)):
                found[key] = f'it needs classifier="{name}", or --classifier {name}'
            elif key == "prices" and now.get(key) != value:
                found[key] = "its prices differ, so give the same prices="
            elif now.get(key) != value:
                name = "total price" if (key, self.measure) == ("pixels", "price") else key
                found[key] = f"its {name} is {_brief(value)}, not {_brief(now.get(key))}"
        return found

    @property
    def arguments(self) -> dict[str, Any]:
        """The keywords that resolve to this spec again, beside its data set."""
        return {
            "classifier": self.classifier,
            "fill": self.classifier.fill,
            "observation": self.observation,
            "device": str(self.classifier.device),
            **self.rules.units.keywords,
            "reward": self.rules.scoring,
            "deadline": self.rules.deadline,
        }

    @property
    def keywords(self) -> Json:
        """`arguments` as JSON. The classifier appears by name."""
        names = {"classifier": self.classifier.identity.name, "reward": self.signature["reward"]}
        return self.arguments | names

    @property
    def terms(self) -> str:
        """The reward and the deadline, in words."""
        rules, measure = self.rules, self.measure
        sentences = [rules.scoring.describe(measure)]
        if not rules.scoring.answers_top:
            sentences.append("The answer is the class with the best expected pay.")
        if rules.deadline is not None:
            sentences.append(
                f"The budget is {rules.deadline:g}."
                if measure == "price"
                else f"An answer is due within {rules.deadline} {measure}."
            )
        return " ".join(sentences)

    @property
    def observation_size(self) -> int:
        return self.rules.classes + self.rules.picks + FEATURES

    def observation_space(self) -> spaces.Space[Any]:
        probs = spaces.Box(0, 1, (self.observation_size,), np.float32)
        return (
            probs
            if self.observation == "probs"
            else spaces.Dict([("probs", probs), *self.kind.spaces().items()])
        )

    def dress(self, probs: np.ndarray, examples: np.ndarray, shown: np.ndarray) -> Observations:
        """The Dict of observation="input", for one example or a batch."""
        return {"probs": probs, **self.kind.observe(examples, shown, self.classifier.fill or 0)}


def resolve(
    env_id: str,
    data: Dataset | None,
    *,
    classifier: Any = None,
    fill: float | None = None,
    observation: str = "probs",
    device: str = "cpu",
    trust: bool = False,
    reward: object = None,
    deadline: float | None = None,
    **cutting: Any,
) -> GameSpec:
    """The spec for `Game`'s keywords. Without `data`, the classifier must be a loaded one."""
    check_choice("observation", observation, ("probs", "input", "image"))
    parts, kind = IDS[env_id], data.kind if data else classifier.kind
    _check_kind(env_id, kind, data.name if data else f"the classifier {classifier.identity.name}")
    if observation != "probs":
        kind.spaces()
    cutting = {key: value for key, value in cutting.items() if not _is_default(key, value)}
    if parts.steps and "pixels_per_step" not in cutting:
        cutting.setdefault("steps", parts.steps)
    if data is None:
        source = with_fill(classifier, fill)
    else:
        if classifier is None and not isinstance(kind, Traces):
            name = data.classifier or parts.classifier
            classifier = resolve_name(name) if ":" in name else name
        # Series and tables get a classifier for their units, and that of patches sets their side.
        units = _cut(kind, parts.unit, cutting) if kind.is_temporal or kind.has_names else None
        source = load_classifier(
            classifier, data, fill=fill, device=device, trust=trust, units=units, defer=True
        )
    rules = Rules(
        units=_cut(kind, parts.unit, source.cutting(parts.unit) | cutting),
        classes=source.classes,
        scoring=as_reward({"kind": parts.reward} if reward is None else reward),
        deadline=deadline,
    )
    source.check(rules)
    return GameSpec(env_id, source, rules, observation)


def _brief(value: object) -> str:
    return textwrap.shorten(str(value), 80) if isinstance(value, dict) else str(value)[:12]


def _cut(kind: Kind, unit: str, cutting: dict[str, Any]) -> Units:
    taken = inspect.signature(kind.cut).parameters
    if unused := sorted(cutting.keys() & {"prices", "bundles"} - taken.keys()):
        raise RevealError(f"a game of {kind.name} takes no {unused[0]}: see TableReveal-v0")
    return kind.cut(unit, **cutting)


def _is_default(key: str, value: object) -> bool:
    return value is None or (key == "order" and isinstance(value, str) and value == "raster")


def _check_kind(env_id: str, kind: Kind, holder: str) -> None:
    """Traces stand for any kind."""
    suited = [each for each, parts in IDS.items() if isinstance(kind, resolve_name(parts.kind))]
    if suited and env_id not in suited:
        raise RevealError(f"{holder} holds {kind}, so use {suited[0]} and not {env_id}")
