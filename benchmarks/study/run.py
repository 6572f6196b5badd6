"""Run the whole study, and write its JSON, figures and report."""

import io
import shutil
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from revealgym import __version__
from revealgym._support.files import sha256, write_atomically
from revealgym._support.formats import read_json, write_json
from revealgym._support.outputs import claimed
from revealgym.benchmarks.jobs import STUDY
from revealgym.benchmarks.reports.pages import write_page
from revealgym.benchmarks.study import figures, tables
from revealgym.benchmarks.study.early_exit import study_early_exit
from revealgym.benchmarks.study.fill import checked_priors, study_fill
from revealgym.benchmarks.study.findings import findings
from revealgym.benchmarks.study.masking import masking_part, on_common_images, with_gains
from revealgym.benchmarks.study.noise import study_noise
from revealgym.benchmarks.study.records import Study
from revealgym.benchmarks.study.rows import row_predictions, study_rows
from revealgym.benchmarks.workers import run_jobs, workers_for
from revealgym.data import SPLITS
from revealgym.game import Game
from revealgym.kinds.images import Images

UNFINISHED = ".revealgym-unfinished"
CLASSIFIERS = ("plain", "masked-broad", "masked-narrow", "robust")
UNDER_NOISE_ONLY = ("causal", "patch", "patch-robust")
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
    *,
    under_noise_only: Sequence[Game] = (),
    workers: int = 1,
    report: Callable[[str], object] = print,
) -> Study:
    """Questions 1 and 2 are about the first game's classifier, and 3 and 4 compare them all.

    From question 3 on, the first classifier plays with its best fill.

    Question 5 also covers the games `under_noise_only`, which may be of patches.

    A user's own module may not survive the move to another process, so it keeps the study in this
    one, whatever `workers` says. So does a GPU.
    """
    games = on_common_images(games)
    subject = games[0].on("test")
    Images.required(subject.kind)
    if priors is None and subject.dataset.name == "fashion-mnist":
        priors = FASHION_PRIORS
    for weights in (priors or {}).values():
        checked_priors(weights, subject)
    with claimed(out, STUDY) as folder:
        unfinished = folder.path / UNFINISHED
        study = _run_parts(games, under_noise_only, unfinished, limit, priors, workers, report)
        with folder.new_run() as draft:
            _write(study, subject, draft)
        shutil.rmtree(unfinished)
    if folder.earlier:
        report(f"the earlier study is now in {folder.earlier}")
    return study


def _run_parts(
    games: Sequence[Game],
    under_noise_only: Sequence[Game],
    unfinished: Path,
    limit: int | None,
    priors: Mapping[str, Sequence[float]] | None,
    workers: int,
    report: Callable[[str], object],
) -> Study:
    subject = games[0].on("test")

    def resumable(part: Callable[..., object], game: Game, *settings: object) -> Callable[[], Any]:
        splits = [array for split in SPLITS for array in game.dataset.split(split)]
        about = part.__name__, game.signature, game.keywords, settings, __version__
        path = unfinished / f"{sha256(repr(about).encode(), *splits)[:16]}.json"
        return partial(_remembered, path, partial(part, game, *settings))

    def jobs_for(number: int, game: Game) -> dict[str, Callable[[], Any]]:
        name = f"classifier {number + 1} ({game.classifier.identity.name})"
        jobs = {f"noise, {name}": resumable(study_noise, game, limit)}
        if number < len(games):
            jobs[f"stopping, {name}"] = resumable(_masking_and_early_exit, game, limit)
        return jobs

    all_games = [*games, *under_noise_only]
    workers = workers_for(all_games, workers)
    jobs = {"rows and fill": resumable(_rows_and_fill, subject, limit, priors)}
    for number, game in enumerate(all_games[1:], 1):
        jobs |= jobs_for(number, game)
    report(f"the study has {len(jobs)} parts and then 2, which can take some minutes each")
    others = run_jobs(jobs, workers, report)
    rows, fill = others.pop("rows and fill")
    if fill:  # the fair baseline for the others is the first classifier at its best
        all_games[0] = subject.on("test", fill=fill["best"]["fill"])
    parts = run_jobs(jobs_for(0, all_games[0]), workers, report) | others
    compared = [part for name, part in parts.items() if name.startswith("stopping")]
    masking = [masking for masking, _ in compared]
    identities = [game.classifier.identity for game in all_games]
    return Study(
        package_version=__version__,
        dataset=subject.dataset.name,
        classes=subject.dataset.classes,
        images=subject.count(limit),
        limit=limit,
        is_from_test=subject.dataset.is_from_test,
        may_know_train=any(game.on("train").may_be_known for game in games),
        classifier_sha256={identity.name: identity.sha256 for identity in identities},
        rows=rows,
        fill=fill,
        masking=with_gains(masking, all_games[: len(games)], limit),
        early_exit=[early_exit for _, early_exit in compared],
        noise=[part for name, part in parts.items() if name.startswith("noise")],
    )


def _write(study: Study, subject: Game, out: Path) -> None:
    pictures = figures.draw_all(study)
    write_json(out / "study.json", "study", study)
    _write_predictions(subject, study["limit"], out / "row-predictions.csv")
    for name, png in pictures.items():
        write_atomically(out / f"{name}.png", png)
    write_page(
        out / "report.html",
        "study.html",
        study=study,
        tables=tables.all_tables(study),
        plots=pictures,
        findings=findings(study),
        rules=tables.RULES,
    )


def _remembered(path: Path, part: Callable[[], object]) -> Any:
    """A finished part is kept until the whole study is, so that the same command resumes."""
    if not path.exists():
        write_json(path, "checkpoint", {"progress": part()})
    return read_json(path, "checkpoint")["progress"]


def _rows_and_fill(
    game: Game, limit: int | None, priors: Mapping[str, Sequence[float]] | None
) -> object:
    has_fill = game.classifier.fill is not None
    return study_rows(game, limit), study_fill(game, limit, priors=priors) if has_fill else None


def _masking_and_early_exit(game: Game, limit: int | None) -> object:
    """Together, because both read the same traces."""
    return masking_part(game, limit), study_early_exit(game, limit)


def _write_predictions(game: Game, limit: int | None, path: Path) -> None:
    predictions = row_predictions(game, limit)
    text = io.StringIO()
    indices = game.sample(limit)
    header = ",".join(["index", "label", *(f"k={k}" for k in range(predictions.shape[1]))])
    columns = np.column_stack([indices, game.labels[indices], predictions])
    np.savetxt(text, columns, "%d", ",", header=header, comments="")
    write_atomically(path, text.getvalue())
