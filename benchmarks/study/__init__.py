"""The classifier study. Each part takes a `Game`, and so any classifier and data set."""

from revealgym.benchmarks.study.early_exit import study_early_exit
from revealgym.benchmarks.study.fill import study_fill
from revealgym.benchmarks.study.masking import study_masking
from revealgym.benchmarks.study.noise import study_noise
from revealgym.benchmarks.study.rows import row_predictions, study_rows

__all__ = [
    "row_predictions",
    "study_early_exit",
    "study_fill",
    "study_masking",
    "study_noise",
    "study_rows",
]
