"""Score a policy, or the bound that no policy can reach."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from revealgym.config import GameConfig
from revealgym.errors import check_integer
from revealgym.game import Game
from revealgym.policies import as_policy
from revealgym.policies.exact import value_of
from revealgym.policies.foreign.wrapped import Behind, Wrapper
from revealgym.policies.methods.optimal import best_value
from revealgym.policies.offline import endings
from revealgym.policies.playing import Result, play


def evaluate(
    policy: object,
    env_id: str = "PixelReveal-v0",
    split: str = "test",
    *,
    limit: int | None = None,
    wrappers: Sequence[Wrapper] = (),
    sample: bool = False,
    seed: int = 0,
    transfer: bool = False,
    **keywords: Any,
) -> Result:
    """Play every example of the split exactly once, on the observations of the environment.

    Args:
        policy: A `Policy`, a Stable-Baselines3 model, or a function from a batch of observations
            to a batch of actions.
        env_id: The environment.
        split: "train", "val" or "test".
        limit: Play only this many examples, from the first on. Of a split that is ordered by
            class, a seeded sample of every class.
        wrappers: Functions from an environment to a wrapped one, innermost first. The policy plays
            behind them, and is still paid the game's own reward.
        sample: Draw the agent's actions from its distribution, in place of the likeliest.
        seed: Seeds those draws.
        transfer: Play a policy that was learnt or certified in another game.
        **keywords: The environment's.
    """
    name = getattr(policy, "__name__", type(policy).__name__)
    player = (
        as_policy(policy).sampling(check_integer("seed", seed, 0)) if sample else as_policy(policy)
    )
    if transfer:
        player = player.transferred()
    game = Game(GameConfig.of(keywords | {"split": split}, env_id, evaluate))
    return play({name: Behind.of(player, wrappers)}, game, limit)[name]


def regret(policy: object, game: Game) -> float:
    """How far a deterministic policy's expected reward is below the optimum, with no sampling.

    The game's data must be a `revealgym.data.diagnosis`.
    """
    return best_value(game) - value_of(as_policy(policy), game)


def hindsight(game: Game, limit: int | None = None) -> Result:
    """Stop at the best-paid step. It reads the label, so it is a bound and not a policy.

    It follows the game's order: on PatchReveal-v0 it bounds only policies that wait or commit.
    """
    parts = []
    for chunk in endings(game, limit):
        payoffs = chunk.payoffs()
        is_best = payoffs == payoffs.max(1, keepdims=True)
        stops = (is_best * (1 + chunk.correct)).argmax(1)  # on a tie, the first that is right
        at = np.arange(len(stops)), stops
        answers = chunk.answers[at].astype(np.int64)
        parts.append(
            Result(
                payoffs[at],
                game.rules.revealed[chunk.reached(stops[:, None])[:, 0]],
                answers,
                chunk.labels,
            )
        )
    indices = game.sample(limit)
    return replace(Result.joined(parts), indices=indices, groups=game.groups[indices])
