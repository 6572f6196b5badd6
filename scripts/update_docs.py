"""Rewrite the docs' tables from benchmarks/results. With --check, fail if any would change."""

import dataclasses
import json
import re
import statistics
import sys
from pathlib import Path

from msgspec.structs import replace

from revealgym import ENV_IDS
from revealgym._support.files import write_atomically
from revealgym._support.formats import read_record
from revealgym.benchmarks.ranking.ranks import Suite
from revealgym.benchmarks.ranking.report import standings_table
from revealgym.benchmarks.reports import tables
from revealgym.benchmarks.scoring.records import Leaderboard, Results
from revealgym.benchmarks.speed.records import Speed
from revealgym.benchmarks.study.records import Study
from revealgym.benchmarks.study.tables import all_tables
from revealgym.benchmarks.sweeping.records import SweepRecord
from revealgym.benchmarks.sweeping.report import sweep_table
from revealgym.config import KEYWORDS, GameConfig

ROOT = Path(__file__).parent.parent
RESULTS = ROOT / "benchmarks" / "results"
BLOCK = re.compile(r"(<!-- results: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)
NOT_IN_HEADLINES = ["range of seeds", "harmonic mean", "vs fixed-k", "vs best"]
NOT_FOR_TABLES = ["harmonic mean", "vs fixed-k", "vs threshold"]

PROTOCOLS = [  # with the figures of others, whose sources docs/results.md gives
    ("FashionMNIST, 20 given pixels, budgets 1 to 20", "20-pixels", slice(20), "72.1, SEFA"),
    ("FashionMNIST, any 10 pixels", "784-pixels", slice(9, 10), "none found"),
    ("FashionMNIST, any 25 pixels", "784-pixels", slice(24, 25), "85.4, with 50 fixed pixels"),
    ("Spambase, budgets 1 to 10", "spam", slice(10), "90.1, DIME"),
]

Blocks = dict[str, tables.TextTable | str]


def keyword_table() -> tables.TextTable:
    rows = [
        [f"`{each.name}`", f"`{each.default!r}`".replace("'", '"'), KEYWORDS[each.name]]
        for each in dataclasses.fields(GameConfig)
        if each.name not in ("unit", "env_id")  # the id sets them
    ]
    return tables.TextTable(["keyword", "default", "meaning"], rows, text_columns=3)


def plain_sb3_table() -> tables.TextTable:
    runs = json.loads((RESULTS / "plain-sb3.json").read_text())["runs"]
    rows = [
        [f"`{run['variant']}`", f"`{run['classifier']}`", f"{run['steps']:,}", str(run["reward"])]
        for run in runs
    ]
    return tables.TextTable(["variant", "classifier", "steps", "reward"], rows, text_columns=2)


def series_table() -> tables.TextTable:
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
    return tables.TextTable(["data set", *rivals], rows)


def diagnoses_table() -> tables.TextTable:
    rows = []
    for name, runs in json.loads((RESULTS / "diagnoses.json").read_text()).items():
        shares = [run["regret"] / -run["optimum"] for run in runs]
        cells = (f"{share:.1%}" for share in (*shares, statistics.mean(shares)))
        rows.append([name, *cells, str(max(run["seconds"] for run in runs))])
    return tables.TextTable(
        ["policy", *(f"task {i}" for i in range(5)), "mean", "most seconds"], rows
    )


def against_best_order(board: Results) -> tables.TextTable:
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
    return tables.TextTable(["policy", "seeds", "reward", "pixels seen", "vs best-order"], cells)


def losses_table(suite: Suite) -> tables.TextTable:
    names = "confidence-threshold", "at-once"
    costs = {name: [-rewards[each] for each in names] for name, rewards in suite.rewards.items()}
    rows = [
        [name, f"{ours:.3f}", f"{once:.3f}"] for name, (ours, once) in costs.items() if once < ours
    ]
    return tables.TextTable(["data set", *names], rows)


def shifts_table() -> tables.TextTable:
    ids = json.loads((RESULTS / "shifts.json").read_text())["ids"]
    rows = []
    for env_id, shifts in ids.items():
        for policy in shifts["clean"]:
            rows.append([env_id, policy, *(marked(each[policy]) for each in shifts.values())])
    return tables.TextTable(["id", "policy", *shifts], rows, text_columns=2)


def marked(score: dict) -> str:
    low, high = score["lead"]
    return f"{score['reward']:.1f}" + " ▲" * (low > 0) + " ▼" * (high < 0)


def prefix_scaling_sentence(scaled: Suite, given: Suite) -> str:
    changed = [name for name, rewards in scaled.rewards.items() if rewards != given.rewards[name]]
    now, then = (
        [-suite.rewards[name]["confidence-threshold"] for name in changed]
        for suite in (scaled, given)
    )
    worse = sum(one > other for one, other in zip(now, then, strict=True))
    return (
        f"Of the {len(scaled.rewards)} sets, {len(changed)} were normalised as a whole. On those, "
        f"the tuned threshold costs {statistics.mean(now):.3f} with each prefix scaled by itself, "
        f"and {statistics.mean(then):.3f} on the files as given. Scaling raises its cost on "
        f"{worse} of them."
    )


def results_in(name: str) -> Results:
    return read_record(RESULTS / f"{name}.json", "results", Results)


def image_blocks() -> Blocks:
    boards = read_record(RESULTS / "leaderboard.json", "leaderboard", Leaderboard).boards
    default = boards[0]
    patches = boards[-1]
    place = [row.name for row in patches.policies].index("random-order")
    patches.policies[place] = replace(results_in("orders").policies[-1], vs_best=None)
    found: Blocks = {}
    for board in boards:
        name = f"{ENV_IDS[board.env_id]}-{board.keywords['classifier']}"
        found[name] = tables.policy_table(board, without=["vs fixed-k"])
    shown = ["fixed-k", "confidence-threshold", "backward-induction", "ppo"]
    study = read_record(RESULTS / "study.json", "study", Study)
    return found | {
        **{f"study-{name}": table for name, table in all_tables(study).items()},
        "headline": tables.policy_table(default, without=NOT_IN_HEADLINES),
        "headline-patch": against_best_order(patches),
        "by-class": tables.class_table(default, shown),
        "own-answers": tables.policy_table(
            replace(results_in("own-answers"), bounds=[]), without=NOT_IN_HEADLINES
        ),
        "dear-shirts": tables.policy_table(results_in("dear-shirts"), tables.NOT_AT_A_GLANCE),
        "sweep": sweep_table(read_record(RESULTS / "sweep.json", "sweep", SweepRecord)),
        "plain-sb3": plain_sb3_table(),
        "shifts": shifts_table(),
    }


def series_blocks() -> Blocks:
    scaled = read_record(RESULTS / "suite.json", "suite", Suite)
    given = read_record(RESULTS / "suite-as-given.json", "suite", Suite)
    return {
        "series": series_table(),
        "suite": standings_table(scaled),
        "suite-as-given": standings_table(given),
        "suite-losses": losses_table(scaled),
        "prefix-scaling": prefix_scaling_sentence(scaled, given),
    }


def budgets_table() -> tables.TextTable:
    runs = json.loads((RESULTS / "budgets.json").read_text())
    rows = []
    for title, task, budgets, peer in PROTOCOLS:
        ours = {
            name: [100 * statistics.mean(run["accuracy"][name][budgets]) for run in runs[task]]
            for name in ("best-order", "greedy")
        }
        seeds = ", ".join(f"{each:.1f}" for each in ours["greedy"])
        means = [f"{statistics.mean(each):.1f}" for each in ours.values()]
        seconds = max(run["seconds"] for run in runs[task] if run["device"] == "cpu")
        rows.append([title, peer, *means, seeds, f"{seconds:,}"])
    header = ["protocol", "best of others", "best-order", "greedy", "its seeds", "seconds"]
    return tables.TextTable(header, rows, text_columns=2)


def table_blocks() -> Blocks:
    checks = json.loads((RESULTS / "table-checks.json").read_text())
    seconds = [[what, f"{value:.1f}"] for what, value in checks["seconds"].items()]
    tasks = "thyroid", "spam", "cube-nm"
    return {
        **{task: tables.policy_table(results_in(task), NOT_FOR_TABLES) for task in tasks},
        "diagnoses": diagnoses_table(),
        "budgets": budgets_table(),
        "table-seconds": tables.TextTable(["what", "seconds"], seconds),
        "unequal-costs": (
            "When missing one class costs eight times as much, the mean regret of `best-order` "
            f"over ten diagnoses is {checks['regret']['2']:.1%} with two classes, and "
            f"{checks['regret']['4']:.1%} with four."
        ),
    }


def speed_blocks() -> Blocks:
    speed = read_record(RESULTS / "speed.json", "speed", Speed)
    share = speed.environment_share
    return {
        "races": tables.speed_table(speed),
        "commands": tables.command_table(speed),
        "hardware": f"{speed.hardware}. These tests peak at {speed.peak_gb:.1f} GB of memory.",
        "share": f"A PPO run on `PixelReveal-v0` spends {share:.0%} of its time there.",
    }


def blocks() -> dict[str, str]:
    found = (
        {"keywords": keyword_table()}
        | image_blocks()
        | series_blocks()
        | table_blocks()
        | speed_blocks()
    )
    return {
        name: each if isinstance(each, str) else each.as_text("pipe")
        for name, each in found.items()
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
