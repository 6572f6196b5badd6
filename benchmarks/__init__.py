"""Who measures: the harness, statistics, studies, reports and the command line."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from revealgym.benchmarks.benchmarking import benchmark
    from revealgym.benchmarks.comparing import compare
    from revealgym.benchmarks.runs import Run
    from revealgym.benchmarks.scoring.comparison import Comparison
    from revealgym.benchmarks.scoring.harness import evaluate, hindsight, regret
    from revealgym.benchmarks.scoring.statistics import paired_intervals
    from revealgym.policies.playing import Result

__all__ = [
    "Comparison",
    "Result",
    "Run",
    "benchmark",
    "compare",
    "evaluate",
    "hindsight",
    "paired_intervals",
    "regret",
]

_HOMES = {
    "Comparison": "benchmarks.scoring.comparison",
    "Result": "policies.playing",
    "Run": "benchmarks.runs",
    "benchmark": "benchmarks.benchmarking",
    "compare": "benchmarks.comparing",
    "evaluate": "benchmarks.scoring.harness",
    "hindsight": "benchmarks.scoring.harness",
    "regret": "benchmarks.scoring.harness",
    "paired_intervals": "benchmarks.scoring.statistics",
}


def __getattr__(name: str) -> object:
    """Import on first use, since every command passes through here, `revealgym --help` too."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"revealgym.{_HOMES[name]}"), name)
