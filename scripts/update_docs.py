"""Rewrite the docs' tables from benchmarks/results. With --check, fail if any would change."""

import json
import re
import statistics
import sys
from pathlib import Path

import msgspec

from revealgym import ENV_IDS
from revealgym._support.files import write_atomically
from revealgym._support.formats import read_record
from revealgym.benchmarks.reports import tables
from revealgym.benchmarks.reports.sweep import sweep_table
from revealgym.benchmarks.scoring.records import Leaderboard, Results
from revealgym.benchmarks.scoring.sweep import AlphaSweep
from revealgym.benchmarks.speed.records import Speed
from revealgym.benchmarks.study.records import Study
from revealgym.benchmarks.study.tables import all_tables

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


def blocks() -> dict[str, str]:
    leaderboard = read_record(RESULTS / "leaderboard.json", "leaderboard", Leaderboard)
    study = read_record(RESULTS / "study.json", "study", Study)
    speed = read_record(RESULTS / "speed.json", "speed", Speed)
    found = {f"study-{name}": table for name, table in all_tables(study).items()}
    found |= {"races": tables.race_table(speed), "commands": tables.command_table(speed)}
    for board in leaderboard.boards:
        name = f"{ENV_IDS[board.env_id]}-{board.keywords['classifier']}"
        found[name] = tables.policy_table(board, without=["vs fixed-k"])
    shirts = read_record(RESULTS / "dear-shirts.json", "results", Results)
    found["dear-shirts"] = tables.policy_table(shirts, without=["harmonic mean", "vs fixed-k"])
    found["sweep"] = sweep_table(read_record(RESULTS / "sweep.json", "sweep", AlphaSweep))
    found |= {"plain-sb3": plain_sb3_table(), "series": series_table()}
    thyroid = read_record(RESULTS / "thyroid.json", "results", Results)
    found["thyroid"] = tables.policy_table(thyroid, without=NOT_IN_HEADLINES)
    found["diagnoses"] = diagnoses_table()
    patches = leaderboard.boards[-1]
    shown_first = ("confidence-threshold", "random-order", "best-order", "greedy", "dqn", "ppo")
    patches = msgspec.structs.replace(
        patches, policies=[row for row in patches.policies if row.name in shown_first]
    )
    found["headline-patch"] = tables.policy_table(patches, without=NOT_IN_HEADLINES)
    default = leaderboard.boards[0]
    found["headline"] = tables.policy_table(default, without=NOT_IN_HEADLINES)
    shown = ["fixed-k", "confidence-threshold", "backward-induction", "ppo"]
    found["by-class"] = tables.class_table(default, shown)
    hardware = f"{speed.hardware}. The races peak at {speed.peak_gb:.1f} GB of memory."
    return {name: table.as_text("pipe") for name, table in found.items()} | {"hardware": hardware}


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
