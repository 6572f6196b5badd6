"""What the `device` keyword may be, and how torch runs without touching the caller's state."""

import random
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from typing import Any

import numpy as np
import torch

from revealgym._support.forks import is_forked, is_only_thread
from revealgym.errors import RevealError


def check_device(name: str | torch.device) -> torch.device:
    try:
        device = torch.device(name)
    except (RuntimeError, TypeError):
        device = None
    if device is None or device.type not in ("cpu", "cuda"):
        raise RevealError(f"unknown device {name!r}: choose cpu, cuda or cuda:N")
    if device.type == "cuda" and is_forked() and torch.cuda._is_in_bad_fork():
        raise RevealError(
            "a forked process cannot use CUDA once its parent has: start the workers with "
            '"spawn", or use the device cpu'
        )
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise RevealError(
            f"the device {name} needs a CUDA GPU, and torch finds {torch.cuda.device_count()}: "
            "use the device cpu"
        )
    return device


def has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        with torch.cuda.device(device):  # it asks the current GPU
            return torch.cuda.is_bf16_supported(including_emulation=False)
    if not hasattr(torch.cpu, "get_capabilities"):  # older versions cannot tell
        return False
    return any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    if count == before:
        yield
        return
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def fork_safe() -> AbstractContextManager[None]:
    """A forked child has none of its parent's threads, and would wait for them for ever."""
    return torch_threads(1 if is_forked() else torch.get_num_threads())


@contextmanager
def undisturbing(draws: bool = False) -> Iterator[None]:
    """Run a frozen network in float32, whatever the caller's autocast and precision.

    With `draws`, the random state is put back afterwards, unless that could rewind another thread.
    """
    random_state = torch.random.fork_rng(_started_gpus(), enabled=draws and is_only_thread())
    with fork_safe(), random_state, torch.no_grad(), _full_precision():
        yield


@contextmanager
def for_training() -> Iterator[None]:
    """Our own networks learn in float32, whatever the caller's default type and mode."""
    before = torch.get_default_dtype()
    torch.set_default_dtype(torch.float32)
    try:
        with torch.inference_mode(False), torch.enable_grad():
            yield
    finally:
        torch.set_default_dtype(before)


@contextmanager
def without_denormals() -> Iterator[None]:
    """The gradients of settled examples get so small that the processor slows down on them."""
    were_flushed = (torch.tensor(1e-30, dtype=torch.float32) * 1e-10).item() == 0
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(were_flushed)


@contextmanager
def _full_precision() -> Iterator[None]:
    """cuDNN rounds to TF32 by default, which moves a probability by up to 0.002."""
    backends: Any = torch.backends
    operations = [backends.mkldnn.matmul, backends.mkldnn.conv, backends.mkldnn.rnn]
    if torch.cuda.is_initialized():
        operations += [backends.cuda.matmul, backends.cudnn.conv, backends.cudnn.rnn]
    with ExitStack() as restore:
        # torch has two interfaces. Once the new one contradicts the old, reading the old raises.
        with suppress(RuntimeError):
            if torch.cuda.is_initialized() and backends.cudnn.allow_tf32:
                backends.cudnn.allow_tf32 = False
                restore.callback(setattr, backends.cudnn, "allow_tf32", True)
        with suppress(RuntimeError):
            usual = torch.get_float32_matmul_precision()
            if usual != "highest":
                torch.set_float32_matmul_precision("highest")
                restore.callback(torch.set_float32_matmul_precision, usual)
        for operation in operations:
            before = operation.fp32_precision
            if before in ("tf32", "bf16"):
                operation.fp32_precision = "ieee"
                restore.callback(setattr, operation, "fp32_precision", before)
        for device in ("cpu", "cuda"):
            if torch.is_autocast_enabled(device):
                restore.enter_context(torch.autocast(device, enabled=False))
        yield


def _started_gpus() -> list[int]:
    return list(range(torch.cuda.device_count())) if torch.cuda.is_initialized() else []


@contextmanager
def own_generators() -> Iterator[None]:
    """For Stable-Baselines3, which seeds and draws from every global random generator."""
    python_state = random.getstate()
    numpy_state = np.random.get_state()  # noqa: NPY002
    try:
        with torch.random.fork_rng(_started_gpus()):
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002


@contextmanager
def seeded(seed: int, device: torch.device | None = None) -> Iterator[None]:
    """Seed torch for a while, and then put back the random state of every device in use."""
    if device is not None and device.type == "cuda":
        torch.cuda.init()
    gpus = _started_gpus()
    with torch.random.fork_rng(gpus):
        # torch.manual_seed would also seed a GPU that has not started, which nothing restores.
        torch.default_generator.manual_seed(int(seed))
        if gpus:
            torch.cuda.manual_seed_all(int(seed))
        yield
