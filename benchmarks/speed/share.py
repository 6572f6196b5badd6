"""The share of a PPO run that is spent in the environment."""

import tempfile
import time
from typing import Any
from unittest.mock import patch

from revealgym.game import make_game
from revealgym.policies.agents import AgentConfig, train_agent
from revealgym.sb3 import RevealVecEnv


def environment_share(effort: float, device: str, env_id: str, n_envs: int | None = None) -> float:
    """Of `train_agent`, from the environment's first step to its last."""
    spans = []
    step = RevealVecEnv.step_wait

    def timed(venv: RevealVecEnv) -> Any:
        started = time.perf_counter()
        outcome = step(venv)
        spans.append((started, time.perf_counter()))
        return outcome

    steps = max(round(400_000 * effort), 4 * (n_envs or 256))
    config = AgentConfig(total_steps=steps, n_envs=n_envs, evaluations=1)
    with tempfile.TemporaryDirectory() as out, patch.object(RevealVecEnv, "step_wait", timed):
        train_agent(out, make_game(env_id, device=device), config, report=lambda line: None)
    return sum(end - start for start, end in spans) / (spans[-1][1] - spans[0][0])
