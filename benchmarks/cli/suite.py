"""`revealgym suite`."""

import contextlib
import glob
from dataclasses import dataclass, replace
from pathlib import Path

import tyro

from revealgym import __version__
from revealgym._support.files import user_path
from revealgym._support.formats import read_record, write_record
from revealgym._support.runs import sole_run_in
from revealgym.benchmarks.cli.flags import GameFlags, listed, read_reward
from revealgym.benchmarks.reports.tables import Table, number
from revealgym.benchmarks.scoring import ranks
from revealgym.benchmarks.scoring.benchmark import (
    RESULTS_FILE,
    keep_earlier_run,
    run_benchmark,
    write_results,
)
from revealgym.benchmarks.scoring.lineup import build_lineup
from revealgym.benchmarks.scoring.records import Results
from revealgym.data.readers.files import sets_in
from revealgym.errors import RevealError


@dataclass(frozen=True, kw_only=True)
class Suite(GameFlags):
    """Benchmark a folder of data sets, and rank the policies. Repeat the command to resume it."""

    folder: tyro.conf.Positional[Path]
    """It holds a folder, a NAME_TRAIN file or an .npz file for each data set."""
    dataset: tyro.conf.Suppress[str | None] = None
    env: str = "SeriesReveal-v0"
    """The environment."""
    policies: tuple[str, ...] | None = None
    """Only these built-in policies, by their names in the benchmark's table."""
    out: Path = Path("out/suite")
    """The folder for suite.json, and for each data set's results."""

    def run(self) -> None:
        runs, failed = {}, {}
        with sole_run_in(self.out):
            for name, path in self._data_sets().items():
                try:
                    runs[name] = self._run_on(path, self.out / name)
                except RevealError as error:
                    failed[name] = str(error)
                    print(f"{name} failed: {error}")
            if not runs:
                raise RevealError(f"found no data set in {self.folder} that could be benchmarked")
            suite = ranks.rank(runs, failed)
            write_record(self.out / "suite.json", "suite", suite)
        print(f"\n{standings_table(suite).as_text()}\n")
        print(f"{len(runs)} data sets" + (f", without {', '.join(failed)}." if failed else "."))
        print("p tests a policy against the first, by Wilcoxon's test with Holm's correction.")
        if suite.friedman_p is not None:
            print(f"Friedman's test that all rank alike gives p = {suite.friedman_p:.3f}.")

    def _data_sets(self) -> dict[str, Path]:
        found = sets_in(self.folder).items()
        return {
            n: path for n, path in found if not self.out.resolve().is_relative_to(path.resolve())
        }

    def _run_on(self, path: Path, out: Path) -> Results:
        flags = {key: str(value) for key, value in vars(self).items() if key != "out"}
        flags["reward"] = str(self.reward and read_reward(self.reward))
        flags["version"], flags["files"] = __version__, self._stamps(path, out.name)
        with contextlib.suppress(RevealError):  # a missing or damaged record is made again
            if (done := read_record(out / RESULTS_FILE, "results", Results)).flags == flags:
                print(f"{out.name} is done already")
                return done
        game = replace(self, dataset=str(path)).game("test")
        benchmark = run_benchmark(build_lineup(game.on("train"), listed(self.policies)), game)
        benchmark.record.flags = flags
        keep_earlier_run(benchmark.record, out)
        write_results(benchmark, out)
        return benchmark.record

    def _stamps(self, path: Path, name: str) -> str:
        """The size and age of the files that a data set's results come from."""
        files = [*(path.rglob("*") if path.is_dir() else path.parent.glob(f"{glob.escape(name)}*"))]
        if self.classifier:
            own, module = user_path(self.classifier), self.classifier.partition(":")[0]
            files += [own, *own.glob("*"), Path(f"{module.replace('.', '/')}.py")]
        return str(
            [(f.name, f.stat().st_size, f.stat().st_mtime) for f in sorted(files) if f.is_file()]
        )


def standings_table(suite: ranks.Suite) -> Table:
    rows = [
        [s.name, number(s.mean_rank, 2), number(s.mean_reward, 3), number(s.p_against_first, 3)]
        for s in suite.standings
    ]
    return Table(["policy", "mean rank", "mean reward", "p"], rows)
