"""An agent is scored behind its real wrappers, exactly as a plain Gymnasium loop would play it."""

import contextlib
import json
import random
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import wrappers
from hypothesis import given
from hypothesis import strategies as st
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecEnvWrapper, VecNormalize

from revealgym.benchmarks import benchmark, evaluate
from revealgym.benchmarks.cli import main
from revealgym.errors import RevealError, RevealWarning
from revealgym.game import make_game
from revealgym.observations import TOP
from revealgym.policies import ConfidenceThreshold, Stream, load_policy, save_policy
from revealgym.policies.agents import AgentConfig, train_agent
from revealgym.sb3 import make_vec_env

pytestmark = [
    pytest.mark.filterwarnings("ignore:.*never to commit"),
]
TABLE, TASK, COUNT = "TableReveal-v0", "diagnosis-0-5x3", 8


class Reversed(gym.ActionWrapper):
    def action(self, action):
        return self.action_space.n - 1 - action


class WithLastAction(gym.Wrapper):
    def __init__(self, env):
        super().__init__(wrappers.FlattenObservation(env))
        size = self.env.observation_space.shape[0] + 1
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (size,), np.float32)

    def reset(self, **options):
        observation, info = self.env.reset(**options)
        return np.append(observation, np.float32(-1)), info

    def step(self, action):
        observation, *rest = self.env.step(action)
        return np.append(observation, np.float32(action)), *rest


def with_mask(env):
    """Its lambda keeps the environment that it was made for."""
    flat = wrappers.FlattenObservation(env)
    size = flat.observation_space.shape[0] + env.action_space.n
    space = gym.spaces.Box(-np.inf, np.inf, (size,), np.float32)
    return wrappers.TransformObservation(
        flat, lambda seen: np.append(seen, env.unwrapped.action_masks()), space
    )


WRAPPERS = [
    Reversed,
    WithLastAction,
    with_mask,
    lambda env: wrappers.FrameStackObservation(env, 2),
    lambda env: wrappers.MaxAndSkipObservation(env, 2),
    lambda env: wrappers.DelayObservation(env, 1),
    lambda env: wrappers.ClipReward(env, 0, 1),
    wrappers.RecordEpisodeStatistics,
]


def wrapped(stack, split):
    env = gym.make(TABLE, dataset=TASK, split=split)
    for wrapper in stack:
        env = wrapper(env)
    return env


def random_model(env, seed=0):
    model = PPO(
        "MlpPolicy", env, policy_kwargs={"net_arch": []}, seed=seed, n_steps=8, batch_size=8
    )
    torch.nn.init.normal_(model.policy.action_net.weight)
    return model


def in_a_loop(model, env):
    paid = []
    for index in range(COUNT):
        observation, _ = env.reset(options={"index": index})
        ended = False
        while not ended:
            action = model.predict(observation, deterministic=True)[0]
            observation, _, ended, _, info = env.step(action)
        paid.append(info["revealed"])
    return paid


def scored(policy, **keywords):
    return evaluate(policy, TABLE, dataset=TASK, limit=COUNT, **keywords).revealed.tolist()


def streamed(policy):
    stream, paid = Stream(policy, TABLE, dataset=TASK), []
    for row in make_game(TABLE, dataset=TASK, split="test").examples[:COUNT]:
        stream.reset()
        while stream.answer == "wait":
            stream.feed(row[stream.wanted])
        paid.append(stream.revealed)
    return paid


@given(stack=st.lists(st.sampled_from(WRAPPERS), max_size=3, unique=True), seed=st.integers(0, 99))
@pytest.mark.slow
def test_any_stack_of_wrappers_scores_as_in_a_plain_loop(stack, seed):
    model = random_model(wrapped(stack, "train"), seed)
    model.save("model.zip")
    expected = pytest.approx(in_a_loop(model, wrapped(stack, "test")))
    assert scored(model) == expected
    assert scored(load_policy("model.zip"), wrappers=stack) == expected
    assert streamed(model) == expected


@pytest.mark.parametrize("trust", [False, True])
@pytest.mark.parametrize(
    "wrapper",
    [
        wrappers.NormalizeObservation,
        WithLastAction,
        lambda env: wrappers.TransformAction(env, lambda action: action, gym.spaces.Discrete(3)),
    ],
)
def test_a_zip_whose_spaces_are_not_the_games_is_refused(wrapper, trust):
    random_model(wrapped([wrapper], "train")).save("model.zip")
    with pytest.raises(RevealError, match=r"wrappers=\[\.\.\.\] or --wrapper"):
        scored(load_policy("model.zip", trust=trust))


def test_such_a_zip_cannot_lose_that_by_being_saved_again():
    random_model(wrapped([wrappers.NormalizeObservation], "train")).save("model.zip")
    with pytest.raises(RevealError, match="need no wrapper"):
        save_policy(load_policy("model.zip"), "model.safetensors")


