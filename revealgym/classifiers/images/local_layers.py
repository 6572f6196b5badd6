"""The operations whose cells each read a few cells nearby, on versions of feature maps.

The values of a map's versions are a tensor (versions, channels).
"""

import math
from collections.abc import Callable
from functools import partial, reduce
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from revealgym.classifiers.images.graphs import Operation, aten
from revealgym.classifiers.images.versions import Versions, windows_of

MOST_VALUES = 2**25  # that one layer holds for one image
MOST_SHARE = 0.6  # of the work of a whole pass at every step, beyond which that is quicker
UNTAGGED_POINTWISE = {
    *("alias", "detach", "_to_copy", "_prelu_kernel", "hardswish", "hardsigmoid", "hardtanh"),
    *("elu", "celu", "leaky_relu", "mish", "softplus", "threshold", "log_sigmoid_forward"),
}


class Layer(NamedTuple):
    versions: Versions
    apply: Callable[..., Tensor]  # to the values of the operation's inputs


def local_layer(operation: Operation, inputs: list[Versions], device: torch.device) -> Layer | None:
    """None if the operation is not local, or if it would save nothing."""
    if len(operation.shape) != 3 or operation.pick not in (None, 0):
        return None
    name = operation.function.overloadpacket.__name__
    on_device = partial(torch.tensor, device=device)
    if "batch_norm" in name and len(inputs) == 1:
        return _normalisation(operation, inputs[0], device)
    if name in WINDOWED and operation.inputs == [operation.arguments[0]]:
        return WINDOWED[name](operation, inputs[0], on_device)
    is_joining = operation.function is aten.cat.default and operation.settings["dim"] in (1, -3)
    if is_joining or name in UNTAGGED_POINTWISE or torch.Tag.pointwise in operation.function.tags:
        return _pointwise(operation, inputs, on_device)
    return None


def with_row(values: Tensor, value: float) -> Tensor:
    return F.pad(values, (0, 0, 0, 1), value=value)


def _pointwise(operation: Operation, inputs: list[Versions], on_device: Callable) -> Layer | None:
    """Each version is given to the operation as an image of one pixel."""
    constants = [each for each in operation.leaves if isinstance(each, Tensor)]
    if any(each.shape[-2:].numel() * each.shape[:-3].numel() > 1 for each in constants):
        return None
    if any(each.sides != operation.shape[1:] for each in inputs):
        return None
    keys = reduce(np.union1d, (each.keys for each in inputs))
    rows = [None if len(each) == len(keys) else on_device(each.current(keys)) for each in inputs]

    def apply(*maps: Tensor) -> Tensor:
        aligned = (each if own is None else each[own] for each, own in zip(maps, rows, strict=True))
        return operation(*(each[:, :, None, None] for each in aligned)).flatten(1)

    return Layer(Versions(keys, inputs[0].sides, inputs[0].steps), apply)


def _normalisation(operation: Operation, versions: Versions, device: torch.device) -> Layer | None:
    if operation.settings.get("training"):
        return None
    ends = torch.arange(2.0, device=device, dtype=torch.float32).view(2, 1, 1, 1)
    shift, at_one = operation(ends.repeat(1, operation.shape[0], 1, 1)).flatten(1)
    return Layer(versions, partial(torch.addcmul, shift, at_one - shift))


def _through(
    operation: Operation, versions: Versions, *geometry: list[int]
) -> tuple[Versions, np.ndarray] | None:
    sides = operation.shape[1:]
    windows = windows_of(versions.sides, sides, *geometry)
    if windows.size * versions.by_cell.shape[1] > MOST_VALUES:
        return None
    after, rows = versions.through(windows, sides)
    return (after, rows) if len(after) * operation.shape[0] <= MOST_VALUES else None


def _convolution(operation: Operation, versions: Versions, on_device: Callable) -> Layer | None:
    settings = operation.settings
    weight = settings["weight"]
    channels, _, *size = weight.shape
    taps = math.prod(size)
    is_full = len(versions) > MOST_SHARE * versions.cells * versions.steps
    if settings["transposed"] or is_full or len(versions) * taps * channels > MOST_VALUES:
        return None
    found = _through(
        operation, versions, size, *map(settings.__getitem__, ("stride", "padding", "dilation"))
    )
    if found is None:
        return None
    by_tap = weight.flatten(2).permute(2, 1, 0)
    groups = settings["groups"]
    kernel = torch.cat([torch.block_diag(*each.chunk(groups, 1)) for each in by_tap], 1)
    bias = weight.new_zeros(channels) if settings["bias"] is None else settings["bias"]
    shares = (bias / taps).repeat(taps)
    windows = on_device(found[1] * taps + np.arange(taps))

    def apply(values: Tensor) -> Tensor:
        # Many windows share an input, so it meets each of the kernel's taps only once.
        products = torch.addmm(shares, with_row(values, 0.0), kernel)
        return F.embedding_bag(windows, products.view(-1, channels), mode="sum")

    return Layer(found[0], apply)


def _pooled(operation: Operation, versions: Versions) -> tuple[Versions, np.ndarray] | None:
    settings = operation.settings
    size = settings["kernel_size"]
    geometry = size, settings["stride"] or size, settings["padding"], settings.get("dilation", [1])
    return _through(operation, versions, *geometry)


def _maximum(operation: Operation, versions: Versions, on_device: Callable) -> Layer | None:
    if (found := _pooled(operation, versions)) is None:
        return None
    after, rows = found
    inside = np.where(rows == len(versions), rows.min(1, keepdims=True), rows)
    by_tap = on_device(np.ascontiguousarray(inside.T))
    return Layer(after, lambda values: F.embedding(by_tap, values).amax(0))


def _average(operation: Operation, versions: Versions, on_device: Callable) -> Layer | None:
    if (found := _pooled(operation, versions)) is None:
        return None
    after, rows = found
    # What it makes of ones tells its divisors, whichever way it counts the padding.
    of_ones = operation(on_device(np.ones((1, 1, *versions.sides), np.float32))).view(-1, 1)
    counts = on_device((rows < len(versions)).sum(1, keepdims=True))
    scales = of_ones[on_device(after.keys // after.steps)] / counts
    windows = on_device(rows)
    return Layer(
        after, lambda values: F.embedding_bag(windows, with_row(values, 0.0), mode="sum") * scales
    )


def _padding(operation: Operation, versions: Versions, on_device: Callable) -> Layer | None:
    """What it makes of the cells' numbers tells where each one goes."""
    if len(operation.arguments[1]) > 4:  # it adds channels
        return None
    value = operation.settings.get("value", 0.0)
    numbers = torch.arange(versions.cells, dtype=torch.float64).view(1, 1, *versions.sides)
    outside = {"value": -1} if "value" in operation.settings else {}
    sources = operation.function(numbers, operation.arguments[1], **outside)
    after, rows = versions.through(sources.long().view(-1, 1).cpu().numpy(), operation.shape[1:])
    chosen = on_device(rows[:, 0])
    return Layer(after, lambda values: with_row(values, value)[chosen])


WINDOWED = {
    "convolution": _convolution,
    "max_pool2d_with_indices": _maximum,
    "max_pool2d": _maximum,
    "avg_pool2d": _average,
    "constant_pad_nd": _padding,
    "reflection_pad2d": _padding,
    "replication_pad2d": _padding,
}
