"""`compare`: from finished runs to a paper's table."""

import os
from collections.abc import Sequence

from revealgym._support.files import PathLike
from revealgym._support.outputs import claimed
from revealgym.benchmarks import jobs
from revealgym.benchmarks.scoring.comparison import Comparison, read_comparison


def compare(
    runs: Sequence[PathLike] | PathLike,
    out: PathLike | None = None,
    *,
    reference: str | None = None,
    seed: int = 0,
) -> Comparison:
    """Compare the policies of folders that `revealgym benchmark` wrote, paired by example.

    Args:
        runs: The folders. Those on other examples or for another reward form groups of their own.
        out: A folder for table.tex, table.md and comparison.pdf.
        reference: The policy that the table's differences are from, if not confidence-threshold.
        seed: Seeds the bootstrap intervals.
    """
    comparison = read_comparison(
        [runs] if isinstance(runs, str | os.PathLike) else runs, reference, seed
    )
    if out is not None:
        from revealgym.benchmarks.reports.paper import write_paper  # Matplotlib is slow to import

        with claimed(out, jobs.COMPARISON) as folder, folder.new_run(keep_old=False) as draft:
            write_paper(comparison, draft)
    return comparison
