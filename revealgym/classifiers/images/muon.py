"""Muon (Jordan and others, 2024) in float32.

torch's own always computes in bfloat16, which is tens of times slower on a processor without it.
"""

from typing import Any

import torch

MOMENTUM = 0.95
ROUNDS = 5
A, B, C = 3.4445, -4.775, 2.0315  # of the Newton-Schulz iteration


class Muon(torch.optim.Optimizer):
    """The steps and the stored state of `torch.optim.Muon`. A weight may be a stack of matrices."""

    def __init__(self, weights: list[torch.Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(weights, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weight in group["params"]:
            momentum = self.state[weight].setdefault("momentum_buffer", torch.zeros_like(weight))
            update = weight.grad.lerp(momentum.lerp_(weight.grad, 1 - MOMENTUM), MOMENTUM)
            *_, rows, columns = weight.shape
            stack = update.view(-1, rows, columns)
            stack = _orthogonal(stack.mT).mT if rows > columns else _orthogonal(stack)
            weight.mul_(1 - group["lr"] * group["weight_decay"])
            weight.sub_(stack.view_as(weight), alpha=group["lr"] * max(rows / columns, 1) ** 0.5)


def _orthogonal(stack: torch.Tensor) -> torch.Tensor:
    stack = stack / stack.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    for _ in range(ROUNDS):
        gram = stack @ stack.mT
        stack = torch.baddbmm(
            stack, torch.baddbmm(gram, gram, gram, beta=B, alpha=C), stack, beta=A
        )
    return stack
