"""The vector environments follow the single one, and the harness follows them all."""

from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env import VecMonitor
from toys import by_hand, play_episode

from revealgym import ENV_IDS
from revealgym.benchmarks import evaluate
from revealgym.data import from_table, load_dataset
from revealgym.data.builtin.cbf import generate
from revealgym.errors import RevealError
from revealgym.policies import ConfidenceThreshold, SlidingWindow
from revealgym.sb3 import make_vec_env


@pytest.fixture
def one_image():
    """With one image, two environments need not share a random generator to agree."""
    keywords = by_hand()
    images, _ = keywords["dataset"].split("test")
    splits = {name: (images[:1], [1]) for name in ("train", "val", "test")}
    return keywords | {"dataset": load_dataset(splits | {"fit": (images, [0, 1])})}


@pytest.mark.parametrize("observation", ["probs", "image"])
@pytest.mark.parametrize(
    ("env_id", "own"), [("PixelReveal-v0", {}), ("PatchReveal-v0", {"patch": 1})]
)
@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.slow
def test_every_autoreset_mode_equals_gymnasiums_own_loop(env_id, own, mode, observation, one_image):
    keywords = one_image | own | {"observation": observation}
    same = partial(
        data_equivalence, exact=not own
    )  # the scalar features of patches round otherwise
    native = gym.make_vec(env_id, 5, autoreset_mode=mode, **keywords)
    looped = gym.make_vec(env_id, 5, "sync", {"autoreset_mode": mode}, **keywords)
    assert native.metadata["autoreset_mode"] is mode
    assert same(native.reset(seed=0), looped.reset(seed=0))
    moves = [0, 0, 0, *range(native.single_action_space.n)]
    for actions in np.random.default_rng(0).choice(moves, (60, 5)):
        ours, theirs = native.step(actions), looped.step(actions)
        final = [step[4].pop("final_obs", []) for step in (ours, theirs)]
        assert same(list(final[0]), list(final[1]))
        assert same(ours, theirs)
        assert ours[0] in native.observation_space
        if mode is AutoresetMode.DISABLED and ours[2].any():
            options = {"reset_mask": ours[2]}
            first = native.reset(options=options)[0]
            assert same(first, looped.reset(options=options)[0])


@pytest.mark.parametrize("env_id", list(ENV_IDS)[:5])  # the others only change keywords
@pytest.mark.parametrize("policy", [ConfidenceThreshold(0.8), SlidingWindow(6, 5, floor=0.7)])
@pytest.mark.slow
def test_all_four_ways_give_the_same_reward_image_by_image(env_id, policy, few):
    series = load_dataset(generate(240, np.random.RandomState(0), 40), kind="series")
    values, labels = generate(240, np.random.RandomState(0), 12)
    table = from_table(values[:, 0], labels)
    data = {"SeriesReveal-v0": series, "TableReveal-v0": table}.get(env_id, few)
    keywords = {"dataset": data, "split": "test"}
    expected = evaluate(policy, env_id, **keywords).rewards
    count = len(expected)
    assert len(set(expected)) > 3
    assert count == 48

    env = gym.make(env_id, **keywords)
    assert [play_episode(env, policy, index)[0] for index in range(count)] == expected.tolist()

    def first_rewards(envs, observations):
        rewards = np.full(count, np.nan)
        policy.reset(envs.rules, count)
        while np.isnan(rewards).any():
            observations, paid, ended, *_ = envs.step(policy(observations))
            rewards = np.where(np.isnan(rewards) & ended, paid, rewards)
        return rewards

    envs = gym.make_vec(env_id, count, **keywords)
    assert (first_rewards(envs, envs.reset(options={"index": range(count)})[0]) == expected).all()
    venv = make_vec_env(env_id, count, **keywords)
    venv.set_options([{"index": index} for index in range(count)])
    assert (first_rewards(venv, venv.reset()) == expected.astype(np.float32)).all()


def test_vecenv_resets_in_the_same_step_and_reports_the_end(one_image):
    venv = VecMonitor(make_vec_env(n_envs=2, seed=0, **one_image))
    first = venv.reset()
    *_, before = (venv.step(np.array([0, 0]))[0] for _ in range(3))
    kept = before.copy()
    observations, rewards, dones, infos = venv.step(np.array([1, 0]))
    assert (rewards.tolist(), dones.tolist()) == ([3, 0], [True, False])
    assert (observations[0] == first[0]).all()
    assert (infos[0]["terminal_observation"] == kept[0]).all()
    assert (before == kept).all()
    assert (infos[0]["label"], infos[0]["episode"]["r"], infos[1]["label"]) == (1, 3, -1)
    assert [info["revealed"] for info in infos] == [3, 4]
    assert not venv.has_attr("missing")


