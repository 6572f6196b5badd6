"""What an agent sees and earns while it trains. Scores never pass through here."""

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from revealgym.observations import revealed_of
from revealgym.policies.methods.network import Standardiser
from revealgym.policies.methods.values import features_last
from revealgym.rules import COMMIT
from revealgym.sb3 import RevealVecEnv


class ShapedVecEnv(VecEnvWrapper):
    """Standardises observations, and smooths, shapes and scales rewards.

    Shaping uses the expected reward of committing as the potential of
    Ng, Harada and Russell (1999).
    """

    def __init__(
        self,
        venv: RevealVecEnv,
        standardiser: Standardiser,
        *,
        smoothing: float,
        shaping: bool,
        scale: float,
    ) -> None:
        super().__init__(venv, spaces.Box(-np.inf, np.inf, standardiser.mean.shape, np.float32))
        self._rules = venv.rules
        self._standardiser = standardiser
        self._smoothing = smoothing
        self._shaping = shaping
        self._scale = scale

    def reset(self) -> np.ndarray:
        return self._take(np.asarray(self.venv.reset()))

    def step_async(self, actions: np.ndarray) -> None:
        self._committed = actions == COMMIT
        self._answered = actions >= self._rules.first_answer
        self.venv.step_async(actions)

    def step_wait(self) -> VecEnvStepReturn:
        raw, rewards, dones, infos = self.venv.step_wait()
        before = self._expected_reward
        observations = self._take(np.asarray(raw))
        expected = self._committed * before
        for slot in np.flatnonzero(dones):
            # It lacks what `_take` adds, and no value follows an ending anyway.
            last = infos[slot].pop("terminal_observation")
            if self._answered[slot]:  # then the agent knows better than the classifier
                expected[slot] = rewards[slot]
            elif not self._committed[slot]:  # its time ran out
                expected[slot] = self._expected_reward_of(last)
        rewards = (1 - self._smoothing) * rewards + self._smoothing * expected
        if self._shaping:
            rewards += ~dones * self._expected_reward - before
        return observations, (self._scale * rewards).astype(np.float32), dones, infos

    def _take(self, raw: np.ndarray) -> np.ndarray:
        self._expected_reward = self._expected_reward_of(raw)
        return self._standardiser.apply(features_last(raw, self._rules.observation_size))

    def _expected_reward_of(self, raw: np.ndarray) -> np.ndarray:
        rules = self._rules
        return rules.expected_reward(raw[..., : rules.classes], revealed_of(raw, rules))
