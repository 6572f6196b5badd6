"""Build, save and load the networks that `revealgym train-classifier` knows."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError

from revealgym._support.devices import undisturbing
from revealgym._support.files import sha256, write_atomically
from revealgym._support.formats import write_json
from revealgym.classifiers.images.causal import CausalCNN
from revealgym.classifiers.images.folders import (
    CONFIG,
    WEIGHTS,
    Config,
    Saved,
    damaged,
    read_folder,
)
from revealgym.classifiers.images.patch import PatchNetwork
from revealgym.classifiers.images.plain import PlainCNN
from revealgym.errors import check_choice, check_integer
from revealgym.kinds.images import Planes

Network = CausalCNN | PlainCNN | PatchNetwork


def build_network(architecture: str, shape: Planes, classes: int, patch: int) -> Network:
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


def load_network(folder: Path) -> tuple[Network, Config]:
    """The frozen network of a folder, and its config."""
    saved = read_folder(folder)
    return network_in(saved), saved.config


class _WithoutDraws(torch.overrides.TorchFunctionMode):
    """Weights that are about to be loaded need none of the caller's random numbers."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = getattr(func, "__name__", "")
        if name.endswith(("uniform_", "normal_")):
            return args[0] if args else kwargs["tensor"]
        return (torch.zeros if name == "randn" else func)(*args, **(kwargs or {}))


def network_in(saved: Saved) -> Network:
    config = saved.config
    try:
        with undisturbing(), _WithoutDraws():
            size = config.image_shape, len(config.classes)
            network = build_network(config.architecture, *size, config.recipe.get("patch", 0))
            network.load_state_dict(safetensors.torch.load(saved.weights))
            if not all(values.isfinite().all() for values in network.parameters()):
                raise ValueError("its weights hold NaN or infinity")
    except (KeyError, TypeError, ValueError, RuntimeError, SafetensorError) as error:
        raise damaged(saved.folder, error) from error
    return network.float().eval().requires_grad_(False)
