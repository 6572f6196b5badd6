"""Rewrite the docs' tables from benchmarks/results."""

import dataclasses
import json
import re
import statistics
from pathlib import Path

from msgspec.structs import replace

from revealgym._support.files import write_atomically
from revealgym._support.formats import read_record
from revealgym.benchmarks.ranking.ranks import Suite
from revealgym.benchmarks.reports import tables
from revealgym.benchmarks.scorecards.entries import references
from revealgym.benchmarks.scorecards.report import score_table
from revealgym.benchmarks.scoring.records import Leaderboard, Results
from revealgym.benchmarks.speed.records import Speed
from revealgym.benchmarks.study.records import Study
from revealgym.benchmarks.study.tables import all_tables
from revealgym.config import KEYWORDS, GameConfig
from revealgym.game import make_game
from revealgym.tasks import MARKS

ROOT = Path(__file__).parent.parent
RESULTS = ROOT / "benchmarks" / "results"
BLOCK = re.compile(r"(<!-- results: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)
NOT_IN_HEADLINES = ["range of seeds", "harmonic mean", "vs fixed-k", "vs best"]
MINOR_RACES = re.compile("--help|last quarter|4,096|network in torch")  # only in speed.json
ON_IMAGES = ["fixed-k", "confidence-threshold", "backward-induction", "direct", "dqn", "ppo"]
ON_TABLES = ["fixed-panel", "tree", "best-order", "greedy", "dqn", "ppo"]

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
    sets = list(json.loads((RESULTS / "series.json").read_text())["sets"].values())

    def mean(rival: str, key: str) -> float:
        return statistics.mean(each[rival][key] for each in sets)

    rows = [[name, f"{mean(name, 'cost'):.3f}", f"{mean(name, 'seconds'):.1f}"] for name in sets[0]]
    return tables.TextTable(["method", "mean cost", "mean seconds to fit and score"], rows)


def diagnoses_table() -> tables.TextTable:
    rows = []
    for name, runs in json.loads((RESULTS / "diagnoses.json").read_text()).items():
        shares = [run["regret"] / -run["optimum"] for run in runs]
        cells = (f"{share:.1%}" for share in (statistics.mean(shares), max(shares)))
        rows.append([name, *cells, str(max(run["seconds"] for run in runs))])
    return tables.TextTable(["policy", "mean regret", "worst", "most seconds to fit"], rows)


def rewards_table(boards: dict[str, Results], names: list[str]) -> tables.TextTable:
    """A row for each board, and a column for each policy."""
    rows = []
    for title, board in boards.items():
        rewards = {row.name: f"{row.mean_reward:.1f}" for row in board.policies}
        rows.append([title, *(rewards.get(name, "") for name in names)])
    return tables.TextTable(["game", *names], rows)


def real_tables() -> tables.TextTable:
    rows = []
    for task in "thyroid", "thyroid-misses", "spam", "spam-misses", "cube-nm":
        board = results_in(task)
        cells = {
            row.name: f"{-row.mean_reward:.{board.digits}f}"
            + (marks(*row.vs_best_order.ci95) if row.vs_best_order else "")
            for row in board.policies
        }
        title = task.replace("-misses", ", a miss costs 8")
        rows.append([title, *(cells.get(name, "") for name in ON_TABLES)])
    return tables.TextTable(["table", *ON_TABLES], rows)


def marks_table() -> tables.TextTable:
    rows = []
    for task, each in MARKS.items():
        game = make_game(task)
        sizes = game.observation_space().shape[0], game.rules.actions
        rows.append([f"`{task}`", each.tests, *map(str, sizes), f"{each.zero:g}", f"{each.one:g}"])
    header = ["id", "what it tests", "observation", "actions", "reward at 0", "reward at 1"]
    return tables.TextTable(header, rows, text_columns=2)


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


def shifts_table() -> tables.TextTable:
    shifts = json.loads((RESULTS / "shifts.json").read_text())["ids"]["PixelReveal-v0"]
    rows = [
        [
            name,
            *(
                f"{each[name]['reward']:.1f}{marks(*each[name]['lead'])}"
                for each in shifts.values()
            ),
        ]
        for name in ("confidence-threshold", "direct", "ppo")
    ]
    return tables.TextTable(["policy", *shifts], rows)


def marks(low: float, high: float) -> str:
    return " ▲" * (low > 0) + " ▼" * (high < 0)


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
    by_game = {
        f"`{board.env_id}`, `{board.keywords['classifier']}`": board for board in boards[:-1]
    }
    at_a_glance = {f"`{board.env_id}`": board for board in (default, patches)}
    study = read_record(RESULTS / "study.json", "study", Study)
    _, threshold, _, own = results_in("own-answers").policies
    return {
        **{f"study-{name}": table for name, table in all_tables(study).items()},
        "headline": tables.policy_table(default, without=NOT_IN_HEADLINES),
        "headline-patch": against_best_order(patches),
        "by-classifier": rewards_table(by_game, ON_IMAGES),
        "at-a-glance": rewards_table(
            at_a_glance, ["fixed-k", "confidence-threshold", "best-order", "dqn", "ppo"]
        ),
        "own-answers": f"It earns {tables.with_interval(own, 1)}, where the threshold earns "
        f"{tables.with_interval(threshold, 1)}.",
        "plain-sb3": plain_sb3_table(),
        "shifts": shifts_table(),
        "marks": marks_table(),
        "references": score_table(references()),
    }


def series_blocks() -> Blocks:
    scaled = read_record(RESULTS / "suite.json", "suite", Suite)
    given = read_record(RESULTS / "suite-as-given.json", "suite", Suite)
    return {
        "series": series_table(),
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
    return {
        "real-tables": real_tables(),
        "diagnoses": diagnoses_table(),
        "budgets": budgets_table(),
    }


def speed_blocks() -> Blocks:
    speed = read_record(RESULTS / "speed.json", "speed", Speed)
    races = [race for race in speed.races if not MINOR_RACES.search(f"{race.what} {race.baseline}")]
    return {
        "races": tables.speed_table(replace(speed, races=races)),
        "commands": tables.command_table(speed),
        "hardware": f"{speed.hardware}.",
        "share": tables.shares_in_words(speed),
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


def changed_pages() -> dict[Path, str]:
    content = blocks()
    changed = {}
    for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        old = path.read_text("utf-8")
        new = BLOCK.sub(lambda match: f"{match[1]}\n{content[match[2]]}\n\n{match[3]}", old)
        if new != old:
            changed[path] = new
    return changed


if __name__ == "__main__":
    for path, text in changed_pages().items():
        write_atomically(path, text)
