"""Compare finished runs. Nothing is played: their episodes.csv files hold every reward."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from revealgym import signatures
from revealgym._support.files import PathLike, user_path
from revealgym._support.formats import Json, read_record
from revealgym.benchmarks.scoring.episodes_file import Rewards, read_rewards
from revealgym.benchmarks.scoring.records import NEVER_FIRES, REFERENCES, Results, Row
from revealgym.benchmarks.scoring.side_by_side import RESULTS_FILE
from revealgym.benchmarks.scoring.statistics import Resampling
from revealgym.errors import RevealError, check_choice

AT_ONCE = "at-once"

Named = dict[str, tuple["Scores", Row]]


@dataclass(frozen=True)
class Group:
    """Runs on the same examples for the same reward, whose rows can be paired."""

    runs: list[str]
    reason: str  # why it stands apart from the first group
    records: list[Results]  # one for each run
    rows: dict[str, Row]
    left_out: dict[str, str]  # of tables and figures, and why
    reference: str
    resampling: Resampling

    @property
    def record(self) -> Results:
        return self.records[0]

    @property
    def shown(self) -> list[str]:
        return [name for name in self.rows if name not in self.left_out]

    def pair(self, name: str, other: str, simultaneous: bool = False) -> Json:
        difference = self.resampling.difference(name, other, simultaneous)
        return {
            "against": other,
            "difference": difference.mean,
            "difference_low": difference.ci95[0],
            "difference_high": difference.ci95[1],
            "chance_better": self.resampling.chance_better(name, other, simultaneous),
        }


@dataclass(frozen=True)
class Comparison:
    """What `compare` returns. `table` and `pairs` are lists of dicts, for `pandas.DataFrame`.

    Args:
        groups: One entry for each set of runs that can be paired.
    """

    groups: list[Group]

    @property
    def table(self) -> list[Json]:
        """One entry for each policy, with its difference from its group's reference."""
        return [
            {
                "group": number,
                "policy": name,
                "seeds": len(row.seeds) or 1,
                "reward": row.mean_reward,
                "reward_low": row.ci95[0],
                "reward_high": row.ci95[1],
                "accuracy": row.accuracy,
                "seen": row.mean_revealed,
                "transferred": row.transferred,
                "split": group.record.keywords["split"],
                "in_sample": row.in_sample,
                **group.pair(name, group.reference),
            }
            for number, group in enumerate(self.groups)
            for name, row in group.rows.items()
        ]

    @property
    def pairs(self) -> list[Json]:
        """One entry for each two policies of a group. These intervals hold all at once."""
        return [
            {"group": number, "policy": name, **group.pair(name, other, simultaneous=True)}
            for number, group in enumerate(self.groups)
            for other, name in combinations(group.rows, 2)
        ]


@dataclass(frozen=True)
class Scores:
    """All that a comparison needs of one run."""

    title: str
    record: Results
    rewards: Rewards

    def apart_from(self, other: "Scores") -> str:
        mine = self.record
        theirs = other.record
        reasons = []
        if mine.split_sha256 != theirs.split_sha256:
            reasons.append("other examples")
        if mine.images != theirs.images:
            reasons.append("another number of examples")
        elif not np.array_equal(self.rewards.indices, other.rewards.indices):
            reasons.append("another sample of the examples")
        terms = [signatures.terms_of(record.keywords) for record in (mine, theirs)]
        for key in signatures.differences(*terms):
            reasons.append(f"other {key}" if key.endswith("s") else f"another {key}")
        return " and ".join(reasons)


def read_scores(paths: Sequence[PathLike]) -> dict[PathLike, Scores]:
    """The run in each folder, by the first path that names it."""
    folders: dict[Path, PathLike] = {}
    for path in paths:
        place = user_path(path).resolve()
        folders.setdefault(place.parent if place.is_file() else place, path)
    uses = Counter(folder.name for folder in folders)
    found = {}
    for folder, path in folders.items():
        record = read_record(folder / RESULTS_FILE, "results", Results)
        title = folder.name if uses[folder.name] == 1 else str(path)
        found[path] = Scores(title, record, read_rewards(folder, record))
    return found


