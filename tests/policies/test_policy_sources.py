"""Saved policies, and users' own."""

import base64
import json
import pickle
import zipfile

import gymnasium as gym
import numpy as np
import pytest
import torch
from stable_baselines3 import A2C, DQN, PPO
from toys import Coins, by_hand

from revealgym.benchmarks import evaluate
from revealgym.errors import RevealError
from revealgym.game import Game
from revealgym.observations import TOP
from revealgym.policies import (
    ConfidenceThreshold,
    FixedK,
    SlidingWindow,
    StepTemperature,
    Stream,
    fit_backward_induction,
    load_policy,
    save_policy,
    shipped_policy,
)


@pytest.mark.parametrize(
    "policy",
    [
        FixedK(np.int64(5)),
        SlidingWindow(9, 4, 2, 0.5, 0.1, 0.2),
        ConfidenceThreshold(1.1, 0.5, StepTemperature([0.0, 1.0], [2.0, 1.0])),
    ],
)
def test_heuristics_round_trip_through_json(policy, tmp_path):
    save_policy(policy, tmp_path / "a.json")
    assert load_policy(tmp_path / "a.json") == policy


def test_a_learned_rule_round_trips(tmp_path):
    coins = Coins(500)
    policy = fit_backward_induction(Game(dataset=coins.data))
    save_policy(policy, tmp_path / "a.safetensors")
    assert coins.value(load_policy(tmp_path / "a.safetensors")) == coins.value(policy)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"format_version": 99}, "format version 99.*upgrade"),
        ({"kind": "oracle"}, "missing or unknown 'oracle'"),
        ({"k": "many"}, "k must be an integer"),
        ({"format": "results"}, "not a revealgym policy file"),
    ],
)
def test_a_bad_policy_file_names_its_cause(content, message, tmp_path):
    good = {"format": "policy", "format_version": 1, "kind": "fixed-k", "k": 3}
    (tmp_path / "a.json").write_text(json.dumps(good | content))
    with pytest.raises(RevealError, match=message):
        load_policy(tmp_path / "a.json")


def test_an_agent_refuses_another_classifier():
    with pytest.raises(RevealError, match='classifier="robust"'):
        evaluate(shipped_policy("ppo", Game()), classifier="plain")


@pytest.mark.slow
def test_a_function_and_a_stateful_object(few):
    class Counter:
        def reset(self):
            self.steps = -1

        def __call__(self, observations):
            self.steps += 1
            return np.full(len(observations), self.steps >= 100)

    pairs = [(lambda o: o[:, TOP] >= 0.8, ConfidenceThreshold(0.8)), (Counter(), FixedK(100))]
    for own, built_in in pairs * 2:
        assert (evaluate(own, dataset=few).rewards == evaluate(built_in, dataset=few).rewards).all()
    counter = Counter()
    streams = [Stream(counter, "RowReveal-v0", pixels_per_step=7) for _ in range(2)]
    for piece in few.split("test")[0][0].reshape(-1, 7):
        for stream in streams:
            stream.feed(piece)
    assert [stream.revealed for stream in streams] == [700, 700]


def test_a_function_can_read_the_masked_image():
    def two_bright(observations):
        return (observations["image"] == 255).sum((1, 2, 3)) >= 2

    assert evaluate(two_bright, observation="image", **by_hand()).revealed.tolist() == [3, 6]


@pytest.mark.parametrize("policy", [lambda o: 1, lambda o: o[:, TOP], lambda o: o["x"], FixedK, 3])
def test_a_bad_policy_is_a_clear_error(policy):
    with pytest.raises(RevealError, match=r"failed|is a class|a policy is"):
        evaluate(policy, **by_hand())


@pytest.mark.parametrize(
    ("algorithm", "options"),
    [(PPO, {}), (DQN, {}), (A2C, {"activation_fn": torch.nn.ReLU, "net_arch": [9, 8, 7]})],
)
def test_an_archive_acts_as_its_model_with_or_without_trust(algorithm, options, few, tmp_path):
    model = algorithm(
        "MlpPolicy", gym.make("RowReveal-v0", dataset=few), policy_kwargs=options, seed=0
    )
    with torch.no_grad():  # an untrained model would commit at once, or never
        *_, last = model.q_net.q_net if algorithm is DQN else [model.policy.action_net]
        last.weight.normal_()
        observations = torch.tensor(model.env.get_attr("game")[0].traces(range(48))).flatten(0, 1)
        scores = (
            model.q_net(observations)
            if algorithm is DQN
            else (model.policy.get_distribution(observations).distribution.logits)
        )
        gaps = scores.diff()
        last.bias[1] -= gaps.quantile(0.9) if gaps[0] < gaps.median() else gaps[0, 0] + 0.01
    model.save(tmp_path / "model.zip")
    expected = evaluate(model, "RowReveal-v0", dataset=few).revealed
    assert len(set(expected)) > 1
    for trust in (False, True):
        policy = load_policy(tmp_path / "model.zip", trust=trust)
        assert (evaluate(policy, "RowReveal-v0", dataset=few).revealed == expected).all()


def test_the_algorithm_and_not_the_activation_says_whether_a_network_samples(tmp_path):
    for algorithm, activation in ((PPO, torch.nn.ReLU), (DQN, torch.nn.Tanh)):
        options = {"activation_fn": activation}
        algorithm("MlpPolicy", gym.make("RowReveal-v0"), policy_kwargs=options, seed=0).save(
            tmp_path / "a.zip"
        )
        save_policy(load_policy(tmp_path / "a.zip"), tmp_path / f"{algorithm.__name__}.safetensors")
    ppo, dqn = (load_policy(tmp_path / f"{name}.safetensors") for name in ("PPO", "DQN"))
    at_once = evaluate(ppo, "RowReveal-v0", "val", limit=400, sample=True).revealed == 0
    assert at_once.mean() == pytest.approx(0.5, abs=0.1)
    with pytest.raises(RevealError, match="no distribution"):
        dqn.sampling(0)


def test_an_untrusted_archive_is_never_unpickled(tmp_path):
    class Marker:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    env = gym.make("RowReveal-v0")
    PPO("MlpPolicy", env).save(tmp_path / "a.zip")
    with (
        zipfile.ZipFile(tmp_path / "a.zip") as old,
        zipfile.ZipFile(tmp_path / "b.zip", "w") as new,
    ):
        data = json.loads(old.read("data"))
        data["extra"] = {":serialized:": base64.b64encode(pickle.dumps(Marker())).decode()}
        for name in old.namelist():
            new.writestr(name, json.dumps(data) if name == "data" else old.read(name))
    load_policy(tmp_path / "b.zip")
    assert not (tmp_path / "ran").exists()
    load_policy(tmp_path / "b.zip", trust=True)
    assert (tmp_path / "ran").exists()

    PPO("MlpPolicy", env, policy_kwargs={"activation_fn": torch.nn.ELU}).save(tmp_path / "c.zip")
    with pytest.raises(RevealError, match="--trust"):
        load_policy(tmp_path / "c.zip")
