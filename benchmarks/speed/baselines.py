"""The plain ways of doing things, which the fast paths are timed and tested against."""

from typing import Any

import gymnasium as gym
import numpy as np
import torch

from revealgym.classifiers.frozen import as_tensor
from revealgym.game import Game
from revealgym.orders import Order
from revealgym.rules import WAIT

PREFIXES_PER_CALL = 128


@torch.no_grad()
def trace_per_prefix(
    module: torch.nn.Module,
    images: np.ndarray,
    revealed: np.ndarray,
    fill: float = 0.0,
    order: Order | None = None,
) -> np.ndarray:
    """Probabilities (images, steps, K), from one batched forward pass for each prefix."""
    device, traces = next(module.parameters()).device, []
    order = order or Order(*images.shape[1:3])
    for image in as_tensor(images, device):
        visible = torch.tensor(order.visible(revealed), device=device)[:, None]
        prefixes = torch.where(visible, image, fill).split(PREFIXES_PER_CALL)
        traces.append(torch.cat([module(batch).softmax(1) for batch in prefixes]))
    return torch.stack(traces).cpu().numpy()


class PerStepEnv(gym.Env[Any, Any]):
    """The least that an environment does if it calls its CNN once a step."""

    def __init__(self, game: Game, module: torch.nn.Module) -> None:
        self.game, self.module = game, module

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.index, self.revealed = self.np_random.integers(len(self.game)), 0
        self.image = as_tensor(self.game.images[[self.index]], self.game.classifier.device)
        self.shown = torch.zeros_like(self.image)
        return self._classify(), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if action == WAIT:
            self.shown.view(-1)[self.revealed] = self.image.view(-1)[self.revealed]
        self.revealed, ended = self.game.rules.advance(self.revealed, action)
        probabilities = self._classify()
        correct = ended and probabilities.argmax() == self.game.labels[self.index]
        return (
            probabilities,
            float(self.game.rules.reward(correct, self.revealed)),
            ended,
            False,
            {},
        )

    @torch.no_grad()
    def _classify(self) -> np.ndarray:
        return self.module(self.shown).softmax(1)[0].cpu().numpy()
