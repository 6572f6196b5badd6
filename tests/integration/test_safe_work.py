"""Leaks, models behind wrappers, memory, small data, and work that is cut short."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import wrappers
from sklearn.datasets import load_digits
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize
from stable_baselines3.dqn.policies import DQNPolicy
from toys import small_images

from revealgym.benchmarks import evaluate
from revealgym.benchmarks.cli import main
from revealgym.benchmarks.study import run as study
from revealgym.classifiers.recipes import Recipe
from revealgym.classifiers.training import train_classifier
from revealgym.data import from_arrays, load_dataset
from revealgym.data.builtin import fashion
from revealgym.errors import RevealError
from revealgym.game import Game
from revealgym.policies import FixedK, Stream, load_policy
from revealgym.sb3 import make_vec_env

ROWS = "RowReveal-v0"


pytestmark = pytest.mark.usefixtures("in_a_scratch_folder")


@pytest.mark.filterwarnings("ignore:.*near chance")
def test_a_classifier_counts_the_scored_images_that_it_was_fitted_on(full_data):
    images, labels = small_images(600), load_dataset().split("val")[1][:600]
    before = from_arrays(images[:500], labels[:500], classes=list("abcdefghij"))
    folder = train_classifier("net", Recipe("plain", epochs=4, batch_size=32), before)
    grown = from_arrays(images, labels, classes=before.classes)
    fitted = {image.tobytes() for image in before.split("fit")[0]}
    count = sum(image.tobytes() in fitted for image in grown.split("test")[0])
    with pytest.raises(RevealError, match=f"fitted on {count} of the 121 test"):
        Game(dataset=grown, classifier=folder, split="test")
    assert Stream(FixedK(0), classifier=folder).classes == before.classes

    images, labels = fashion.load_full(full_data).split("fit")
    with pytest.raises(RevealError, match="fitted on 30 of the 30 test"):
        Game(
            dataset={"train": load_dataset().split("val"), "test": (images[:30], labels[:30])},
            split="test",
        )


def test_a_stream_takes_channels_first(colour):
    seen = []
    stream = Stream(
        lambda o: seen.append(o["image"]) or [0],
        observation="image",
        dataset=colour,
        classifier=lambda x: x.mean((2, 3)) - 1,
    )
    image = colour.split("test")[0][0].transpose(2, 0, 1)
    stream.feed(image)
    assert (seen[-1][0, :, :4] == image[:, :4]).all()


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


def test_under_a_memory_cap_a_little_runs_and_too_much_is_refused():
    code = """
import resource, gymnasium as gym, numpy as np, psutil, torch
from revealgym.benchmarks import evaluate
from revealgym.data import from_arrays
from revealgym.policies import FixedK
images, labels = np.full((10_000, 64, 64, 3), 7, np.uint8), np.arange(10_000) % 200
data = from_arrays(images[:1000], labels[:1000], test=(images, labels))
net = torch.nn.Sequential(torch.nn.AvgPool2d(16), torch.nn.Flatten(), torch.nn.Linear(48, 200))
cap = psutil.Process().memory_info().vms + 3 * 10**9
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
game = {"dataset": data, "classifier": net, "split": "test"}
first, _ = gym.make("PixelReveal-v0", **game).reset()
print(evaluate(FixedK(1), limit=1, **game).revealed, first.shape)
gym.make_vec("PixelReveal-v0", 4096, **game)
"""
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert run.stdout == "[1] (206,)\n"
    assert "12.9 GiB, and memory lacks the room: raise pixels_per_step" in run.stderr


@pytest.mark.parametrize(("architecture", "least"), [("causal", 0.8), ("plain", 0.88)])
def test_the_default_recipe_learns_from_300_digits(architecture, least):
    digits = load_digits()
    order = np.random.default_rng(0).permutation(len(digits.target))
    images, labels = digits.images[order] / 16, digits.target[order]
    # All the others are scored, since a test split of 60 swings by several points with rounding.
    data = from_arrays(images[:300], labels[:300], test=(images[300:], labels[300:]))
    folder = train_classifier("net", Recipe(architecture), data, report=len)
    assert evaluate(FixedK(64), dataset=data, classifier=folder).accuracy >= least


def test_a_run_that_ends_near_chance_says_so():
    noise = from_arrays(np.random.default_rng(0).random((1500, 5, 7)), np.arange(1500) % 3)
    with pytest.warns(UserWarning, match="near chance"):
        train_classifier("net", Recipe("plain", epochs=1), noise)


def test_a_benchmark_keeps_the_results_of_another_game(capsys):
    fashion.load_packaged.cache_clear()  # another test may have added the fit split
    for deadline in (100, 100, 200):
        main(f"benchmark --env {ROWS} --limit 20 --policies fixed-k --deadline {deadline}".split())
    found = sorted(Path("out/benchmark").rglob("results.json"))
    assert [json.loads(path.read_text())["keywords"]["deadline"] for path in found] == [100, 200]
    assert (
        "Loaded fashion-mnist: 8,000 train, 2,000 val, 10,000 test; 10 classes"
        in capsys.readouterr().out
    )


def test_a_second_run_is_refused_and_sigterm_saves_the_first():
    flags = f"train-agent --env {ROWS} --out run --total-steps 50000000 --evaluations 5000".split()
    with subprocess.Popen(
        [sys.executable, "-um", "revealgym", *flags], stdout=subprocess.PIPE, text=True
    ) as first:
        try:
            next(line for line in first.stdout if line.startswith("step"))
            with pytest.raises(SystemExit, match="another run is writing"):
                main(flags)
        finally:
            first.send_signal(signal.SIGTERM)
        assert "saved at step" in first.stdout.read()
    assert first.returncode == 143


def test_an_interrupted_study_resumes(few, tmp_path, monkeypatch):
    def interrupt(line):
        if line.startswith("1 of"):
            raise KeyboardInterrupt

    games = [Game(dataset=few)]
    with pytest.raises(KeyboardInterrupt):
        study.run_study(games, tmp_path, 8, report=interrupt)
    whole = study.run_study(games, tmp_path / "whole", 8)
    monkeypatch.setattr(study, "study_rows", None)  # the finished part must not run again
    assert study.run_study(games, tmp_path, 8) == whole


def test_a_model_that_holds_another_game_is_named():
    model = PPO("MlpPolicy", make_vec_env(ROWS, classifier="plain"))
    with pytest.raises(RevealError, match=r"trained on another game.*classifier"):
        evaluate(model, ROWS, limit=2)
