"""Tables of results, for the terminal, the report and the docs alike."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from tabulate import tabulate

from revealgym.benchmarks.scoring.records import NEVER_FIRES, Difference, Results, Row
from revealgym.benchmarks.speed.records import Speed
from revealgym.kinds.base import spent
from revealgym.rendering.scene import printable

LOPSIDED = 1.25


class Cell(str):
    """A rounded number's text, which keeps the number for a page to sort by."""

    value: float

    @classmethod
    def of(cls, text: str, value: float) -> "Cell":
        cell = cls(text)
        cell.value = float(value)
        return cell


@dataclass(frozen=True)
class TextTable:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1  # the rest hold numbers

    def as_text(self, style: str = "simple") -> str:
        rows = [[printable(cell) for cell in row] for row in self.rows]
        align = ["left" if i < self.text_columns else "right" for i in range(len(self.header))]
        return tabulate(rows, self.header, style, disable_numparse=True, colalign=align)


def difference(entry: Difference | None, digits: int = 1) -> str:
    if entry is None:
        return ""
    mean, low, high = (f"{value:+.{digits}f}" for value in (entry.mean, *entry.ci95))
    return Cell.of(f"{mean} [{low}, {high}]" + (" ~" if entry.is_noise else ""), entry.mean)


def number(value: float | None, digits: int = 1) -> str:
    return "" if value is None else Cell.of(f"{value:.{digits}f}", value)


def price(value: float, digits: int = 1) -> str:
    """With more digits if these would hide a small one."""
    if 0 < value < 1:
        digits = max(digits, 1 - math.floor(math.log10(value)))
    return number(value, digits)


def with_interval(row: Row, digits: int) -> str:
    """A lopsided interval, as rare mistakes give, shows its longer side."""
    shorter, longer = sorted(abs(end - row.mean_reward) for end in row.ci95)
    half = longer if longer > LOPSIDED * shorter else (shorter + longer) / 2
    return Cell.of(f"{row.mean_reward:.{digits}f} ± {half:.{digits}f}", row.mean_reward)


def _cells(entry: Row, record: Results) -> dict[str, str]:
    digits = record.digits
    has_best_order = any(row.vs_best_order for row in record.policies)
    seeds = [number(reward, digits) for reward in sorted(run.mean_reward for run in entry.seeds)]
    return {
        "policy": entry.name + (marks_of(entry) if entry.reachable else " (unreachable)"),
        "reward": with_interval(entry, digits),
        "range of seeds": f"{seeds[0]} to {seeds[-1]}" if len(seeds) > 1 else "",
        "regret": number(entry.regret, digits + 1),
        "accuracy": number(entry.accuracy, 3),
        spent(record.unit): price(entry.mean_revealed),
        "harmonic mean": number(entry.harmonic_mean, 3),
        "vs fixed-k": difference(entry.vs_fixed_k, digits),
        "vs threshold": "" if has_best_order else difference(entry.vs_threshold, digits),
        "vs best-order": difference(entry.vs_best_order, digits),
        "vs best": difference(entry.vs_best, digits),
    }


LEGEND = (
    "± and [ ] are 95% intervals, and ~ marks a difference that is within noise. Those against the "
    "best row allow for its having been picked on the same examples."
)
NOT_AT_A_GLANCE = ("harmonic mean", "vs fixed-k")


def marks_of(row: Row) -> str:
    marks = " †" if row.transferred else ""
    if row.fitted_on is not None:
        marks += " ‡"
    if row.in_sample:
        marks += " §"
    if row.seldom_commits:
        marks += " ¶"
    return marks


def notes_on(rows: Sequence[Row]) -> list[str]:
    """What the marks of these rows mean, and what else a reader must know of them."""
    notes = []
    if any(row.transferred for row in rows):
        notes.append("† marks a policy that was fitted on another game, and moved to this one.")
    if any(row.in_sample for row in rows):
        notes.append("§ marks a policy that was fitted on these examples, which flatters it.")
    if idle := [row for row in rows if row.seldom_commits]:
        which = "; ".join(map(_idle_seeds, idle))
        notes.append(f"¶ marks a policy that seldom commits, and so sees nearly all: {which}.")
    if any(len(row.seeds) == 2 for row in rows):
        notes.append("Two seeds say little of their spread, so those intervals are wide: add more.")
    if limits := sorted({row.fitted_on for row in rows if row.fitted_on is not None}):
        notes.append(
            f"‡ marks a policy that was fitted on only {' or '.join(f'{n:,}' for n in limits)} "
            "training examples, so compare it with the others in a full run."
        )
    return notes


