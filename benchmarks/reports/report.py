"""report.html: who won, what was at stake, what was missed, and the episodes behind it."""

from pathlib import Path

import numpy as np
from msgspec.structs import replace

from revealgym._support.formats import Json
from revealgym.benchmarks.reports import plots, tables
from revealgym.benchmarks.reports.differences import differences
from revealgym.benchmarks.reports.explorer import explorer_data
from revealgym.benchmarks.reports.looks import bought_table, looks_png
from revealgym.benchmarks.reports.pages import write_page
from revealgym.benchmarks.reports.style import class_titles, to_png
from revealgym.benchmarks.scoring.records import REFERENCES, Results
from revealgym.benchmarks.scoring.side_by_side import BenchmarkRun
from revealgym.game import Game
from revealgym.kinds.base import spent
from revealgym.policies.methods import METHODS
from revealgym.policies.playing import Result

MOST_CLASSES = 40  # in a matrix

ABOUT_OWN = "is a policy of this run's own"


def write_report(benchmark: BenchmarkRun, out: Path) -> None:
    game = benchmark.game
    record = replace(benchmark.record, classes=class_titles(benchmark.record.classes))
    names = [row.name for row in tables.applying(record)]
    results = {name: benchmark.results[name] for name in names}
    counts = np.bincount(
        game.labels[game.sample(record.limit)], minlength=game.rules.classes
    ).tolist()
    alarm = int(counts[1] <= counts[0]) if len(counts) == 2 and min(counts) else None
    write_page(
        out / "report.html",
        "report.html",
        record=record,
        spent=spent(record.unit),
        leaderboard=tables.policy_table(
            record, without=["vs fixed-k", "vs threshold", "vs best-order"]
        ),
        about={name: METHODS[name].about if name in METHODS else ABOUT_OWN for name in names},
        terms=game.terms,
        legend=" ".join([tables.LEGEND, *tables.absences(record)]),
        caveats=tables.notes_on(tables.applying(record)),
        marked={mark: _marked(record, mark) for mark in "†‡§"},
        verdict=_verdict(record),
        differences=_differences_png(benchmark, names),
        pay=game.rules.reward.describe(game.measure),
        pays=_pay_table(game),
        prices=bought_table(game, results) or _step_prices(game),
        by_class=tables.class_table(record),
        misses=tables.miss_table(record, counts),
        alarm=None if alarm is None else record.classes[alarm],
        alarms=None if alarm is None else tables.alarm_table(record, counts, alarm),
        frontier=to_png(plots.accuracy_against_pixels, record, size=(11, 4.4)),
        stop_times=to_png(
            plots.stop_times, {n: r.revealed for n, r in results.items()}, record, size=(11, 3.8)
        ),
        looks=looks_png(game, results),
        most_classes=MOST_CLASSES,
        explorer=explorer_data(game, results, record.unit) | _comparisons(benchmark, results),
    )


def _marked(record: Results, mark: str) -> str:
    return ", ".join(row.name for row in tables.applying(record) if mark in tables.marks_of(row))


def _verdict(record: Results) -> str:
    best, *others = sorted(tables.applying(record), key=lambda row: -row.mean_reward)
    earned = tables.with_interval(best, record.digits)
    if not others:
        return f"{best.name} earns {earned}."
    level = [row.name for row in others if row.vs_best is None or row.vs_best.is_noise]
    clear = [row for row in others if row.name not in level]
    sentences = [f"{best.name} earns most, {earned}."]
    if level:
        sentences.append(f"Its lead is within noise over {', '.join(level)}.")
    if clear:
        lead = best.mean_reward - clear[0].mean_reward
        whom = "the rest" if level else "every other policy"
        sentences.append(f"It is clearly ahead of {whom}, by {lead:.{record.digits}f} or more.")
    return " ".join(sentences)


def _differences_png(benchmark: BenchmarkRun, names: list[str]) -> bytes | None:
    if len(names) < 2:
        return None
    reference = next(name for name in (*REFERENCES, *names) if name in names)
    gaps = {name: benchmark.resampling.difference(name, reference) for name in names}
    size = 5.6, 0.9 + 0.22 * len(names)
    return to_png(differences, gaps, reference, benchmark.record.digits, size=size)


def _comparisons(benchmark: BenchmarkRun, results: dict[str, Result]) -> Json:
    """For each policy: all the others' differences from it, and what it took each class for."""
    record = benchmark.record
    texts = []
    confusions = []
    for reference, result in results.items():
        gaps = [benchmark.resampling.difference(name, reference, True) for name in results]
        texts.append([[tables.difference(gap, record.digits), gap.mean] for gap in gaps])
        pairs, counts = np.unique(
            np.c_[result.labels, result.predictions], axis=0, return_counts=True
        )
        confusions.append(
            np.c_[pairs, counts][(-counts).argsort(kind="stable")[: MOST_CLASSES**2]].tolist()
        )
    best = [*results].index(record.best) if record.best in results else 0
    return {
        "best": best,
        "differences": texts,
        "confusions": confusions,
        "mostClasses": MOST_CLASSES,
    }


def _pay_table(game: Game) -> tables.TextTable | None:
    """What each answer earns on each class before anything is paid, where mistakes differ."""
    rules = game.rules
    names = class_titles(game.dataset.classes[:MOST_CLASSES])
    if rules.reward.answers_top:
        return None
    classes = np.arange(len(names))
    paid = np.broadcast_to(
        rules.pay(classes[:, None], classes, rules.untimed[0]), (len(names),) * 2
    )
    rows = [
        [name, *(f"{each + 0.0:.6g}" for each in row)]
        for name, row in zip(names, paid, strict=True)
    ]
    return tables.TextTable(["true class", *names], rows)


def _step_prices(game: Game) -> tables.TextTable | None:
    if game.measure != "price":
        return None
    return tables.TextTable(
        ["step", "price"], [[str(i), f"{p:g}"] for i, p in enumerate(game.rules.units.prices, 1)]
    )
