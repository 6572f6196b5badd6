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
from revealgym.benchmarks.scoring.benchmark import RESULTS_FILE
from revealgym.benchmarks.scoring.episodes_file import Rewards, read_rewards
from revealgym.benchmarks.scoring.records import Results, Row
from revealgym.benchmarks.scoring.statistics import Resampling
from revealgym.errors import RevealError, check_choice

REFERENCE = "confidence-threshold"


@dataclass(frozen=True)
class Group:
    """Runs on the same examples for the same reward, whose rows can be paired."""

    runs: list[str]
    reason: str  # why it stands apart from the first group
    record: Results  # of its first run
    rows: dict[str, Row]
    reference: str
    resampling: Resampling

    def pair(self, name: str, other: str, simultaneous: bool = False) -> Json:
        compare = (
            self.resampling.simultaneous_difference if simultaneous else self.resampling.difference
        )
        difference = compare(name, other)
        return {
            "against": other,
            "difference": difference.mean,
            "difference_low": difference.ci95[0],
            "difference_high": difference.ci95[1],
            "chance_better": self.resampling.chance_better(name, other),
        }


@dataclass(frozen=True)
class Comparison:
    """`table` and `pairs` are lists of dicts, which `pandas.DataFrame` takes."""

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
class _Run:
    title: str
    record: Results
    rewards: Rewards

    def apart_from(self, other: "_Run") -> str:
        mine, theirs = self.record, other.record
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


def read_comparison(paths: Sequence[PathLike], reference: str | None, seed: int) -> Comparison:
    folders = [p.parent if p.is_file() else p for p in map(user_path, paths)]
    folders = list({folder.resolve(): folder for folder in folders}.values())
    if not folders:
        raise RevealError("name at least one run: a folder that revealgym benchmark wrote")
    names = Counter(folder.resolve().name for folder in folders)
    together: list[list[_Run]] = []
    for folder in folders:
        run = _read(
            folder, folder.resolve().name if names[folder.resolve().name] == 1 else str(folder)
        )
        if alike := [runs for runs in together if not run.apart_from(runs[0])]:
            alike[0].append(run)
        else:
            together.append([run])
    groups = [
        _group(runs, runs[0].apart_from(together[0][0]), reference, seed) for runs in together
    ]
    if reference is not None:
        check_choice("reference", reference, [name for group in groups for name in group.rows])
    return Comparison(groups)


def _read(folder: Path, title: str) -> _Run:
    record = read_record(folder / RESULTS_FILE, "results", Results)
    return _Run(title, record, read_rewards(folder, record))


def _group(runs: list[_Run], reason: str, reference: str | None, seed: int) -> Group:
    """A row that several runs repeat stands once. Other rows that share a name gain their run's."""
    distinct: dict[tuple[str, bytes], tuple[_Run, Row]] = {}
    for run in runs:
        for row in run.record.policies:
            distinct.setdefault((row.name, run.rewards.by_policy[row.name].tobytes()), (run, row))
    uses = Counter(name for name, _ in distinct)
    same_game = len({(run.record.env_id, run.record.classifier_sha256) for run in runs}) == 1
    named = {
        row.name if uses[row.name] == 1 and same_game else f"{row.name} ({run.title})": (run, row)
        for run, row in distinct.values()
    }
    rewards = {name: run.rewards.by_policy[row.name] for name, (run, row) in named.items()}
    # A run that declared no groups, or that predates them, still has them.
    groups = min((run.rewards.groups for run in runs), key=lambda each: len(np.unique(each)))
    resampling = Resampling(rewards, seed, groups)
    rows = {name: replace(row, ci95=resampling.interval(name)) for name, (_, row) in named.items()}
    if reference not in rows:
        reference = next(
            (name for name, row in rows.items() if row.name == REFERENCE), next(iter(rows))
        )
    return Group([run.title for run in runs], reason, runs[0].record, rows, reference, resampling)
