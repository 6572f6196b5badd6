"""Score a policy, or the bound that no policy can reach."""

from typing import Any

import numpy as np

from revealgym.game import Game, make_game
from revealgym.observations import probabilities_of
from revealgym.policies import as_policy
from revealgym.policies.offline import correctness, payoffs
from revealgym.policies.playing import Result, play
from revealgym.rules import predict


def evaluate(
    policy: Any,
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
    """Stop at the first right answer. It reads the label, so it is a bound and not a policy."""
    stops, predictions = [], []
    for traces, labels in game.chunks(limit):
        correct = correctness(traces, labels)
        stops.append((payoffs(correct, game.rules) + correct).argmax(1))
        predictions.append(predict(probabilities_of(traces[np.arange(len(traces)), stops[-1]])))
    return Result.of(game, np.concatenate(stops), np.concatenate(predictions), slice(limit))
