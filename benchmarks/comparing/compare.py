"""`compare`: from finished runs to a paper's table."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from revealgym._support.files import PathLike
from revealgym._support.outputs import claimed
from revealgym.benchmarks import jobs
from revealgym.benchmarks.comparing.pairing import Comparison, compared, read_scores

if TYPE_CHECKING:
    from revealgym.benchmarks.benchmarking.run import Run


def compare(
    runs: "Sequence[Run | PathLike] | Run | PathLike",
    out: PathLike | None = None,
    *,
    reference: str | None = None,
    seed: int = 0,
    rows: Sequence[str] | None = None,
) -> Comparison:
    """Compare the policies of finished runs, paired by example. Nothing is played again.

    Args:
        runs: Runs from `benchmark`, or folders that hold them. A run on transformed examples is
            paired with its clean one. Those on other examples or for another reward form groups
            of their own.
        out: A folder for table.tex, table.md and comparison.pdf.
        reference: The policy that the table's differences are from. By default the first that is
            there of best-order, confidence-threshold and any other.
        seed: Seeds the bootstrap intervals.
        rows: The policies to show, in this order. By default, all that can apply.

    Returns:
        The figures of each policy, and of each pair.
    """
    given = list(runs) if isinstance(runs, list | tuple) else [runs]
    saved = read_scores([each for each in given if isinstance(each, str | os.PathLike)])
    scores = []
    for number, each in enumerate(given, 1):
        if not isinstance(each, str | os.PathLike):
            title = each.record.transform or f"run {number}"  # type: ignore[union-attr]
            scores.append(replace(each.scores, title=title))  # type: ignore[union-attr]
        elif each in saved:
            scores.append(saved.pop(each))
    comparison = compared(scores, reference, seed, rows)
    if out is not None:
        from revealgym.benchmarks.comparing.paper import write_paper  # Matplotlib is slow to import

        with claimed(out, jobs.COMPARISON) as folder, folder.new_run(keep_old=False) as draft:
            write_paper(comparison, draft)
    return comparison
