"""A stopping rule trained by gradient on the exact expected reward of whole traces."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from revealgym._support.progress import progress_bar
from revealgym.actions import COMMIT
from revealgym.errors import check_integer, check_number
from revealgym.game import Game
from revealgym.policies.base import Method
from revealgym.policies.methods.network import NetworkPolicy, Standardiser
from revealgym.policies.offline import Endings, fitting_endings, usual_smoothing
from revealgym.policies.playing import play

if TYPE_CHECKING:
    import torch

MOST_STEPS = 200  # a longer trace is thinned to about this many steps, differently each update


@dataclass(frozen=True)
class DirectConfig:
    """How `fit_direct` trains.

    Args:
        networks: How many networks are trained apart and averaged.
        width: The width of each network's hidden layers.
        updates: The number of gradient steps.
        batch_size: Examples in one step.
        learning_rate: The learning rate at the start.
        smoothing: The share of the training reward that is the expected reward, by the classifier's
            probabilities, in place of the real one.
        seed: Seeds the weights and the batches.
    """

    networks: int = 4
    width: int = 48
    updates: int = 800
    batch_size: int = 128
    learning_rate: float = 0.01
    smoothing: float = 0.0
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("networks", "width", "updates", "batch_size"):
            check_integer(name, getattr(self, name), 1)
        check_number("smoothing", self.smoothing, 0, 1)


def expected_reward(logits: "torch.Tensor", payoff: "torch.Tensor") -> "torch.Tensor":
    """E = Σ_t payoff_t · s_t · Π_{u<t} (1 − s_u), for stop chances s = sigmoid(logits)."""
    from torch.nn.functional import logsigmoid

    log_wait = logsigmoid(-logits)
    # The floor keeps out denormal numbers, which are very slow.
    log_stop = (log_wait.cumsum(-1) + logits).clamp(min=-30)
    return (log_stop.exp() * payoff).sum(-1)


def fit_direct(
    game: Game, limit: int | None = None, config: DirectConfig | None = None
) -> NetworkPolicy:
    """Train small networks on the exact expected reward of their chances of stopping.

    Args:
        game: The game, on the split to fit on.
        limit: Use only this many examples. By default, all of the split.
        config: The sizes and the schedule.

    Returns:
        A policy that commits when the networks' mean logit is positive.
    """
    from revealgym._support.devices import for_training  # torch is slow to import

    climb = for_training()(_climb)
    config = config or DirectConfig()
    endings = fitting_endings(game, limit)
    policy = climb(game, endings, config)
    # Where answering at once pays well, a fast start can get stuck on it.
    policy.reset(game.rules, 1)
    if policy(endings.traces[:1, 0])[0] == COMMIT:
        slower = climb(game, endings, replace(config, learning_rate=config.learning_rate / 4))
        results = play({"first": policy, "slower": slower}, game, len(endings.labels))
        return slower if results["slower"].mean_reward > results["first"].mean_reward else policy
    return policy


def _climb(game: Game, endings: Endings, config: DirectConfig) -> NetworkPolicy:
    import torch  # slow to import, and only fitting needs it

    traces = endings.traces
    payoff = endings.payoffs(config.smoothing) / game.rules.scale
    standardiser = Standardiser.of_game(game, unit_mask=False)
    # A path that never stops ends at the last step, so only gains over that ending count.
    payoff = payoff - payoff[:, -1:]
    random = np.random.default_rng(config.seed)

    sizes = [len(standardiser.mean), config.width, config.width, 1]
    weights = [
        torch.tensor(random.normal(0, a**-0.5, (config.networks, a, b)), dtype=torch.float32)
        for a, b in pairwise(sizes)
    ]
    biases = [torch.zeros(config.networks, 1, size, dtype=torch.float32) for size in sizes[1:]]
    stride = -(-traces.shape[1] // MOST_STEPS)
    biases[-1] -= np.log(traces.shape[1] / stride / 4)  # start by stopping a quarter of the way in
    parameters = [tensor.requires_grad_() for tensor in weights + biases]
    optimiser = torch.optim.Adam(parameters, config.learning_rate)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, config.updates)

    for _ in progress_bar("direct rule", range(config.updates)):
        batch = random.integers(len(traces), size=config.batch_size)
        steps = slice(random.integers(stride), None, stride)
        inputs = standardiser.apply(traces[batch, steps])
        values = torch.from_numpy(inputs).flatten(0, 1).expand(config.networks, -1, -1)
        for layer, (weight, bias) in enumerate(zip(weights, biases, strict=True)):
            values = torch.baddbmm(bias, values.relu_() if layer else values, weight)
        logits = values.view(config.networks, *inputs.shape[:2])
        loss = -expected_reward(logits, torch.from_numpy(payoff[batch, steps]).float()).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()

    arrays = ([tensor.detach().numpy() for tensor in part] for part in (weights, biases))
    return standardiser.fold_into(
        NetworkPolicy(next(arrays), next(arrays), "relu", game.provenance, algorithm="direct")
    )


def _for_the_benchmark(game: Game, limit: int | None) -> NetworkPolicy:
    return fit_direct(game, limit, DirectConfig(smoothing=usual_smoothing(game.rules)))


def _is_worth_its_time(game: Game) -> bool:
    """Learners gain most where mistakes cost unequally, and short traces fit in seconds."""
    return not game.rules.reward.answers_top and game.rules.last_step <= MOST_STEPS // 2


METHODS = [
    Method(
        "direct",
        "is a small network, trained on the exact expected reward",
        NetworkPolicy,
        _for_the_benchmark,
        ships=True,
        by_default=_is_worth_its_time,
    )
]
