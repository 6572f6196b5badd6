"""A classifier's folder, read without torch: config.json beside weights.safetensors."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import numpy as np
import safetensors.numpy
from msgspec import Meta, Struct, field

from revealgym import limits
from revealgym._support.files import sha256
from revealgym._support.formats import Json, read_record
from revealgym.classifiers.recipes import Architecture
from revealgym.errors import RevealError

CONFIG = "config.json"
WEIGHTS = "weights.safetensors"


Size = Annotated[int, Meta(ge=1, le=limits.MAX_PIXELS)]


class Config(Struct):
    """What config.json holds."""

    architecture: Architecture
    image_shape: tuple[Literal[1, 3], Size, Size]  # channels, height and width
    classes: Annotated[list[str], Meta(min_length=2, max_length=limits.MAX_CLASSES)]
    fill: Annotated[float, Meta(ge=0, le=1)] | None
    sha256: str  # of the weights, which is checked on loading
    dataset: str = ""
    fit_sha256: str = ""  # of the images that it was trained on
    recipe: Json = field(default_factory=dict)

    def __post_init__(self) -> None:
        limits.check_at_most(self.image_shape[1] * self.image_shape[2], limits.MAX_PIXELS, "pixels")
        if (self.fill is None) == (self.architecture == "plain"):
            raise ValueError("fill must be a number for a plain network, and null for the others")


class Saved(NamedTuple):
    """All that a folder held when it was read, so that a later change to it does no harm."""

    folder: Path
    config: Config
    weights: bytes


def read_config(folder: Path) -> Config:
    if not (folder / CONFIG).is_file():
        raise RevealError(
            f"{folder} has no {CONFIG}: name a folder from revealgym train-classifier"
        )
    return read_record(folder / CONFIG, "classifier", Config)


def read_folder(folder: Path) -> Saved:
    config = read_config(folder)
    try:
        weights = (folder / WEIGHTS).read_bytes()
    except OSError as error:
        raise damaged(folder, error) from error
    if sha256(weights) != config.sha256:
        raise damaged(folder, f"{WEIGHTS} does not match the hash in {CONFIG}")
    return Saved(folder, config, weights)


def damaged(folder: Path, cause: object) -> RevealError:
    return RevealError(f"the classifier in {folder} is damaged: {cause}")


def arrays_in(saved: Saved, shapes: Mapping[str, tuple[int, ...]]) -> dict[str, np.ndarray]:
    """The weights as float32. `shapes` says how some of them must begin, to fit the config."""
    try:
        arrays = {
            n: each.astype(np.float32) for n, each in safetensors.numpy.load(saved.weights).items()
        }
        if wrong := [n for n, shape in shapes.items() if arrays[n].shape[: len(shape)] != shape]:
            raise ValueError(f"its array {wrong[0]} does not fit {CONFIG}")
        if not all(np.isfinite(each).all() for each in arrays.values()):
            raise ValueError("its weights hold NaN or infinity")
    except (KeyError, ValueError, safetensors.SafetensorError) as error:
        raise damaged(saved.folder, error) from error
    return arrays
