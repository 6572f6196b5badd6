"""Who measures: the harness, statistics, studies, reports and the command line."""

from typing import TYPE_CHECKING

from revealgym._support.lazy import lazily

__all__ = [
    "Comparison",
    "Result",
    "Run",
    "Scorecard",
    "Sweep",
    "benchmark",
    "compare",
    "evaluate",
    "hindsight",
    "paired_intervals",
    "regret",
    "sweep",
]

if TYPE_CHECKING:
    from revealgym.benchmarks.benchmarking.benchmark import benchmark
    from revealgym.benchmarks.benchmarking.run import Run
    from revealgym.benchmarks.comparing.compare import compare
    from revealgym.benchmarks.comparing.pairing import Comparison
    from revealgym.benchmarks.evaluation import evaluate, hindsight, regret
    from revealgym.benchmarks.scorecards.scorecard import Scorecard
    from revealgym.benchmarks.scoring.statistics import paired_intervals
    from revealgym.benchmarks.sweeping.curves import Sweep
    from revealgym.benchmarks.sweeping.sweep import sweep
    from revealgym.policies.playing import Result
else:  # on first use, since every command passes through here, `revealgym --help` too
    __getattr__, __dir__ = lazily(
        __name__,
        {
            "benchmarks.benchmarking.benchmark": "benchmark",
            "benchmarks.benchmarking.run": "Run",
            "benchmarks.comparing.compare": "compare",
            "benchmarks.comparing.pairing": "Comparison",
            "benchmarks.evaluation": "evaluate hindsight regret",
            "benchmarks.scorecards.scorecard": "Scorecard",
            "benchmarks.scoring.statistics": "paired_intervals",
            "benchmarks.sweeping.curves": "Sweep",
            "benchmarks.sweeping.sweep": "sweep",
            "policies.playing": "Result",
        },
    )
