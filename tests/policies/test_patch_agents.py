"""Trainers and commands on PatchReveal-v0."""

import io
import json

import gymnasium as gym
import numpy as np
import pytest
from PIL import Image
from sb3_contrib import MaskablePPO

from revealgym.benchmarks import evaluate
from revealgym.benchmarks.cli import main
from revealgym.game import make_game
from revealgym.policies import calibrate_threshold, load_policy
from revealgym.policies.agents import AgentConfig, train_agent
from revealgym.sb3 import RevealVecEnv, make_vec_env

PATCHES = "PatchReveal-v0"


@pytest.fixture
def repeats(monkeypatch):
    """For each step of a VecEnv, how many copies asked for a patch that showed already."""
    counts, step = [], RevealVecEnv.step_async

    def counting(self, actions):
        counts.append((~self.action_masks()[np.arange(self.num_envs), actions]).sum())
        step(self, actions)

    monkeypatch.setattr(RevealVecEnv, "step_async", counting)
    return counts


@pytest.mark.parametrize("algo", ["ppo", "dqn"])
@pytest.mark.slow
def test_a_short_resumed_run_beats_raster_order(algo, tmp_path, repeats):
    def interrupt(line):
        raise KeyboardInterrupt

    game, config = (
        make_game(PATCHES),
        AgentConfig(algo, total_steps=50_000, n_envs=128, evaluations=2),
    )
    with pytest.raises(KeyboardInterrupt):
        train_agent(tmp_path, game, config, report=interrupt)
    agent = train_agent(tmp_path, game, config)
    raster = calibrate_threshold(game, 1000)
    rewards = [evaluate(policy, PATCHES, "val").mean_reward for policy in (agent, raster)]
    assert rewards[0] > rewards[1] + 20
    assert algo == "dqn" or sum(repeats) == 0  # DQN explores blindly, which amounts to a wait


@pytest.mark.filterwarnings("ignore:.*never to commit")
def test_maskable_ppo_trains_unchanged_and_is_scored_with_masks(tmp_path, repeats):
    MaskablePPO("MlpPolicy", gym.make(PATCHES), n_steps=64, seed=0).learn(64)
    model = MaskablePPO("MlpPolicy", make_vec_env(PATCHES, 8), n_steps=32, seed=0).learn(512)
    assert (len(repeats), sum(repeats)) == (64, 0)
    model.policy.action_net.bias.data[:2] = -5  # so that it picks patches, and the masks matter
    model.save(tmp_path / "model.zip")
    env = gym.make(PATCHES, split="test")
    (observation, _), ended, path = env.reset(options={"index": 0}), False, []
    while not ended:
        action, _ = model.predict(observation, action_masks=env.action_masks(), deterministic=True)
        observation, _, ended, _, _ = env.step(action)
        path.append(int(action) - 2)
    assert len(path) > 3
    for policy in (model, load_policy(tmp_path / "model.zip")):
        assert evaluate(policy, PATCHES, limit=1).taken[0, path[:3]].tolist() == [1, 2, 3]


@pytest.mark.slow
def test_the_commands_fit_everything_on_a_users_own_game(digits, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = f"--dataset {digits}"
    game = f"{data} --env {PATCHES} --classifier net --order 8,7,6,5,4,3,2,1,0"
    main(f"train-classifier {data} --architecture patch --patch 3 --epochs 15 --out net".split())
    monkeypatch.setattr("revealgym.policies.methods.gains.QUICK_UPDATES", 200)
    main(f"benchmark {game} --out run".split())
    record = json.loads((tmp_path / "run/results.json").read_text())
    rewards = {row["name"]: row["mean_reward"] for row in record["policies"]}
    assert min(rewards["greedy"], rewards["best-order"]) > rewards["confidence-threshold"] + 3
    assert record["bounds"] == []
    keywords = record["keywords"] | {"dataset": digits}
    saved = load_policy("run/policies/greedy.safetensors")
    assert evaluate(saved, PATCHES, **keywords).mean_reward == rewards["greedy"]


def test_a_person_picks_patches_and_a_policy_makes_a_gif(monkeypatch, capsys, tmp_path):
    monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(["4,4", "8,1", "6 4", "", "c", "q"])))
    monkeypatch.setattr("revealgym.benchmarks.cli.play.RIVALS_LIMIT", 100)
    main(["play", "--env", PATCHES, "--index", "2"])
    printed = capsys.readouterr().out
    assert "'8,1' is not a move" in printed
    assert "patches taken: 4,4 6,4 1,1\n48 of 784 pixels; Trouser: right, reward 736" in printed
    main(
        ["play", "--env", PATCHES, "--index", "2", "--policy", "ppo", "--gif", f"{tmp_path}/a.gif"]
    )
    with Image.open(tmp_path / "a.gif") as gif:
        assert (
            gif.n_frames == capsys.readouterr().out.split("taken:")[1].split("\n")[0].count(",") + 2
        )
