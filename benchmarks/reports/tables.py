"""Tables of results, for the terminal, the report and the docs alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tabulate import tabulate

from revealgym.benchmarks.scoring.records import Difference, Results, Row
from revealgym.benchmarks.speed.records import Speed
from revealgym.rendering.scene import printable


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1  # the rest hold numbers

    def as_text(self, style: str = "simple") -> str:
        rows = [[printable(cell) for cell in row] for row in self.rows]
        align = ["left" if i < self.text_columns else "right" for i in range(len(self.header))]
        return tabulate(rows, self.header, style, disable_numparse=True, colalign=align)


def difference(entry: Difference | None) -> str:
    if entry is None:
        return ""
    low, high = entry.ci95
    return f"{entry.mean:+.1f} [{low:+.1f}, {high:+.1f}]" + (" ~" if entry.is_noise else "")


def number(value: float | None, digits: int = 1) -> str:
    return "" if value is None else f"{value:.{digits}f}"


def _reward(entry: Row) -> str:
    return f"{entry.mean_reward:.1f} ± {entry.ci95[1] - entry.mean_reward:.1f}"


def _seeds(entry: Row) -> str:
    rewards = [run.mean_reward for run in entry.seeds]
    return f"{min(rewards):.1f} to {max(rewards):.1f}" if len(rewards) > 1 else ""


COLUMNS: dict[str, Callable[[Row], str]] = {
    "policy": lambda e: e.name + ("" if e.reachable else " (unreachable)"),
    "reward": _reward,
    "range of seeds": _seeds,
    "accuracy": lambda e: number(e.accuracy, 3),
    "pixels seen": lambda e: number(e.mean_revealed),
    "harmonic mean": lambda e: number(e.harmonic_mean, 3),
    "vs fixed-k": lambda e: difference(e.vs_fixed_k),
    "vs threshold": lambda e: difference(e.vs_threshold),
}
LEGEND = "± and [ ] are 95% intervals. ~ marks a difference that is within noise."


def policy_table(record: Results, without: Sequence[str] = ()) -> Table:
    """One row for each policy and bound. Columns with nothing in them are left out."""
    entries = record.policies + record.bounds
    columns = {name: [cell(entry) for entry in entries] for name, cell in COLUMNS.items()}
    columns = {name: cells for name, cells in columns.items() if any(cells) and name not in without}
    return Table(list(columns), list(zip(*columns.values(), strict=True)))


def class_table(record: Results, names: Sequence[str] | None = None) -> Table:
    """Mean reward and, in brackets, mean pixels seen: one row for each class."""
    entries = [entry for entry in record.policies if names is None or entry.name in names]

    def cell(entry: Row, label: int) -> str:
        reward, revealed = entry.by_class.reward[label], entry.by_class.revealed[label]
        return "" if reward is None else f"{reward:.0f} ({revealed:.0f})"

    rows = [[name, *(cell(e, i) for e in entries)] for i, name in enumerate(record.classes)]
    return Table(["class", *(entry.name for entry in entries)], rows)


def race_table(speed: Speed) -> Table:
    rows = [
        [
            race.what,
            race.baseline,
            *(f"{rate:,.0f} {race.unit}" for rate in (race.rate, race.baseline_rate)),
            f"{race.ratio:.2f}×",
            f"{race.target:g}×" + ("" if race.ratio >= race.target else ", missed"),
        ]
        for race in speed.races
    ]
    return Table(["what", "baseline", "ours", "theirs", "ratio", "target"], rows, text_columns=2)


def command_table(speed: Speed) -> Table:
    rows = [[run.what, number(run.seconds), number(run.peak_gb, 2)] for run in speed.runs]
    return Table(["what", "seconds", "peak memory, GB"], rows)
