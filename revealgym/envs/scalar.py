"""One episode on Python numbers: the single environment's fast path.

Each class repeats what `State` and the beliefs do for the core. Read `Episodes.step` first.
"""

import copy
import math

import numpy as np

from revealgym.actions import FIRST_PATCH
from revealgym.beliefs.store import top_classes
from revealgym.game import Game
from revealgym.observations import FEATURES
from revealgym.state import action_mask, out_of_time


class TableEpisode:
    """A position in a trace."""

    mask = None

    def __init__(self, game: Game) -> None:
        self._game, self._revealed = game, game.rules.revealed.tolist()
        self._last_step, self.taken = game.rules.last_step, np.zeros(0, np.int32)

    def start(self, index: int, random: np.random.Generator | None) -> None:
        """`random` drew the index, and will draw the next ones. Without it, they count upward."""
        store = self._game.store
        if store.keeps and not store.ready[index]:
            store.ensure(self._likely_next(index, random))
        if store.keeps:
            trace, top = store.observations[index], store.predictions[index]
        else:
            top = top_classes(trace := store.take(np.array(index)))
        trace, answers = self._game.timed(trace, top)
        self._trace, self._answers = trace, answers.tolist()
        self._step, self.seen, self.answer = 0, 0, self._answers[0]

    def reveal(self, action: int) -> bool:
        """Returns whether time is up."""
        self._step = step = self._step + 1
        self.seen, self.answer = self._revealed[step], self._answers[step]
        return step == self._last_step

    def observe(self) -> np.ndarray:
        return self._trace[self._step].copy()

    def visible(self) -> np.ndarray:
        return self._game.rules.order.visible(self.seen)

    def _likely_next(self, index: int, random: np.random.Generator | None) -> np.ndarray:
        """`index` and the images that later resets will want, to fill one classifier pass."""
        size, batch = len(self._game), self._game.classifier.batch
        if random is None:
            later = np.arange(index + 1, index + 4 * batch) % size
        else:
            later = copy.deepcopy(random).integers(size, size=4 * batch)
        return np.append(index, later[~self._game.store.ready[later]][: batch - 1])


class PatchEpisode:
    """The patches taken so far, and what the classifier makes of them."""

    def __init__(self, game: Game) -> None:
        self._game, self._rules = game, game.rules
        self._reader = game.classifier.reader(game.rules, 1)
        self._sizes = game.rules.order.sizes.tolist()
        self.taken = np.zeros(game.rules.patches, np.int32)
        self._observation = np.zeros(game.observation_size, np.float32)

    def start(self, index: int, random: np.random.Generator | None) -> None:
        self._image, self._step, self.seen = self._game.images[index], 0, 0
        self.taken[:], self._observation[:], self._leader = 0, 1, -1
        self._mask = action_mask(self.taken)
        self._believe(self._reader.prior)

    def reveal(self, action: int) -> bool:
        rules, patch = self._rules, int(action) - FIRST_PATCH
        if patch < 0 or self.taken.item(patch):
            patch = rules.order.units.item(self.taken[rules.order.units].argmin())
        self._step, self.seen = self._step + 1, self.seen + self._sizes[patch]
        self.taken[patch] = self._step
        self._observation[rules.classes + patch] = self._mask[FIRST_PATCH + patch] = 0
        self._believe(self._reader.read_one(self._image, self.taken, patch))
        return bool(out_of_time(rules, self.taken, self._step, self.seen))

    @property
    def mask(self) -> np.ndarray:
        return self._mask.copy()

    def observe(self) -> np.ndarray:
        return self._observation.copy()

    def visible(self) -> np.ndarray:
        return self.taken[self._rules.order.unit_of] > 0

    def _believe(self, probabilities: np.ndarray) -> None:
        rules, values, seen = self._rules, probabilities.tolist(), self.seen
        *_, second, top = sorted(values)
        if (leader := values.index(top)) != self._leader:
            self._leader, self._since = leader, seen
        entropy = -sum([p * math.log(p) for p in values if p]) / math.log(rules.classes)
        self._observation[: rules.classes] = probabilities
        self._observation[-FEATURES:] = (
            seen / rules.pixels,
            top,
            top - second,
            min(max(entropy, 0), 1),
            (seen - self._since) / rules.pixels,
            seen % rules.order.line / rules.order.line,
        )
        self.answer = (
            leader if rules.scoring.answers_top else int(rules.answer(probabilities, seen))
        )
