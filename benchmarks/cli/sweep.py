"""`revealgym sweep`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from revealgym._support.outputs import claimed
from revealgym.benchmarks import jobs
from revealgym.benchmarks.cli.flags import GameFlags, policy_names
from revealgym.benchmarks.sweeping.report import sweep_table
from revealgym.benchmarks.sweeping.sweep import sweep


@dataclass(frozen=True, kw_only=True)
class SweepCommand(GameFlags):
    """Score the built-in policies under several budgets, or at several prices of time."""

    unlisted = ("observation", "agent_answers")

    budgets: tuple[float, ...] | None = None
    """The deadlines. Each policy spends all that it may."""
    alphas: tuple[float, ...] | None = None
    """The weights of errors against time in a cost. Without budgets, they run from 0.1 to 0.9."""
    policies: tuple[str, ...] | None = None
    """Only these built-in policies, by their names in the benchmark's table."""
    split: Literal["train", "val", "test"] = "test"
    """The examples to score. Policies are always fitted on train."""
    limit: int | None = None
    """Fit on this many examples, and score as many."""
    out: Path = Path("out/sweep")
    """The folder for sweep.json, sweep.png and sweep.tex."""

    def run(self) -> None:
        names = policy_names(self.policies)
        with claimed(self.out, jobs.SWEEP, self.inputs) as out:
            curves = sweep(
                self.game(self.split),
                budgets=self.budgets,
                alphas=self.alphas,
                baselines=names,
                limit=self.limit,
            )
            curves.save_into(out)
        if out.earlier:
            print(f"The earlier sweep is now in {out.earlier}")
        print(f"{sweep_table(curves.record).as_text()}\n\n{curves}")
        print(f"The figure is {self.out / 'sweep.png'}")
