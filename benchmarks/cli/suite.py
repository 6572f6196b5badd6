"""`revealgym suite`."""

import contextlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import tyro

from revealgym import __version__
from revealgym._support.files import sha256, write_atomically
from revealgym._support.formats import read_record, write_record
from revealgym._support.outputs import OutputFolder, claimed
from revealgym.benchmarks import jobs
from revealgym.benchmarks.cli.flags import ENV, GameFlags, policy_names
from revealgym.benchmarks.ranking import ranks
from revealgym.benchmarks.ranking.report import rank_diagram, standings_table
from revealgym.benchmarks.reports.style import to_png
from revealgym.benchmarks.scoring.episodes_file import EPISODES_FILE, read_rewards
from revealgym.benchmarks.scoring.records import Results
from revealgym.benchmarks.scoring.side_by_side import (
    RESULTS_FILE,
    repeats,
    run_benchmark,
    write_results,
)
from revealgym.data import SPLITS
from revealgym.data.readers.files import data_files, sets_in
from revealgym.errors import RevealError
from revealgym.policies.baselines import fit_baselines

SUITE_FILE = "suite.json"
DIAGRAM = "ranks.png"


def _has_data(folder: Path) -> bool:
    return any(file.path.name != EPISODES_FILE for file in data_files(folder))


@dataclass(frozen=True, kw_only=True)
class SuiteCommand(GameFlags):
    """Benchmark a folder of data sets, and rank the policies. Repeat the command to resume it."""

    unlisted = ("observation", "agent_answers", "test")

    folder: tyro.conf.Positional[Path]
    """It holds a folder, a NAME_TRAIN file or one other data file for each data set."""
    dataset: tyro.conf.Suppress[str | None] = None
    env: Annotated[str, ENV] = "SeriesReveal-v0"
    policies: tuple[str, ...] | None = None
    """Only these built-in policies, by their names in the benchmark's table."""
    out: Path = Path("out/suite")
    """The folder for suite.json, ranks.png and for each data set's results."""

    def run(self) -> None:
        runs = {}
        failed = {}
        names = policy_names(self.policies)
        with claimed(self.out, jobs.SUITE) as out:
            for name, path in self._data_sets().items():
                try:
                    with claimed(self.out / name, jobs.BENCHMARK, [path], repairs=True) as own:
                        runs[name] = self._run_on(path, own, names)
                except RevealError as error:
                    failed[name] = str(error)
                    print(f"{name} failed: {error}")
            if not runs:
                raise RevealError(
                    f"every data set failed, the first so: {next(iter(failed.values()))}"
                    if failed
                    else f"found no data set in {self.folder}"
                )
            suite = ranks.rank(runs, failed)
            self._write(out, suite)
        print(f"\n{standings_table(suite).as_text()}\n")
        print(f"{len(runs)} data sets" + (f", without {', '.join(failed)}." if failed else "."))
        print("p tests a policy against the first: Wilcoxon's, with Holm's over all pairs.")
        if suite.friedman_p is not None:
            print(f"Friedman's test that all rank alike gives p = {suite.friedman_p:.3f}.")

    def _data_sets(self) -> dict[str, Path]:
        """Without the folders that hold results."""
        if self.out.resolve() == self.folder.resolve():
            raise RevealError("--out is the folder of the data: choose another, or one inside it")
        return {
            name: path
            for name, path in sets_in(self.folder).items()
            if not self.out.resolve().is_relative_to(path.resolve())
            and not (any(path.rglob(RESULTS_FILE)) and not _has_data(path))
        }

    def _run_on(self, path: Path, out: OutputFolder, names: list[str] | None) -> Results:
        game = replace(self, dataset=str(path)).game("test")
        data = game.dataset
        arrays = [each for split in SPLITS if split in data for each in data.split(split)]
        groups = (str(each.tolist()).encode() for each in data.groups.values())
        asked = {
            "version": __version__,
            "policies": names,
            "data_sha256": sha256(str(data.classes).encode(), *arrays, *groups),
        }
        with contextlib.suppress(RevealError):  # a missing or damaged run is made again
            done = read_record(out.path / RESULTS_FILE, "results", Results)
            read_rewards(out.path, done)
            then = dict(done.flags or {})
            signature = then.pop("signature", {})
            if then == asked and not game.differences(signature):
                print(f"{out.path.name} is done already")
                return done
        benchmark = run_benchmark(fit_baselines(game.on("train"), names), game)
        benchmark.record.flags = asked | {"signature": game.signature}
        with out.new_run(keep_old=not repeats(benchmark.record, out.path)) as draft:
            write_results(benchmark, draft)
        return benchmark.record

    def _write(self, out: OutputFolder, suite: ranks.Suite) -> None:
        is_other = True
        with contextlib.suppress(RevealError):
            old = read_record(out.path / SUITE_FILE, "suite", ranks.Suite)
            is_other = old.rewards != suite.rewards
        with out.new_run(keep_old=is_other) as draft:
            write_record(draft / SUITE_FILE, "suite", suite)
            if len(suite.standings) > 1:
                write_atomically(draft / DIAGRAM, to_png(rank_diagram, suite, size=(9, 3)))
        if out.earlier:
            print(f"The earlier ranks are now in {out.earlier}")
