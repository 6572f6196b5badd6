"""What the policies share that rank the units and stop at a threshold."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self, TypeVar, cast

import numpy as np

from revealgym._support.progress import progress_bar
from revealgym.actions import COMMIT, FIRST_PATCH
from revealgym.episodes import Episodes
from revealgym.game import Game
from revealgym.observations import (
    FRACTION,
    TOP,
    free_units_of,
    masked_patches_of,
    probs_in,
    revealed_of,
)
from revealgym.policies.base import Savable
from revealgym.policies.methods.calls import shared_calls
from revealgym.policies.methods.threshold import ConfidenceThreshold, best_threshold
from revealgym.policies.playing import play
from revealgym.rules import Rules
from revealgym.spec import Observations

MOST_WALKS, MOST_STEPS = 10_000, 4_000_000  # that tune a threshold
LONG_WALK = 64  # steps

SomeLooker = TypeVar("SomeLooker", bound="Looker")


@dataclass(eq=False)
class Looker(Savable):
    """Reveal the best-ranked hidden unit, until `certainty` reaches a falling threshold.

    With `knows_costs`, it weighs what mistakes cost, and first takes every unit that is free.
    """

    threshold: float = field(default=1.0, kw_only=True)
    slope: float = field(default=0.0, kw_only=True)
    knows_costs: bool = field(default=False, kw_only=True)
    memoryless = True

    def __post_init__(self) -> None:
        self._stop = ConfidenceThreshold(self.threshold, self.slope)

    @abstractmethod
    def appeal(self, observations: Observations) -> np.ndarray:
        """A score for each unit. The highest is taken first."""

    def look(self, observations: Observations) -> np.ndarray:
        hidden = free_units_of(probs_in(observations, self._rules), self.rules)
        appeal = self.appeal(observations)
        if self.knows_costs and not self.rules.units.prices.all():
            appeal = np.where(self.rules.units.prices == 0, np.inf, appeal)
        return FIRST_PATCH + np.where(hidden, appeal, -np.inf).argmax(1)

    def certainty(self, observations: np.ndarray) -> np.ndarray:
        """1 minus the expected cost of answering now, as a share of what is at stake.

        Where all mistakes cost alike, that is the top probability.
        """
        rules = self.rules
        certainty = observations[:, TOP].copy()
        if not self.knows_costs:
            return certainty
        if not rules.reward.answers_top:
            probabilities = observations[:, : rules.classes]
            expected_cost = rules.expected_cost(probabilities, revealed_of(observations, rules))
            certainty = (1 - expected_cost / (probabilities @ rules.stakes)).astype(np.float32)
        if not rules.units.prices.all():
            free = masked_patches_of(observations, rules)[:, rules.units.prices == 0]
            certainty[free.any(1)] = -np.inf
        return certainty

    def __call__(self, observations: Observations) -> np.ndarray:
        probs = probs_in(observations, self._rules)
        score = self._stop.score(self.certainty(probs), probs[:, FRACTION])
        return np.where(score >= np.float32(self.threshold), COMMIT, self.look(observations))

    def ways_in(self, game: Game) -> list[Self]:
        """This policy's ways of choosing that are worth a try in a game."""
        return [replace(self, trained_on=game.provenance)]  # type: ignore[call-arg]

    def tuned(self, game: Game, limit: int | None, calls: int | None = None) -> Self:
        """What it has learnt about the units, put to the best use under this game's terms."""
        calls = calls or shared_calls(game, limit, 0, None, tuning_walks(game.rules))[1]
        return best_tuned(self.ways_in(game), game, limit, calls)

    def with_best_stop(self, game: Game, limit: int | None, calls: int | None = None) -> Self:
        """This policy with the threshold and slope that earn most along its own paths."""
        self.knows_costs = True
        steps = game.rules.picks + 1
        count = min(game.count(limit), MOST_WALKS, min(calls or MOST_STEPS, MOST_STEPS) // steps)
        with progress_bar("threshold", total=count * game.rules.picks, unit_scale=True) as bar:
            walks = [
                cast(Looker, walker)._walk(game.episodes_on(part[own]), bar.update)
                for part in game.parts(count)
                for walker, own in self.out_of_fold(game, part)
            ]
        longest = max(walk[0].shape[1] for walk in walks)
        certainty, fraction, pay = (
            np.concatenate([np.pad(a, ((0, 0), (0, longest - a.shape[1])), "edge") for a in arrays])
            for arrays in zip(*walks, strict=True)
        )
        threshold, slope = best_threshold(certainty, fraction, pay)
        return replace(self, threshold=threshold, slope=slope)

    def _walk(self, episodes: Episodes, advance: Callable[[int], object]) -> list[np.ndarray]:
        """Never commit. At each step: the certainty, the share seen, and a commit's pay."""
        state = episodes.state
        rules = episodes.rules
        labels = episodes.labels[state.index]
        steps = []
        best = -np.inf
        self.reset(rules, episodes.count)
        while True:
            observations = episodes.observe(view=self.observation_in(episodes.spec))
            probs = probs_in(observations, self._rules)
            answers = episodes.answers()
            certainty = self.certainty(probs)
            pay = rules.pay(labels, answers, state.seen)
            steps.append((certainty, probs[:, FRACTION].copy(), pay))
            if state.ended.all():
                break
            best = max(best, float(np.mean(pay)))
            if len(steps) > LONG_WALK and np.mean(rules.pay(labels, labels, state.seen)) < best:
                # Even right answers would now lose. An episode that goes on is charged for all.
                paid = np.full(len(labels), min(rules.total, rules.deadline or rules.total))
                steps.append((certainty, paid / rules.total, rules.pay(labels, answers, paid)))
                break
            episodes.step(self.look(observations))
            advance(episodes.count)
        return [np.stack(column, 1, dtype=column[0].dtype) for column in zip(*steps, strict=True)]


def price_weighings(rules: Rules) -> list[bool]:
    """Whether to weigh the prices. Both are tried where cheap units may crowd out a dear one."""
    prices = rules.units.prices[rules.units.prices > 0]
    may_crowd_out = rules.is_late(rules.total) and len(np.unique(prices)) > 1
    return [True, False] if may_crowd_out else [True]


def tuning_walks(rules: Rules) -> int:
    """Those that `best_tuned` takes: of two policies, each is tuned and then played."""
    return 4 if len(price_weighings(rules)) > 1 else 1


def best_tuned(
    lookers: Sequence[SomeLooker], game: Game, limit: int | None, calls: int
) -> SomeLooker:
    """Of one policy for each of `price_weighings`, the one that earns most at its best stop."""
    if len(lookers) == 1:
        return lookers[0].with_best_stop(game, limit, calls)
    steps = game.rules.picks + 1
    count = int(np.clip(calls // tuning_walks(game.rules) // steps, 1, MOST_WALKS))
    tuned = [looker.with_best_stop(game, limit, count * steps) for looker in lookers]
    results = play(dict(enumerate(tuned)), game, count)
    return tuned[max(results, key=lambda number: results[number].mean_reward)]


def for_the_price(gains: np.ndarray, rules: Rules) -> np.ndarray:
    """What is free of charge comes first."""
    prices = rules.units.prices
    return np.where(prices > 0, gains / np.where(prices > 0, prices, 1), 1e30)
