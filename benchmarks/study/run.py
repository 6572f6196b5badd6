"""Run the whole study, and write its JSON, figures and report."""

import io
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from revealgym import __version__
from revealgym.benchmarks.pages import write_page
from revealgym.benchmarks.study import figures, tables
from revealgym.benchmarks.study.early_exit import study_early_exit
from revealgym.benchmarks.study.fill import checked_priors, study_fill
from revealgym.benchmarks.study.masking import study_masking
from revealgym.benchmarks.study.rows import row_predictions, study_rows
from revealgym.data.dataset import require_images
from revealgym.files import write_atomically, write_json
from revealgym.game import Game

CLASSIFIERS = ("plain", "masked-broad", "masked-narrow", "causal")
# Which images are common moves the best pair, so FashionMNIST comes with two examples.
FASHION_PRIORS = {
    "80% tops": [16, 4, 16, 16, 16, 4, 16, 4, 4, 4],
    "80% footwear": [3, 3, 3, 3, 3, 28, 3, 28, 3, 28],
}


def run_study(
    games: Sequence[Game],
    out: Path,
    limit: int | None = None,
    priors: Mapping[str, Sequence[float]] | None = None,
    report: Callable[[str], object] = print,
) -> dict[str, Any]:
    """Questions 1 and 2 are about the first game's classifier, and 3 and 4 compare them all."""
    subject = games[0].on("test")
    require_images(subject.dataset, "the study")
    if priors is None and subject.dataset.name == "fashion-mnist":
        priors = FASHION_PRIORS
    for weights in (priors or {}).values():
        checked_priors(weights, subject)
    out.mkdir(parents=True, exist_ok=True)

    study: dict[str, Any] = {
        "package_version": __version__,
        "dataset": subject.dataset.name,
        "classes": subject.dataset.classes,
        "images": subject.count(limit),
        "limit": limit,
        "classifier_sha256": {
            g.classifier.identity.name: g.classifier.identity.sha256 for g in games
        },
    }
    report("1. accuracy against rows")
    study["rows"] = study_rows(subject, limit)
    report("2. the best fill and k")
    has_fill = subject.classifier.fill is not None
    study["fill"] = study_fill(subject, limit, priors=priors) if has_fill else None
    study["masking"], study["early_exit"] = [], []
    for game in games:  # both questions in turn, while this classifier's traces are at hand
        report(f"3 and 4. masking and early exit: {game.classifier.identity.name}")
        study["masking"] += study_masking([game], limit)
        study["early_exit"].append(study_early_exit(game, limit))

    write_json(out / "study.json", "study", study)
    _write_predictions(subject, limit, out / "row-predictions.csv")
    pictures = figures.draw_all(study)
    for name, png in pictures.items():
        write_atomically(out / f"{name}.png", png)
    write_page(
        out / "report.html",
        "study.html",
        study=study,
        tables=tables.all_tables(study),
        plots=pictures,
    )
    return study


def _write_predictions(game: Game, limit: int | None, path: Path) -> None:
    predictions, text = row_predictions(game, limit), io.StringIO()
    header = ",".join(["index", "label", *(f"k={k}" for k in range(predictions.shape[1]))])
    columns = np.column_stack([np.arange(len(predictions)), game.labels[:limit], predictions])
    np.savetxt(text, columns, "%d", ",", header=header, comments="")
    write_atomically(path, text.getvalue())
