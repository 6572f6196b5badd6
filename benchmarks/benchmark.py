"""One benchmark run: fit on train, play on a split, and write the results."""

import csv
import io
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from revealgym.benchmarks import summary
from revealgym.benchmarks.harness import hindsight
from revealgym.files import write_atomically, write_json
from revealgym.game import Game
from revealgym.policies import Policy
from revealgym.policies.playing import Result, play
from revealgym.policies.storage import settings_of, weights_sha256

ORACLE = "hindsight-oracle"


@dataclass(frozen=True)
class Benchmark:
    game: Game
    results: dict[str, Result]
    record: dict[str, Any]  # the content of results.json


def run_benchmark(
    lineup: Mapping[str, Policy], game: Game, limit: int | None = None, seed: int = 0
) -> Benchmark:
    """Play the policies side by side. `seed` drives the bootstrap, and nothing else is random."""
    results = play(lineup, game, limit)
    differences = summary.compare({name: r.rewards for name, r in results.items()}, seed)
    record = summary.describe_game(game, limit) | {
        "seed": seed,
        "policies": [
            summary.summarise(name, results[name], game)
            | differences[name]
            | {"settings": settings_of(policy), "sha256": weights_sha256(policy)}
            for name, policy in lineup.items()
        ],
        "bounds": [summary.summarise(ORACLE, hindsight(game, limit), game) | {"reachable": False}],
        "curves": summary.family_curves(lineup, game, limit),
    }
    return Benchmark(game, results, record)


def write_results(benchmark: Benchmark, out: Path) -> None:
    write_json(out / "results.json", "results", benchmark.record)
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["policy", "index", "label", "class", "prediction", "revealed", "reward"])
    classes = [_as_text(name) for name in benchmark.game.dataset.classes]
    for name, result in benchmark.results.items():
        columns = (result.labels, result.predictions, result.revealed, result.rewards.astype(int))
        for index, (label, *outcome) in enumerate(zip(*(c.tolist() for c in columns), strict=True)):
            writer.writerow([_as_text(name), index, label, classes[label], *outcome])
    write_atomically(out / "episodes.csv", text.getvalue())


def _as_text(cell: str) -> str:
    """Keep a spreadsheet from running a user's name as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
