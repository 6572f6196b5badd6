"""Deploy a policy on one unlabelled example that arrives over time."""

import copy
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from revealgym.actions import COMMIT
from revealgym.beliefs.live import LiveBeliefs
from revealgym.classifiers.loading import without_data
from revealgym.data import fashion
from revealgym.episodes import NO_LABEL, Episodes
from revealgym.errors import RevealError
from revealgym.game import make_game
from revealgym.ids import id_of, parts_of
from revealgym.kinds.tables import Tables
from revealgym.policies.adapters import as_policy
from revealgym.policies.playing import act
from revealgym.spec import GameSpec, resolve

Answer = int | Literal["wait"]
ONLY = np.zeros(1, np.int64)  # slot, and example


class Stream:
    """Feed it pixels in the game's order. It answers "wait" or a class, as the environment would.

    The keywords are the environment's. `answer`, `revealed` and `classes` can be read at any time.
    In PatchReveal-v0 the policy chooses, and `wanted` says which patch to feed next.

    With `incremental`, a step does only the work of its new pixels. That is far quicker, and the
    probabilities then differ from the environment's by rounding.
    """

    def __init__(
        self,
        policy: object,
        env_id: str = "PixelReveal-v0",
        *,
        incremental: bool = False,
        **keywords: Any,
    ) -> None:
        spec, self.classes, self._scale = _spec_and_classes(env_id, keywords)
        self._kind, self._rules = kind, rules = spec.kind, spec.rules
        self._policy = copy.deepcopy(as_policy(policy))  # so that two streams can share one policy
        self._policy.check(spec)
        self._example: np.ndarray = np.zeros((1, *kind.shape), kind.dtype)
        # Where the agent picks, there are no traces to be exact to.
        reader = spec.classifier.reader(rules, 1, exact=not (incremental or rules.picks))
        beliefs = LiveBeliefs(reader, self._example, rules, 1)
        self._episode = Episodes(spec, self._example, np.full(1, NO_LABEL), beliefs, 1)
        self.reset()

    @property
    def revealed(self) -> float:
        """What the policy has paid to see: for an image, a number of pixels."""
        return self._episode.state.seen.item()

    @property
    def wanted(self) -> Any:
        """Where the patch or the columns lie that the policy asks for: feed `example[wanted]`."""
        if not self._rules.picks or self.answer != "wait":
            raise RevealError(
                "only a Stream of patches or of a table that is still waiting wants anything"
            )
        return self._rules.units.place(self._episode.state.chosen(ONLY, self._action).item())

    @property
    def wanted_columns(self) -> list[str]:
        """The names of the `wanted` columns of a table. Feed their values, or a dict of them."""
        if not isinstance(self._kind, Tables):
            raise RevealError("only a Stream of TableReveal-v0 wants columns")
        return [self._kind.columns[column] for column in self.wanted]

    def reset(self) -> Answer:
        """Start a new example. A policy may answer before it has seen anything."""
        self._example[:] = self._received = 0
        self.answer: Answer = "wait"
        self._episode.start(ONLY, ONLY)
        self._policy.reset(self._rules, 1)
        self._decide()
        return self.answer

    def feed(self, pixels: ArrayLike) -> Answer:
        """Take one pixel or many: integers from 0 to 255, or floats from 0 to 1.

        RGB pixels have three values each. A series takes its values as they are: one time point
        (channels,), or several (channels, points). Once given, the answer stands until `reset`.
        """
        units, state = self._rules.units, self._episode.state
        if not units.may_pick:
            values = self._kind.fed(pixels, units.cells, self._scale)
            self._receive(values, units.cells, "an example", "call reset() for the next one")
            while self.answer == "wait" and units.counts[state.step.item() + 1] <= self._received:
                self._move()
        elif self.answer == "wait":
            cells = self._kind.own_order[self.wanted].ravel()
            values = self._kind.fed(pixels, cells[self._received :], self._scale)
            self._receive(
                values,
                cells,
                f"the wanted {self._episode.spec.unit}",
                f"feed {self._kind.one}[stream.wanted]",
            )
            if self._received == len(cells):
                self._received = 0
                self._move()
        return self.answer

    def _receive(self, values: np.ndarray, cells: np.ndarray, what: str, advice: str) -> None:
        """Put values into the first of these cells that have none yet."""
        end = self._received + len(values)
        if end > len(cells):
            raise RevealError(f"{what} has {len(cells)} {self._kind.measure}: {advice}")
        self._kind.by_cell(self._example[0])[cells[self._received : end]] = values
        self._received = end

    def _move(self) -> None:
        self._episode.step(self._action)
        self._decide()

    def _decide(self) -> None:
        """Answer, or keep the policy's action until its values have arrived."""
        episode = self._episode
        if not episode.state.ended.item():
            self._action = act(self._policy, episode)
            if self._action.item() == COMMIT:
                episode.step(self._action)
        if episode.state.ended.item():
            self.answer = episode.answers().item()


def _spec_and_classes(env_id: str, keywords: dict[str, Any]) -> tuple[GameSpec, list[str], str]:
    """A loaded or saved classifier knows what it reads, so it needs no data set beside it."""
    own = None
    if keywords.get("dataset") is None:
        own = without_data(keywords.get("classifier"), keywords.get("device", "cpu"))
    if own is None:
        game = make_game(env_id, **keywords)
        return (
            game,
            list(game.classifier.identity.class_names) or game.dataset.classes,
            game.dataset.scale,
        )
    given = {
        key: value
        for key, value in keywords.items()
        if key not in ("dataset", "split", "render_mode")
    }
    given["classifier"] = own
    is_fashion = (own.kind.shape, own.classes) == (fashion.SHAPE, len(fashion.CLASSES))
    names = own.identity.class_names or (fashion.CLASSES if is_fashion else range(own.classes))
    return resolve(id_of(parts_of(env_id).unit), None, **given), list(map(str, names)), ""
