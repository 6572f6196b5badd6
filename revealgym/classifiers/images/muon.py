"""Muon (Jordan and others, 2024) in float32.

torch's own always computes in bfloat16, which is tens of times slower on a processor without it.
"""

from typing import Any

import torch

MOMENTUM = 0.95
ROUNDS = 5
A, B, C = 3.4445, -4.775, 2.0315  # of the Newton-Schulz iteration


class Muon(torch.optim.Optimizer):
    """The steps and the stored state of `torch.optim.Muon`."""

    def __init__(self, weights: list[torch.Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(weights, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weight in group["params"]:
            momentum = self.state[weight].setdefault("momentum_buffer", torch.zeros_like(weight))
            update = weight.grad.lerp(momentum.lerp_(weight.grad, 1 - MOMENTUM), MOMENTUM)
            rows, columns = weight.shape
            update = _orthogonal(update.T).T if rows > columns else _orthogonal(update)
            weight.mul_(1 - group["lr"] * group["weight_decay"])
            weight.sub_(update, alpha=group["lr"] * max(rows / columns, 1) ** 0.5)


def _orthogonal(matrix: torch.Tensor) -> torch.Tensor:
    matrix = matrix / matrix.norm().clamp(min=1e-7)
    for _ in range(ROUNDS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=B, alpha=C), matrix, beta=A)
    return matrix