def _idle_seeds(row: Row) -> str:
    seeds = ", ".join(map(str, row.seldom_commits))
    return printable(row.name) + (f", seed {seeds}" if row.seeds else "")


def legend_of(record: Results) -> str:
    scored = f"Scored on {printable(record.scored)}."
    return " ".join([scored, LEGEND, *notes_on(applying(record)), *absences(record)])


def absences(record: Results) -> list[str]:
    shown = applying(record)
    absent = record.reasons | {row.name: NEVER_FIRES for row in record.policies if row not in shown}
    return [f"Left out: {printable(name)}, which {why}." for name, why in absent.items()]


def applying(record: Results) -> list[Row]:
    """The policies, less any whose window is longer than an episode."""
    return [row for row in record.policies if not record.never_fires(row)] or record.policies


def policy_table(record: Results, without: Sequence[str] = ()) -> TextTable:
    """One row for each policy and bound. Columns with nothing in them are left out."""
    rows = [_cells(entry, record) for entry in applying(record) + record.bounds]
    header = [name for name in rows[0] if any(row[name] for row in rows) and name not in without]
    return TextTable(header, [[row[name] for name in header] for row in rows])


def class_table(record: Results, names: Sequence[str] | None = None) -> TextTable:
    """Mean reward and, in brackets, mean pixels seen: one row for each class."""
    entries = [entry for entry in applying(record) if names is None or entry.name in names]

    def cell(entry: Row, label: int) -> str:
        reward = entry.by_class.reward[label]
        revealed = entry.by_class.revealed[label]
        if reward is None or revealed is None:
            return ""
        seen = price(revealed, int(record.pixels < 100))
        return Cell.of(f"{reward:.{record.digits - 1}f} ({seen})", reward)

    rows = [[name, *(cell(e, i) for e in entries)] for i, name in enumerate(record.classes)]
    return TextTable(["class", *(entry.name for entry in entries)], rows)


def miss_table(record: Results, counts: Sequence[int]) -> TextTable:
    """Accuracy and, in brackets, the number missed: one row for each class."""
    entries = applying(record)

    def cell(entry: Row, label: int) -> str:
        right = entry.by_class.accuracy[label]
        if right is None:
            return ""
        digits = 2
        while 0 < right < 1 and round(right, digits) in (0, 1):  # 1.00 would hide its misses
            digits += 1
        return Cell.of(f"{right:.{digits}f} ({(1 - right) * counts[label]:.0f})", right)

    rows = [
        [name, str(counts[i]), *(cell(e, i) for e in entries)]
        for i, name in enumerate(record.classes)
    ]
    return TextTable(["class", "count", *(entry.name for entry in entries)], rows)


def alarm_table(record: Results, counts: Sequence[int], alarm: int) -> TextTable:
    """For two classes, of which `alarm` is the one to catch."""
    rows = []
    for entry in applying(record):
        caught, calm = (entry.by_class.accuracy[label] or 0.0 for label in (alarm, 1 - alarm))
        missed = (1 - caught) * counts[alarm]
        false = (1 - calm) * counts[1 - alarm]
        rows.append(
            [
                entry.name,
                number(caught, 3),
                number(missed, 0),
                number(1 - calm, 3),
                number(false, 0),
            ]
        )
    return TextTable(["policy", "recall", "missed", "false alarm rate", "false alarms"], rows)


def speed_table(speed: Speed) -> TextTable:
    rows = [
        [
            test.what,
            test.baseline,
            *(
                f"{rate:,.{int(rate < 100)}f} {test.unit}"
                for rate in (test.rate, test.baseline_rate)
            ),
            f"{test.ratio:.2f}×",
        ]
        for test in speed.races
    ]
    return TextTable(["what", "baseline", "ours", "theirs", "ratio"], rows, text_columns=2)


def shares_in_words(speed: Speed) -> str:
    return (
        f"PPO spends {speed.environment_share:.0%} of its time in the environment on "
        f"PixelReveal-v0, and {speed.raw_environment_share:.0%} on 1,024 copies of "
        "RowReveal-Raw-v0."
    )


def command_table(speed: Speed) -> TextTable:
    rows = [
        [run.what, number(run.seconds, 1 + (run.seconds < 1)), number(run.peak_gb, 2)]
        for run in speed.runs
    ]
    return TextTable(["what", "seconds", "peak memory, GB"], rows)
