"""Three hand-made stopping rules."""

from dataclasses import dataclass

import numpy as np

from revealgym.errors import check_integer, check_number
from revealgym.observations import FRACTION, MARGIN, TOP, probabilities_of, revealed_of
from revealgym.policies.base import Policy
from revealgym.policies.temperature import StepTemperature, confidence_of
from revealgym.rules import Rules, predict

NO_VOTE = -1


@dataclass
class FixedK(Policy):
    """Commit once `k` pixels are visible."""

    k: int
    memoryless = True

    def __post_init__(self) -> None:
        self.k = check_integer("k", self.k, 0)

    def __call__(self, observations: np.ndarray) -> np.ndarray:
        return (revealed_of(observations, self.rules) >= self.k).astype(np.int64)


@dataclass
class ConfidenceThreshold(Policy):
    """Commit once the top probability reaches `threshold - slope * fraction revealed`.

    With a `temperature`, the probability is scaled first.
    """

    threshold: float
    slope: float = 0.0
    temperature: StepTemperature | None = None
    memoryless = True

    def __post_init__(self) -> None:
        self.slope = check_number("slope", self.slope, 0, 100)
        self.threshold = check_number("threshold", self.threshold, 0, 1 + self.slope)

    def __call__(self, observations: np.ndarray) -> np.ndarray:
        confidence = confidence_of(observations, self.temperature)
        score = self.score(confidence, observations[..., FRACTION])
        return (score >= np.float32(self.threshold)).astype(np.int64)

    def score(self, confidence: np.ndarray, fraction: np.ndarray) -> np.ndarray:
        """What must reach `threshold`."""
        return confidence + np.float32(self.slope) * fraction


@dataclass
class SlidingWindow(Policy):
    """Commit when the top class was also top in at least `votes` of the previous `window` steps.

    Steps before the episode cast no vote, so the earliest commit is at step `votes`. A tie goes to
    the lowest class, as in the game, and counts as its vote. Two classes that alternate get half
    the votes each, so they never commit if `votes` is over half the window.

    Args:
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
        new = observations[:, FRACTION] == 0
        self._step[new], self._past[:, new], self._leader[new] = 0, NO_VOTE, NO_VOTE

        self._leader, vote, may_commit = self._vote(observations, self._leader)
        agreeing = (self._past == vote).sum(0, dtype=np.int32)
        commit = may_commit & (agreeing >= self.votes) & (self._step >= self.warmup)
        commit &= observations[:, TOP] >= np.float32(self.floor)
        self._past[self._step % self.window, np.arange(len(vote))] = vote
        self._step += 1
        return commit.astype(np.int64)

    def ballots(self, traces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Along whole traces: each step's vote, and whether it may commit, both (images, steps)."""
        if not self.hysteresis:  # no step depends on the one before
            return self._vote(traces, np.array(NO_VOTE))[1:]
        leader, steps = np.full(len(traces), NO_VOTE), []
        for observations in traces.swapaxes(0, 1):
            leader, *ballot = self._vote(observations, leader)
            steps.append(ballot)
        votes, may_commit = zip(*steps, strict=True)
        return np.stack(votes, 1), np.stack(may_commit, 1)

    def _vote(
        self, observations: np.ndarray, leader: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The new leader, this step's vote, and whether this step may commit."""
        probabilities = probabilities_of(observations)
        top = predict(probabilities)
        if self.hysteresis:
            lead = observations[:, TOP] - probabilities[np.arange(len(top)), leader]
            leader = np.where((leader == NO_VOTE) | (lead >= self.hysteresis), top, leader)
        else:
            leader = top
        clear = observations[..., MARGIN] >= self.margin
        return leader, np.where(clear, leader, NO_VOTE).astype(np.int16), clear & (leader == top)
