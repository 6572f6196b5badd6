"""One episode on Python numbers: the single environment's fast path.

Each class repeats what `State` and the predictions do for the core. Read `Episodes.step` first.
"""

import copy
import math

import numpy as np

from revealgym.actions import FIRST_PATCH
from revealgym.episodes import Info, info_of
from revealgym.game import Game
from revealgym.observations import FEATURES
from revealgym.predictions.store import top_classes
from revealgym.state import action_mask, out_of_time


class TraceEpisode:
    """A position in a trace."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self._revealed = game.rules.revealed.tolist()
        self._last_step = game.rules.last_step
        self.taken = np.zeros(0, np.int32)

    def start(self, index: int, random: np.random.Generator | None) -> None:
        """`random` drew the index, and will draw the next ones. Without it, they count upward."""
        store = self._game.store
        if store.keeps and not store.ready[index]:
            store.ensure(self._likely_next(index, random))
        if store.keeps:
            trace = store.observations[index]
            top = store.predictions[index]
        else:
            trace = store.take(np.array(index))
            top = top_classes(trace)
        trace, answers = self._game.timed(trace, top)
        self._trace = trace
        self._answers = answers.tolist()
        self._step = 0
        self.seen = self._revealed[0]
        self.answer = self._answers[0]
        if self._game.lengths is not None:
            self._last_step = min(self._game.rules.last_step, self._game.lengths.item(index))

    def reveal(self, action: int) -> bool:
        """Returns whether time is up."""
        self._step = step = self._step + 1
        self.seen = self._revealed[step]
        self.answer = self._answers[step]
        return step == self._last_step

    def info(self, index: int, label: int) -> Info:
        return info_of(index, self.seen, self.answer, label)

    def observe(self) -> np.ndarray:
        return self._trace[self._step].copy()

    def shown(self) -> np.ndarray:
        return self._game.rules.units.of_cell < self._step

    def _likely_next(self, index: int, random: np.random.Generator | None) -> np.ndarray:
        """`index` and the examples that later resets will want, to fill one classifier pass."""
        size = len(self._game)
        batch = self._game.classifier.batch
        if random is None:
            later = np.arange(index + 1, index + 4 * batch) % size
        else:
            later = copy.deepcopy(random).integers(size, size=4 * batch)
        return np.append(index, later[~self._game.store.ready[later]][: batch - 1])


class PickingEpisode:
    """The units taken so far, and what the classifier makes of them."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self._rules = game.rules
        self._reader = game.split_classifier.reader(game.rules, 1)
        self._first_mask = action_mask(game.rules, np.ones(game.rules.picks, bool))
        self._nothing = game.rules.untimed.item(0)
        self._prices = game.rules.units.prices.tolist()
        self.taken = np.zeros(game.rules.picks, np.int32)
        self._observation = np.zeros(game.observation_size, np.float32)

    def start(self, index: int, random: np.random.Generator | None) -> None:
        self._example = self._game.inputs[index]
        self._step = 0
        self.seen = self._nothing
        self.taken[:] = 0
        self._observation[:] = 1
        self._leader = -1
        self._mask = self._first_mask.copy()
        self._predict(self._reader.prior)

    def reveal(self, action: int) -> bool:
        rules = self._rules
        unit = int(action) - FIRST_PATCH
        if unit < 0 or not self._mask.item(FIRST_PATCH + unit):
            order = np.arange(rules.picks) if rules.has_budget else rules.units.order
            unit = order.item(self._mask[FIRST_PATCH + order].argmax())
        self._step += 1
        self.seen += self._prices[unit]
        self.taken[unit] = self._step
        self._observation[rules.classes + unit] = self._mask[FIRST_PATCH + unit] = 0
        if rules.has_budget:
            self._mask = action_mask(rules, self.taken == 0)
        self._predict(self._reader.read_one(self._example, self.taken, unit))
        return bool(out_of_time(rules, self.taken, self._step, self.seen))

    def info(self, index: int, label: int) -> Info:
        return info_of(index, self.seen, self.answer, label) | {"action_mask": self._mask.copy()}

    def observe(self) -> np.ndarray:
        return self._observation.copy()

    def shown(self) -> np.ndarray:
        return self.taken[self._rules.units.of_cell] > 0

    def _predict(self, probabilities: np.ndarray) -> None:
        rules = self._rules
        values = probabilities.tolist()
        seen = self.seen
        *_, second, top = sorted(values)
        leader = values.index(top)
        if leader != self._leader:
            self._leader = leader
            self._since = seen
        entropy = -sum([p * math.log(p) for p in values if p]) / math.log(rules.classes)
        self._observation[: rules.classes] = probabilities
        self._observation[-FEATURES:] = (
            seen / rules.total,
            top,
            top - second,
            min(max(entropy, 0), 1),
            (seen - self._since) / rules.total,
            rules.along_line(seen),
        )
        self.answer = leader if rules.reward.answers_top else int(rules.answer(probabilities, seen))