@pytest.mark.parametrize("env_id", ["RowReveal-v0", "PatchReveal-v0"])
def test_vecenv_infos_equal_the_vector_environments(env_id, few):
    venv = make_vec_env(env_id, 6, dataset=few)
    envs = gym.make_vec(env_id, 6, autoreset_mode="Disabled", dataset=few)
    venv.reset()
    ended = np.ones(6, bool)
    for actions in (np.random.default_rng(0).random((100, 6)) < 0.1).astype(int):
        envs.reset(options={"index": [i["index"] for i in venv.reset_infos], "reset_mask": ended})
        infos, (*_, ended, _, expected) = venv.step(actions)[3], envs.step(actions)
        for key in (key for key in expected if not key.startswith("_")):
            assert np.array_equal([info[key] for info in infos], expected[key])


def test_a_seed_fixes_the_episodes_of_both_vector_environments(few):
    def native(seed):
        envs = gym.make_vec("RowReveal-v0", 8, dataset=few)
        envs.reset(seed=seed)
        return [envs.step(np.ones(8, int))[4]["index"].tolist() for _ in range(4)]

    def sb3(seed):
        venv = make_vec_env("RowReveal-v0", 8, seed, dataset=few)
        venv.reset()
        return [info["index"] for _ in range(3) for info in venv.step(np.ones(8, int))[3]]

    for episodes in (native, sb3):
        assert episodes(1) == episodes(1) != episodes(2)


def test_misuse_is_an_error(one_image):
    envs = gym.make_vec("PixelReveal-v0", 2, autoreset_mode="Disabled", **one_image)
    with pytest.raises(ResetNeeded, match="before step"):
        envs.step([0, 0])
    with pytest.raises(RevealError, match="index must be"):
        envs.reset(options={"index": [0, 1]})
    envs.reset()
    for actions in ([0], [0, 2], [0.0, 1.0]):
        with pytest.raises(RevealError, match="action"):
            envs.step(actions)
    envs.step([0, 1])
    with pytest.raises(ResetNeeded, match="copy 1 has ended"):
        envs.step([0, 0])


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_time_limit_truncates_as_gymnasiums_own_does(mode, one_image):
    keywords = one_image | {"max_episode_steps": 4}
    native = gym.make_vec("PixelReveal-v0", 5, autoreset_mode=mode, **keywords)
    looped = gym.make_vec("PixelReveal-v0", 5, "sync", {"autoreset_mode": mode}, **keywords)
    assert data_equivalence(native.reset(), looped.reset())
    for actions in (np.random.default_rng(0).random((40, 5)) < 0.2).astype(int):
        assert data_equivalence(native.step(actions)[:4], looped.step(actions)[:4], exact=True)
    with pytest.raises(RevealError, match="one for each of 5 copies"):
        native.reset(seed=[1, 2])


def test_vecenv_attributes_behave_as_stable_baselines_own(few):
    venv = make_vec_env("RowReveal-v0", 2, dataset=few, split="val")
    venv.set_attr("note", 1)
    venv.set_attr("note", 2, indices=[1])
    assert venv.get_attr("note") == venv.env_method("get_wrapper_attr", "note") == [1, 2]
    with pytest.raises(RevealError, match="cannot change"):
        venv.set_attr("pixels_per_step", 56)
    assert gym.make(venv.get_attr("spec")[0]).game.store is venv.game.store
    venv.reset()
    assert [info["TimeLimit.truncated"] for info in venv.step(np.arange(2))[3]] == [False, False]


def test_thousands_of_copies_each_see_their_own_trace():
    envs, random = gym.make_vec("RowReveal-v0", 2500, split="val"), np.random.default_rng(0)
    indices, commits = random.integers(32, size=2500), random.integers(2, size=2500)
    traces = envs.game.traces(np.arange(32))
    envs.reset(options={"index": indices})
    envs.step(0 * commits)
    observations, *_, info = envs.step(commits)
    assert np.array_equal(observations, traces[indices, 2 - commits])
    assert np.array_equal(info["prediction"], observations[:, :10].argmax(1))


def test_actions_may_have_one_more_axis():
    envs = gym.make_vec("TableReveal-v0", 3, max_episode_steps=5)
    envs.reset(seed=0)
    assert envs.step(np.array([[0], [1], [0]]))[2].tolist() == [False, True, False]
    env = gym.make("TableReveal-v0")
    env.reset(seed=0)
    assert env.step(np.array([1]))[2]
