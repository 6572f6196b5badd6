"""What an agent sees and earns while it trains. Scores never pass through here."""

from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from revealgym.observations import revealed_of
from revealgym.policies.methods.network import Standardiser
from revealgym.policies.methods.values import ValueCoder
from revealgym.rules import COMMIT
from revealgym.sb3 import RevealVecEnv
from revealgym.spec import probs_in


class ShapedVecEnv(VecEnvWrapper):
    """Standardises observations, and smooths, shapes and scales rewards.

    Shaping uses the expected reward of committing as the potential of
    Ng, Harada and Russell (1999).
    """

    def __init__(
        self,
        venv: RevealVecEnv,
        standardiser: Standardiser,
        coder: ValueCoder | None = None,
        *,
        smoothing: float,
        shaping: bool,
        scale: float,
    ) -> None:
        super().__init__(venv, spaces.Box(-np.inf, np.inf, standardiser.mean.shape, np.float32))
        self._rules = venv.rules
        self._standardiser = standardiser
        self._coder = coder
        self._smoothing = smoothing
        self._shaping = shaping
        self._scale = scale

    def reset(self) -> np.ndarray:
        return self._take(self.venv.reset())

    def step_async(self, actions: np.ndarray) -> None:
        self._committed = actions == COMMIT
        self.venv.step_async(actions)

    def step_wait(self) -> VecEnvStepReturn:
        raw, rewards, dones, infos = self.venv.step_wait()
        before = self._expected_reward
        observations = self._take(raw)
        expected = self._committed * before
        for slot in np.flatnonzero(dones & ~self._committed):  # its time ran out
            expected[slot] = self._expected_reward_of(infos[slot]["terminal_observation"])
        # It lacks what `_take` adds, and no value follows an ending anyway.
        if self._standardiser.rules or self._coder:
            for slot in np.flatnonzero(dones):
                del infos[slot]["terminal_observation"]
        rewards = (1 - self._smoothing) * rewards + self._smoothing * expected
        if self._shaping:
            rewards += ~dones * self._expected_reward - before
        return observations, (self._scale * rewards).astype(np.float32), dones, infos

    def _take(self, raw: Any) -> np.ndarray:
        self._expected_reward = self._expected_reward_of(raw)
        return self._standardiser.apply(self._coder.joined(raw) if self._coder else raw)

    def _expected_reward_of(self, raw: Any) -> np.ndarray:
        probs = probs_in(raw)
        rules = self._rules
        return rules.expected_reward(probs[..., : rules.classes], revealed_of(probs, rules))
