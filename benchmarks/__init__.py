"""Who measures: the harness, statistics, studies, reports and the command line."""

from revealgym.benchmarks.comparing import compare
from revealgym.benchmarks.scoring.comparison import Comparison
from revealgym.benchmarks.scoring.harness import evaluate, hindsight
from revealgym.benchmarks.scoring.statistics import paired_intervals
from revealgym.policies.playing import Result

__all__ = ["Comparison", "Result", "compare", "evaluate", "hindsight", "paired_intervals"]