def compared(
    runs: Sequence[Scores], reference: str | None, seed: int, rows: Sequence[str] | None = None
) -> Comparison:
    if not runs:
        raise RevealError("name at least one run: a folder that revealgym benchmark wrote")
    rows = [rows] if isinstance(rows, str) else rows
    if rows is not None and not rows:
        raise RevealError("rows is empty: name some policies, or leave it out")
    together: list[list[Scores]] = []
    for run in runs:
        alike = [each for each in together if not run.apart_from(each[0])]
        if alike:
            alike[0].append(run)
        else:
            together.append([run])
    named = [_named_rows(each) for each in together]
    known = {
        name for each in named for title, (_, row) in each.items() for name in (title, row.name)
    }
    for name in [*(rows or ()), *([reference] if reference is not None else [])]:
        check_choice("row", name, sorted(known))
    groups = []
    for each, own in zip(together, named, strict=True):
        if chosen := _chosen(own, rows, reference):
            reason = each[0].apart_from(together[0][0])
            groups.append(_group(each, chosen, reason, reference, seed, rows is None))
    return Comparison(groups)


def _named_rows(runs: list[Scores]) -> Named:
    """A row that several runs repeat stands once. Other rows that share a name gain their run's."""
    distinct: dict[tuple[str, str | None, bytes], tuple[Scores, Row]] = {}
    for run in runs:
        for row in run.record.policies:
            key = row.name, run.record.transform, run.rewards.by_policy[row.name].tobytes()
            distinct.setdefault(key, (run, row))
    uses = Counter(name for name, *_ in distinct)
    games = {
        (
            r.record.env_id,
            r.record.classifier_sha256,
            r.record.transform,
            str(r.record.prefix_scaling),
        )
        for r in runs
    }
    named: Named = {}
    for run, row in distinct.values():
        is_clear = uses[row.name] == 1 and len(games) == 1
        name = row.name if is_clear else f"{row.name} ({run.title})"
        while name in named:  # two runs with one title
            name += "'"
        named[name] = run, row
    return named


def _chosen(named: Named, rows: Sequence[str] | None, reference: str | None) -> Named:
    if rows is None:
        return named
    wanted = [*rows, reference]
    return {
        name: each for one in wanted for name, each in named.items() if one in (name, each[1].name)
    }


def _group(
    runs: list[Scores], named: Named, reason: str, reference: str | None, seed: int, prunes: bool
) -> Group:
    rewards = {name: run.rewards.by_policy[row.name] for name, (run, row) in named.items()}
    # A run that declared no groups, or that predates them, still has them.
    groups = min((run.rewards.groups for run in runs), key=lambda each: len(np.unique(each)))
    resampling = Resampling(rewards, seed, groups, {name: row for name, (_, row) in named.items()})
    rows = {name: replace(row, ci95=resampling.interval(name)) for name, (_, row) in named.items()}
    if reference not in rows:
        wanted = [reference] if reference else REFERENCES
        usual = [name for each in wanted for name, row in rows.items() if row.name == each]
        reference = (usual or list(rows))[0]
    left_out = _left_out(named, reference) if prunes else {}
    if prunes:
        for run in runs:
            left_out |= {name: why for name, why in run.record.reasons.items() if name not in rows}
    titles = [run.title for run in runs]
    records = [run.record for run in runs]
    return Group(titles, reason, records, rows, left_out, reference, resampling)


def _left_out(named: Named, reference: str) -> dict[str, str]:
    """Rows that would only stretch a figure's axis."""
    found = {name: NEVER_FIRES for name, (run, row) in named.items() if run.record.never_fires(row)}
    others = [row for name, (_, row) in named.items() if name not in found and row.name != AT_ONCE]
    for name, (run, row) in named.items():
        is_last = all(row.mean_reward < other.mean_reward for other in others)
        if row.name == AT_ONCE and is_last and len(others) > 1:
            earned = f"{row.mean_reward:.{run.record.digits}f}"
            found[name] = f"answers before anything shows, and comes last with {earned}"
    found.pop(reference, None)
    return found
