"""A learned rule as plain arrays: the form in which PPO, DQN and the direct rule are kept."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from revealgym._support.formats import Json
from revealgym.actions import COMMIT, FIRST_PATCH, WAIT
from revealgym.classifiers.arrays import relu_in_place
from revealgym.errors import RevealError, check_choice
from revealgym.game import Game
from revealgym.observations import FEATURES, free_units_of, probs_in, with_risk, without_unit_mask
from revealgym.policies.base import Method, Policy, Savable
from revealgym.policies.interfaces import Interface
from revealgym.rules import Rules
from revealgym.spec import GameSpec, Observations, View

if TYPE_CHECKING:
    import torch

BLOCK = 2**16  # hidden values at a time, which keeps them in the processor's cache
SAMPLE = 256  # traces that set the mean and scale of the inputs
GIVE_LOGITS = ("ppo", "a2c")  # the others' outputs are no chances of actions
ACTIVATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {  # in place
    "tanh": lambda values: np.tanh(values, out=values),
    "relu": relu_in_place,
}


@dataclass(eq=False)
class NetworkPolicy(Savable):
    """A learned policy as plain arrays: the mean output of some small networks of one shape.

    With one output, it commits when that is positive. Otherwise there is one for each action.

    Args:
        weights: For each layer, an array (networks, inputs, outputs).
        biases: For each layer, an array (networks, 1, outputs).
        activation: "tanh" or "relu".
        trained_on: The signature of the game that it was fitted to, which another game is checked
            against.
        choice: "top" takes the highest output, and "masked" the highest that is not for a unit that
            shows. "pooled" is "masked", but ends the episode only when that is likelier than all
            the ways of going on together.
        reads_risk: Whether the inputs end with the expected cost of answering now.
        algorithm: What trained it. Only "ppo" and "a2c" can be sampled.
    """

    weights: list[np.ndarray]
    biases: list[np.ndarray]
    activation: str
    trained_on: Json | None = None
    choice: str = "top"
    reads_risk: bool = False
    algorithm: str = "unknown"
    kind = "network"
    memoryless = True

    def __post_init__(self) -> None:
        check_choice("activation", self.activation, ACTIVATIONS)
        check_choice("choice", self.choice, ("top", "masked", "pooled"))
        if not 0 < len(self.weights) == len(self.biases):
            raise RevealError(
                f"{len(self.weights)} layers have {len(self.biases)} arrays of biases"
            )
        networks, inputs, *_ = np.shape(self.weights[0])
        size = inputs
        for layer, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            expected = networks, size, weight.shape[-1]
            size = weight.shape[-1]
            if weight.shape != expected or bias.size != networks * size:
                raise RevealError(
                    f"layer {layer} has the wrong shapes, {weight.shape} and {bias.shape}"
                )
            if not (np.isfinite(weight).all() and np.isfinite(bias).all()):
                raise RevealError(f"layer {layer} holds NaN or infinity")
        if size > max(inputs - FEATURES, 0) + FIRST_PATCH:
            raise RevealError(f"its {size} outputs fit no game: the last layer seems to be missing")

    @property
    def _inputs(self) -> int:
        return self.weights[0].shape[1] - self.reads_risk

    def observation_in(self, game: GameSpec) -> View:
        is_flat = game.coder is not None and self._inputs > game.observation_size
        return game.view if is_flat else super().observation_in(game)

    def __call__(self, observations: Observations) -> np.ndarray:
        if self._rules is None and not isinstance(observations, dict):
            return self.decide(observations, observations)  # `outputs` checks their size
        own = probs_in(observations, self._rules)
        return self.decide(observations if self._inputs > own.shape[1] else own, own)

    def decide(
        self, shown: np.ndarray, own: np.ndarray, legal: np.ndarray | None = None
    ) -> np.ndarray:
        scores = self.scores(shown, own, legal)
        if scores.shape[1] == 1:
            return (scores[:, 0] > 0).astype(np.int64)
        if self.choice != "pooled":
            return scores.argmax(1)
        actions = np.arange(scores.shape[1])
        stops = self._rules.stops(actions) if self._rules else actions == COMMIT
        chances = np.exp(scores - scores.max(1, keepdims=True))
        ends = chances @ np.where(stops, 1.0, -1.0) > 0
        return np.where(stops == ends[:, None], scores, -np.inf).argmax(1)

    def scores(
        self, shown: np.ndarray, own: np.ndarray, legal: np.ndarray | None = None
    ) -> np.ndarray:
        """One for each action, or one alone for commit against wait."""
        is_of_traces = self._inputs < own.shape[1]
        if self.weights[-1].shape[2] == 1 and shown.shape == own.shape and is_of_traces:
            shown = without_unit_mask(shown, self._rules)
        scores = self.outputs(shown.reshape(len(shown), -1))
        if self.interface is not None and self.choice == "top":
            return scores  # Stable-Baselines3 applies masks only in MaskablePPO
        if legal is not None and scores.shape[1] == 1:
            scores[~legal[:, WAIT]] = np.inf
            scores[~legal[:, COMMIT]] = -np.inf
        elif legal is not None:
            scores[~legal[:, : scores.shape[1]]] = -np.inf
        elif scores.shape[1] == 1:
            return scores
        elif self.choice != "top" and self._rules:
            picks = scores[:, FIRST_PATCH : self._rules.first_answer]
            picks[~free_units_of(own, self._rules)] = -np.inf
        elif self.choice != "top":
            unit_mask = own[:, FIRST_PATCH - scores.shape[1] - FEATURES : -FEATURES]
            scores[:, FIRST_PATCH:][unit_mask < 0.5] = -np.inf
        return scores

    def sampling(self, seed: int) -> Policy:
        return _Sampled(self, seed) if self.algorithm in GIVE_LOGITS else super().sampling(seed)

    def outputs(self, observations: np.ndarray) -> np.ndarray:
        observations = with_risk(observations, self.rules) if self.reads_risk else observations
        if observations.shape[-1] != self.weights[0].shape[1]:
            raise RevealError(
                f"the policy takes observations of size {self.weights[0].shape[1]}, "
                f"not {observations.shape[-1]}"
            )
        size = max(BLOCK // self.biases[0].size, 1)
        starts = range(0, len(observations) or 1, size)
        return np.concatenate([self._forward(observations[at : at + size]) for at in starts])

    def _forward(self, values: np.ndarray) -> np.ndarray:
        for layer, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            values = (ACTIVATIONS[self.activation](values) if layer else values) @ weight
            values += bias
        return values.mean(0)

    def check(self, game: GameSpec, given: Interface | None = None) -> None:
        super().check(game, given)
        outputs = self.weights[-1].shape[2]
        known = 1, game.rules.first_answer, game.rules.actions
        if self.interface is None and outputs not in known:
            raise RevealError(
                f"the network has {outputs} actions, and the game has {game.rules.actions}"
            )


class _Sampled(Policy):
    is_random = True

    def __init__(self, network: NetworkPolicy, seed: int) -> None:
        self._network = network
        self._random = np.random.default_rng(seed)
        self.reads_images = network.reads_images
        self.is_transferred = network.is_transferred
        self.trained_steps = network.trained_steps
        self.trained_on = network.trained_on

    def transferred(self) -> Self:
        moved = super().transferred()
        moved._network = self._network.transferred()
        return moved

    def reset(self, rules: Rules, episodes: int) -> None:
        self._network.reset(rules, episodes)

    def check(self, game: GameSpec, given: Interface | None = None) -> None:
        self._network.check(game, given)

    def observation_in(self, game: GameSpec) -> View:
        return self._network.observation_in(game)

    def __call__(self, observations: Observations) -> np.ndarray:
        return self.decide(observations, probs_in(observations, self._network._rules))

    def decide(
        self, shown: np.ndarray, own: np.ndarray, legal: np.ndarray | None = None
    ) -> np.ndarray:
        logits = self._network.scores(shown, own, legal)
        logits = np.pad(logits, ((0, 0), (1, 0))) if logits.shape[1] == 1 else logits
        return (logits + self._random.gumbel(size=logits.shape)).argmax(1)


Layers = Iterable[tuple["torch.Tensor", "torch.Tensor"]]  # weights and biases


def from_layers(layers: Layers, activation: str, algorithm: str) -> NetworkPolicy:
    arrays = [(w.detach().cpu().numpy().T, b.detach().cpu().numpy()[None]) for w, b in layers]
    weights, biases = ([part[None].copy() for part in parts] for parts in zip(*arrays, strict=True))
    return NetworkPolicy(weights, biases, activation, algorithm=algorithm)


def from_action_scores(
    layers: Layers, activation: str, algorithm: str, choice: str
) -> NetworkPolicy:
    """The greedy policy of a network with an output for each action."""
    policy = from_layers(layers, activation, algorithm)
    if policy.weights[-1].shape[2] == FIRST_PATCH:  # one output will do: commit minus wait
        policy.weights[-1] = np.diff(policy.weights[-1])
        policy.biases[-1] = np.diff(policy.biases[-1])
    policy.choice = choice
    return policy


@dataclass(frozen=True)
class Standardiser:
    """Networks learn faster on standardised observations, and need not keep this step apart."""

    mean: np.ndarray
    scale: np.ndarray
    rules: Rules | None = None  # set if the inputs end with the risk

    @classmethod
    def of(cls, traces: np.ndarray, enabled: bool = True) -> "Standardiser":
        if not enabled:
            return cls(np.zeros_like(traces[0, 0]), np.ones_like(traces[0, 0]))
        early = traces[:SAMPLE, : traces.shape[1] // 2 + 1].reshape(-1, traces.shape[2])
        spread = early.std(0, dtype=np.float64).clip(min=0.02)
        return cls(early.mean(0, dtype=np.float64).astype(np.float32), spread.astype(np.float32))

    @classmethod
    def of_game(
        cls,
        game: Game,
        enabled: bool = True,
        *,
        unit_mask: bool = True,
        risk: bool = True,
        sample: int = SAMPLE,
    ) -> "Standardiser":
        """It turns the unit mask into -1 and 1, and adds the risk if the answer weighs costs."""
        rules = game.rules
        traces = game.traces(game.sample(sample))
        risk = risk and not rules.reward.answers_top
        plain = cls.of(with_risk(traces, rules) if risk else traces, enabled)
        places = [rules.classes] * (rules.picks if unit_mask else 0)
        mean, scale = (np.insert(values, places, 0.5) for values in (plain.mean, plain.scale))
        return cls(mean, scale, rules if risk else None)

    def passing(self, values: int, spread: float) -> "Standardiser":
        """For observations with so many more values, of this spread, before their features."""
        places = [len(self.mean) - FEATURES - (self.rules is not None)] * values
        mean = np.insert(self.mean, places, 0)
        scale = np.insert(self.scale, places, spread)
        return Standardiser(mean, scale, self.rules)

    def apply(self, observations: np.ndarray) -> np.ndarray:
        inputs = with_risk(observations, self.rules) if self.rules else observations
        return (inputs - self.mean) / self.scale

    def fold_into(self, policy: NetworkPolicy) -> NetworkPolicy:
        """Change a policy of standardised observations into one of raw observations."""
        policy.weights[0] = policy.weights[0] / self.scale[:, None]
        policy.biases[0] = policy.biases[0] - self.mean[None] @ policy.weights[0]
        policy.reads_risk = self.rules is not None
        return policy


METHODS = [
    Method("dqn", "is an agent trained by deep Q-learning", NetworkPolicy, ships=True),
    Method("ppo", "is an agent trained by proximal policy optimisation", NetworkPolicy, ships=True),
]
