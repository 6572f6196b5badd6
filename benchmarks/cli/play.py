"""`revealgym play`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from revealgym.benchmarks.cli.flags import GameFlags
from revealgym.benchmarks.cli.terminal import play_in_terminal
from revealgym.benchmarks.reports.animation import save_gif, watch
from revealgym.errors import RevealError, check_integer
from revealgym.game import Game
from revealgym.policies import load_policy
from revealgym.policies.baselines import fit_baselines
from revealgym.policies.methods import METHODS
from revealgym.rendering.text import draw_text

RIVALS_LIMIT = 2000


@dataclass(frozen=True, kw_only=True)
class PlayCommand(GameFlags):
    """Play in the terminal against the policies, or show or save one policy's episode."""

    policy: str | None = None
    """A name from the benchmark's table, or anything that its --policy takes. Without, you play."""
    index: int | None = None
    """The image, or the first of the images that you play. Random, if not given."""
    gif: Path | None = None
    """Save the policy's episode as an animation."""
    split: Literal["train", "val", "test"] = "test"
    """Where the images come from."""
    rounds: int = 5
    """How many images you play."""
    seed: int | None = None
    """Seeds the choice of images."""

    def run(self) -> None:
        if self.gif and not self.policy:
            raise RevealError("--gif saves a policy's episode: name one, as in --policy ppo")
        if self.gif and self.gif.suffix.lower() != ".gif":
            raise RevealError(f"--gif writes a GIF, so its name must end in .gif, not {self.gif}")
        game = self.game(self.split)
        indices = self._indices(game)
        if self.policy:
            self._watch(game, self.policy, indices[0])
            return
        print(f"Fitting your rivals on up to {RIVALS_LIMIT:,} train {game.kind.many}...")
        rivals = fit_baselines(game.on("train"), limit=RIVALS_LIMIT)
        scores = play_in_terminal(game, indices, rivals)
        print(f"\n{scores.as_text()}" if scores else f"\nYou finished no {game.kind.one}.")

    def _indices(self, game: Game) -> list[int]:
        rounds = min(check_integer("rounds", self.rounds, 1), len(game))
        if self.index is None:
            seed = None if self.seed is None else check_integer("seed", self.seed, 0)
            return np.random.default_rng(seed).choice(len(game), rounds, replace=False).tolist()
        first = check_integer("index", self.index, 0, len(game) - 1)
        return [(first + turn) % len(game) for turn in range(rounds)]

    def _watch(self, game: Game, name: str, index: int) -> None:
        if name in METHODS:
            policy = fit_baselines(game.on("train"), [name])[name]
        elif Path(name).exists() or ":" in name:
            policy = load_policy(name, game, trust=self.trust)
        else:
            raise RevealError(
                f"the policy {name!r} is neither a path nor one of {', '.join(METHODS)}"
            )
        scenes = watch(name, policy, game, index)
        print(f"{name} on {self.split} {game.kind.one} {index}")
        print(draw_text(scenes[-1]), end="")
        if self.gif:
            save_gif(self.gif, scenes, f"{name} on {game.kind.one} {index}")
            print(f"Saved {self.gif}")
