"""The state of an unfinished training run, stored without pickles."""

import json
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np
import torch

from revealgym._support.formats import read_arrays, write_arrays
from revealgym.errors import RevealError

Parts = Mapping[str, torch.nn.Module | torch.optim.Optimizer]
Progress = TypeVar("Progress")
CHECKPOINT_FILE = "checkpoint.safetensors"


class Checkpoint:
    """The modules and optimisers of the run in `folder`, and the settings that define that run."""

    def __init__(
        self,
        folder: Path,
        settings: Mapping[str, Any],
        parts: Parts,
        apart: Collection[str] = (),
        changes: Callable[[Any], list[str]] = lambda stored: [],
    ) -> None:
        """The settings named in `apart` are compared by `changes`, and the others by equality."""
        self._apart = apart
        self._changes = changes
        self.path = folder / CHECKPOINT_FILE
        self._settings = json.loads(json.dumps(settings))
        self._parts = parts

    def save(self, progress: object) -> None:
        tensors: dict[str, torch.Tensor] = {}
        for name, part in self._parts.items():
            if isinstance(part, torch.nn.Module):
                tensors |= {f"{name}/{key}": value for key, value in part.state_dict().items()}
            else:
                for index, state in part.state_dict()["state"].items():
                    tensors |= {f"{name}/{index}/{key}": value for key, value in state.items()}
        arrays = {key: tensor.cpu().numpy() for key, tensor in tensors.items()}
        content = {"settings": self._settings, "progress": msgspec.to_builtins(progress)}
        write_arrays(self.path, "checkpoint", content, arrays)

    def restore(self, shape: type[Progress]) -> Progress | None:
        """Load the saved state into the parts and return its progress, or None if there is none."""
        if not self.path.exists():
            return None
        content, arrays = read_arrays(self.path, "checkpoint")
        try:
            self._check_settings(content["settings"])
            self._load(arrays)
            return msgspec.convert(content["progress"], shape)
        except (
            KeyError,
            AttributeError,
            RuntimeError,
            IndexError,
            msgspec.ValidationError,
        ) as error:
            raise RevealError(
                f"{self.path} is damaged ({error}): remove it to start afresh"
            ) from error

    def _check_settings(self, stored: Mapping[str, object]) -> None:
        keys = [
            key
            for key, value in self._settings.items()
            if key not in self._apart and stored.get(key, value) != value  # older ones had fewer
        ]
        if changed := [f"{key} was {stored.get(key)!r}" for key in keys + self._changes(stored)]:
            raise RevealError(
                f"{self.path} is from an unfinished run with other settings "
                f"({'; '.join(changed)}): repeat those to resume, or choose another folder"
            )

    def _load(self, arrays: Mapping[str, np.ndarray]) -> None:
        for name, part in self._parts.items():
            tensors = {
                key.removeprefix(f"{name}/"): torch.tensor(array)
                for key, array in arrays.items()
                if key.startswith(f"{name}/")
            }
            if isinstance(part, torch.nn.Module):
                part.load_state_dict(tensors)
            else:
                state: dict[int, dict[str, torch.Tensor]] = {}
                for key, tensor in tensors.items():
                    index, field = key.split("/")
                    state.setdefault(int(index), {})[field] = tensor
                weights = [weight for group in part.param_groups for weight in group["params"]]
                for number, fields in state.items():
                    shapes = {value.shape for value in fields.values()} - {torch.Size()}
                    if (
                        shapes != {weights[number].shape}
                        or fields.keys() != state[min(state)].keys()
                    ):
                        raise RuntimeError(f"the state of {name} does not fit its weights")
                part.load_state_dict(part.state_dict() | {"state": state})


def stored_settings(folder: Path) -> dict[str, Any]:
    """Those of the unfinished run in a folder, if there is one."""
    path = folder / CHECKPOINT_FILE
    return read_arrays(path, "checkpoint")[0].get("settings", {}) if path.exists() else {}
