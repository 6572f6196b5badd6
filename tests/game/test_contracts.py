"""What Gymnasium and Stable-Baselines3 expect, on every id."""

import copy
import multiprocessing
import pickle
import random
import subprocess
import sys
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env
from stable_baselines3.common.env_checker import check_env as check_sb3_env
from stable_baselines3.common.vec_env import SubprocVecEnv

from revealgym import ENV_IDS
from revealgym._support.devices import torch_threads
from revealgym.policies import load_policy

every_id = pytest.mark.parametrize("env_id", ENV_IDS)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("env_id", "observation"),
    [(env_id, "probs") for env_id in ENV_IDS]
    + [(env_id, "input") for env_id in ENV_IDS if env_id != "SeriesReveal-v0"],
)
def test_gymnasium_accepts_it(env_id, observation):
    env = gym.make(env_id, observation=observation).unwrapped
    assert isinstance(env.observation_space, gym.spaces.Dict) == (observation == "input")
    check_env(env)


@every_id
@pytest.mark.filterwarnings("error")
def test_stable_baselines_accepts_it(env_id):
    check_sb3_env(gym.make(env_id, render_mode="rgb_array"), skip_render_check=False)


@every_id
def test_a_seed_fixes_the_episodes_whatever_is_cached(env_id, empty_cache):
    def episodes(seed):
        env = gym.make(env_id)
        resets = [env.reset(seed=seed), *(env.reset() for _ in range(5))]
        return [info["index"] for _, info in resets], env.step(0)[0].tolist()

    assert episodes(1) == episodes(1) != episodes(2)


def test_importing_loads_neither_torch_nor_matplotlib():
    code = "import revealgym, sys; print({'torch', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("classifier", ["causal", "plain"])
def test_global_random_state_is_left_alone(classifier, empty_cache):
    from revealgym.classifiers.shipped import shipped_folder

    def states():
        legacy = np.random.get_state()  # noqa: NPY002
        return random.getstate(), legacy[1].tolist(), legacy[2], torch.get_rng_state().tolist()

    before = states()
    gym.make("PixelReveal-v0", classifier=shipped_folder(classifier)).reset(seed=3)
    assert states() == before


def test_the_spec_survives_json_and_a_running_environment_survives_a_copy():
    env = gym.make("revealgym:RowReveal-v0", split="val", classifier="masked")
    again = gym.make(gym.envs.registration.EnvSpec.from_json(env.spec.to_json()))
    assert again.reset(seed=4)[1] == env.reset(seed=4)[1]
    clones = copy.deepcopy(env), pickle.loads(pickle.dumps(env))
    expected = env.step(0)[0]
    assert all((clone.step(0)[0] == expected).all() for clone in clones)


def test_episode_statistics_record_the_true_reward():
    env = gym.wrappers.RecordEpisodeStatistics(gym.make("RowReveal-v0"))
    env.reset(options={"index": 0, "minari_autoseed": False})
    *_, (_, reward, _, _, info) = (env.step(action) for action in [0] * 20 + [1])
    assert (info["episode"]["l"], info["episode"]["r"], reward) == (21, 224, 224)


@pytest.mark.filterwarnings("ignore:.*fork.*")
@pytest.mark.parametrize("kind", ["async", "fork", "spawn"])
@pytest.mark.slow
def test_workers_run_after_the_parent_used_torch(kind, empty_cache):
    torch.ones(600, 600) @ torch.ones(600, 600)
    makers = [partial(gym.make, "revealgym:PixelReveal-v0")] * 2
    if kind == "async":
        envs = gym.vector.AsyncVectorEnv(makers)
        envs.reset_async(seed=5)
        envs.reset_wait(timeout=120)
    else:
        envs = SubprocVecEnv(makers, kind)
        envs.seed(5)
        envs.reset()
    observations = envs.step(np.zeros(2, int))[0]
    envs.close()
    env = makers[0]()
    env.reset(seed=6)
    assert (observations[1] == env.step(0)[0]).all()


@pytest.mark.filterwarnings("ignore:.*fork.*")
@pytest.mark.filterwarnings("ignore:the classifier .*near chance")
def test_a_forked_child_keeps_its_threads():
    with torch_threads(2):
        torch.ones(10**6).exp()  # starts the threads that the child then lacks
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert pool.apply_async(threads_after_a_reset).get(120) == 2


def threads_after_a_reset():
    gym.make("RowReveal-v0", classifier=lambda images: images.flatten(1)[:, :10] - 1).reset()
    rows = np.random.default_rng(0).normal(size=(40, 30))
    gym.make("TableReveal-v0", dataset=(rows, np.arange(40) % 2)).reset()
    return torch.get_num_threads()


def test_an_import_name_leaves_the_search_path_as_it_was(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "only_here.py").write_text("def never(observations):\n    return 0")
    before = list(sys.path)
    assert load_policy("only_here:never")(None) == 0
    assert sys.path == before
