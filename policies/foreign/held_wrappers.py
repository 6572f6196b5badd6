"""Read off a Stable-Baselines3 model's environment which wrappers it was trained behind."""

import copy
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common import vec_env
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.stacked_observations import StackedObservations

from revealgym.episodes import pick
from revealgym.errors import warn
from revealgym.policies.base import Policy, check_space
from revealgym.policies.foreign.wrapped import Behind, Layer, Wrapper, stateless
from revealgym.spec import GameSpec, Observations

OBSERVING = (gym.ObservationWrapper, gym.wrappers.FrameStackObservation)
# These leave observations alone; `predict` transposes images by itself.
NEUTRAL = (
    Monitor, gym.RewardWrapper, gym.wrappers.NormalizeReward, gym.wrappers.TimeLimit,
    gym.wrappers.OrderEnforcing, gym.wrappers.PassiveEnvChecker, gym.wrappers.RecordVideo,
    gym.wrappers.RecordEpisodeStatistics, vec_env.VecMonitor, vec_env.VecCheckNan,
    vec_env.VecTransposeImage, vec_env.VecVideoRecorder,
)  # fmt: skip


def behind_its_wrappers(policy: Policy, venv: Any) -> Policy:
    layers: list[Layer] = []
    wrappers: list[Wrapper] = []
    unknown, steers = [], False
    while isinstance(venv, vec_env.VecEnvWrapper):
        if layer := _layer_like(venv):
            layers.insert(0, layer)
        elif not isinstance(venv, NEUTRAL):
            unknown.append(type(venv).__name__)
        venv = venv.venv
    env = venv.envs[0] if isinstance(venv, vec_env.DummyVecEnv) else None
    while isinstance(env, gym.Wrapper):
        is_masker = any(each.__name__ == "ActionMasker" for each in type(env).__mro__)
        steers |= is_masker
        if is_masker or isinstance(env, OBSERVING):
            wrappers.insert(0, partial(_frozen_copy, env))
        elif not isinstance(env, NEUTRAL):
            unknown.append(type(env).__name__)
        env = env.env
    if isinstance(venv, vec_env.SubprocVecEnv) and not venv.closed:
        unknown += [kind.__name__ for kind in OBSERVING if any(venv.env_is_wrapped(kind))]
    return (
        Behind(policy, wrappers, layers, unknown, steers)
        if wrappers or layers or unknown
        else policy
    )


def check_training(model: Any, game: GameSpec) -> None:
    """Warn if what the model remembers of its training does not match how it is scored."""
    venv = model.get_env()
    if venv is None:
        is_normalised = model._last_original_obs is not None
        if is_normalised and hasattr(model, "replay_buffer"):  # it always keeps an original
            space, last = model.observation_space, model._last_obs
            is_normalised = isinstance(last, np.ndarray) and bool((last < space.low).any())
        if is_normalised:
            warn("the model was trained under VecNormalize: load it with that as its env")
        return
    inner = venv.unwrapped
    inner = inner.envs[0].unwrapped if isinstance(inner, vec_env.DummyVecEnv) else inner
    held = getattr(inner, "game", None)
    found = game.differences(held.signature) if isinstance(held, GameSpec) else {}
    if changed := sorted(found.keys() - {"pixels_per_step", "steps"}):  # longer steps are an aid
        warn(f"the model was trained with another {', '.join(changed)} than it is scored with")


def _frozen_copy(wrapper: Any, env: gym.Env[Any, Any]) -> gym.Env[Any, Any]:
    check_space(wrapper.env.observation_space, env.observation_space)
    copied = copy.deepcopy(wrapper, {id(wrapper.env): env})
    copied.observation_space = wrapper.observation_space  # its own may be that of its old env
    if isinstance(copied, gym.wrappers.NormalizeObservation):
        copied.update_running_mean = False
    return copied


def _layer_like(venv: Any) -> Layer | None:
    spaces = venv.venv.observation_space, venv.observation_space
    if isinstance(venv, vec_env.VecNormalize):
        return stateless(venv.normalize_obs)
    if isinstance(venv, vec_env.VecExtractDictObs):
        return Layer(lambda count: lambda batch, starts: batch[venv.key], spaces)
    return (
        Layer(partial(_stacking, venv.stacked_obs), spaces)
        if isinstance(venv, vec_env.VecFrameStack)
        else None
    )


def _stacking(own: Any, count: int) -> Any:
    def order(stack: Any) -> str:
        return "first" if stack.channels_first else "last"

    parts = getattr(own, "sub_stacked_observations", None)
    orders = {key: order(part) for key, part in parts.items()} if parts else order(own)
    stack = StackedObservations(count, own.n_stack, own.observation_space, orders)

    def stacked(batch: Observations, starts: np.ndarray) -> Observations:
        infos = [
            {"terminal_observation": pick(batch, i)} if new else {} for i, new in enumerate(starts)
        ]
        return stack.update(batch, starts, infos)[0]

    return stacked
