"""The plain ways of doing things, which the fast paths are timed and tested against."""

import time
from typing import Any

import gymnasium as gym
import numpy as np
import torch

from revealgym.classifiers.images.passes import as_tensor
from revealgym.classifiers.images.storage import load_network
from revealgym.classifiers.shipped import shipped_folder
from revealgym.game import Game
from revealgym.kinds.images import Images
from revealgym.rules import WAIT

PREFIXES_PER_CALL = 128


@torch.no_grad()
def trace_per_prefix(
    module: torch.nn.Module,
    images: np.ndarray,
    revealed: np.ndarray,
    fill: float = 0.0,
    rank: np.ndarray | None = None,
) -> np.ndarray:
    """Probabilities (images, steps, K), from one batched forward pass for each prefix."""
    device = next(module.parameters()).device
    traces = []
    rank = Images(images.shape[1:]).own_order if rank is None else rank
    for image in as_tensor(images, device):
        visible = torch.tensor(np.greater.outer(revealed, rank), device=device)[:, None]
        prefixes = torch.where(visible, image, fill).split(PREFIXES_PER_CALL)
        traces.append(torch.cat([module(batch).softmax(1) for batch in prefixes]))
    return torch.stack(traces).cpu().numpy()


@torch.no_grad()
def patch_network_rate(image: np.ndarray, steps: int) -> float:
    """Steps a second of the network that trains, which `patch_sums.py` repeats in NumPy."""
    network = load_network(shipped_folder("patch-robust"))[0]
    pixels = as_tensor(image[None])
    shown = torch.zeros(1, 1, 49)
    unchanged = torch.zeros(1, 3)
    started = time.perf_counter()
    for step in range(steps):
        shown[0, 0, step % 49] = 1
        network(pixels, shown, unchanged)[0].softmax(2).numpy()
    return steps / (time.perf_counter() - started)


class PerStepEnv(gym.Env[Any, Any]):
    """The least that an environment does if it calls its CNN once a step."""

    def __init__(self, game: Game, module: torch.nn.Module) -> None:
        self.game = game
        self.module = module

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.index = self.np_random.integers(len(self.game))
        self.revealed = 0
        self.image = as_tensor(self.game.examples[[self.index]], self.game.classifier.device)
        self.shown = torch.zeros_like(self.image)
        return self._classify(), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if action == WAIT:
            self.shown.view(-1)[self.revealed] = self.image.view(-1)[self.revealed]
            self.revealed += 1
        ended = action != WAIT or self.revealed == self.game.rules.total
        probabilities = self._classify()
        correct = ended and probabilities.argmax() == self.game.labels[self.index]
        reward = correct * (self.game.rules.total - self.revealed)
        return probabilities, float(reward), ended, False, {}

    @torch.no_grad()
    def _classify(self) -> np.ndarray:
        return self.module(self.shown).softmax(1)[0].cpu().numpy()
