"""A learned rule as plain arrays: the form in which PPO, DQN and the direct rule are kept."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import torch

from revealgym._support.formats import Json
from revealgym.errors import RevealError, check_choice
from revealgym.policies.base import Method, Savable

ACTIVATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "tanh": np.tanh,
    "relu": lambda values: np.maximum(values, 0),
}


@dataclass(eq=False)
class NetworkPolicy(Savable):
    """Commit when the mean output of some small networks of one shape is positive.

    `weights[layer]` is (networks, inputs, outputs) and `biases[layer]` is (networks, 1, outputs).
    """

    weights: list[np.ndarray]
    biases: list[np.ndarray]
    activation: str
    trained_on: Json | None = None
    kind = "network"
    memoryless = True

    def __post_init__(self) -> None:
        check_choice("activation", self.activation, ACTIVATIONS)

    def __call__(self, observations: np.ndarray) -> np.ndarray:
        if observations.shape[-1] != self.weights[0].shape[1]:
            raise RevealError(
                f"the policy takes observations of size {self.weights[0].shape[1]}, "
                f"not {observations.shape[-1]}"
            )
        values = observations @ self.weights[0] + self.biases[0]
        for weight, bias in zip(self.weights[1:], self.biases[1:], strict=True):
            values = ACTIVATIONS[self.activation](values) @ weight + bias
        return (values[..., 0].mean(0) > 0).astype(np.int64)


def from_action_scores(
    layers: Iterable[tuple[torch.Tensor, torch.Tensor]], activation: str
) -> NetworkPolicy:
    """The greedy policy of a network with two outputs, from its layers' weights and biases."""
    arrays = [(w.detach().cpu().numpy().T, b.detach().cpu().numpy()[None]) for w, b in layers]
    if arrays[-1][0].shape[1] != 2:
        raise RevealError(f"the network has {arrays[-1][0].shape[1]} actions, and the game has 2")
    arrays[-1] = np.diff(arrays[-1][0]), np.diff(arrays[-1][1])  # commit minus wait
    weights, biases = ([part[None].copy() for part in parts] for parts in zip(*arrays, strict=True))
    return NetworkPolicy(weights, biases, activation)


@dataclass(frozen=True)
class Standardiser:
    """Networks learn faster on standardised observations, and need not keep this step apart."""

    mean: np.ndarray
    scale: np.ndarray

    @classmethod
    def of(cls, traces: np.ndarray, enabled: bool = True) -> "Standardiser":
        if not enabled:
            return cls(np.zeros_like(traces[0, 0]), np.ones_like(traces[0, 0]))
        early = traces[:256, : traces.shape[1] // 2 + 1].reshape(-1, traces.shape[2])
        spread = early.std(0, dtype=np.float64).clip(min=0.02)
        return cls(early.mean(0, dtype=np.float64).astype(np.float32), spread.astype(np.float32))

    def fold_into(self, policy: NetworkPolicy) -> NetworkPolicy:
        """Change a policy of standardised observations into one of raw observations."""
        policy.weights[0] = policy.weights[0] / self.scale[:, None]
        policy.biases[0] = policy.biases[0] - self.mean[None] @ policy.weights[0]
        return policy


METHODS = [Method(name, NetworkPolicy, ships=True) for name in ("dqn", "ppo")]