def test_wrappers_out_of_reach_are_refused_until_they_are_given():
    class Halved(VecEnvWrapper):
        def reset(self):
            return self.venv.reset() / 2

        def step_wait(self):
            raise NotImplementedError

    with pytest.raises(RevealError, match="behind the wrapper Halved"):
        scored(random_model(Halved(make_vec_env(TABLE, dataset=TASK))))
    workers = SubprocVecEnv([lambda: wrapped([Reversed], "train")], "fork")
    with contextlib.closing(workers):
        model = random_model(workers)
        with pytest.raises(RevealError, match="behind the wrapper Reversed"):
            scored(model)
        expected = in_a_loop(model, wrapped([Reversed], "test"))
        assert scored(model, wrappers=[Reversed]) == pytest.approx(expected)


@pytest.mark.slow
def test_statistics_and_wrappers_belong_to_one_policy():
    normalised = random_model(VecNormalize(make_vec_env(TABLE, 4, dataset=TASK))).learn(64)
    plain = random_model(make_vec_env(TABLE, dataset=TASK))
    normalised.save("a.zip")
    normalised.env.save("a.pkl")
    plain.save("b.zip")
    line = f"benchmark --env {TABLE} --dataset {TASK} --limit 50 --policies at-once --trust"
    line += " --policy a=a.zip --policy b=b.zip"
    expected = [evaluate(each, TABLE, dataset=TASK, limit=50) for each in (normalised, plain)]
    for flag in "a.pkl", "a=a.pkl":
        main(f"{line} --vec-normalize {flag} --out out".split())
        rows = json.loads(Path("out/results.json").read_text())["policies"][1:]
        assert [row["mean_reward"] for row in rows] == [each.mean_reward for each in expected]
    with pytest.raises(SystemExit, match="--wrapper NAME="):
        main(f"{line} --vec-normalize a.pkl --wrapper gymnasium.wrappers:StickyAction".split())


class Confident(torch.nn.Module):
    """Commits from a top probability of 0.8 on."""

    def __init__(self, level=0.8):
        super().__init__()
        self.level = torch.nn.Parameter(torch.tensor(level))
        self.dropout = torch.nn.Dropout()

    def forward(self, observations):
        lead = self.dropout(observations[:, TOP]) - self.level
        return torch.stack([-lead, lead], 1)


def test_a_module_is_a_policy_with_a_hash_and_a_stream():
    module, expected = Confident(), scored(ConfidenceThreshold(0.8))
    run = benchmark(TABLE, {"mine": module, "late": Confident(0.9)}, baselines=[], dataset=TASK)
    mine, late = (row.sha256 for row in run.record.policies)
    assert (scored(module), module.training, len(mine)) == (expected, True, 64)
    assert mine != late

    run.save("out", deploy="mine", trust=True)
    with pytest.raises(RevealError, match="trust=True"):
        Stream.load("out/stream")
    with pytest.raises(RevealError, match="other weights"):
        Stream.load("out/stream", policy=Confident(0.9))
    row = run.game.examples[0]
    for stream in Stream.load("out/stream", trust=True), Stream.load("out/stream", policy=module):
        while stream.answer == "wait":
            stream.feed(row[stream.wanted])
        assert stream.revealed == expected[0]


@pytest.mark.parametrize("end", [torch.nn.Identity(), torch.nn.Sigmoid()])
def test_one_output_is_the_logit_or_the_chance_of_committing(end):
    layer = torch.nn.Linear(14, 1)
    layer.weight.data = torch.eye(14)[[TOP]]
    layer.bias.data.fill_(-0.8)
    assert scored(torch.nn.Sequential(layer, end)) == scored(ConfidenceThreshold(0.8))


def test_a_normalised_zip_on_float64_observations_is_told_what_it_lacks():
    def in_float64():
        return wrappers.DtypeObservation(wrapped([WithLastAction], "train"), np.float64)

    random_model(VecNormalize(DummyVecEnv([in_float64]))).learn(16).save("model.zip")
    with pytest.raises(RevealError, match="trained under VecNormalize"):
        scored(load_policy("model.zip"))


def test_an_agent_that_never_commits_is_told_of_sampling():
    with pytest.warns(RevealWarning, match="never to commit.*sample=True"):
        scored(Confident(1.5))


def test_training_takes_numpys_numbers_and_leaves_the_generators_alone():
    def states():
        return random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()  # noqa: NPY002

    rate, seed = np.logspace(-3, -2, 2)[0], np.arange(3)[1]
    config = AgentConfig(total_steps=32, evaluations=1, learning_rate=rate, seed=seed)
    before = states()
    train_agent("agent", make_game(TABLE, dataset=TASK), config)
    assert states() == before
    assert json.loads(Path("agent/curve.json").read_text())["settings"]["seed"] == 1
