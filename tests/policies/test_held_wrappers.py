"""A model is played behind the wrappers, and in the game, that it was trained with."""

import gymnasium as gym
import pytest
import torch
from gymnasium import wrappers
from sb3_contrib import MaskablePPO
from sb3_contrib.common.wrappers import ActionMasker
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize
from stable_baselines3.dqn.policies import DQNPolicy

from revealgym.benchmarks import evaluate
from revealgym.errors import RevealError
from revealgym.policies import Stream, load_policy
from revealgym.sb3 import make_vec_env

SERIES = "SeriesReveal-v0"

ROWS = "RowReveal-v0"


def stacked_and_scaled(env):
    scaled = wrappers.TransformObservation(env, lambda o: 1 - o, env.observation_space)
    return wrappers.FrameStackObservation(scaled, 3)


@pytest.mark.parametrize(
    "build",
    [
        lambda **k: VecNormalize(make_vec_env(ROWS, 1, 0, **k)),
        lambda **k: VecFrameStack(VecNormalize(make_vec_env(ROWS, 1, 0, **k)), 3),
        lambda **k: DummyVecEnv([lambda: stacked_and_scaled(gym.make(ROWS, **k))]),
    ],
)
def test_a_model_is_scored_through_the_wrappers_that_it_holds(build, few):
    venv = build(dataset=few, split="test")
    model = PPO("MlpPolicy", venv, n_steps=64, seed=0).learn(64)
    if normaliser := model.get_vec_normalize_env():
        normaliser.training = False

    def by_hand(index):
        venv.set_options({"index": index})
        observations, done = venv.reset(), [False]
        while not done[0]:
            observations, _, done, infos = venv.step(
                model.predict(observations, deterministic=True)[0]
            )
        return infos[0]["revealed"]

    for _ in range(50):  # random weights, until they stop at varied steps
        torch.nn.init.normal_(model.policy.action_net.weight)
        if len(set(expected := [by_hand(index) for index in range(12)])) > 3:
            break
    assert len(set(expected)) > 3
    assert evaluate(model, ROWS, dataset=few, limit=12).revealed.tolist() == expected


def test_a_model_streams_through_them_too(few):
    venv = VecNormalize(DummyVecEnv([lambda: stacked_and_scaled(gym.make(ROWS, dataset=few))]))
    model = PPO("MlpPolicy", venv, n_steps=64, seed=0).learn(64)
    for _ in range(50):
        torch.nn.init.normal_(model.policy.action_net.weight)
        if len(set(expected := evaluate(model, ROWS, dataset=few, limit=12).revealed)) > 2:
            break
    stream, seen = Stream(model, ROWS, dataset=few, incremental=True), []
    for image in few.split("test")[0][:12]:
        stream.reset()
        stream.feed(image)
        seen.append(stream.revealed)
    assert seen == expected.tolist()
    assert len(set(seen)) > 2


@pytest.mark.filterwarnings("error")
def test_a_model_may_train_on_longer_steps_but_not_in_another_order(few):
    keywords = {"dataset": few, "classifier": "masked"}
    model = PPO("MlpPolicy", make_vec_env(ROWS, steps=7, **keywords), seed=0)
    assert len(evaluate(model, ROWS, limit=2, **keywords).rewards) == 2
    with pytest.raises(RevealError, match="its order is raster"):
        evaluate(model, ROWS, limit=2, order="random", **keywords)


def test_a_policy_class_of_ones_own_loads_with_trust():
    class Mine(DQNPolicy):
        pass

    DQN(Mine, make_vec_env(ROWS, 2), buffer_size=100).save("mine.zip")
    assert isinstance(load_policy("mine.zip", trust=True).model, DQN)


def test_a_model_that_holds_another_game_is_named():
    model = PPO("MlpPolicy", make_vec_env(ROWS, classifier="plain"))
    with pytest.raises(RevealError, match=r"trained on another game.*classifier"):
        evaluate(model, ROWS, limit=2)


def test_an_action_masker_is_honoured():
    def three_looks_first(env):
        mask = env.unwrapped.action_masks().copy()
        mask[:2] = False, (~mask[2:]).sum() >= 3
        return mask

    def wrap(env):
        return ActionMasker(env, three_looks_first)

    model = MaskablePPO("MlpPolicy", wrap(gym.make("PatchReveal-v0")), seed=0)
    model.policy.action_net.bias.data[1] = 5
    model.save("a.zip")
    for agent, named in (model, []), (load_policy("a.zip"), [wrap]):
        seen = evaluate(agent, "PatchReveal-v0", limit=3, wrappers=named).revealed
        assert seen.tolist() == [48] * 3


@pytest.mark.slow
def test_a_dqn_without_its_vec_normalize_is_refused():
    DQN("MlpPolicy", make_vec_env(SERIES, 4), seed=0).learn(80).save("plain.zip")
    evaluate(DQN.load("plain.zip"), SERIES, limit=4)
    load_policy("plain.zip")
    DQN("MlpPolicy", VecNormalize(make_vec_env(SERIES, 4)), seed=0).learn(80).save("a.zip")
    for model in load_policy("a.zip"), load_policy("a.zip", trust=True), DQN.load("a.zip"):
        with pytest.raises(RevealError, match="VecNormalize"):
            evaluate(model, SERIES, limit=4)
