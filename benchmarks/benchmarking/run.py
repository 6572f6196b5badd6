"""`Run`: a finished benchmark, and the forms in which it can be shown and saved."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from tabulate import tabulate

from revealgym._support.files import PathLike
from revealgym._support.formats import Json
from revealgym._support.outputs import OutputFolder, claimed
from revealgym.benchmarks import jobs
from revealgym.benchmarks.comparing import paper, paper_figures
from revealgym.benchmarks.comparing.pairing import Group, Scores, compared
from revealgym.benchmarks.reports import tables
from revealgym.benchmarks.reports.report import write_report
from revealgym.benchmarks.scoring.episodes_file import episodes_frame, rewards_in
from revealgym.benchmarks.scoring.records import Row
from revealgym.benchmarks.scoring.side_by_side import BenchmarkRun, repeats, write_results
from revealgym.errors import RevealError, check_choice
from revealgym.policies import Policy, Stream, save_policy
from revealgym.policies.foreign.wrapped import Behind
from revealgym.policies.storage import is_savable, suffix_of


class Run:
    """What `benchmark` returns. It shows its table in a notebook, and goes into `compare`.

    Args:
        scored: The episodes and their figures.
        built_in: The baselines, as they were fitted.
        policies: The policy or the seeds of every row.
    """

    def __init__(
        self,
        scored: BenchmarkRun,
        built_in: Mapping[str, Policy],
        policies: Mapping[str, Policy | Sequence[Policy]],
    ) -> None:
        self.game = scored.game
        self.record = scored.record
        self._scored = scored
        self._built_in = built_in
        self._policies = policies

    @property
    def table(self) -> pd.DataFrame:
        """One row for each policy, with the names of results.json as its columns."""
        table = pd.DataFrame(map(_figures_of, self.record.policies)).set_index("policy")
        return table.assign(split=self.game.split)

    @property
    def episodes(self) -> pd.DataFrame:
        """One row for each policy, seed and example, as in episodes.csv."""
        return episodes_frame(self._scored.seeds, self.game)

    @cached_property
    def scores(self) -> Scores:
        """All that `compare` needs of it."""
        return Scores("", self.record, rewards_in(self.episodes, self.record, "the run"))

    def plot(self, rows: Sequence[str] | None = None, reference: str | None = None) -> Figure:
        """Draw each policy's difference from a reference, and its accuracy against input seen.

        Args:
            rows: The policies to show, in this order. By default, all that can apply.
            reference: The policy that differences are from. By default the first that is there of
                best-order, confidence-threshold and any other.

        Returns:
            A Matplotlib figure.
        """
        return paper_figures.side_by_side(self._group(rows, reference))

    def to_latex(self, rows: Sequence[str] | None = None, reference: str | None = None) -> str:
        """The table for a paper. It needs the LaTeX package booktabs.

        Args:
            rows: The policies to show, in this order. By default, all that can apply.
            reference: The policy that differences are from, as in `plot`.

        Returns:
            A `tabular`, after a comment that holds its caption.
        """
        return paper.latex_of([self._group(rows, reference)])

    def save(self, folder: PathLike, *, deploy: str | None = None, trust: bool = False) -> None:
        """Write results.json, episodes.csv, report.html and the fitted built-in policies.

        Args:
            folder: Where to write. Another run that is there moves to its subfolder `earlier`.
            deploy: Also save this row, with its classifier and rules, for `Stream.load`.
            trust: Let that stream hold a model or a policy of your own, as a pickle.
        """
        with claimed(folder, jobs.BENCHMARK) as out:
            self.save_into(out, deploy, trust)

    def save_into(self, out: OutputFolder, deploy: str | None, trust: bool) -> None:
        """`save`, for a command that claimed its folder before the work began."""

        def keep_old(draft: Path) -> bool:
            return "stream/stream.json" in out.own or not repeats(self.record, out.path)

        with out.new_run(keep_old) as draft:
            if deploy is not None:
                self._stream_of(deploy, trust).write_into(draft / "stream", trust)
            write_results(self._scored, draft)
            write_report(self._scored, draft)
            for name, policy in self._built_in.items():
                save_policy(policy, draft / "policies" / f"{name}{suffix_of(policy)}")

    def policy_of(self, row: str) -> Policy:
        """The policy of a row, as it was fitted or given.

        Args:
            row: Its name in the table.

        Returns:
            The policy or, of several seeds, the first.
        """
        check_choice("row", row, self._policies)
        chosen = self._policies[row]
        return chosen if isinstance(chosen, Policy) else chosen[0]

    def __repr__(self) -> str:
        table = tables.policy_table(self.record, without=tables.NOT_AT_A_GLANCE)
        return f"{table.as_text()}\n\n{tables.legend_of(self.record)}"

    def _repr_html_(self) -> str:
        table = tables.policy_table(self.record, without=tables.NOT_AT_A_GLANCE)
        legend = tabulate([[tables.legend_of(self.record)]], tablefmt="html")
        return table.as_text("html") + legend

    def _group(self, rows: Sequence[str] | None, reference: str | None) -> Group:
        return compared([self.scores], reference, self.record.seed, rows).groups[0]

    def _stream_of(self, row: str, trust: bool) -> Stream:
        policy = self.policy_of(row)
        if isinstance(policy, Behind):
            raise RevealError(
                f"{row} plays behind wrappers, which no file can hold: in Python, make a Stream of "
                "the model with its environment, and give that model to Stream.load as policy="
            )
        if not (is_savable(policy) or trust):
            raise RevealError(
                f"{row} is your own code, which a stream can hold only as a pickle: add --trust "
                "or trust=True"
            )
        return Stream(policy, incremental=True, **vars(self._scored.clean.config))


def _figures_of(row: Row) -> Json:
    figures = {
        "policy": row.name,
        "mean_reward": row.mean_reward,
        "ci95": row.ci95,
        "accuracy": row.accuracy,
        "mean_revealed": row.mean_revealed,
        "harmonic_mean": row.harmonic_mean,
        "regret": float("nan") if row.regret is None else row.regret,
        "seeds": len(row.seeds) or 1,
        "transferred": row.transferred,
        "in_sample": row.in_sample,
        "seldom_commits": len(row.seldom_commits),
    }
    for name in "vs_fixed_k", "vs_threshold", "vs_best_order", "vs_best":
        difference = getattr(row, name)
        figures[name] = difference.mean if difference else float("nan")
        figures[f"{name}_ci95"] = difference and difference.ci95
    return figures
