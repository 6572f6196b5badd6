"""One benchmark run: play the policies side by side, and record the results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace

from revealgym import __version__
from revealgym._support.files import sha256
from revealgym._support.formats import read_record, write_record
from revealgym.benchmarks.evaluation import hindsight, warn_if_it_never_commits
from revealgym.benchmarks.scoring import summary
from revealgym.benchmarks.scoring.episodes_file import episodes_frame, write_episodes
from revealgym.benchmarks.scoring.records import Results, Row
from revealgym.benchmarks.scoring.statistics import Resampling
from revealgym.classifiers.own.declarations import may_know
from revealgym.errors import RevealError
from revealgym.game import Game
from revealgym.policies import Policy
from revealgym.policies.exact import RandomPolicyError, is_solvable, value_of
from revealgym.policies.methods.optimal import best_value
from revealgym.policies.playing import Result, play
from revealgym.policies.storage import settings_of, weights_sha256

ORACLE = "hindsight-oracle"
NEARLY_ALL = 0.8  # of the episodes
RESULTS_FILE = "results.json"


@dataclass(frozen=True)
class BenchmarkRun:
    game: Game
    seeds: dict[str, list[Result]]
    record: Results
    resampling: Resampling
    clean: Game  # before any transform

    @property
    def results(self) -> dict[str, Result]:
        """The first seed of each row."""
        return {name: seeds[0] for name, seeds in self.seeds.items()}


Rows = Mapping[str, Policy | Sequence[Policy]]  # several under one name are seeds of one method


def play_rows(
    policies: Rows, game: Game, limit: int | None, with_probabilities: bool = False
) -> dict[str, list[Result]]:
    groups = _seeds_of(policies)
    named = {
        (name, f"{name}, seed {i}" if len(group) > 1 else name): policy
        for name, group in groups.items()
        for i, policy in enumerate(group)
    }
    by_title = {title: policy for (_, title), policy in named.items()}
    played = play(by_title, game, limit, with_probabilities)
    return {name: [played[title] for row, title in named if row == name] for name in groups}


def _seeds_of(policies: Rows) -> dict[str, list[Policy]]:
    return {name: list(p) if isinstance(p, Sequence) else [p] for name, p in policies.items()}


def run_benchmark(
    policies: Rows,
    game: Game,
    limit: int | None = None,
    seed: int = 0,
    clean: Game | None = None,
    played: dict[str, list[Result]] | None = None,
) -> BenchmarkRun:
    """`seed` drives the bootstrap, and nothing else is random.

    `clean` is the game before its examples were transformed.
    """
    clean = clean or game
    groups = _seeds_of(policies)
    seeds = played or play_rows(policies, game, limit)
    firsts = {name: first for name, (first, *_) in groups.items()}
    best = best_value(game) if is_solvable(game) else None
    rows = {name: _row_of(name, groups[name], seeds[name], game, best) for name in groups}
    resampling = summary.compare_rows(rows, seeds, seed)
    record = Results(
        package_version=__version__,
        env_id=game.env_id,
        keywords=game.keywords,
        classifier_sha256=game.classifier.identity.sha256,
        split_sha256=sha256(clean.examples, clean.labels),
        limit=limit,
        images=game.count(limit),
        pixels=game.rules.total,
        classes=game.dataset.classes,
        seed=seed,
        unit=game.measure,
        steps=game.rules.last_step,
        groups=resampling.groups if resampling.groups < game.count(limit) else None,
        terms=game.terms,
        may_know_train=may_know(game.classifier, game.dataset, "train"),
        is_from_test=game.dataset.is_from_test,
        prefix_scaling=game.signature.get("prefix_scaling", False),
        policies=list(rows.values()),
        bounds=[] if game.rules.picks else [_oracle(game, limit)],
        curves=summary.family_curves(firsts, game, limit),
    )
    return BenchmarkRun(game, seeds, record, resampling, clean)


def _row_of(
    name: str, seeds: list[Policy], results: list[Result], game: Game, best: float | None
) -> Row:
    first = seeds[0]
    warn_if_it_never_commits(name, first, results[0])
    row = summary.summarise(name, results, game)
    row.trained_steps = first.trained_steps
    row.transferred = any(policy.differences(game) for policy in seeds)
    row.in_sample = any(each.has_seen(game) for each in seeds)
    row.settings = settings_of(first)
    row.sha256 = weights_sha256(first)
    if best is not None:
        row.regret = _regret_of(seeds, game, best)
    # A heuristic may wait to the end on purpose, and so may any policy under a deadline.
    if row.settings is None and game.rules.deadline is None:
        ran_out = [np.mean(result.ran_out) for result in results]  # type: ignore[arg-type]
        row.seldom_commits = tuple(np.flatnonzero(np.greater(ran_out, NEARLY_ALL)).tolist())
    return row


def _regret_of(seeds: list[Policy], game: Game, best: float) -> float | None:
    try:
        values = [value_of(policy, game) for policy in seeds]
    except RandomPolicyError:
        return None
    return round(best - sum(values) / len(values), 10) + 0.0  # and so never -0.0


def _oracle(game: Game, limit: int | None) -> Row:
    """It follows the game's order, so it would be no bound on a policy that picks its units."""
    row = summary.summarise(ORACLE, [hindsight(game, limit)], game)
    row.reachable = False
    return row


def repeats(record: Results, folder: Path) -> bool:
    """Whether `record` has all that the run in a folder has, so that nothing is lost with it."""
    try:
        old = read_record(folder / RESULTS_FILE, "results", Results)
    except RevealError:
        return False
    new = msgspec.json.decode(msgspec.json.encode(record), type=Results)
    games = [
        (r.env_id, r.keywords, r.split_sha256, r.classifier_sha256, r.transform, r.terms)
        for r in (old, new)
    ]
    # Another row may become the best, which changes no score.
    olds, news = ([replace(row, vs_best=None) for row in each.policies] for each in (old, new))
    return games[0] == games[1] and all(row in news for row in olds)


def write_results(benchmark: BenchmarkRun, out: Path) -> None:
    write_episodes(out, episodes_frame(benchmark.seeds, benchmark.game))
    write_record(out / RESULTS_FILE, "results", benchmark.record)
