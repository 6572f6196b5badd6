"""`revealgym benchmark`."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from revealgym._support.naming import import_object, is_import_name
from revealgym._support.outputs import claimed
from revealgym.benchmarks import jobs
from revealgym.benchmarks.benchmarking.benchmark import benchmark
from revealgym.benchmarks.benchmarking.run import Run
from revealgym.benchmarks.cli.flags import listed
from revealgym.benchmarks.cli.own_policies import OwnPolicyFlags
from revealgym.errors import RevealError
from revealgym.policies.foreign.wrapped import Behind
from revealgym.policies.storage import is_savable

QUICK_EXAMPLES = 500


@dataclass(frozen=True, kw_only=True)
class BenchmarkCommand(OwnPolicyFlags):
    """Compare stopping policies, and write results.json, episodes.csv and report.html.

    The built-in policies, as they were fitted, are saved in the folder policies beside them.
    """

    out: Path = Path("out/benchmark")
    """The folder for the results."""
    split: Literal["train", "val", "test"] = "test"
    """The examples to score. Built-in policies are always fitted on train."""
    policies: tuple[str, ...] | None = None
    """Only these built-in policies, by their names in the table."""
    limit: int | None = None
    """Fit on this many examples, and score as many."""
    quick: bool = False
    """The same as --limit 500."""
    seed: int = 0
    """Seeds the bootstrap intervals, and --sample."""
    transform: str | None = None
    """package.module:name, a function that changes the array of scored examples, as by blurring."""
    accuracy: float | None = None
    """Add the earliest threshold that is right this often, such as 0.9."""
    delta: float = 0.05
    """The chance that the guarantee of --accuracy fails."""
    deploy: str | None = None
    """Save this row with its classifier and rules in the folder stream, for Stream.load."""

    def run(self) -> None:
        with claimed(self.out, jobs.BENCHMARK, self.inputs) as out:
            run = self._benchmark()
            run.record.flags = json.loads(json.dumps(asdict(self), default=str))
            run.save_into(out, self.deploy, self.trust)
        if out.earlier:
            print(f"{self.out} held another run, which is now in {out.earlier}")
        self._print(run)

    def _benchmark(self) -> Run:
        if self.transform is not None and not is_import_name(self.transform):
            raise RevealError(f"--transform takes package.module:name, not {self.transform}")
        return benchmark(
            self.game(self.split),
            self.own_policies(),
            baselines=listed(self.policies),
            limit=QUICK_EXAMPLES if self.quick and self.limit is None else self.limit,
            wrappers=self.own_wrappers(),
            sample=self.sample,
            seed=self.seed,
            transform=import_object(self.transform) if self.transform else None,
            transfer=self.transfer,
            accuracy=self.accuracy,
            delta=self.delta,
        )

    def _print(self, run: Run) -> None:
        game = run.game
        record = run.record
        scored = f"{record.images:,} {self.split} {game.kind.many}"
        if record.transform:
            scored += f", changed by {self.transform}"
        print(f"{self.env}, {game.classifier.identity.name}, {scored}")
        print(f"{game.terms}\n\n{run}")
        print(f"{record.best} has the highest mean reward.")
        if record.best == "at-once":
            print("Nothing is worth its price here. To weigh errors more, give --reward.")
        has_agent = any(row.name == "ppo" for row in record.policies)
        if self.policies is None and not game.kind.is_temporal and not has_agent:
            print("No agent ships for this game. `revealgym train-agent` trains one for --policy.")
        best = run.policy_of(record.best)
        if self.deploy:
            print(f"Deploy {self.deploy} with Stream.load({str(self.out / 'stream')!r}).")
        elif not isinstance(best, Behind):
            is_ours = is_savable(best) and game.classifier.own_model()[1] is None
            flags = f"--deploy {record.best}" + ("" if is_ours else " --trust")
            if self.split == "test":
                print("Choose what to deploy with --split val, so that test stays a fair score.")
            print(f"To save the best row for Stream.load, repeat this with {flags}")
        print(f"The report is {self.out / 'report.html'}")
