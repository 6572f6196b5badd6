"""Stop once the top class has been stable for a while."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from revealgym.errors import check_integer, check_number
from revealgym.game import Game
from revealgym.ids import parts_of
from revealgym.observations import MARGIN, TOP, probabilities_of, starts_of
from revealgym.policies.base import Method, Savable
from revealgym.policies.methods.levels import Stops
from revealgym.policies.offline import Endings, Sweep, first_reaching, fitting_endings, sweep
from revealgym.rules import Rules, predict

NO_VOTE = -1
SHARES = (0.4, 0.6, 0.8, 1.0)  # of a window, that must agree
MARGINS = np.linspace(0, 0.9, 10)  # as quantiles of the leads that occur
HYSTERESES = (0.0, 0.02, 0.05, 0.1, 0.2, 0.4)
SIZES, FEWER_SIZES = 24, 8  # of windows and warm-ups to try; the latter where traces are long
LEAST_GAIN = 2e-4  # as a share of the stakes, for a setting to be worth changing
FINALISTS = 5  # of a search on a sample, which then meet all the examples


@dataclass
class SlidingWindow(Savable):
    """Commit when the top class was also top in at least `votes` of the previous `window` steps.

    Steps before the episode cast no vote, so the earliest commit is at step `votes`. A tie goes to
    the lowest class, as in the game, and counts as its vote. Two classes that alternate get half
    the votes each, so they never commit if `votes` is over half the window.

    Args:
        window: How many previous steps vote.
        votes: How many of them must agree with this one.
        warmup: Never commit before this step.
        floor: Never commit while the top probability is below this.
        margin: A step with a smaller lead than this neither votes nor commits. Any positive
            margin rules out ties.
        hysteresis: Votes go to a leader, which another class unseats only by leading it by this
            much. A commit needs the leader to be the top class.
    """

    window: int
    votes: int
    warmup: int = 0
    floor: float = 0.0
    margin: float = 0.0
    hysteresis: float = 0.0
    kind = "sliding-window"

    def __post_init__(self) -> None:
        self.window = check_integer("window", self.window, 1, 2**16)
        self.votes = check_integer("votes", self.votes, 1, self.window)
        self.warmup = check_integer("warmup", self.warmup, 0)
        for name in ("floor", "margin", "hysteresis"):
            setattr(self, name, check_number(name, getattr(self, name), 0, 1))
        self._start(0)

    def reset(self, rules: Rules, episodes: int) -> None:
        super().reset(rules, episodes)
        self._start(episodes)

    def _start(self, episodes: int) -> None:
        self._step = np.zeros(episodes, np.int64)
        self._leader = np.full(episodes, NO_VOTE)
        self._past = np.full((self.window, episodes), NO_VOTE, np.int16)

    def act(self, observations: np.ndarray) -> np.ndarray:
        if len(observations) != len(self._step):
            self._start(len(observations))
        new = np.flatnonzero(starts_of(observations, self._rules))
        self._step[new] = 0
        self._past[:, new] = NO_VOTE
        self._leader[new] = NO_VOTE

        top = predict(probabilities_of(observations, self._rules))
        self._leader, vote, may_commit = self._vote(observations, top, self._leader)
        agreeing = (self._past == vote).sum(0, dtype=np.int32)
        commit = may_commit & (agreeing >= self.votes) & (self._step >= self.warmup)
        commit &= observations[:, TOP] >= np.float32(self.floor)
        self._past[self._step % self.window, np.arange(len(vote))] = vote
        self._step += 1
        return commit.astype(np.int64)

    def ballots(
        self, traces: np.ndarray, top: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Along whole traces: each step's vote, and whether it may commit, both (images, steps).

        `top` holds the top classes, if they are known already.
        """
        top = predict(probabilities_of(traces, self._rules)) if top is None else top
        if not self.hysteresis:  # no step depends on the one before
            return self._vote(traces, top, top)[1:]
        leader = np.full(len(traces), NO_VOTE)
        steps = []
        for observations, classes in zip(traces.swapaxes(0, 1), top.T, strict=True):
            leader, *ballot = self._vote(observations, classes, leader)
            steps.append(ballot)
        votes, may_commit = zip(*steps, strict=True)
        return np.stack(votes, 1), np.stack(may_commit, 1)

    def _vote(
        self, observations: np.ndarray, top: np.ndarray, leader: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The new leader, this step's vote, and whether this step may commit."""
        top = top.astype(np.int16)
        if self.hysteresis:
            lead = observations[:, TOP] - observations[np.arange(len(top)), leader]
            leader = np.where((leader == NO_VOTE) | (lead >= self.hysteresis), top, leader)
        else:
            leader = top
        clear = observations[..., MARGIN] >= self.margin
        return leader, np.where(clear, leader, NO_VOTE).astype(np.int16), clear & (leader == top)


def calibrate_sliding_window(
    game: Game,
    limit: int | None = None,
    *,
    candidates: Sequence[SlidingWindow] | None = None,
    floors: np.ndarray | None = None,
) -> SlidingWindow:
    """Find the window and the confidence floor that earn the most.

    Args:
        game: The game, on the split to fit on.
        limit: Use only this many examples. By default, all of the split.
        candidates: The windows to try. By default, a search moves each setting in turn.
        floors: The floors to try with each, if not all.

    Returns:
        The tuned policy.
    """
    endings = fitting_endings(game, limit)
    stops = Stops.of(endings.payoffs())
    if not candidates:
        candidates = _Tuner(endings, stops, stops.sample, floors).search()
    tuner = _Tuner(endings, stops, slice(None), floors)
    best = max(candidates, key=tuner.reward)
    return replace(best, floor=tuner.tuned(best)[1]).tuned_for(game)


class _Tuner:
    """Finds each window's best floor on some of the examples."""

    def __init__(
        self, endings: Endings, stops: Stops, examples: slice, floors: np.ndarray | None
    ) -> None:
        self._endings = endings
        self._stops = stops
        self._examples = examples
        self._floors = floors
        self._stability = _Stability(endings.traces[examples], endings.top[examples])
        self._found: dict[tuple[Any, ...], tuple[float, float]] = {}

    def tuned(self, policy: SlidingWindow) -> tuple[float, float]:
        """The reward with the best floor, and that floor."""
        key = astuple(policy)
        if key not in self._found:
            scores = self._stability.scores(policy)
            self._found[key] = self._stops.best_level(scores, 1, self._examples, self._floors)
        return self._found[key]

    def reward(self, policy: SlidingWindow) -> float:
        return self.tuned(policy)[0]

    def search(self) -> list[SlidingWindow]:
        """Start from a grid, and move one setting at a time over its whole range."""
        rules = self._endings.rules
        is_sampled = self._examples.step > 1
        sizes = np.geomspace(1, rules.last_step, FEWER_SIZES if is_sampled else SIZES)
        sizes = np.unique(sizes.round()).astype(int).tolist()
        leads = self._endings.traces[self._examples, 1:, MARGIN]
        margins = [0, *np.quantile(leads, MARGINS[1 :: 1 + is_sampled]).round(4).tolist()]
        shares = SHARES[1::2] if is_sampled else SHARES
        best = max((_sized(size, share) for size in sizes for share in shares), key=self.reward)
        while True:
            start = best
            for setting, values in (
                ("warmup", [0, *sizes]),
                ("margin", margins),
                ("window", sizes),
                ("votes", [round(share * best.window) for share in SHARES]),
                ("hysteresis", HYSTERESES[:: 1 + is_sampled]),
            ):
                challenger = max(_changed(best, setting, values), key=self.reward)
                if self.reward(challenger) > self.reward(best) + LEAST_GAIN * rules.scale:
                    best = challenger
            if best is start:
                break
        ranked = sorted(self._found, key=lambda key: -self._found[key][0])
        return [best, *(SlidingWindow(*key) for key in ranked[: FINALISTS * is_sampled])]


def _sized(window: int, share: float) -> SlidingWindow:
    return SlidingWindow(window, max(round(share * window), 1))


def _changed(policy: SlidingWindow, setting: str, values: Sequence[Any]) -> Iterator[SlidingWindow]:
    """The policy with each of these values, and with some next to its own."""
    own = getattr(policy, setting)
    if isinstance(own, int):
        values = [*values, own - 1, own + 1, round(0.75 * own), round(1.4 * own)]
    for value in values:
        if setting == "window":
            sized = _sized(max(value, 1), policy.votes / policy.window)
            yield replace(policy, window=sized.window, votes=sized.votes)
        elif setting == "votes":
            yield replace(policy, votes=min(max(value, 1), policy.window))
        else:
            yield replace(policy, **{setting: max(value, 0)})


class _Stability:
    """Where windows allow a commit along some traces. Arrays are (steps, examples)."""

    def __init__(self, traces: np.ndarray, top: np.ndarray) -> None:
        self._traces = traces
        self._top = top
        self._confidence = np.ascontiguousarray(traces[..., TOP].T)
        self._ballots = lru_cache(2)(self._count_ballots)
        self._agreeing = lru_cache(4)(self._count_agreeing)

    def scores(self, policy: SlidingWindow) -> np.ndarray:
        """The top probability where the policy would commit but for its floor, and else -1."""
        voting = policy.margin, policy.hysteresis
        is_stable = self._ballots(*voting)[1] & (
            self._agreeing(voting, policy.window) >= policy.votes
        )
        is_stable[: policy.warmup] = False
        return np.where(is_stable, self._confidence, np.float32(-1))

    def _count_ballots(self, margin: float, hysteresis: float) -> list[np.ndarray]:
        policy = SlidingWindow(1, 1, margin=margin, hysteresis=hysteresis)
        return [np.ascontiguousarray(each.T) for each in policy.ballots(self._traces, self._top)]

    def _count_agreeing(self, voting: tuple[float, float], window: int) -> np.ndarray:
        """How many of the previous `window` votes equal each step's own."""
        votes = self._ballots(*voting)[0]
        count = np.zeros(votes.shape, np.min_scalar_type(window))
        for lag in range(1, min(window + 1, len(votes))):
            count[lag:] += (votes[lag:] == votes[:-lag]).view(np.uint8)  # saves a cast
        return count


def sweep_sliding_window(
    game: Game, candidates: Sequence[SlidingWindow], floors: np.ndarray, limit: int | None = None
) -> Sweep:
    """Outcomes of each candidate with each floor in place of its own, (candidates, floors)."""

    def stops(chunk: Endings) -> Iterator[np.ndarray]:
        stability = _Stability(chunk.traces, chunk.top)
        for policy in candidates:
            yield first_reaching(np.ascontiguousarray(stability.scores(policy).T), floors)

    return sweep(game, limit, stops)


METHODS = [
    Method(
        "sliding-window-30-of-50",
        "stops once its top class was top in 30 of the last 50 steps",
        SlidingWindow,
        lambda game, limit: SlidingWindow(50, 30),
        by_default=lambda game: (
            not parts_of(game.env_id).steps
        ),  # its few steps hold no such window
    ),
    Method(
        "sliding-window",
        "stops once its top class has been stable, with tuned settings",
        SlidingWindow,
        calibrate_sliding_window,
    ),
]
