"""report.html: the tables, plots and episode explorer of a benchmark."""

from pathlib import Path

from revealgym.benchmarks.reports import plots, tables
from revealgym.benchmarks.reports.explorer import explorer_data
from revealgym.benchmarks.reports.looks import looks_png
from revealgym.benchmarks.reports.pages import write_page
from revealgym.benchmarks.reports.style import to_png
from revealgym.benchmarks.scoring.benchmark import Benchmark


def write_report(benchmark: Benchmark, out: Path) -> None:
    record = benchmark.record
    revealed = {name: result.revealed for name, result in benchmark.results.items()}
    write_page(
        out / "report.html",
        "report.html",
        record=record,
        leaderboard=tables.policy_table(record),
        terms=benchmark.game.terms,
        legend=tables.LEGEND,
        by_class=tables.class_table(record),
        frontier=to_png(plots.accuracy_against_pixels, record, size=(11, 4.4)),
        stop_times=to_png(plots.stop_times, revealed, record, size=(11, 3.8)),
        looks=looks_png(benchmark.game, benchmark.results),
        explorer=explorer_data(benchmark.game, benchmark.results, record.unit),
    )
