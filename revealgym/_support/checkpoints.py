"""The state of an unfinished training run, stored without pickles."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from revealgym._support.formats import read_arrays, write_arrays
from revealgym.errors import RevealError

Parts = Mapping[str, torch.nn.Module | torch.optim.Optimizer]


class Checkpoint:
    """The modules and optimisers of the run in `folder`, and the settings that define that run."""

    def __init__(self, folder: Path, settings: Mapping[str, Any], parts: Parts) -> None:
        self.path = folder / "checkpoint.safetensors"
        self._settings = json.loads(json.dumps(settings))
        self._parts = parts

    def save(self, progress: Mapping[str, Any]) -> None:
        tensors: dict[str, torch.Tensor] = {}
        for name, part in self._parts.items():
            if isinstance(part, torch.nn.Module):
                tensors |= {f"{name}/{key}": value for key, value in part.state_dict().items()}
            else:
                for index, state in part.state_dict()["state"].items():
                    tensors |= {f"{name}/{index}/{key}": value for key, value in state.items()}
        arrays = {key: tensor.cpu().numpy() for key, tensor in tensors.items()}
        content = {"settings": self._settings, "progress": progress}
        write_arrays(self.path, "checkpoint", content, arrays)

    def restore(self) -> dict[str, Any] | None:
        """Load the saved state into the parts and return its progress, or None if there is none."""
        if not self.path.exists():
            return None
        content, arrays = read_arrays(self.path, "checkpoint")
        changed = [
            f"{key} was {content['settings'].get(key)!r}"
            for key, value in self._settings.items()
            if content["settings"].get(key, value) != value  # an older release had fewer settings
        ]
        if changed:
            raise RevealError(
                f"{self.path} is from an unfinished run with other settings "
                f"({'; '.join(changed)}): repeat those to resume, or choose another folder"
            )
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
                part.load_state_dict(part.state_dict() | {"state": state})
        return content["progress"]
