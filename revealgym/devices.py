"""What the `device` keyword may be, and what that device can do."""

import torch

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
