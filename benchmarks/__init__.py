"""Who measures: the harness, statistics, studies, reports and the command line."""

from revealgym.benchmarks.scoring.harness import evaluate, hindsight
from revealgym.benchmarks.scoring.statistics import paired_intervals
from revealgym.policies.playing import Result

__all__ = ["Result", "evaluate", "hindsight", "paired_intervals"]
