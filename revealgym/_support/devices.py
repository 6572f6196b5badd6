"""What the `device` keyword may be, and how torch runs without touching the caller's state."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from revealgym._support.forks import is_forked
from revealgym.errors import RevealError


def check_device(name: str | torch.device) -> torch.device:
    try:
        device = torch.device(name)
    except (RuntimeError, TypeError):
        device = None
    if device is None or device.type not in ("cpu", "cuda"):
        raise RevealError(f"unknown device {name!r}: choose cpu, cuda or cuda:N")
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise RevealError(
            f"the device {name} needs a CUDA GPU, and torch finds {torch.cuda.device_count()}: "
            "use the device cpu"
        )
    return device


def has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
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


@contextmanager
def undisturbing(draws: bool = False) -> Iterator[None]:
    """Run a frozen network, whatever the caller's autocast.

    With `draws`, the random state is put back afterwards. That would also rewind another thread's
    draws, so code that is known to draw nothing leaves it out.
    """
    # A forked child has none of its parent's threads, and would wait for them for ever.
    threads = torch_threads(1 if is_forked() else torch.get_num_threads())
    random_state = torch.random.fork_rng([], enabled=draws)
    with threads, random_state, torch.no_grad(), torch.autocast("cpu", enabled=False):
        yield


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch for a while, and then put back the random state of every device in use."""
    gpus = list(range(torch.cuda.device_count())) if torch.cuda.is_initialized() else []
    with torch.random.fork_rng(gpus):
        # torch.manual_seed would also seed a GPU that has not started, which nothing restores.
        torch.default_generator.manual_seed(seed)
        if gpus:
            torch.cuda.manual_seed_all(seed)
        yield
