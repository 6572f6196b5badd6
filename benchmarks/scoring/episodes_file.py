"""episodes.csv: how every episode of a run ended."""

import csv
import io
from collections.abc import Mapping, Sequence
from pathlib import Path

from revealgym._support.files import write_atomically
from revealgym.policies.playing import Result

EPISODES_FILE = "episodes.csv"


def write_episodes(
    out: Path, results: Mapping[str, Sequence[Result]], class_names: Sequence[str]
) -> None:
    """A policy with several seeds has one block of rows for each."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["policy", "index", "label", "class", "prediction", "revealed", "reward"])
    classes = [_as_text(name) for name in class_names]
    for name, seeds in results.items():
        for result in seeds:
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
            writer.writerows(zip(*columns, strict=True))
    write_atomically(out / EPISODES_FILE, text.getvalue())


def _as_text(cell: str) -> str:
    """Keep a spreadsheet from running a user's name as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
