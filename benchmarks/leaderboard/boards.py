"""The leaderboard: every policy on every id and classifier, with several seeds for the agents."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from revealgym import ENV_IDS
from revealgym._support.files import write_atomically
from revealgym._support.formats import write_record
from revealgym.benchmarks.leaderboard.trainings import Training, learners_of
from revealgym.benchmarks.reports import plots
from revealgym.benchmarks.reports.looks import looks_png
from revealgym.benchmarks.reports.style import to_png
from revealgym.benchmarks.scoring.records import Leaderboard, Seed
from revealgym.benchmarks.scoring.side_by_side import BenchmarkRun, run_benchmark
from revealgym.benchmarks.workers import run_jobs
from revealgym.game import Game, make_game
from revealgym.ids import parts_of
from revealgym.policies import load_policy, save_policy, shipped_policy
from revealgym.policies.baselines import default_names, fit_baselines
from revealgym.policies.loading import SHIPPED_FOLDER
from revealgym.policies.methods import METHODS
from revealgym.policies.playing import play
from revealgym.policies.storage import weights_sha256

GAINS_MOST = ("ppo", "plain", "PixelReveal-v0")  # so it gets several seeds too


@dataclass(frozen=True)
class Plan:
    """What the leaderboard covers."""

    classifiers: tuple[str, ...] = ("robust", "masked", "plain")
    """Shipped classifiers for pixels and rows. Agents get several seeds on the first."""
    env_ids: tuple[str, ...] = ("PixelReveal-v0", "RowReveal-v0", "PatchReveal-v0")
    """The environments."""
    seeds: int = 5
    """How many seeds PPO and DQN get on the first classifier."""
    total_steps: int | None = None
    """Shorten each training run to this, for a trial."""
    limit: int | None = None
    """Fit the quick rules on this many images and score as many, for a trial."""
    device: str = "cpu"
    """Where the classifiers run: cpu or cuda."""

    def runs(self, work: Path) -> list[Training]:
        return [
            Training(learner, env_id, classifier, seed, self.total_steps, work, self.device)
            for classifier, env_id in self.games()
            for learner in learners_of(env_id)
            for seed in range(self.seeds_of(learner, classifier, env_id))
        ]

    def games(self) -> list[tuple[str, str]]:
        """Each classifier with pixels and with rows, then the other ids with their own."""
        own = {env_id: parts_of(env_id).classifier for env_id in self.env_ids}
        raster = [env_id for env_id in own if ENV_IDS[env_id] in ("pixel", "row")]
        others = [(name, env_id) for env_id, name in own.items() if env_id not in raster]
        return [*product(self.classifiers, raster), *others]

    def seeds_of(self, learner: str, classifier: str, env_id: str) -> int:
        is_main = classifier not in self.classifiers[1:]
        is_main |= (learner, classifier, env_id) == GAINS_MOST
        return self.seeds if is_main and learner not in ("direct", "best-order") else 1


def run_leaderboard(
    plan: Plan,
    out: Path,
    work: Path,
    *,
    ship: Path | None = None,
    workers: int = 1,
    report: Callable[[str], object] = print,
) -> Leaderboard:
    """Train what `work` lacks, score everything on test, and copy the chosen agents to `ship`."""
    games = plan.games()
    runs = plan.runs(work)
    report(f"training {len(runs)} learners")
    run_jobs({f"{run.name}, seed {run.seed}": run.train for run in runs}, workers, report)

    boards = []
    for classifier, env_id in games:
        report(f"scoring {env_id} with {classifier}")
        own = [run for run in runs if (run.classifier, run.env_id) == (classifier, env_id)]
        test = make_game(env_id, classifier=classifier, split="test", device=plan.device)
        benchmark = _board(test, own, ship, plan.limit)
        boards.append(benchmark.record)
        name = f"{ENV_IDS[env_id]}-{classifier}"
        frontier = to_png(plots.accuracy_against_pixels, boards[-1], size=(11, 4.4))
        write_atomically(out / f"frontier-{name}.png", frontier)
        if looks := looks_png(test, benchmark.results):
            write_atomically(out / f"looks-{name}.png", looks)
        agents = [entry for entry in boards[-1].policies if entry.name in ("dqn", "ppo")]
        curves = {entry.name: [run.curve for run in entry.seeds] for entry in agents}
        write_atomically(out / f"learning-{name}.png", to_png(plots.learning_curves, curves))
    write_record(out / "leaderboard.json", "leaderboard", Leaderboard(boards))
    return Leaderboard(boards)


def _board(
    test: Game, runs: Sequence[Training], ship: Path | None, limit: int | None
) -> BenchmarkRun:
    """A benchmark in which each learner's row is the mean over its seeds."""
    agents = {run: load_policy(run.folder, test) for run in runs}
    on_val = {run: r.mean_reward for run, r in play(agents, test.on("val"), limit).items()}
    seeds = {run.learner: [r for r in runs if r.learner == run.learner] for run in runs}
    train = test.on("train")
    quick = [name for name in default_names(train) if not METHODS[name].ships]
    learned = {name: [agents[run] for run in own] for name, own in seeds.items()}
    benchmark = run_benchmark({**fit_baselines(train, quick, limit), **learned}, test, limit)
    for row in benchmark.record.policies:
        if own := seeds.get(row.name):
            shipped = shipped_policy(row.name, test)
            digest = shipped and weights_sha256(shipped)  # a released agent stays the shipped one
            best = max(own, key=lambda run: (weights_sha256(agents[run]) == digest, on_val[run]))
            row.sha256 = weights_sha256(agents[best])
            row.seeds = tuple(
                Seed(run.seed, result.mean_reward, on_val[run], run == best, run.curve())
                for run, result in zip(own, benchmark.seeds[row.name], strict=True)
            )
            if ship and (row.sha256 != digest or ship.resolve() != SHIPPED_FOLDER.resolve()):
                save_policy(agents[best], ship / f"{best.name}.safetensors")
    return benchmark
