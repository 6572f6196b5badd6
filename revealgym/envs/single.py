"""The single Gymnasium environment."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded

from revealgym._support.formats import Json
from revealgym.actions import COMMIT, check_actions
from revealgym.config import check_reset_options
from revealgym.envs.scalar import PickingEpisode, TraceEpisode
from revealgym.episodes import NO_LABEL, Info
from revealgym.errors import RevealError, check_integer
from revealgym.game import Game
from revealgym.ids import parts_of
from revealgym.rendering import RENDER_METADATA, Renderer
from revealgym.rendering.scene import Moment, Scene, scene_of
from revealgym.spec import Observations
from revealgym.state import action_mask


class RevealEnv(gym.Env[Any, Any]):
    """An image appears bit by bit, and the agent decides when a classifier has seen enough.

    Actions: 0 waits, which reveals the next pixel or row. 1 commits to the classifier's top class.
    In PatchReveal-v0, 2 + i reveals patch i, and in TableReveal-v0 column or bundle i.
    With `agent_answers`, K more actions follow, of which the k-th answers with class k.

    Observation: the class probabilities and six features (see `revealgym.observations`).

    Reward: a right commit pays the number of pixels still masked. All else pays 0.

    End: a commit, or the wait that reveals the last pixel. An agent that answers with no classifier
    has one more turn after that wait. An episode is never truncated.

    Info: `index`, `revealed`, `prediction`, `label` (-1 until the end) and `is_success`.
    PatchReveal-v0 and TableReveal-v0 add `action_mask`.

    Args:
        render_mode: "rgb_array", "ansi", "human" or None.
        game: A game to play, in place of the keywords.
        **keywords: The keywords of the game, which `revealgym.game.Game` lists.
    """

    metadata = RENDER_METADATA

    def __init__(
        self, render_mode: str | None = None, *, game: Game | None = None, **keywords: Any
    ) -> None:
        if game is None:
            game = Game(**keywords)
        elif ignored := sorted(keywords.keys() - {"env_id"}):
            raise RevealError(f"a game has its own {ignored[0]}: give game= or keywords, not both")
        elif parts_of(keywords.get("env_id", game.env_id)).unit != game.unit:
            raise RevealError(f"this game is one of {game.env_id}: make that id")
        self.game = game
        self.rules = self.game.rules
        self.observation_space = self.game.observation_space()
        self.action_space = gym.spaces.Discrete(self.rules.actions)
        self.render_mode = render_mode
        self._renderer = Renderer(render_mode)
        self._episode = (PickingEpisode if self.rules.picks else TraceEpisode)(self.game)
        self._index = -1
        self._ended = self._is_out_of_time = True
        self._has_last_turn = game.has_last_turn
        self._actions = self.rules.actions
        self._first_answer = self.rules.first_answer

    @property
    def game_signature(self) -> Json:
        """What a model that holds this environment was trained on, also from another process."""
        return self.game.provenance

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, Info]:
        """Start on the image `options["index"]`, or else on a random one."""
        super().reset(seed=seed)
        game = self.game
        chosen = None
        if options:
            check_reset_options(options, ["index"])
            chosen = options.get("index")
        if chosen is None:
            index = int(self.np_random.integers(len(game)))
        else:
            index = check_integer("index", np.asarray(chosen).tolist(), 0, len(game) - 1)
        self._episode.start(index, self.np_random if chosen is None else None)
        self._index = index
        self._ended = self._is_out_of_time = False
        return self._report()

    def step(self, action: Any) -> tuple[Observations, float, bool, bool, Info]:
        # For speed, this repeats `Episodes.step` on Python numbers. Read that one first.
        if self._ended:
            raise ResetNeeded(
                "call reset() before step()"
                if self._index < 0
                else "the episode has ended: call reset() before the next step()"
            )
        if not (isinstance(action, (int, np.integer)) and 0 <= action < self._actions):
            action = check_actions(action, (), self._actions).item()
        if action >= self._first_answer:
            self._episode.answer = int(action) - self._first_answer
            self._ended = True
        elif action == COMMIT or self._is_out_of_time:
            self._ended = True
        else:
            self._is_out_of_time = self._episode.reveal(action)
            self._ended = self._is_out_of_time and not self._has_last_turn
        observation, info = self._report()
        if not self._ended:
            return observation, 0.0, False, False, info
        reward = self.rules.pay(info["label"], info["prediction"], info["revealed"])
        return observation, float(reward), True, False, info

    def action_masks(self) -> np.ndarray:
        """False for the units that show already, as sb3-contrib's MaskablePPO wants it."""
        return action_mask(self.rules, self._episode.taken == 0).astype(bool)

    def render(self) -> Any:
        return self._renderer.render(self._scene)

    def close(self) -> None:
        self._renderer.close()

    def _scene(self) -> Scene:
        if self._index < 0:
            raise ResetNeeded("call reset() before render()")
        episode = self._episode
        moment = Moment(
            self._index,
            episode.observe(),
            episode.seen,
            episode.shown(),
            episode.taken,
            self._ended,
            episode.answer,
        )
        return scene_of(self.game, moment)

    def _report(self) -> tuple[Observations, Info]:
        game = self.game
        index = self._index
        episode = self._episode
        observation = episode.observe()
        if game.observation != "probs":
            observation = game.observe_one(observation, game.examples[index], episode.shown())
        if self.render_mode == "human":
            self.render()
        label = game.labels.item(index) if self._ended else NO_LABEL
        return observation, episode.info(index, label)
