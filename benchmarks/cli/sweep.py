"""`revealgym sweep`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from revealgym._support.files import write_atomically
from revealgym._support.formats import write_record
from revealgym._support.outputs import claimed
from revealgym.benchmarks import jobs
from revealgym.benchmarks.cli.flags import GameFlags, policy_names
from revealgym.benchmarks.reports.style import to_png
from revealgym.benchmarks.sweeping.report import sweep_figure, sweep_table
from revealgym.benchmarks.sweeping.sweep import ALPHAS, sweep_alpha


@dataclass(frozen=True, kw_only=True)
class SweepCommand(GameFlags):
    """Sweep the price of time, refitting each quick method. Writes sweep.json and sweep.png."""

    unlisted = ("observation", "agent_answers")

    reward: str | None = '{"kind": "cost"}'
    """A cost, as JSON or a JSON file. Its errors and its delay stay, and its alpha is swept."""
    alphas: tuple[float, ...] = ALPHAS
    """The weights of errors against time, from 0 to 1."""
    policies: tuple[str, ...] | None = None
    """Only these built-in policies, by their names in the benchmark's table."""
    split: Literal["train", "val", "test"] = "test"
    """The examples to score. Policies are always fitted on train."""
    limit: int | None = None
    """Fit on the first this many examples, and score as many."""
    out: Path = Path("out/sweep")
    """The folder for the results."""

    def run(self) -> None:
        names = policy_names(self.policies)
        with claimed(self.out, jobs.SWEEP, self.inputs) as out, out.new_run() as draft:
            sweep = sweep_alpha(self.game(self.split), self.alphas, names, self.limit)
            write_record(draft / "sweep.json", "sweep", sweep)
            write_atomically(draft / "sweep.png", to_png(sweep_figure, sweep, size=(11, 4.2)))
        if out.earlier:
            print(f"The earlier sweep is now in {out.earlier}")
        print(f"{sweep_table(sweep).as_text()}\n\nThe figure is {self.out / 'sweep.png'}")
