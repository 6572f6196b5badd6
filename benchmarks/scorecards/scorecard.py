"""`Scorecard`: one method's learning curves on the nine tasks."""

from collections.abc import Sequence
from typing import Literal

import pandas as pd
from matplotlib.figure import Figure

from revealgym import __version__
from revealgym._support.files import PathLike, user_path
from revealgym.benchmarks.evaluation import policies_in, prepared, warn_if_it_never_commits
from revealgym.benchmarks.reports.style import drawn
from revealgym.benchmarks.scorecards import entries, report
from revealgym.benchmarks.scorecards.summary import SLACK, summary_of
from revealgym.errors import RevealError, check_choice, check_integer, warn
from revealgym.game import Game, make_game
from revealgym.policies import Policy
from revealgym.policies.foreign.wrapped import Wrapper
from revealgym.policies.playing import play
from revealgym.tasks import CHECKPOINTS, MARKS, TASKS


class Scorecard:
    """One method's scores on `TASKS` as it learns, in a folder that many processes may fill.

    Args:
        folder: Where the entries are kept, each in a file of its own. Its name names the method.
        split: The examples that are scored: "val" while you develop, and "test" to report.
    """

    checkpoints = CHECKPOINTS
    """The steps at which to add a run's policy. The last is the budget."""

    def __init__(self, folder: PathLike, split: Literal["val", "test"] = "test") -> None:
        check_choice("split", split, ("val", "test"))
        self.folder = user_path(folder).resolve()  # a worker may have another working folder
        self.split = split
        if self.folder.is_file():
            raise RevealError(f"{folder} is a file, and a scorecard is a folder")

    def add(
        self,
        task: str,
        policy: object,
        *,
        seed: int,
        steps: int,
        wrappers: Sequence[Wrapper] = (),
        sample: bool = False,
    ) -> float:
        """Score a policy on every example of the split, and store that at once.

        Args:
            task: One of `TASKS`.
            policy: Anything that `evaluate` takes.
            seed: That of the training run.
            steps: How many steps of the task's own game the run has taken. An earlier entry with
                the same task, seed and steps is replaced.
            wrappers: As in `evaluate`.
            sample: Draw the agent's actions from its distribution, in place of the likeliest.

        Returns:
            The score.
        """
        task = task.removeprefix("revealgym:") if isinstance(task, str) else task
        check_choice("task", task, TASKS)
        seed = check_integer("seed", seed, 0)
        steps = check_integer("steps", steps, 1)
        first, *others = policies_in(policy, trust=False)
        if others:
            raise RevealError(f"{policy} holds several seeds: add each under its own")
        player = prepared(first, wrappers, seed if sample else None, False, {})
        game = make_game(task, split=self.split)
        _check_rules(player, game, steps)
        (result,) = play({f"for {task}": player}, game).values()
        if steps > CHECKPOINTS[-1] * SLACK:
            warn(f"{steps:,} steps are over the budget, so the summary leaves this entry out")
        if steps * SLACK >= CHECKPOINTS[-1]:  # earlier, that is a usual stage of learning
            warn_if_it_never_commits(f"the policy for {task}", player, result)
        figures = result.mean_reward, result.accuracy, result.mean_revealed
        self._store(entries.Entry(task, self.split, seed, steps, *figures, __version__))
        return MARKS[task].score(result.mean_reward)

    def _store(self, entry: entries.Entry) -> None:
        path = self.folder / entry.name
        if path.exists() and (old := entries.read_entry(path)).mean_reward != entry.mean_reward:
            warn(
                f"{path} held a reward of {old.mean_reward:.4g}, and now holds "
                f"{entry.mean_reward:.4g}: give each method and setting a folder of its own"
            )
        entries.write_entry(self.folder, entry)

    def check_game(self, game: Game) -> None:
        """Refuse a game that is not a task, before an agent is trained on it."""
        check_choice("task", game.env_id, TASKS)
        task = make_game(game.env_id, split=game.split)
        changed = [key for key, value in game.keywords.items() if task.keywords.get(key) != value]
        if changed or task.dataset is not game.dataset:
            raise RevealError(
                f"a scorecard takes {game.env_id} as it is, and this game has another "
                f"{[*changed, 'dataset'][0]}"
            )

    @property
    def table(self) -> pd.DataFrame:
        """A row for each entry, with `task`, `seed`, `steps`, `mean_reward` and `score`."""
        files = entries.files_in(self.folder, self.split)
        other = "val" if self.split == "test" else "test"
        if not files and entries.files_in(self.folder, other):
            raise RevealError(
                f'{self.folder} holds scores on {other} only: say split="{other}", or '
                f"--split {other}"
            )
        return entries.table_of(map(entries.read_entry, files))

    @property
    def summary(self) -> pd.DataFrame:
        """A row for each task, and the row "all".

        It has the final `score` and the `area` under the curve, with their 95% intervals over seeds
        in `score_ci95` and `area_ci95`. They hold for `steps`, which is as far as the longest run
        went. Where a run has not got there, they are NaN and `missing` names it.
        """
        return summary_of(self.table)

    def plot(self, references: bool = True) -> Figure:
        """Draw the learning curves, in a panel for each task.

        Args:
            references: Also draw the curves that ship, which were scored on "test".

        Returns:
            A Matplotlib figure.
        """
        methods = beside_references(self._methods, self.split) if references else self._methods
        return drawn(report.curves_figure, methods, self.split, size=report.SIZE)

    def to_latex(self, references: bool = True) -> str:
        """The final scores for a paper. It needs the LaTeX package booktabs.

        Args:
            references: Add a column for each method whose curves ship.

        Returns:
            A `tabular`, after a comment that holds its caption.
        """
        methods = beside_references(self._methods, self.split) if references else self._methods
        return report.latex(methods, self.split)

    @property
    def _methods(self) -> report.Methods:
        return {self.folder.name: self.table}

    def __repr__(self) -> str:
        return f"Scorecard({str(self.folder)!r}, split={self.split!r})"


def beside_references(methods: report.Methods, split: str) -> report.Methods:
    note = " (reference)" if split == "test" else " (reference, test)"
    return {**methods, **{name + note: table for name, table in entries.references().items()}}


def _check_rules(policy: Policy, game: Game, steps: int) -> None:
    """As far as a policy records its training."""
    then = policy.trained_on or {}
    split = str(then.get("split", "train")).split()[0]
    if split != "train":
        raise RevealError(f'the policy learnt from "{split}", and a scorecard allows only "train"')
    stride = then.get("pixels_per_step", 1) / game.signature.get("pixels_per_step", 1)
    if stride > 1 and steps <= (policy.trained_steps or 0):
        raise RevealError(
            f"each step of the policy's training was {stride:g} steps of {game.env_id}, and all of "
            f"those count: give steps={round(stride * steps)}"
        )
