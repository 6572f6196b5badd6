"""Timed runs. A trial runs once, and returns its rate."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np

MEAN_EPISODE = 130  # steps

Trial = Callable[[], float]


@dataclass(frozen=True)
class SpeedTest:
    what: str
    baseline: str
    unit: str
    ours: Trial
    theirs: Trial


def random_actions(shape: Any, ones: float = 1 / MEAN_EPISODE) -> np.ndarray:
    """By default, commits as rare as a policy's. CartPole needs as many pushes left as right."""
    return (np.random.default_rng(0).random(shape) < ones).astype(np.int64)


def single_rate(env: gym.Env[Any, Any], chosen: np.ndarray) -> float:
    actions = chosen.tolist()
    started = time.perf_counter()
    env.reset(seed=0)
    for action in actions:
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset()
    return len(actions) / (time.perf_counter() - started)


def vector_trial(envs: Any, actions: np.ndarray) -> Trial:
    envs.reset()

    def trial() -> float:
        started = time.perf_counter()
        for row in actions:
            envs.step(row)
        return actions.size / (time.perf_counter() - started)

    return trial


def trace_trial(trace: Callable[..., object], images: np.ndarray) -> Trial:
    def trial() -> float:
        started = time.perf_counter()
        for start in range(0, len(images), 32):
            trace(images[start : start + 32])
        return len(images) / (time.perf_counter() - started)

    return trial
