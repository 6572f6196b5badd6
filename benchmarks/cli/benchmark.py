"""`revealgym benchmark`."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from revealgym._support.outputs import OutputFolder, claimed
from revealgym.benchmarks import jobs
from revealgym.benchmarks.cli.flags import listed
from revealgym.benchmarks.cli.own_policies import OwnPolicyFlags
from revealgym.benchmarks.reports import tables
from revealgym.benchmarks.reports.report import write_report
from revealgym.benchmarks.scoring.baselines import fit_baselines
from revealgym.benchmarks.scoring.benchmark import repeats, run_benchmark, write_results
from revealgym.errors import RevealError, check_choice, check_integer
from revealgym.policies import Stream, calibrate_accuracy, save_policy, shipped_policy
from revealgym.policies.storage import suffix_of

QUICK_IMAGES = 500


@dataclass(frozen=True, kw_only=True)
class BenchmarkCommand(OwnPolicyFlags):
    """Compare stopping policies, and write results.json, episodes.csv and report.html.

    The built-in policies, as they were fitted, are saved in the folder policies beside them.
    """

    out: Path = Path("out/benchmark")
    """The folder for the results."""
    split: Literal["train", "val", "test"] = "test"
    """The images to score. Built-in policies are always fitted on train."""
    policies: tuple[str, ...] | None = None
    """Only these built-in policies, by their names in the table."""
    limit: int | None = None
    """Fit on the first this many images, and score as many."""
    quick: bool = False
    """The same as --limit 500."""
    seed: int = 0
    """Seeds the bootstrap intervals, and --sample."""
    accuracy: float | None = None
    """Add the earliest threshold that is right this often, such as 0.9."""
    delta: float = 0.05
    """The chance that the guarantee of --accuracy fails."""
    deploy: str | None = None
    """Save this row with its classifier and rules in the folder stream, for Stream.load."""

    def run(self) -> None:
        with claimed(self.out, jobs.BENCHMARK, self.inputs) as out:
            self._run(out)

    def _run(self, out: OutputFolder) -> None:
        check_integer("seed", self.seed, 0)
        game = self.game(self.split)
        limit = QUICK_IMAGES if self.quick and self.limit is None else self.limit
        own = self.own_policies(game, self.seed)
        names = listed(self.policies)
        train = game.on("train")
        certified = {}
        if self.accuracy is not None:
            rule = calibrate_accuracy(train, self.accuracy, self.delta, limit=limit)
            certified[f"accuracy-{self.accuracy:g}"] = rule
        built_in = {**fit_baselines(train, names, limit), **certified}
        policies = built_in | {
            f"./{name}" if name in built_in else name: policy for name, policy in own.items()
        }
        if not policies:
            raise RevealError("there is no policy to score: name one with --policies or --policy")

        def keep_old(draft: Path) -> bool:
            return "stream/stream.json" in out.own or not repeats(benchmark.record, self.out)

        with out.new_run(keep_old) as draft:
            if self.deploy is not None:
                check_choice("row to deploy", self.deploy, policies)
                chosen = policies[self.deploy]
                first = chosen[0] if isinstance(chosen, list) else chosen
                stream = Stream(first, self.env, incremental=True, **vars(game.config))
                stream.write_into(draft / "stream", self.trust)
            benchmark = run_benchmark(policies, game, limit, self.seed)
            benchmark.record.flags = json.loads(json.dumps(asdict(self), default=str))
            write_results(benchmark, draft)
            write_report(benchmark, draft)
            for name, policy in built_in.items():
                save_policy(policy, draft / "policies" / f"{name}{suffix_of(policy)}")
        if out.earlier:
            print(f"{self.out} held another run, which is now in {out.earlier}")
        classifier = game.classifier.identity.name
        print(f"{self.env}, {classifier}, {game.count(limit):,} {self.split} {game.kind.many}")
        print(f"{game.terms}\n")
        print(
            tables.policy_table(benchmark.record, without=["harmonic mean", "vs fixed-k"]).as_text()
        )
        print(f"\n{tables.LEGEND}")
        best = benchmark.record.best
        print(f"The best is {best}.")
        if names is None and not game.kind.is_temporal and "ppo" not in policies:
            print("No agent ships for this game. `revealgym train-agent` trains one for --policy.")
        if (
            limit is not None
            and limit < len(train)
            and any(shipped_policy(name, train) for name in built_in)
        ):
            print(
                f"Rules fitted in this run saw {limit:,} {game.kind.many} and shipped ones saw "
                "all, so compare them in a full run."
            )
        if self.deploy:
            print(f"Deploy {self.deploy} with Stream.load({str(self.out / 'stream')!r}).")
        else:
            print(f"To save the best row for Stream.load, repeat this with --deploy {best}")
        print(f"The report is {self.out / 'report.html'}")
