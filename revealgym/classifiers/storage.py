"""A classifier's folder: config.json beside weights.safetensors."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import safetensors.torch
from msgspec import Meta, Struct, field

from revealgym._support.devices import undisturbing
from revealgym._support.files import sha256, write_atomically
from revealgym._support.formats import Json, read_record, write_json
from revealgym.classifiers.causal import CausalCNN
from revealgym.classifiers.patch import PatchNetwork
from revealgym.classifiers.plain import PlainCNN
from revealgym.classifiers.recipes import Architecture
from revealgym.data import limits
from revealgym.data.kinds import Shape
from revealgym.errors import RevealError, check_choice, check_integer

Network = CausalCNN | PlainCNN | PatchNetwork

CONFIG, WEIGHTS = "config.json", "weights.safetensors"


Size = Annotated[int, Meta(ge=1, le=limits.MAX_PIXELS)]


class Config(Struct):
    """What config.json holds."""

    architecture: Architecture
    image_shape: tuple[Literal[1, 3], Size, Size]
    classes: Annotated[list[str], Meta(min_length=2, max_length=limits.MAX_CLASSES)]
    fill: Annotated[float, Meta(ge=0, le=1)] | None
    sha256: str
    dataset: str = ""
    fit_sha256: str = ""
    recipe: Json = field(default_factory=dict)

    def __post_init__(self) -> None:
        limits.check_at_most(self.image_shape[1] * self.image_shape[2], limits.MAX_PIXELS, "pixels")
        if (self.fill is None) == (self.architecture == "plain"):
            raise ValueError("fill must be a number for a plain network, and null for the others")


def build_network(architecture: str, shape: Shape, classes: int, patch: int) -> Network:
    if architecture == "patch":
        return PatchNetwork(shape, classes, check_integer("patch", patch, 1, max(shape[1:])))
    check_choice("architecture", architecture, ("causal", "plain"))
    return (CausalCNN if architecture == "causal" else PlainCNN)(shape, classes)


def save_network(folder: Path, network: Network, config: Mapping[str, Any]) -> None:
    """`config` holds at least architecture, image_shape, classes (their names) and fill."""
    # Half precision halves the file. The weights are widened again before any use.
    weights = safetensors.torch.save(
        {name: tensor.cpu().half().contiguous() for name, tensor in network.state_dict().items()}
    )
    write_atomically(folder / WEIGHTS, weights)
    write_json(folder / CONFIG, "classifier", {**config, "sha256": sha256(weights)})


def read_config(folder: Path) -> Config:
    if not (folder / CONFIG).is_file():
        raise RevealError(
            f"{folder} has no {CONFIG}: name a folder from revealgym train-classifier"
        )
    return read_record(folder / CONFIG, "classifier", Config)


def load_network(folder: Path) -> tuple[Network, Config]:
    """The frozen network of a folder, and its config."""
    config = read_config(folder)
    try:
        weights = (folder / WEIGHTS).read_bytes()
        if sha256(weights) != config.sha256:
            raise ValueError(f"{WEIGHTS} does not match the hash in {CONFIG}")
        with undisturbing(draws=True):
            size = config.image_shape, len(config.classes)
            patch = config.recipe.get("patch", 0)
            network = build_network(config.architecture, *size, patch)
            network.load_state_dict(safetensors.torch.load(weights))
            if not all(values.isfinite().all() for values in network.parameters()):
                raise ValueError("its weights hold NaN or infinity")
    except (OSError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise RevealError(f"the classifier in {folder} is damaged: {error}") from error
    return network.float().eval().requires_grad_(False), config
