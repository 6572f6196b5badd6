"""`revealgym train-classifier` and `revealgym train-agent`."""

from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Annotated

import tyro

from revealgym._support.files import write_atomically
from revealgym._support.outputs import Job, claimed
from revealgym.benchmarks.cli.flags import DataFlags, GameFlags, announced
from revealgym.benchmarks.reports.plots import learning_curves
from revealgym.benchmarks.reports.style import to_png
from revealgym.benchmarks.workers import run_jobs, workers_for
from revealgym.classifiers.recipes import Recipe
from revealgym.classifiers.training import train_classifier
from revealgym.data.builtin import fashion
from revealgym.errors import RevealError, check_integer
from revealgym.game import Game
from revealgym.policies.agents import AgentConfig, train_agent
from revealgym.policies.agents.training import PLOT_FILE, train_unless_finished
from revealgym.policies.curves import CURVE_FILE, read_curve
from revealgym.policies.loading import AGENT_FILE
from revealgym.rewards import PixelsLeft

PLOT = Job("learning curves", (PLOT_FILE,))


@dataclass(frozen=True, kw_only=True)
class TrainClassifierCommand(DataFlags):
    """Train a classifier on the fit split. Repeat the command to resume an interrupted run."""

    out: Path = Path("out/classifier")
    """The folder for the classifier. Pass it to other commands as --classifier."""
    env: str = "PixelReveal-v0"
    """With SeriesReveal-v0 or TableReveal-v0, it saves the classifier that those games fit."""
    steps: int | None = None
    """For series: the number of steps of the game, if not 20."""
    data_dir: Path | None = None
    """A folder with the four original FashionMNIST files."""
    recipe: Annotated[Recipe, tyro.conf.arg(name="")] = field(default_factory=Recipe)

    def run(self) -> None:
        if self.data_dir and self.dataset not in (None, fashion.NAME):
            raise RevealError("--data-dir is for FashionMNIST: give it or --dataset, not both")
        data = announced(fashion.load_full(self.data_dir)) if self.data_dir else self.data(self.env)
        train_classifier(self.out, self.recipe, data, device=self.device, steps=self.steps)
        print(f"Use it with --classifier {self.out}")


@dataclass(frozen=True, kw_only=True)
class TrainAgentCommand(GameFlags):
    """Train a PPO or DQN agent. Repeat the command to resume an interrupted run."""

    out: Path = Path("out/agent")
    """The folder for the agent and its learning curve. Pass it to benchmark as --policy."""
    tensorboard: bool = False
    """Also write a TensorBoard log into that folder."""
    seeds: int = 1
    """Train this many seeds, from --seed on, into the folders seed0, seed1 and so on."""
    workers: int = 2
    """Seeds that train side by side, on one core each."""
    agent: tyro.conf.OmitArgPrefixes[AgentConfig] = field(default_factory=AgentConfig)

    def run(self) -> None:
        game = self.game("train")
        folders = [self.out]
        lacks_only_its_plot = (self.out / CURVE_FILE).exists() and not (
            self.out / PLOT_FILE
        ).exists()
        if check_integer("seeds", self.seeds, 1) > 1:
            folders = self._train_seeds(game)
        elif lacks_only_its_plot:
            train_unless_finished(self.out, game, self.agent)  # which checks its settings
        else:
            train_agent(self.out, game, self.agent, tensorboard=self.tensorboard)
        curves = list(map(read_curve, folders))
        with claimed(self.out, PLOT) as out, out.new_run(keep_old=False) as draft:
            write_atomically(draft / PLOT_FILE, to_png(learning_curves, {self.agent.algo: curves}))
        bests = [max(curve, key=lambda point: point.merit).val_reward for curve in curves]
        kept = ", ".join(f"{best:.4g}" for best in bests)
        print(f"Kept the best checkpoint, with {kept} on val. Score it with --policy {self.out}")
        if 0 in bests and game.rules.reward == PixelsLeft():
            print("It earns nothing yet. Give it more --total-steps, or fewer --n-envs.")

    def _train_seeds(self, game: Game) -> list[Path]:
        if (self.out / AGENT_FILE).exists():
            raise RevealError(f"{self.out} already holds an agent: choose another folder")
        seeds = range(self.agent.seed, self.agent.seed + self.seeds)
        runs = {self.out / f"seed{seed}": replace(self.agent, seed=seed) for seed in seeds}
        jobs = {
            str(folder): partial(train_unless_finished, folder, game, config, self.tensorboard)
            for folder, config in runs.items()
        }
        with claimed(self.out, PLOT):
            run_jobs(jobs, workers_for([game], self.workers), print)
        return list(runs)
