"""`revealgym leaderboard`."""

from dataclasses import dataclass, field
from pathlib import Path

import tyro

from revealgym._support.outputs import claimed
from revealgym.benchmarks import jobs
from revealgym.benchmarks.cli.flags import announced
from revealgym.benchmarks.leaderboard.boards import Plan, run_leaderboard
from revealgym.benchmarks.reports import tables
from revealgym.data import load_dataset
from revealgym.errors import check_integer


@dataclass(frozen=True, kw_only=True)
class LeaderboardCommand:
    """Train and score every policy on FashionMNIST, for each image id and its classifiers."""

    out: Path = Path("out/leaderboard")
    """The folder for leaderboard.json and the plots. Runs in its agents folder are reused."""
    ship: Path | None = None
    """Also save each learner's best seed on val to this folder."""
    workers: int = 2
    """Training runs side by side, on one core each."""
    plan: tyro.conf.OmitArgPrefixes[Plan] = field(default_factory=Plan)

    def run(self) -> None:
        check_integer("seeds", self.plan.seeds, 1)
        announced(load_dataset())
        with claimed(self.out, jobs.LEADERBOARD) as out, out.new_run() as draft:
            record = run_leaderboard(
                self.plan, draft, self.out / "agents", ship=self.ship, workers=self.workers
            )
        for board in record.boards:
            print(f"\n{board.env_id}, {board.keywords['classifier']}\n")
            print(tables.policy_table(board, without=["vs fixed-k"]).as_text())
        print(f"\n{tables.LEGEND}")
