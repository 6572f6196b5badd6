"""TEASER (Schäfer and Leser, 2020)."""

from dataclasses import dataclass, replace

import numpy as np

from revealgym._support.formats import Json
from revealgym.errors import RevealError, check_integer
from revealgym.game import Game
from revealgym.observations import MARGIN, probabilities_of, revealed_of
from revealgym.policies.base import Method
from revealgym.policies.methods.per_step import KernelPerStep, rbf
from revealgym.policies.offline import Endings, first_stop, fitting_endings
from revealgym.rules import Rules

NU = 0.05
STREAKS = range(1, 6)
MOST_SAMPLES = 1000  # for one step's SVM
TOLERANCE = 1e-3  # the solver's. Points this close to the boundary are inside it.
REJECTED = -1


@dataclass(eq=False)
class Teaser(KernelPerStep):
    """Commit once `streak` steps in a row are accepted with the same answer.

    A step is accepted if its one-class SVM finds it like the right answers at that step.

    Args:
        centres: Each step's support vectors, (steps, vectors, K + 1).
        weights: Their weights, (steps, vectors), padded with zeros.
        gammas: Each step's kernel coefficient.
        levels: What each step's weighted kernels must reach.
        streak: How many steps in a row must be accepted.
        trained_on: The signature of the game that it was fitted to, which another game is checked
            against.
    """

    centres: np.ndarray
    weights: np.ndarray
    gammas: np.ndarray
    levels: np.ndarray
    streak: int = 1
    trained_on: Json | None = None
    kind = "teaser"
    extra_features = 1

    def __post_init__(self) -> None:
        self.streak = check_integer("streak", self.streak, 1)
        super().__post_init__()
        if not self.gammas.shape == self.levels.shape == self.weights.shape[:1]:
            raise RevealError(f"gammas and levels must have shape {self.weights.shape[:1]}")
        self._start(0)

    def reset(self, rules: Rules, episodes: int) -> None:
        super().reset(rules, episodes)
        self._start(episodes)

    def _start(self, episodes: int) -> None:
        self._vote = np.full(episodes, REJECTED)
        self._run = np.zeros(episodes, np.int64)

    def act(self, observations: np.ndarray) -> np.ndarray:
        if len(observations) != len(self._run):
            self._start(len(observations))
        rules = self.rules
        steps = self.rows_for(observations)
        last = self.steps - 1
        features = _features(observations, rules)
        accepted = np.zeros(len(steps), bool)
        for step in np.unique(steps[steps > 0]):  # step 0 is rejected, so episodes start afresh
            accepted[steps == step] = self.accepts(features[steps == step], step)
        seen = revealed_of(observations, rules)
        vote = np.where(accepted, rules.answer(features[:, :-1], seen), REJECTED)
        self._run = _extended(self._run, self._vote, vote)
        self._vote = vote
        return ((self._run >= self.streak) | (steps == last)).astype(np.int64)

    def accepts(self, features: np.ndarray, step: int) -> np.ndarray:
        kernel = rbf(features, self.centres[step], self.gammas[step])
        return kernel @ self.weights[step] >= self.levels[step]


def fit_teaser(game: Game, limit: int | None = None) -> Teaser:
    """An SVM for each step, then the streak with the best harmonic mean of accuracy and earliness.

    So the reward has no say in when it stops, except through the answers.

    Args:
        game: The game, on the split to fit on.
        limit: Use only this many examples. By default, all of the split.

    Returns:
        The fitted policy.
    """
    from sklearn.svm import OneClassSVM  # type: ignore[import-untyped, unused-ignore]

    rules = game.rules
    endings = fitting_endings(game, limit)
    steps = rules.last_step + 1
    order = np.random.default_rng(0).permutation(len(endings.labels))
    gammas = np.ones(steps)
    levels = np.ones(steps)  # with no SVM, a step rejects all
    fitted = {}
    for step in range(1, rules.last_step):
        rows = order[(endings.correct[:, step] & endings.running(step))[order]][:MOST_SAMPLES]
        if len(rows) and np.ptp(endings.traces[:, step], axis=0).any():  # or else nothing is known
            right = _features(endings.traces[rows, step], rules).astype(np.float64)
            gammas[step] = 1 / (right.shape[1] * right.var() or 1)
            svm = OneClassSVM(gamma=gammas[step], nu=NU, tol=TOLERANCE).fit(right)
            levels[step] = svm.offset_[0] - TOLERANCE
            fitted[step] = svm.support_vectors_, svm.dual_coef_[0]

    size = max((len(vectors) for vectors, _ in fitted.values()), default=1)
    centres = np.zeros((steps, size, rules.classes + 1), np.float32)
    weights = np.zeros((steps, size))
    for step, (vectors, dual) in fitted.items():
        centres[step, : len(dual)] = vectors
        weights[step, : len(dual)] = dual
    policy = Teaser(centres, weights, gammas, levels, trained_on=game.provenance)
    return replace(policy, streak=_best_streak(policy, endings))


def _best_streak(policy: Teaser, endings: Endings) -> int:
    rules = endings.rules
    count = len(endings.labels)
    runs = np.zeros(endings.answers.shape, np.int32)
    vote = np.full(count, REJECTED)
    for step in range(1, rules.last_step):
        accepted = policy.accepts(_features(endings.traces[:, step], rules), step)
        before = vote
        vote = np.where(accepted, endings.answers[:, step].astype(int), REJECTED)
        runs[:, step] = _extended(runs[:, step - 1], before, vote)
    stops = np.stack([first_stop(runs >= streak) for streak in STREAKS], 1)
    _, accuracy, seen = endings.totals(stops) / count
    earliness = 1 - seen / rules.total
    return STREAKS[int((accuracy * earliness / np.maximum(accuracy + earliness, 1e-12)).argmax())]


def _extended(run: np.ndarray, before: np.ndarray, vote: np.ndarray) -> np.ndarray:
    """How many steps in a row were accepted with this step's answer."""
    return np.where(vote == REJECTED, 0, run * (vote == before) + 1)


def _features(observations: np.ndarray, rules: Rules) -> np.ndarray:
    return np.concatenate([probabilities_of(observations, rules), observations[..., [MARGIN]]], -1)


METHODS = [
    Method(
        "teaser",
        "stops once one answer was accepted several steps in a row (TEASER)",
        Teaser,
        fit_teaser,
        by_default=lambda game: False,
    )
]
