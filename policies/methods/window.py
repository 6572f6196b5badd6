"""Stop once the top class has been stable for a while."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from revealgym.errors import check_integer, check_number
from revealgym.game import Game
from revealgym.ids import parts_of
from revealgym.observations import MARGIN, TOP, probabilities_of, starts_of
from revealgym.policies.base import Method, Savable
from revealgym.policies.offline import Endings, Sweep, sweep
from revealgym.rules import Rules, predict

NO_VOTE = -1
FLOORS = np.arange(0, 20) / 20
# As shares of the episode, so that the grids suit any image and step size.
WINDOW_SHARES = (1 / 400, 1 / 80, 1 / 32, 1 / 14)
VOTE_SHARES = (0.6, 1.0)
WARMUP_SHARES = (0, 1 / 28, 1 / 14, 1 / 7)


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

    def __call__(self, observations: np.ndarray) -> np.ndarray:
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
    floors: np.ndarray = FLOORS,
) -> SlidingWindow:
    """Find the window and the confidence floor that earn the most.

    Args:
        game: The game, on the split to fit on.
        limit: Use only this many examples. By default, all of the split.
        candidates: The windows to try. By default, a grid of sizes, votes and warm-ups.
        floors: The floors to try with each.

    Returns:
        The tuned policy.
    """
    candidates = candidates or window_grid(game.rules.last_step)
    which, floor = sweep_sliding_window(game, candidates, limit, floors=floors).best
    return replace(candidates[which], floor=float(floors[floor])).tuned_for(game)


def window_grid(steps: int, warmups: Sequence[float] = WARMUP_SHARES) -> list[SlidingWindow]:
    windows = [max(round(share * steps), 1) for share in WINDOW_SHARES]
    grid = {
        (window, max(round(votes * window), 1), round(warmup * steps))
        for window, votes, warmup in product(windows, VOTE_SHARES, warmups)
    }
    return [SlidingWindow(*settings) for settings in sorted(grid)]


def sweep_sliding_window(
    game: Game,
    candidates: Sequence[SlidingWindow],
    limit: int | None = None,
    *,
    floors: np.ndarray = FLOORS,
) -> Sweep:
    """Outcomes of each candidate with each floor in place of its own, (candidates, floors)."""

    def stops(chunk: Endings) -> Iterator[np.ndarray]:
        top = chunk.traces[..., TOP].copy()
        ballots = {}
        agreeing = {}
        sure = np.stack([_as_bits(top >= floor) for floor in floors.astype(top.dtype)], 1)
        for policy in candidates:
            voting = policy.margin, policy.hysteresis
            if voting not in ballots:
                ballots[voting] = policy.ballots(chunk.traces, chunk.top)
            votes, may_commit = ballots[voting]
            if (voting, policy.window) not in agreeing:
                agreeing[voting, policy.window] = _agreeing(votes, policy.window)
            stable = may_commit & (agreeing[voting, policy.window] >= policy.votes)
            stable[:, : policy.warmup] = False
            yield _first_bit(sure & _as_bits(stable)[:, None])

    return sweep(game, limit, stops)


def _as_bits(allowed: np.ndarray) -> np.ndarray:
    """The steps that may end an episode, eight to a byte. The last step always does."""
    allowed[:, -1] = True
    return np.packbits(allowed, axis=1, bitorder="little")


def _first_bit(bits: np.ndarray) -> np.ndarray:
    byte = bits.astype(bool).argmax(-1)
    value = np.take_along_axis(bits, byte[..., None], -1)[..., 0]
    return 8 * byte + np.bitwise_count((value - 1) & ~value)  # the zeros below its lowest one


def _agreeing(votes: np.ndarray, window: int) -> np.ndarray:
    """How many of the previous `window` votes equal each step's own."""
    count = np.zeros(votes.shape, np.min_scalar_type(window))
    for lag in range(1, min(window + 1, votes.shape[1])):
        count[:, lag:] += (votes[:, lag:] == votes[:, :-lag]).view(np.uint8)  # saves a cast
    return count


METHODS = [
    Method(
        "sliding-window-30-of-50",
        SlidingWindow,
        lambda game, limit: SlidingWindow(50, 30),
        by_default=lambda game: (
            not parts_of(game.env_id).steps
        ),  # its few steps hold no such window
    ),
    Method("sliding-window", SlidingWindow, calibrate_sliding_window),
]
