"""Score a policy, or the bound that no policy can reach."""

from typing import Any

import numpy as np

from revealgym.game import Game, make_game
from revealgym.policies import as_policy
from revealgym.policies.offline import endings
from revealgym.policies.playing import Result, play


def evaluate(
    policy: object,
    env_id: str = "PixelReveal-v0",
    split: str = "test",
    *,
    limit: int | None = None,
    **keywords: Any,
) -> Result:
    """Play every image of the split exactly once, on the observations of the environment.

    Args:
        policy: A `Policy`, a Stable-Baselines3 model, or a function from a batch of observations
            to a batch of actions.
        env_id: The environment.
        split: "train", "val" or "test".
        limit: Play only this many images, from the first on.
        **keywords: The environment's.
    """
    name = getattr(policy, "__name__", type(policy).__name__)
    return play({name: as_policy(policy)}, make_game(env_id, split=split, **keywords), limit)[name]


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
        parts.append(Result(payoffs[at], game.rules.revealed[stops], answers, chunk.labels))
    return Result.joined(parts)
