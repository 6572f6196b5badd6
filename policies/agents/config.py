"""The settings of an agent's training run."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

from revealgym.errors import (
    RevealError,
    check_choice,
    check_integer,
    check_number,
    with_python_numbers,
)
from revealgym.game import MOST_ENVIRONMENTS, Game
from revealgym.rules import Rules

Algorithm = Literal["ppo", "dqn"]

DQN_ROLLOUT = 2  # steps of each episode
LEAST_ROLLOUTS = 50
LONG_EPISODE = 100  # steps
STRIDE = 3  # in such episodes
FEW_STEPS = 1_000_000  # of the game
USUAL_TRACES, FEW_TRACES = 256, 32  # whose first halves set the scale of the inputs
DEFAULTS: dict[str, dict[str, Any]] = {
    "ppo": {"n_envs": 256, "n_steps": 64, "batch_size": 2048, "learning_rate": 3e-3},
    "dqn": {"n_envs": 64, "n_steps": 3, "batch_size": 512, "learning_rate": 1e-3},
}
SHARED = {
    "n_epochs": 4,
    "gae_lambda": 0.9,
    "width": 64,
    "entropy": 0.0,
    "smoothing": 0.5,
    "imitation": 0,
}
# A few thousand long episodes must each count for more.
PPO_ON_FEW_EPISODES = {
    "n_envs": 32,
    "n_steps": 32,
    "batch_size": 256,
    "gae_lambda": 0.95,
    "learning_rate": 1.5e-3,
}
WITH_PATCHES: dict[str, dict[str, Any]] = {
    "ppo": {"n_envs": 512, "n_steps": 32, "n_epochs": 3, "gae_lambda": 0.8, "entropy": 0.01},
    "dqn": {"n_envs": 128, "n_steps": 1},
}
WITH_TABLES: dict[str, dict[str, Any]] = {
    "ppo": {"total_steps": 3_000_000, "gae_lambda": 0.3, "entropy": 0.03, "smoothing": 1.0},
    "dqn": {"total_steps": 1_000_000, "smoothing": 1.0},
}
# A fitted classifier's probabilities can be wrong, and an agent that is paid by them finds where.
WITH_FITTED_TABLES: dict[str, dict[str, Any]] = {
    "ppo": {"total_steps": 2_000_000, "smoothing": 0.7},
    "dqn": {"smoothing": 0.7},
}
# Rare and dear mistakes drown what a column gains, so PPO refines best-order and starts from it.
PPO_WITH_UNEQUAL_COSTS = {
    "imitation": 600,
    "gae_lambda": 0.9,  # with less, a critic that knows nothing yet undoes what was imitated
    "total_steps": 500_000,
    "learning_rate": 1e-3,
    "entropy": 0.003,
}
PPO_WITHOUT_CLASSIFIER = {
    "n_envs": 256,
    "n_steps": 16,
    "batch_size": 512,
    "n_epochs": 2,
    "width": 64,
    "learning_rate": 2e-3,
    "entropy": 0.005,
}
# Where it cannot choose what to see, it else settles for the first class that it can tell.
PPO_WITHOUT_CLASSIFIER_OR_PICKS = {"learning_rate": 3e-3, "entropy": 0.05}
PATCH_STEPS = {"ppo": 3_000_000, "dqn": 2_000_000}
TOTAL_STEPS = {"ppo": (2_000_000, 6_000_000), "dqn": (1_000_000, 2_000_000)}  # short, long


@dataclass(frozen=True)
class AgentConfig:
    """How to train an agent. A setting left as None takes a value that suits the game.

    The values below are those for pixels and rows. A small `total_steps` gets smaller rollouts and
    batches, and in long episodes a longer stride. curve.json records the values that a run used.

    Args:
        algo: The algorithm.
        seed: Seeds the weights, the episodes and the exploration.
        total_steps: PPO: 6 million. DQN: 2 million. For episodes under 100 steps, 2 million and 1
            million.
        n_envs: Episodes side by side. PPO: 256. DQN: 64.
        n_steps: PPO: the length of a rollout, 64. DQN: the steps in a return, 3.
        batch_size: PPO: 2048. DQN: 512.
        learning_rate: It falls linearly to 0. PPO: 0.003. DQN: 0.001.
        n_epochs: PPO: passes over each rollout, 4.
        gae_lambda: PPO: the bias-variance trade of the advantage estimate, 0.9.
        width: The width of the two hidden layers, 64.
        evaluations: How often to score on val, keep the best agent and save a checkpoint.
        start_bias: Aid, PPO: the commit logit at the start. By default, stop about a fifth of the
            way in.
        smoothing: Aid: the share of the training reward that is the expected reward, by the
            classifier's probabilities, in place of the real one. 0.5.
        shaping: Aid: reward each change in the expected reward of committing as it happens. The
            best policy stays the same.
        reward_scale: Aid: multiplies the training reward. By default, 10 divided by the size of the
            reward, such as 784.
        stride: Aid: a wait takes this many steps while training. 3, or 1 for episodes under 100
            steps.
        standardise: Aid: standardise observations while training. The saved agent takes raw ones.
        entropy: PPO: the weight of the entropy bonus, 0.
        imitation: Aid, PPO: the updates in which it first imitates best-order. 600 on a table of
            your own where mistakes cost unequally, and else 0.
    """

    algo: Algorithm = "ppo"
    seed: int = 0
    total_steps: int | None = None
    n_envs: int | None = None
    n_steps: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    n_epochs: int | None = None
    gae_lambda: float | None = None
    width: int | None = None
    evaluations: int = 10
    start_bias: float | None = None
    smoothing: float | None = None
    shaping: bool = True
    reward_scale: float | None = None
    stride: int | None = None
    standardise: bool = True
    entropy: float | None = None
    imitation: int | None = None

    def __post_init__(self) -> None:
        with_python_numbers(self)
        check_choice("algo", self.algo, get_args(Algorithm))
        check_integer("seed", self.seed, 0, 2**31)
        for name in (
            "total_steps",
            "n_envs",
            "n_steps",
            "n_epochs",
            "width",
            "evaluations",
            "stride",
        ):
            if getattr(self, name) is not None:
                check_integer(name, getattr(self, name), 1)
        check_integer("imitation", self.imitation or 0, 0)
        if self.imitation and self.algo != "ppo":
            raise RevealError("only PPO can start from imitation")
        if self.batch_size is not None:
            check_integer("batch_size", self.batch_size, 2)
        for name in ("learning_rate", "gae_lambda", "smoothing", "entropy"):
            if getattr(self, name) is not None:
                check_number(name, getattr(self, name), 0, 1)
        check_number("start_bias", self.start_bias or 0, -50, 50)
        if self.reward_scale is not None:
            check_number("reward_scale", self.reward_scale, 1e-9, 1e6)
        if self.algo == "ppo" and self.n_envs == self.n_steps == 1:
            raise RevealError("a PPO rollout needs two steps or more: raise n_envs or n_steps")

    def completed(self, game: Game, budget: int | None = None) -> "AgentConfig":
        """This config with every None filled in. A `budget` counts as `game_steps` does."""
        rules = game.rules
        check_integer("n_envs", self.n_envs or 1, 1, MOST_ENVIRONMENTS)
        if rules.picks and (self.stride or 1) > 1:
            raise RevealError("a step reveals one chosen unit here, so the stride must be 1")
        defaults = self._defaults(game, budget or STRIDE * (self.total_steps or FEW_STEPS))
        if budget is not None:
            stride = self.stride or defaults["stride"]
            defaults["total_steps"] = (budget - _steps_in(FEW_TRACES, rules)) // stride
        full: Any = replace(self, **{k: v for k, v in defaults.items() if getattr(self, k) is None})
        return self._with_smaller_rollouts(full)

    def _defaults(self, game: Game, budget: int) -> dict[str, Any]:
        rules = game.rules
        is_ppo = self.algo == "ppo"
        is_long = rules.last_step >= LONG_EPISODE and not rules.picks
        has_few_episodes = is_ppo and is_long and budget <= FEW_STEPS
        stride = STRIDE if is_long else 1
        if has_few_episodes:
            stride = max(rules.last_step // LONG_EPISODE, stride)
        waits = rules.last_step / (self.stride or stride) / (2 if has_few_episodes else 5)
        defaults: dict[str, Any] = SHARED | DEFAULTS[self.algo]
        defaults |= {
            "total_steps": TOTAL_STEPS[self.algo][is_long],
            "stride": stride,
            "start_bias": -math.log(max(waits, 1)),
            "reward_scale": 10 / rules.scale,
        }
        if has_few_episodes:
            defaults |= PPO_ON_FEW_EPISODES
        if has_few_episodes and game.classifier.fill is not None:  # a fill misleads its confidence
            defaults["smoothing"] = 0.0
        if rules.picks:
            defaults |= WITH_PATCHES[self.algo] | {
                "total_steps": PATCH_STEPS[self.algo],
                "width": 128,
                "smoothing": 0.7,
                "start_bias": math.log((rules.picks + 1) / 6),  # a chance of 1 in 7
            }
        if rules.units.names:
            defaults |= WITH_TABLES[self.algo]
        if game.classifier.is_blind:
            defaults["smoothing"] = 0.0
            if is_ppo:
                defaults |= PPO_WITHOUT_CLASSIFIER
                defaults |= {} if rules.picks else PPO_WITHOUT_CLASSIFIER_OR_PICKS
        elif rules.units.names and not game.classifier.is_exact:
            defaults |= WITH_FITTED_TABLES[self.algo]
            if is_ppo and not rules.reward.answers_top and self.imitation != 0:
                defaults |= PPO_WITH_UNEQUAL_COSTS
        return defaults

    def _with_smaller_rollouts(self, full: Any) -> "AgentConfig":
        """A small budget needs about as many updates as a large one."""
        most = max(full.total_steps // LEAST_ROLLOUTS, min(full.total_steps // 4, 64))
        is_ppo = self.algo == "ppo"
        while full.rollout > most:
            may_shorten = is_ppo and self.n_steps is None and full.n_steps > 2
            may_narrow = self.n_envs is None and full.n_envs > 1
            if may_narrow and (full.n_envs > full.n_steps or not may_shorten):
                full = replace(full, n_envs=full.n_envs // 2)
            elif may_shorten:
                full = replace(full, n_steps=full.n_steps // 2)
            else:
                break
            if is_ppo and self.batch_size is None:
                full = replace(full, batch_size=min(full.batch_size, max(full.rollout // 2, 2)))
        return full

    def continuing(self, stored: Mapping[str, Any]) -> "AgentConfig":
        """A run keeps what it began with, even if this release would choose otherwise."""
        kept: Any = {key: stored.get(key) for key in ("n_envs", "n_steps", "batch_size")}
        if stored and "imitation" not in stored:  # up to 0.4.0
            kept = {key: stored.get(key) for key in vars(self)} | {
                "imitation": 0,
                "total_steps": None,
            }
        return replace(self, **{k: each for k, each in kept.items() if getattr(self, k) is None})

    @property
    def rollout(self) -> int:
        """The steps between two updates of a completed config. A run takes whole rollouts."""
        return (self.n_envs or 1) * ((self.n_steps or 1) if self.algo == "ppo" else DQN_ROLLOUT)

    @property
    def sample(self) -> int:
        """How many traces set the scale of the inputs, for a completed config."""
        is_short = (self.total_steps or 0) * (self.stride or 1) < FEW_STEPS
        return FEW_TRACES if is_short else USUAL_TRACES

    def game_steps(self, steps: int, rules: Rules) -> int:
        """The most steps of the game itself that a run has used after so many of its own."""
        return steps * (self.stride or 1) + _steps_in(self.sample, rules)


def _steps_in(traces: int, rules: Rules) -> int:
    return traces * (rules.last_step // 2 + 1)
