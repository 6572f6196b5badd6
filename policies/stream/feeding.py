"""Deploy a policy on one unlabelled example that arrives over time."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from revealgym._support.files import PathLike, user_path
from revealgym.actions import COMMIT
from revealgym.config import GameConfig
from revealgym.data.ranges import is_far
from revealgym.episodes import NO_LABEL, Episodes
from revealgym.errors import RevealError, check_choice, some_of
from revealgym.kinds.tables import Tables
from revealgym.kinds.traces import Traces
from revealgym.policies.base import Policy
from revealgym.policies.foreign.adapters import as_policy
from revealgym.policies.foreign.wrapped import Behind
from revealgym.policies.playing import act
from revealgym.policies.stream.folders import load_stream, save_stream, write_stream
from revealgym.policies.stream.settings import Setting, setting_of
from revealgym.predictions.live import LivePredictions
from revealgym.signatures import REFITTED

Answer = int | Literal["wait"]
ONLY = np.zeros(1, np.int64)  # slot, and example


class Stream:
    """Run a policy on one unlabelled example as it arrives.

    Feed it the example in the game's order. It answers "wait" or a class, as the game would. Where
    the policy picks, `wanted` says what to feed next.

    Args:
        policy: Anything that `as_policy` takes.
        env_id: The id of the environment, such as "RowReveal-v0".
        incremental: Do only the work of a step's new pixels. That is far quicker, and the
            probabilities then differ from the environment's by rounding.
        shape: For a classifier of your own with no `dataset`: the shape of one example, or a
            table's column names.
        classes: For such a classifier: the names of its outputs, or their number.
        transfer: Play a policy that was fitted in another game.
        out_of_range: What becomes of a value far beyond all that the classifier was fitted on, as
            one in another unit is: "refuse" it, or "clip" it to the usual range.
        **keywords: The keywords of the game, which `revealgym.game.Game` lists.
    """

    def __init__(
        self,
        policy: object,
        env_id: str = "PixelReveal-v0",
        *,
        incremental: bool = False,
        shape: Sequence[int] | Sequence[str] | None = None,
        classes: Sequence[str] | int | None = None,
        transfer: bool = False,
        out_of_range: Literal["refuse", "clip"] = "refuse",
        **keywords: Any,
    ) -> None:
        config = GameConfig.of(keywords, env_id, Stream)
        setting = replace(setting_of(config, shape, classes), out_of_range=out_of_range)
        player = as_policy(policy)
        changes = player.differences(setting.spec)
        if changes.keys() - {REFITTED} and not (transfer or player.is_transferred):
            raise RevealError(
                f"the policy was fitted in another game than the stream's "
                f"({'; '.join(changes.values())}): give the stream the keywords of that game, or "
                "say transfer=True"
            )
        self._begin(player.transferred() if transfer else player, setting, incremental)

    @classmethod
    def load(
        cls,
        folder: PathLike,
        *,
        classifier: object = None,
        reward: object = None,
        policy: object = None,
        trust: bool = False,
        out_of_range: Literal["refuse", "clip"] | None = None,
    ) -> Self:
        """Open a folder that `save` wrote, with no data and no fit.

        Args:
            folder: The folder.
            classifier: Your own model again, if the folder lacks it.
            reward: Your own reward again, if the stream has one.
            policy: Your own policy again, if the folder lacks it.
            trust: Load a pickled model or policy, which can run code.
            out_of_range: "refuse" or "clip", if not as the stream was saved.

        Returns:
            An incremental stream that answers as the saved one did.
        """
        stream = cls.__new__(cls)
        setting, player = load_stream(user_path(folder), classifier, reward, policy, trust)
        setting = replace(setting, out_of_range=out_of_range or setting.out_of_range)
        stream._begin(player.transferred(), setting, incremental=True)
        return stream

    def save(self, folder: PathLike, *, trust: bool = False) -> None:
        """Write the classifier, the policy, the rules, the scale and the class names.

        Args:
            folder: Where to write. An earlier stream there is replaced.
            trust: Store a model or a policy of your own too, as a pickle. A fitted estimator needs
                this, since it has no other form, and may hold the examples that it was fitted on.
        """
        save_stream(user_path(folder), self._setting, self._policy, trust)

    def write_into(self, folder: Path, trust: bool) -> None:
        """`save`, into a new folder that a run owns already."""
        write_stream(folder, self._setting, self._policy, trust)

    def _begin(self, policy: Policy, setting: Setting, incremental: bool) -> None:
        check_choice("out_of_range", setting.out_of_range, ("refuse", "clip"))
        self._setting = setting
        self._ranges = np.reshape(setting.ranges, (-1, 2))
        self.classes = setting.classes
        spec = setting.spec
        self._kind, self._rules = kind, rules = spec.kind, spec.rules
        self._policy = copy.deepcopy(policy)  # so that two streams can share one policy
        self._policy.check(spec)
        # A raw signal may lie far from 0, where float32 would round its shape away.
        dtype = np.float64 if spec.classifier.scaling else kind.dtype
        self._example: np.ndarray = np.zeros((1, *kind.shape), dtype)
        # Where the agent picks, there are no traces to be exact to.
        self._reader = spec.classifier.reader(rules, 1, exact=not (incremental or rules.picks))
        self._prior = self._reader.prior
        self.reset()

    @property
    def probabilities(self) -> np.ndarray:
        """The classifier's probability of each of `classes`, after the last whole step."""
        return self._episode.probs()[0, : self._rules.classes]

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

    def reset(self, prior: ArrayLike | None = None) -> Answer:
        """Start a new example.

        Args:
            prior: On traces, the probabilities before any input, if the training traces differ in
                those.

        Returns:
            "wait", or a class if the policy answers before it has seen anything.
        """
        if prior is not None and not isinstance(self._kind, Traces):
            raise RevealError("only a Stream on traces takes a prior")
        self._lacks_prior = prior is None and self._setting.needs_prior
        self._reader.prior = (
            self._prior if prior is None else self._kind.arriving(np.asarray(prior))[0]
        )
        predictions = LivePredictions(self._reader, self._example, self._rules, 1)
        self._episode = Episodes(
            self._setting.spec, self._example, np.full(1, NO_LABEL), predictions, 1
        )
        self._example[:] = self._received = 0
        self.answer: Answer = "wait"
        self._episode.start(ONLY, ONLY)
        self._policy.reset(self._rules, 1)
        self._act = partial(act, self._policy)
        if isinstance(self._policy, Behind) and self._policy.wrappers:
            from revealgym.policies.foreign.streamed import StreamedWrappers

            self._act = StreamedWrappers(self._policy, self._setting.spec).act  # type: ignore[assignment]
        self._decide()
        return self.answer

    def feed(self, pixels: ArrayLike, *, coded: bool | None = None) -> Answer:
        """Take what has arrived.

        Args:
            pixels: For images, one pixel or many, on the data's own scale or as integers from 0 to
                255, with three values each for RGB. For series, one time point (channels,) or
                several (channels, points). For a table, the wanted values, or a dict that has them.
                For traces, a step's probabilities.
            coded: Whether a table's categories come as their positions, as in `Dataset.split`. It
                is needed only for a bare array, where categories are numbers themselves.

        Returns:
            "wait", or the number of a class. An answer stands until `reset`.
        """
        if self._lacks_prior:
            raise RevealError(
                "the training traces differ before any input, so give each trace's first row to "
                "reset() before you feed the others"
            )
        units = self._rules.units
        state = self._episode.state
        if self._setting.channels and hasattr(pixels, "keys"):
            pixels = _by_channel(pixels, self._setting.channels)
        if not units.may_pick:
            values = self._kind.fed(pixels, units.cells, self._setting.scale, coded)
            self._receive(values, units.cells, "an example", "call reset() for the next one")
            while self.answer == "wait" and units.counts[state.step.item() + 1] <= self._received:
                self._move()
        elif self.answer == "wait":
            cells = self._kind.own_order[self.wanted].ravel()
            values = self._kind.fed(pixels, cells[self._received :], self._setting.scale, coded)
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

    def finish(self) -> int:
        """The input has ended: answer now.

        If the classifier was fitted on series of unequal length, the rest is padded as those were.
        With no classifier, an agent that still waits has no answer, which is an error.

        Returns:
            The number of a class.
        """
        is_usual = 2 * self._received >= self._setting.shortest  # or else padding would mislead
        if self.answer == "wait" and self._setting.pads and is_usual:
            self.feed(np.full((self._kind.shape[0], self._kind.size - self._received), np.nan))
        if self.answer == "wait" and self._setting.spec.has_last_turn:
            raise RevealError(
                "the agent still waits, and there is no classifier to answer for it: feed the "
                "rest, or train it with a deadline that the input reaches"
            )
        if self.answer == "wait":
            self._episode.step([COMMIT])
        self.answer = answer = self._episode.answers().item()
        return answer

    def _receive(self, values: np.ndarray, cells: np.ndarray, what: str, advice: str) -> None:
        """Put values into the first of these cells that have none yet."""
        end = self._received + len(values)
        if end > len(cells):
            raise RevealError(f"{what} has {len(cells)} {self._kind.measure}: {advice}")
        cells = cells[self._received : end]
        if len(self._ranges):
            values = self._within_range(values.astype(float), cells)
        self._kind.by_cell(self._example[0])[cells] = values
        self._received = end

    def _within_range(self, values: np.ndarray, cells: np.ndarray) -> np.ndarray:
        """A table has a range for each cell, and a series for each channel."""
        kind = self._kind
        owners = cells[:, None] if isinstance(kind, Tables) else np.arange(values.shape[1])
        low, high = np.moveaxis(self._ranges[owners], -1, 0)
        far = is_far(values, low, high)
        if not far.any() or self._setting.out_of_range == "clip":
            return np.where(far, values.clip(low, high), values)
        owner = np.broadcast_to(owners, far.shape)[far][0]
        least, most = self._ranges[owner]
        names = kind.columns if isinstance(kind, Tables) else self._setting.channels
        name = repr(names[owner]) if names else f"channel {owner}"
        raise RevealError(
            f"{name} is {values[far][0]:g}, far beyond its usual range of {least:g} to {most:g}: "
            "check its unit, and feed NaN for a missing value. To read such a value as the end of "
            'that range, give the stream out_of_range="clip"'
        )

    def _move(self) -> None:
        self._episode.step(self._action)
        self._decide()

    def _decide(self) -> None:
        """Answer, or keep the policy's action until its values have arrived."""
        episode = self._episode
        if not episode.state.ended.item():
            self._action = self._act(episode)
            is_last_turn = episode.spec.has_last_turn and episode.is_out_of_time().item()
            if is_last_turn or self._rules.stops(self._action).item():
                episode.step(self._action)
        if episode.state.ended.item():
            self.answer = episode.answers().item()


def _by_channel(given: Any, channels: Sequence[str]) -> list[Any]:
    """A dict, a data frame or one of its rows, in the order of the training data's columns."""
    named = {str(name): values for name, values in given.items()}
    if lacking := [name for name in channels if name not in named]:
        raise RevealError(
            f"the stream needs the channels {some_of(channels)}, and lacks {lacking[0]!r}"
        )
    return [named[name] for name in channels]
