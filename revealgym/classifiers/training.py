"""`train_classifier`: fit the built-in classifier of a data set's kind, and save it."""

from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from revealgym._support.checkpoints import CHECKPOINT_FILE
from revealgym._support.files import PathLike, user_path
from revealgym._support.outputs import Job, claimed
from revealgym.classifiers import fingerprints
from revealgym.classifiers.images.folders import CONFIG, WEIGHTS
from revealgym.classifiers.images.training import train_network
from revealgym.classifiers.loading import (
    FITTED_NAMES,
    FITTERS,
    FOLDER_READERS,
    MODULE_FILE,
    as_device,
)
from revealgym.classifiers.own import retraining
from revealgym.classifiers.recipes import Recipe
from revealgym.data import Dataset, load_dataset
from revealgym.errors import RevealError
from revealgym.ids import parts_for
from revealgym.kinds.tables import Tables
from revealgym.rules import predict

CLASSIFIER = Job(
    "classifier",
    (CONFIG, CHECKPOINT_FILE, *FOLDER_READERS, MODULE_FILE),
    (WEIGHTS, fingerprints.FILE),
    CHECKPOINT_FILE,
)


def train_classifier(
    out: PathLike,
    recipe: Recipe | None = None,
    dataset: object = "fashion-mnist",
    *,
    device: str = "cpu",
    report: Callable[[str], object] = print,
    steps: int | None = None,
) -> Any:
    """Train a classifier. After an interruption, the same call resumes.

    Args:
        out: The folder. Pass it to a game as `classifier`.
        recipe: How to train a network of images. A table takes only its `seed`, and series nothing.
        dataset: Anything that `load_dataset` takes.
        device: Where a network of images or tables trains.
        report: It is called with each line of progress.
        steps: For series, the number of steps of the game, if not 20.

    Returns:
        The folder. If the recipe starts from your own module, it is the trained copy instead, as
        `load_classifier` would give it, and the same call later loads that from the folder.
    """
    out = user_path(out)
    recipe = recipe or Recipe()
    data = load_dataset(dataset)
    if steps is not None and parts_for(data.kind).steps is None:
        raise RevealError(
            "a classifier of images or tables serves any number of steps: leave steps out"
        )
    finished = (CONFIG, *FOLDER_READERS, *([] if recipe.has_own_module else [MODULE_FILE]))
    if any((out / name).exists() for name in finished):
        raise RevealError(f"{out} already holds a classifier: remove it, or choose another folder")
    if recipe.has_own_module:
        with nullcontext() if (out / MODULE_FILE).exists() else claimed(out, CLASSIFIER):
            return retraining.retrain(out, recipe, data, device, report)
    with claimed(out, CLASSIFIER):
        if type(data.kind) not in FITTERS:
            train_network(out, recipe, data, device, report)
        elif isinstance(data.kind, Tables) and recipe == Recipe(seed=recipe.seed):
            _fit(out, data, steps, report, device=as_device(device), seed=recipe.seed)
        elif recipe == Recipe():
            _fit(out, data, steps, report)
        else:
            raise RevealError("series and tables have one classifier each, which takes no recipe")
    return out


def _fit(
    out: Path, data: Dataset, steps: int | None, report: Callable[[str], object], **options: object
) -> None:
    kind = type(data.kind)
    parts = parts_for(data.kind)
    (name,) = (name for name, each in FITTED_NAMES.items() if each is kind)
    cutting = {"steps": parts.steps if steps is None else steps} if parts.steps else {}
    units = data.kind.cut(parts.unit, **cutting)
    classifier = FITTERS[kind](name, data, units, **options)
    classifier.save(out)
    source, inputs = classifier.for_split(data, "train", units)
    answers = predict(source.trace(inputs, units.counts[-1:])[:, 0])
    accuracy = (answers == data.split("train")[1]).mean()
    report(f"out-of-fold accuracy on whole {data.kind.many}: {accuracy:.3f}")
