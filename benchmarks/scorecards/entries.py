"""A scorecard's folder: one small file for each score, so that writers never meet."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import msgspec
import pandas as pd

from revealgym._support.formats import read_record, write_record
from revealgym.errors import RevealError
from revealgym.tasks import MARKS, TASKS

NAME = re.compile(r"[\w-]+\.(?P<split>val|test)\.seed\d+\.\d+\.json")
REFERENCES = Path(__file__).parent / "references.csv"
COLUMNS = {"task": str, "seed": int, "steps": int, "mean_reward": float}


class Entry(msgspec.Struct):
    task: str
    split: str
    seed: Annotated[int, msgspec.Meta(ge=0)]
    steps: Annotated[int, msgspec.Meta(ge=1)]
    mean_reward: float
    accuracy: float
    mean_revealed: float
    package_version: str

    @property
    def name(self) -> str:
        return f"{self.task}.{self.split}.seed{self.seed}.{self.steps}.json"


def write_entry(folder: Path, entry: Entry) -> None:
    write_record(folder / entry.name, "scorecard", entry)


def read_entry(path: Path) -> Entry:
    entry = read_record(path, "scorecard", Entry)
    if entry.name != path.name or entry.task not in TASKS:  # a renamed copy is no new seed
        raise RevealError(f"{path} holds the entry of {entry.name}: remove it, or rename it back")
    return entry


def files_in(folder: Path, split: str) -> list[Path]:
    """Other files, such as a trainer's own, may share the folder."""
    named = {path: NAME.fullmatch(path.name) for path in folder.glob("*.json")}
    return sorted(path for path, match in named.items() if match and match["split"] == split)


def table_of(entries: Iterable[Entry]) -> pd.DataFrame:
    rows = [msgspec.structs.asdict(entry) for entry in entries]
    return _scored(pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS))


def references() -> dict[str, pd.DataFrame]:
    """The tables of the methods whose curves ship, on "test"."""
    methods = pd.read_csv(REFERENCES).groupby("method", sort=False)
    return {str(name): _scored(table[list(COLUMNS)]) for name, table in methods}


def _scored(table: pd.DataFrame) -> pd.DataFrame:
    pairs = zip(table["task"], table["mean_reward"], strict=True)
    table = table.assign(score=[MARKS[task].score(reward) for task, reward in pairs])
    order = table.assign(task=table["task"].map(TASKS.index)).sort_values(["task", "seed", "steps"])
    return table.loc[order.index].reset_index(drop=True)
