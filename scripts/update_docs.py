"""Rewrite the docs' tables from benchmarks/results. With --check, fail if any would change."""

import re
import sys
from pathlib import Path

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
    default = leaderboard.boards[0]
    found["headline"] = tables.policy_table(
        default, without=["range of seeds", "harmonic mean", "vs fixed-k"]
    )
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
