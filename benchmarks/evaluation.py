"""Score a policy, or the bound that no policy can reach."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from revealgym.classifiers.own.declarations import DECLARE
from revealgym.config import GameConfig
from revealgym.data.shifts import Transform
from revealgym.errors import RevealError, check_integer, warn
from revealgym.game import Game
from revealgym.policies import Policy, as_policy, load_policy
from revealgym.policies.exact import value_of
from revealgym.policies.foreign.wrapped import Behind, Wrapper
from revealgym.policies.loading import seeds_in
from revealgym.policies.methods.optimal import best_value
from revealgym.policies.offline import endings
from revealgym.policies.playing import Result, play


def evaluate(
    policy: object,
    env_id: str | Game = "PixelReveal-v0",
    split: str | None = None,
    *,
    limit: int | None = None,
    wrappers: Sequence[Wrapper] = (),
    sample: bool = False,
    seed: int = 0,
    transform: Transform | None = None,
    transfer: bool = False,
    **keywords: Any,
) -> Result:
    """Play every example of the split exactly once, on the observations of the environment.

    Args:
        policy: Anything that `as_policy` takes, or a path that `load_policy` takes, such as the
            folder of an agent.
        env_id: The environment's id, or a `Game`.
        split: "train", "val" or "test". By default "test", or the split of a `Game`.
        limit: Play only this many examples, from the first on. Of a split that is ordered by
            class, a seeded sample of every class.
        wrappers: Functions from an environment to a wrapped one, innermost first. The policy plays
            behind them, and is still paid the game's own reward.
        sample: Draw the agent's actions from its distribution, in place of the likeliest.
        seed: Seeds those draws.
        transform: A function from the array of all the split's examples to changed ones, such as
            blurred images. Nothing is fitted on those.
        transfer: Play a policy that was learnt or certified in another game.
        **keywords: Those of the environment, which `Game` lists.

    Returns:
        How each episode ended.
    """
    name = getattr(policy, "__name__", type(policy).__name__)
    first, *others = policies_in(policy, bool(keywords.get("trust")))
    if others:
        raise RevealError(f"{policy} holds several seeds: give one, or give them all to benchmark")
    player = prepared(first, wrappers, seed if sample else None, transfer, keywords)
    game = game_for(env_id, split, keywords, evaluate)
    if transform is not None:
        game = game.transformed(transform)
    result = play({name: player}, game, limit)[name]
    if game.may_be_known:
        warn(f"the classifier may have been trained on these {game.split} images: {DECLARE}")
    warn_if_it_never_commits(name, player, result)
    return result


def game_for(
    env_id: str | Game, split: str | None, keywords: Mapping[str, Any], caller: Callable[..., Any]
) -> Game:
    if not isinstance(env_id, Game):
        return Game(GameConfig.of({**keywords, "split": split or "test"}, env_id, caller))
    if ignored := sorted(keywords.keys() - {"trust", "render_mode"}):
        raise RevealError(f"a game has its own keywords: give it or {ignored[0]}=, not both")
    return env_id if split in (None, env_id.split) else env_id.on(split)


def policies_in(source: object, trust: bool) -> list[Policy]:
    """One policy, or one for each seed in a folder from `train-agent --seeds`."""
    if isinstance(source, str | os.PathLike):
        return [load_policy(each, trust=trust) for each in seeds_in(os.fspath(source))]
    return [as_policy(source)]


def prepared(
    policy: Policy,
    wrappers: Sequence[Wrapper],
    seed: int | None,
    transfer: bool,
    keywords: Mapping[str, Any],
) -> Policy:
    """With a `seed`, it draws its actions."""
    if seed is not None:
        policy = policy.sampling(check_integer("seed", seed, 0))
    if transfer:
        policy = policy.transferred()
    policy = Behind.of(policy, wrappers)
    return policy.rendering(keywords.get("render_mode")) if isinstance(policy, Behind) else policy


def warn_if_it_never_commits(name: str, policy: Policy, result: Result) -> None:
    if policy.is_random or result.ran_out is None or not result.ran_out.all():
        return
    try:
        policy.sampling(0)
    except RevealError:
        return
    warn(
        f"the likeliest action of {name} is never to commit, so every episode ran to its end. In "
        "training it drew its actions: score it so with sample=True or --sample"
    )


def regret(policy: object, game: Game) -> float:
    """How far a deterministic policy's expected reward is below the optimum, with no sampling.

    Args:
        policy: Anything that `as_policy` takes.
        game: A game whose data is a `revealgym.data.diagnosis`.

    Returns:
        The optimal expected reward, minus the policy's.
    """
    return best_value(game) - value_of(as_policy(policy), game)


def hindsight(game: Game, limit: int | None = None) -> Result:
    """Stop at the best-paid step. It reads the label, so it is a bound and not a policy.

    It follows the game's order: on PatchReveal-v0 it bounds only policies that wait or commit.

    Args:
        game: The game, on the split to score.
        limit: Use only this many examples, as in `evaluate`.

    Returns:
        How each episode would end.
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
