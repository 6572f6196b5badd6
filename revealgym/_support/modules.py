"""Copy, hash and find users' torch modules, and never change one."""

import contextlib
import copy
import inspect
from collections.abc import Iterator
from functools import partial

import numpy as np
import torch

from revealgym._support.files import sha256
from revealgym.errors import RevealError


def frozen_copy(module: torch.nn.Module) -> torch.nn.Module:
    """A copy in evaluation mode."""
    # weight_norm and pruning keep a computed weight, which deepcopy refuses.
    computed = {
        id(value): value.detach().clone()
        for part in module.modules()
        for value in vars(part).values()
        if isinstance(value, torch.Tensor) and not value.is_leaf
    }
    try:
        copied = copy.deepcopy(module, computed)
    except Exception as error:
        raise RevealError(
            f"cannot make a frozen copy of {type(module).__name__} ({error}): pass a function "
            "that calls it"
        ) from error
    with contextlib.suppress(NotImplementedError):  # an exported module keeps its mode
        copied.eval()
    return copied


def weights_sha256(module: torch.nn.Module) -> str:
    tensors = [value for value in module.state_dict().values() if isinstance(value, torch.Tensor)]
    return sha256(*map(_as_array, tensors))


def _as_array(tensor: torch.Tensor) -> np.ndarray:
    if tensor.is_quantized:
        tensor = tensor.dequantize()
    elif tensor.layout != torch.strided:
        sparse = tensor.to_sparse_coo().coalesce()
        tensor = torch.cat([sparse.indices().ravel(), sparse.values().ravel()])
    return tensor.detach().float().cpu().numpy()


def is_still_training(source: object) -> bool:
    """Whether a function or an object holds a layer whose statistics a call would move."""
    held = (each for each in _held_by(source) if isinstance(each, torch.nn.Module))
    layers = (layer for module in held for layer in module.modules())
    return any(each.training and getattr(each, "track_running_stats", False) for each in layers)


def _held_by(source: object) -> Iterator[object]:
    if isinstance(source, partial):
        yield from (source.func, *source.args, *source.keywords.values())
    elif inspect.ismethod(source):
        yield source.__self__
        yield from _held_by(source.__self__)
    elif inspect.isfunction(source):
        with contextlib.suppress(ValueError):  # a variable may have no value yet
            variables = inspect.getclosurevars(source)
            yield from (variables.nonlocals | variables.globals).values()  # type: ignore[operator]
    else:
        yield from getattr(source, "__dict__", {}).values()
