"""Rewrite the docs' tables from benchmarks/results. With --check, fail if any would change."""

import json
import re
import statistics
import sys
from pathlib import Path

from msgspec.structs import replace

from revealgym import ENV_IDS
from revealgym._support.files import write_atomically
from revealgym._support.formats import read_record
from revealgym.benchmarks.reports import tables
from revealgym.benchmarks.reports.ranks import standings_table
from revealgym.benchmarks.reports.sweep import sweep_table
from revealgym.benchmarks.scoring.ranks import Suite
from revealgym.benchmarks.scoring.records import Leaderboard, Results
from revealgym.benchmarks.scoring.sweep import AlphaSweep
from revealgym.benchmarks.speed.records import Speed
from revealgym.benchmarks.study.records import Study
from revealgym.benchmarks.study.tables import all_tables
from revealgym.game import make_game

ROOT = Path(__file__).parent.parent
RESULTS = ROOT / "benchmarks" / "results"
BLOCK = re.compile(r"(<!-- results: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)
NOT_IN_HEADLINES = ["range of seeds", "harmonic mean", "vs fixed-k"]


def plain_sb3_table() -> tables.Table:
    runs = json.loads((RESULTS / "plain-sb3.json").read_text())["runs"]
    rows = [
        [f"`{run['variant']}`", f"`{run['classifier']}`", f"{run['steps']:,}", str(run["reward"])]
        for run in runs
    ]
    return tables.Table(["variant", "classifier", "steps", "reward"], rows, text_columns=2)


def series_table() -> tables.Table:
    sets = json.loads((RESULTS / "series.json").read_text())["sets"]
    rivals = list(next(iter(sets.values())))
    sets["mean"] = {
        rival: {
            key: statistics.mean(each[rival][key] for each in sets.values())
            for key in ("cost", "seconds")
        }
        for rival in rivals
    }
    rows = [
        [name, *(f"{each[r]['cost']:.3f} in {each[r]['seconds']:.1f} s" for r in rivals)]
        for name, each in sets.items()
    ]
    return tables.Table(["data set", *rivals], rows)


def diagnoses_table() -> tables.Table:
    rows = []
    for name, runs in json.loads((RESULTS / "diagnoses.json").read_text()).items():
        shares = [run["regret"] / -run["optimum"] for run in runs]
        cells = (f"{share:.1%}" for share in (*shares, statistics.mean(shares)))
        rows.append([name, *cells, str(max(run["seconds"] for run in runs))])
    return tables.Table(["policy", *(f"task {i}" for i in range(5)), "mean", "most seconds"], rows)


def against_best_order(board: Results) -> tables.Table:
    rows = {row.name: row for row in board.policies}
    cells = [
        [
            name,
            str(len(row.seeds) or 1),
            tables.with_interval(row, 1),
            f"{row.mean_revealed:.1f}",
            f"{row.mean_reward - rows['best-order'].mean_reward:+.1f}",
        ]
        for name in ("random-order", "best-order", "greedy", "dqn", "ppo")
        for row in [rows[name]]
    ]
    return tables.Table(["policy", "seeds", "reward", "pixels seen", "vs best-order"], cells)


def losses_table(suite: Suite) -> tables.Table:
    names = "confidence-threshold", "at-once"
    costs = {name: [-rewards[each] for each in names] for name, rewards in suite.rewards.items()}
    rows = [
        [name, f"{ours:.3f}", f"{once:.3f}"] for name, (ours, once) in costs.items() if once < ours
    ]
    return tables.Table(["data set", *names], rows)


def blocks() -> dict[str, str]:
    leaderboard = read_record(RESULTS / "leaderboard.json", "leaderboard", Leaderboard)
    study = read_record(RESULTS / "study.json", "study", Study)
    speed = read_record(RESULTS / "speed.json", "speed", Speed)
    found = {f"study-{name}": table for name, table in all_tables(study).items()}
    found |= {"races": tables.speed_table(speed), "commands": tables.command_table(speed)}
    orders = read_record(RESULTS / "orders.json", "results", Results)
    rows = leaderboard.boards[-1].policies
    rows[[row.name for row in rows].index("random-order")] = replace(
        orders.policies[-1], vs_best=None
    )
    for board in leaderboard.boards:
        board.steps = make_game(board.env_id, **board.keywords).rules.last_step
        name = f"{ENV_IDS[board.env_id]}-{board.keywords['classifier']}"
        found[name] = tables.policy_table(board, without=["vs fixed-k"])
    shirts = read_record(RESULTS / "dear-shirts.json", "results", Results)
    shirts.steps = make_game(shirts.env_id).rules.last_step
    found["dear-shirts"] = tables.policy_table(shirts, without=["harmonic mean", "vs fixed-k"])
    found["sweep"] = sweep_table(read_record(RESULTS / "sweep.json", "sweep", AlphaSweep))
    found |= {"plain-sb3": plain_sb3_table(), "series": series_table()}
    thyroid = read_record(RESULTS / "thyroid.json", "results", Results)
    found["thyroid"] = tables.policy_table(thyroid, without=NOT_IN_HEADLINES)
    found["diagnoses"] = diagnoses_table()
    found["headline-patch"] = against_best_order(leaderboard.boards[-1])
    found["shipped-patch"] = tables.policy_table(
        replace(orders, policies=orders.policies[1:-1]), without=["harmonic mean", "vs threshold"]
    )
    suite = read_record(RESULTS / "suite.json", "suite", Suite)
    found |= {"suite": standings_table(suite), "suite-losses": losses_table(suite)}
    default = leaderboard.boards[0]
    found["headline"] = tables.policy_table(default, without=NOT_IN_HEADLINES)
    shown = ["fixed-k", "confidence-threshold", "backward-induction", "ppo"]
    found["by-class"] = tables.class_table(default, shown)
    hardware = f"{speed.hardware}. The races peak at {speed.peak_gb:.1f} GB of memory."
    share = f"A PPO run on `PixelReveal-v0` spends {speed.environment_share:.0%} of its time there."
    return {name: table.as_text("pipe") for name, table in found.items()} | {
        "hardware": hardware,
        "share": share,
    }


def main() -> None:
    content = blocks()
    for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        old = path.read_text("utf-8")
        new = BLOCK.sub(lambda match: f"{match[1]}\n{content[match[2]]}\n\n{match[3]}", old)
        if new != old and "--check" in sys.argv:
            sys.exit(f"{path.name} differs from benchmarks/results: run `make docs`")
        if new != old:
            write_atomically(path, new)


if __name__ == "__main__":
    main()
