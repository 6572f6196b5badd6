"""episodes.csv: how every episode of a run ended."""

import csv
import io
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from revealgym._support.files import write_atomically
from revealgym.benchmarks.scoring.records import Results
from revealgym.errors import RevealError
from revealgym.policies.playing import Result

EPISODES_FILE = "episodes.csv"
COLUMNS = ["policy", "index", "label", "class", "prediction", "revealed", "reward"]


def write_episodes(
    out: Path, results: Mapping[str, Sequence[Result]], class_names: Sequence[str]
) -> None:
    """A policy with several seeds has one block of rows for each, and adds the column seed."""
    text = io.StringIO()
    writer = csv.writer(text)
    has_seeds = any(len(seeds) > 1 for seeds in results.values())
    writer.writerow(COLUMNS + ["seed"] * has_seeds)
    classes = [_as_text(name) for name in class_names]
    for name, seeds in results.items():
        for seed, result in enumerate(seeds):
            labels = result.labels.tolist()
            columns = (
                [_as_text(name)] * len(labels),
                range(len(labels)),
                labels,
                [classes[label] for label in labels],
                result.predictions.tolist(),
                result.revealed.tolist(),
                [int(paid) if paid.is_integer() else paid for paid in result.rewards.tolist()],
            )
            writer.writerows(zip(*columns, *[[seed] * len(labels)] * has_seeds, strict=True))
    write_atomically(out / EPISODES_FILE, text.getvalue())


def read_rewards(folder: Path, record: Results) -> dict[str, np.ndarray]:
    """Each policy's rewards (seeds, images), checked against the means in results.json."""
    path = folder / EPISODES_FILE
    rewards = {
        _as_text(row.name): np.full((len(row.seeds) or 1, record.images), np.nan)
        for row in record.policies
    }
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            for line in csv.DictReader(file):
                rewards[line["policy"]][int(line.get("seed", 0)), int(line["index"])] = line[
                    "reward"
                ]
    except (OSError, ValueError, LookupError, TypeError, csv.Error) as error:
        raise RevealError(f"cannot read {path} as the benchmark wrote it: {error!r}") from error
    for row, values in zip(record.policies, rewards.values(), strict=True):
        if not np.isclose(values.mean(), row.mean_reward, rtol=1e-6):
            raise RevealError(f"{path} lacks episodes of {row.name}, or is from another run")
    return {row.name: values for row, values in zip(record.policies, rewards.values(), strict=True)}


def _as_text(cell: str) -> str:
    """Keep a spreadsheet from running a user's name as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
