"""Show a Stable-Baselines3 model its observations through the wrappers that it still holds."""

import copy
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector.utils import concatenate, create_empty_array
from stable_baselines3.common import vec_env
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.stacked_observations import StackedObservations

from revealgym.episodes import pick
from revealgym.errors import warn
from revealgym.game import Game, Observations

OBSERVING = (gym.ObservationWrapper, gym.wrappers.FrameStackObservation)
# These leave observations alone; `predict` transposes images by itself.
NEUTRAL = (
    Monitor, gym.RewardWrapper, gym.wrappers.NormalizeReward, gym.wrappers.TimeLimit,
    gym.wrappers.OrderEnforcing, gym.wrappers.PassiveEnvChecker, gym.wrappers.RecordVideo,
    gym.wrappers.RecordEpisodeStatistics, vec_env.VecMonitor, vec_env.VecCheckNan,
    vec_env.VecTransposeImage, vec_env.VecVideoRecorder,
)  # fmt: skip
REPLAYED = (*OBSERVING, vec_env.VecNormalize, vec_env.VecFrameStack, vec_env.VecExtractDictObs)


def wrappers_of(venv: Any, vector_only: bool = False) -> list[Any]:
    """The wrappers that change observations, from the innermost outward."""
    layers: list[Any] = []
    while isinstance(venv, vec_env.VecEnvWrapper):
        layers.append(venv)
        venv = venv.venv
    env = venv.envs[0] if isinstance(venv, vec_env.DummyVecEnv) and not vector_only else None
    while isinstance(env, gym.Wrapper):
        layers.append(env)
        env = env.env
    unknown = [type(each).__name__ for each in layers if not isinstance(each, NEUTRAL + REPLAYED)]
    if isinstance(venv, vec_env.SubprocVecEnv) and not (venv.closed or vector_only):
        unknown += [kind.__name__ for kind in OBSERVING if any(venv.env_is_wrapped(kind))]
    if unknown:
        warn(
            f"the model was trained behind {', '.join(unknown)}, and is scored without: if that "
            "changes observations or actions, give it to evaluate as wrappers"
        )
    return [layer for layer in reversed(layers) if isinstance(layer, REPLAYED)]


def check_training(model: Any, game: Game) -> None:
    """Warn if what the model remembers of its training does not match how it is scored."""
    venv = model.get_env()
    if venv is None:
        if model._last_original_obs is not None and not hasattr(model, "replay_buffer"):
            warn("the model was trained under VecNormalize: load it with that as its env")
        return
    inner = venv.unwrapped
    inner = inner.envs[0].unwrapped if isinstance(inner, vec_env.DummyVecEnv) else inner
    if isinstance(held := getattr(inner, "game", None), Game):
        # Training on longer steps is a common aid.
        keys = held.signature.keys() - {"pixels_per_step"}
        if changed := sorted(key for key in keys if held.signature[key] != game.signature[key]):
            warn(f"the model was trained with another {', '.join(changed)} than it is scored with")


class Replay:
    """Frozen copies of those wrappers, for `count` episodes side by side."""

    def __init__(self, layers: list[Any], count: int) -> None:
        singles = [layer for layer in layers if isinstance(layer, OBSERVING)]
        self._chains = [_chain(singles) for _ in range(count if singles else 0)]
        self._layers = layers[len(singles) :]
        stacking = [layer for layer in self._layers if isinstance(layer, vec_env.VecFrameStack)]
        self._stacks = {layer: _stack_like(layer, count) for layer in stacking}

    def __call__(self, batch: Observations, starts: np.ndarray) -> Observations:
        if self._chains:
            rows = [
                _through(chain, pick(batch, i), starts[i]) for i, chain in enumerate(self._chains)
            ]
            space = self._chains[0].observation_space
            empty: Any = create_empty_array(space, len(rows))
            batch = concatenate(space, rows, empty)
        for layer in self._layers:
            if isinstance(layer, vec_env.VecNormalize):
                batch = layer.normalize_obs(batch)
            elif isinstance(layer, vec_env.VecExtractDictObs):
                batch = batch[layer.key]
            else:
                infos: list[dict[str, Any]] = [
                    {"terminal_observation": pick(batch, i)} if new else {}
                    for i, new in enumerate(starts)
                ]
                batch, _ = self._stacks[layer].update(batch, starts, infos)
        return batch


class _Shown(gym.Env[Any, Any]):
    """Stands in for the environment under a chain, and shows what it is told to."""

    observation: Observations

    def reset(self, **_: Any) -> tuple[Observations, dict[str, Any]]:
        return self.observation, {}

    def step(self, action: Any) -> tuple[Observations, float, bool, bool, dict[str, Any]]:
        return self.observation, 0.0, False, False, {}


def _stack_like(layer: Any, count: int) -> StackedObservations[Any]:
    own = layer.stacked_obs

    def order(stack: Any) -> str:
        return "first" if stack.channels_first else "last"

    parts = getattr(own, "sub_stacked_observations", None)
    orders = {key: order(part) for key, part in parts.items()} if parts else order(own)
    return StackedObservations(count, own.n_stack, own.observation_space, orders)


def _chain(layers: list[Any]) -> Any:
    env: Any = _Shown()
    env.observation_space, env.action_space = (
        layers[0].env.observation_space,
        layers[0].action_space,
    )
    for layer in layers:
        env = copy.deepcopy(layer, {id(layer.env): env})
        if isinstance(env, gym.wrappers.NormalizeObservation):
            env.update_running_mean = False
    return env


def _through(chain: Any, observation: Observations, is_new: bool) -> Observations:
    chain.unwrapped.observation = observation
    return (chain.reset() if is_new else chain.step(0))[0]
