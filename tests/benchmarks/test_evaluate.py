"""`evaluate` behind wrappers, and with sampled actions."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from gymnasium import wrappers
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

from revealgym import ENV_IDS
from revealgym.benchmarks import evaluate
from revealgym.benchmarks.cli import main
from revealgym.errors import RevealError
from revealgym.observations import TOP
from revealgym.policies import ConfidenceThreshold, FixedK, NetworkPolicy, SlidingWindow
from revealgym.sb3 import make_vec_env

ROWS, ROOT = "RowReveal-v0", Path(__file__).parents[2]


@pytest.mark.parametrize("env_id", ENV_IDS)
def test_wrappers_that_leave_observations_alone_change_nothing(env_id):
    policy, idle = (
        SlidingWindow(3, 3, floor=0.7),
        [wrappers.RecordEpisodeStatistics, lambda env: wrappers.ClipReward(env, 0, 1)],
    )
    plain, wrapped = (evaluate(policy, env_id, "val", limit=40, wrappers=w) for w in ([], idle))
    for name, values in vars(plain).items():
        np.testing.assert_array_equal(getattr(wrapped, name), values)


def test_a_frame_stack_by_hand_and_a_wrapper_that_cuts_episodes():
    stack = [lambda env: wrappers.FrameStackObservation(env, 2)]
    late = evaluate(lambda o: o[:, 0, TOP] >= 0.8, ROWS, "val", limit=300, wrappers=stack)
    prompt = evaluate(ConfidenceThreshold(0.8), ROWS, "val", limit=300)
    assert (late.revealed == np.minimum(prompt.revealed + 28, 784)).all()
    with pytest.raises(RevealError, match="use deadline"):
        evaluate(FixedK(99), ROWS, limit=2, wrappers=[lambda env: wrappers.TimeLimit(env, 2)])


def test_a_recurrent_agent_plays_alike_behind_wrappers_and_samples_by_its_seed():
    model = RecurrentPPO(
        "MlpLstmPolicy", make_vec_env(ROWS), policy_kwargs={"lstm_hidden_size": 8}, seed=0
    )
    with torch.no_grad():
        model.policy.action_net.weight *= 300
        model.policy.action_net.bias[1] -= 1.5
    before = torch.get_rng_state()
    first, same, other = (
        evaluate(model, ROWS, "val", limit=50, sample=True, seed=seed, wrappers=each).revealed
        for seed, each in ((1, []), (1, [wrappers.RecordEpisodeStatistics]), (2, []))
    )
    assert first.tolist() == same.tolist() != other.tolist()
    assert torch.equal(before, torch.get_rng_state())


@pytest.mark.slow
def test_a_saved_agent_samples_with_its_own_chances():
    one_in_four = NetworkPolicy(
        [np.zeros((1, 16, 1))], [np.full((1, 1, 1), -np.log(3))], "tanh", algorithm="ppo"
    )
    assert (evaluate(one_in_four, ROWS, "val", sample=True).revealed == 0).mean() == pytest.approx(
        0.25, abs=0.03
    )
    with pytest.raises(RevealError, match="no distribution"):
        evaluate(FixedK(1), ROWS, sample=True)


@pytest.mark.slow
def test_the_command_takes_wrappers_and_a_vec_normalize_file():
    venv = VecNormalize(make_vec_env(ROWS, 32, 0), gamma=1)
    model = PPO("MlpPolicy", venv, gamma=1, n_steps=32, batch_size=256, learning_rate=3e-3, seed=0)
    model.learn(10_000).save("model.zip")
    venv.save("stats.pkl")
    flags = f"benchmark --env {ROWS} --limit 100 --policies fixed-k --policy a=model.zip"
    flags += " --vec-normalize stats.pkl"
    with pytest.raises(SystemExit, match="--trust"):
        main(flags.split())
    main([*flags.split(), "--trust", "--wrapper", "gymnasium.wrappers:RecordEpisodeStatistics"])
    row = json.loads(Path("out/benchmark/results.json").read_text())["policies"][-1]
    assert row["mean_reward"] == evaluate(model, ROWS, limit=100).mean_reward > 300
