"""Read off a Stable-Baselines3 model's environment which wrappers and game it was trained in."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common import vec_env
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.stacked_observations import StackedObservations

from revealgym._support.formats import Json
from revealgym.episodes import pick
from revealgym.policies.base import Policy
from revealgym.policies.foreign.copying import Blueprint
from revealgym.policies.foreign.wrapped import Behind, Env, Layer, Wrapper, normalising
from revealgym.spec import Observations

# These only check, record or cut training episodes short, so a score is taken without them.
BYSTANDERS = (
    Monitor, gym.wrappers.TimeLimit, gym.wrappers.OrderEnforcing, gym.wrappers.PassiveEnvChecker,
    gym.wrappers.RecordVideo, gym.wrappers.RecordEpisodeStatistics, gym.wrappers.HumanRendering,
    gym.wrappers.RenderCollection, vec_env.VecMonitor, vec_env.VecCheckNan,
    vec_env.VecVideoRecorder, vec_env.VecTransposeImage,
)  # fmt: skip
# These matter only beneath a wrapper that may show the reward to the agent.
OF_REWARDS = (gym.wrappers.TransformReward, gym.wrappers.ClipReward, gym.wrappers.NormalizeReward)
HARMLESS = {kind.__name__ for kind in (*BYSTANDERS, *OF_REWARDS)}


def behind_its_wrappers(policy: Policy, venv: Any) -> Policy:
    layers: list[Layer] = []
    lacking = []
    while isinstance(venv, vec_env.VecEnvWrapper):
        if layer := _layer_like(venv):
            layers.insert(0, layer)
        elif type(venv) not in BYSTANDERS:
            lacking.append(type(venv).__name__)
        venv = venv.venv
    policy.trained_on = _signature_in(venv)

    wrappers: list[Wrapper] = []
    names = _wrapper_names(venv)
    if names and isinstance(venv, vec_env.DummyVecEnv):
        try:
            wrappers.append(partial(_frozen, Blueprint(venv.envs[0], _is_bystander)))
        except Exception as error:
            lacking.append(f"{', '.join(names)} ({error})")
    else:
        lacking += names
    if not (wrappers or layers or lacking):
        return policy
    return Behind(policy, wrappers, layers, lacking).rendering(venv.render_mode)


def _can_be_asked(venv: Any) -> bool:
    return not getattr(venv, "closed", False)


def _signature_in(venv: Any) -> Json | None:
    if _can_be_asked(venv) and venv.has_attr("game_signature"):
        return venv.get_attr("game_signature", 0)[0]
    return None


def _wrapper_names(venv: Any) -> list[str]:
    """Of those that may change what an agent sees or does."""
    names = []
    if isinstance(venv, vec_env.DummyVecEnv):
        names = [type(each).__name__ for each in _stack_of(venv.envs[0])]
    elif isinstance(venv, vec_env.SubprocVecEnv) and _can_be_asked(venv):
        (text,) = venv.env_method("__str__", indices=0)  # as "<Monitor<RevealEnv<id>>>"
        names = re.findall(r"<(\w+)", text.partition("<RevealEnv")[0])
    return [name for name in names if name not in HARMLESS]


def _stack_of(env: Env) -> Iterator[Any]:
    while isinstance(env, gym.Wrapper):
        yield env
        env = env.env


def _is_bystander(env: Env) -> bool:
    return type(env) in BYSTANDERS


def _frozen(blueprint: Blueprint, env: Env) -> Env:
    outer = blueprint.built_on(env)
    for wrapper in _stack_of(outer):
        if isinstance(wrapper, gym.wrappers.NormalizeObservation | gym.wrappers.NormalizeReward):
            wrapper.update_running_mean = False
    return outer


def _layer_like(venv: Any) -> Layer | None:
    spaces = venv.venv.observation_space, venv.observation_space
    if isinstance(venv, vec_env.VecNormalize):
        return normalising(venv)
    if type(venv) is vec_env.VecExtractDictObs:
        return Layer(lambda count: lambda batch, starts: batch[venv.key], spaces)
    if type(venv) is vec_env.VecFrameStack:
        return Layer(partial(_stacking, venv.stacked_obs), spaces)
    return None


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
