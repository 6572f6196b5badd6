"""A classifier's folder: config.json beside weights.safetensors."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors.torch

from revealgym._support.devices import undisturbing
from revealgym._support.files import sha256, write_atomically
from revealgym._support.formats import read_json, write_json
from revealgym.classifiers.causal import CausalCNN
from revealgym.classifiers.patch import PatchNetwork
from revealgym.classifiers.plain import PlainCNN
from revealgym.data.kinds import Shape
from revealgym.errors import RevealError, check_choice, check_integer

Network = CausalCNN | PlainCNN | PatchNetwork

CONFIG, WEIGHTS = "config.json", "weights.safetensors"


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


def read_config(folder: Path) -> dict[str, Any]:
    if not (folder / CONFIG).is_file():
        raise RevealError(
            f"{folder} has no {CONFIG}: name a folder from revealgym train-classifier"
        )
    return read_json(folder / CONFIG, "classifier")


def load_network(folder: Path) -> tuple[Network, dict[str, Any]]:
    """The frozen network of a folder, and its config."""
    config = read_config(folder)
    try:
        weights = (folder / WEIGHTS).read_bytes()
        if sha256(weights) != config["sha256"]:
            raise ValueError(f"{WEIGHTS} does not match the hash in {CONFIG}")
        with undisturbing():
            size = tuple(config["image_shape"]), len(config["classes"])
            patch = config.get("recipe", {}).get("patch")
            network = build_network(config["architecture"], *size, patch)
            network.load_state_dict(safetensors.torch.load(weights))
    except (OSError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise RevealError(f"the classifier in {folder} is damaged: {error}") from error
    return network.float().eval().requires_grad_(False), config
