"""The training runs behind the leaderboard."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from revealgym import ENV_IDS
from revealgym._support.devices import torch_threads
from revealgym._support.files import sha256
from revealgym.game import Game, make_game
from revealgym.policies import (
    DirectConfig,
    Policy,
    fit_best_order,
    fit_direct,
    fit_greedy,
    save_policy,
)
from revealgym.policies.agents import AgentConfig
from revealgym.policies.agents.training import train_unless_finished
from revealgym.policies.curves import CURVE_FILE, Point, read_curve
from revealgym.policies.loading import AGENT_FILE

TRIAL_UPDATES = 100


def learners_of(env_id: str) -> tuple[str, ...]:
    slow_fits = ("best-order", "greedy") if ENV_IDS[env_id] == "patch" else ("direct",)
    return (*slow_fits, "dqn", "ppo")


@dataclass(frozen=True)
class Training:
    learner: str
    env_id: str
    classifier: str
    seed: int
    total_steps: int | None  # set for a short trial
    work: Path
    device: str = "cpu"

    @property
    def name(self) -> str:
        return f"{self.learner}-{ENV_IDS[self.env_id]}-{self.classifier}"

    @property
    def folder(self) -> Path:
        """Named after all that decides the run, so that no other run is reused in its place."""
        game = self._game()
        digest = sha256(repr((self._config(game) or self.total_steps, game.signature)).encode())
        return self.work / f"{self.name}-seed{self.seed}-{digest[:8]}"

    def train(self) -> None:
        """Train, or resume, unless the run is finished."""
        with torch_threads(1):  # the same weights, however many run side by side
            self._train()

    def curve(self) -> tuple[Point, ...]:
        return tuple(read_curve(self.folder)) if (self.folder / CURVE_FILE).exists() else ()

    def _train(self) -> None:
        game = self._game()
        folder = self.folder
        config = self._config(game)
        if config is None:
            if not (folder / AGENT_FILE).exists():
                save_policy(self._fit(game), folder / AGENT_FILE)
        else:
            train_unless_finished(folder, game, config)

    def _fit(self, game: Game) -> Policy:
        trial = TRIAL_UPDATES if self.total_steps else None
        if self.learner == "best-order":
            return fit_best_order(game, trial)
        if self.learner == "greedy":
            return fit_greedy(game, updates=trial, seed=self.seed)
        return fit_direct(game, config=DirectConfig(updates=trial) if trial else None)

    def _game(self) -> Game:
        return make_game(self.env_id, classifier=self.classifier, device=self.device)

    def _config(self, game: Game) -> AgentConfig | None:
        if self.learner not in ("ppo", "dqn"):
            return None
        algo: Any = self.learner
        return AgentConfig(algo, self.seed, self.total_steps).completed(game)
