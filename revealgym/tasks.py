"""The nine ids that a learning method is scored on, and the marks of that score.

A published score means nothing once a mark moves, so these never change.
`python scripts/measure_marks.py` shows where they come from.
"""

from typing import NamedTuple


class Task(NamedTuple):
    tests: str
    zero: float  # the test reward of the best policy that does not adapt
    one: float  # the optimum, or the best test reward that was known

    def score(self, mean_reward: float) -> float:
        return max((mean_reward - self.zero) / (self.one - self.zero), 0.0)


MARKS = {
    "RowReveal-v0": Task("a first check", 466.7, 537.7),
    "PixelReveal-v0": Task("exploration over 784 steps", 468.0, 543.4),
    "PixelReveal-Plain-v0": Task("confidence that misleads", 249.4, 351.1),
    "RowReveal-Costs-v0": Task("rare, large penalties", -0.2896, -0.2222),
    "PatchReveal-v0": Task("51 actions", 600.9, 652.0),
    "TableReveal-v0": Task("distance from a known optimum", -0.2687, -0.2216),
    "TableReveal-Cube-v0": Task("planning", -0.3041, -0.0751),
    "RowReveal-Raw-v0": Task("perception from reward alone", 78.4, 537.7),
    "PatchReveal-Raw-v0": Task("perception and attention", 78.4, 652.0),
}
TASKS = tuple(MARKS)
CHECKPOINTS = (4000, 8000, 16_000, 32_000, 64_000, 125_000, 250_000, 500_000, 1_000_000)  # steps
