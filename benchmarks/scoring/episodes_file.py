"""episodes.csv: how every episode of a run ended."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from revealgym._support.files import write_atomically
from revealgym.benchmarks.scoring.records import Results
from revealgym.errors import RevealError
from revealgym.game import Game
from revealgym.policies.playing import Result
from revealgym.state import path_of

EPISODES_FILE = "episodes.csv"
NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


class Rewards(NamedTuple):
    """All that a comparison needs of a run."""

    by_policy: dict[str, np.ndarray]  # (seeds, examples)
    indices: np.ndarray
    groups: np.ndarray


def episodes_frame(results: Mapping[str, Sequence[Result]], game: Game) -> pd.DataFrame:
    """A policy with several seeds has one block of rows for each, and adds the column seed."""
    has_seeds = any(len(seeds) > 1 for seeds in results.values())
    classes = np.array(game.dataset.classes, object)
    ids = game.dataset.ids_of(game.split)
    blocks = []
    for name, seeds in results.items():
        for seed, result in enumerate(seeds):
            columns = {
                "policy": name,
                "index": result.indices,
                "label": result.labels,
                "class": classes[result.labels],
                "prediction": result.predictions,
                "revealed": result.revealed,
                "reward": result.rewards,
            }
            if has_seeds:
                columns["seed"] = seed
            columns["id"] = ids[result.indices]
            columns["group"] = result.groups
            columns["confidence"] = result.confidence
            if result.taken is not None:
                columns["bought"] = [_bought(taken, game) for taken in result.taken]
            blocks.append(pd.DataFrame(columns))
    return pd.concat(blocks, ignore_index=True)


def _bought(taken: np.ndarray, game: Game) -> str:
    names = game.rules.units.names
    return ";".join(names[unit] if names else str(unit) for unit in path_of(taken))


def write_episodes(out: Path, episodes: pd.DataFrame) -> None:
    table = episodes.copy()
    rewards = table["reward"].tolist()
    table["reward"] = np.array([int(r) if r.is_integer() else r for r in rewards], object)
    for column in "policy", "class", "id", "bought":
        if column in table and table[column].dtype.kind not in "iu":
            table[column] = table[column].map({c: _as_text(c) for c in table[column].unique()})
    write_atomically(out / EPISODES_FILE, table.to_csv(index=False, lineterminator="\r\n"))


def read_rewards(folder: Path, record: Results) -> Rewards:
    """The rewards in a run's folder, checked against the means in its results.json."""
    path = folder / EPISODES_FILE
    try:
        table = pd.read_csv(
            path, dtype={"policy": str}, keep_default_na=False, converters={"reward": float}
        )
        table["policy"] = table["policy"].map(_names_in(record))
        return rewards_in(table, record, str(path))
    except RevealError:
        raise
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise RevealError(f"cannot read {path} as the benchmark wrote it: {error!r}") from error


def rewards_in(episodes: pd.DataFrame, record: Results, source: str) -> Rewards:
    by_policy = {}
    for row in record.policies:
        own = episodes[episodes["policy"] == row.name]
        own = own.sort_values([column for column in ("seed", "index") if column in own])
        rewards = own["reward"].to_numpy(float)
        shape = len(row.seeds) or 1, record.images
        if len(own) != np.prod(shape) or not np.isclose(rewards.mean(), row.mean_reward, rtol=1e-6):
            raise RevealError(f"{source} lacks episodes of {row.name}, or is from another run")
        by_policy[row.name] = rewards.reshape(shape)
    first = own[: record.images]
    indices = first["index"].to_numpy(np.int64)
    groups = first["group"].to_numpy(np.int64) if "group" in first else indices
    return Rewards(by_policy, indices, groups)


def _names_in(record: Results) -> dict[str, str]:
    """Each policy's name by its cell, which may start with an apostrophe."""
    return {cell: row.name for row in record.policies for cell in (f"'{row.name}", row.name)}


def _as_text(cell: str) -> str:
    """Keep a spreadsheet from running a user's name as a formula. A number is none."""
    is_formula = cell.lstrip().startswith(("=", "+", "-", "@")) and not NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell
