"""A built-in policy under a hard budget, of which it spends all that it may."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from revealgym.actions import COMMIT, WAIT
from revealgym.game import Game
from revealgym.observations import probs_in
from revealgym.policies.base import Policy
from revealgym.policies.interfaces import Interface
from revealgym.policies.methods.looking import Looker
from revealgym.policies.methods.network import NetworkPolicy
from revealgym.policies.playing import Result, act
from revealgym.rules import Rules
from revealgym.spec import GameSpec, Observations, View


class Spending(Policy):
    """It never commits. Where the policy would, it takes its next choice or else it waits."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self.memoryless = policy.memoryless

    def reset(self, rules: Rules, episodes: int) -> None:
        self._policy.reset(rules, episodes)

    def check(self, game: GameSpec, given: Interface | None = None) -> None:
        self._policy.transferred().check(game, given)

    def differences(self, game: GameSpec) -> dict[str, str]:
        return {}  # it was fitted for this game, under the largest budget

    def out_of_fold(self, game: GameSpec, examples: np.ndarray) -> list[tuple[Policy, np.ndarray]]:
        return [(Spending(each), own) for each, own in self._policy.out_of_fold(game, examples)]

    def has_seen(self, game: Game) -> bool:
        return self._policy.has_seen(game)

    def observation_in(self, game: GameSpec) -> View:
        return self._policy.observation_in(game)

    def __call__(self, observations: Observations) -> np.ndarray:
        policy = self._policy
        if isinstance(policy, Looker):
            return policy.look(observations)
        if isinstance(policy, NetworkPolicy) and policy.rules.picks:
            scores = policy.scores(observations, probs_in(observations, policy.rules))
            scores[:, COMMIT : COMMIT + 1] = scores[:, policy.rules.first_answer :] = -np.inf
            return scores.argmax(1)
        actions = policy(observations)
        return np.where(policy.rules.stops(actions), WAIT, actions)


def takes_one_path(rules: Rules) -> bool:
    """Whether a smaller budget only cuts the same choices short, as it does under equal prices."""
    return bool(rules.picks and not np.ptp(rules.units.prices))


def spend(policy: Policy, game: Game, stops: Sequence[int], limit: int | None) -> list[Result]:
    """How its episodes would end after each of these rising numbers of steps, from one walk."""
    policy.check(game)
    results: list[list[Result]] = [[] for _ in stops]
    for part in game.parts(limit):
        episodes = game.episodes_on(part)
        state = episodes.state
        policy.reset(game.rules, len(part))
        for parts, stop in zip(results, stops, strict=True):
            while state.step[0] < stop:
                state.ended[:] = False
                episodes.step(act(policy, episodes))
            state.ended[:] = True
            result = Result.of(episodes, game.groups, with_probabilities=True)
            parts.append(replace(result, ran_out=state.ended.copy()))
    return list(map(Result.joined, results))
