"""`revealgym train-classifier` and `revealgym train-agent`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import tyro

from revealgym._support.files import write_atomically
from revealgym.benchmarks.cli.flags import DataFlags, GameFlags, announced
from revealgym.benchmarks.reports.plots import learning_curves
from revealgym.benchmarks.reports.style import to_png
from revealgym.classifiers.recipes import Recipe
from revealgym.classifiers.training import train_classifier
from revealgym.data import fashion
from revealgym.errors import RevealError
from revealgym.policies.agents import AgentConfig, train_agent
from revealgym.policies.curves import read_curve


@dataclass(frozen=True, kw_only=True)
class TrainClassifier(DataFlags):
    """Train a classifier on the fit split. Repeat the command to resume an interrupted run."""

    out: Path = Path("out/classifier")
    """The folder for the classifier. Pass it to other commands as --classifier."""
    data_dir: Path | None = None
    """A folder with the four original FashionMNIST files."""
    recipe: Annotated[Recipe, tyro.conf.arg(name="")] = field(default_factory=Recipe)

    def run(self) -> None:
        if self.data_dir and self.dataset != fashion.NAME:
            raise RevealError("--data-dir is for FashionMNIST: give it or --dataset, not both")
        data = announced(fashion.load_full(self.data_dir)) if self.data_dir else self.data()
        train_classifier(self.out, self.recipe, data, device=self.device)
        print(f"Use it with --classifier {self.out}")


@dataclass(frozen=True, kw_only=True)
class TrainAgent(GameFlags):
    """Train a PPO or DQN agent. Repeat the command to resume an interrupted run."""

    out: Path = Path("out/agent")
    """The folder for the agent and its learning curve. Pass it to benchmark as --policy."""
    tensorboard: bool = False
    """Also write a TensorBoard log into that folder."""
    agent: tyro.conf.OmitArgPrefixes[AgentConfig] = field(default_factory=AgentConfig)

    def run(self) -> None:
        game = self.game("train")
        train_agent(self.out, game, self.agent, tensorboard=self.tensorboard)
        curve = read_curve(self.out)
        write_atomically(
            self.out / "curve.png", to_png(learning_curves, {self.agent.algo: [curve]})
        )
        best = max(point.val_reward for point in curve)
        print(f"Kept the checkpoint with {best:.4g} on val. Score it with --policy {self.out}")
        if best == 0 and self.reward is None:
            print("It earns nothing yet, which usually means that it needs more --total-steps.")
