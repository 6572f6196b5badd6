"""Pickles, threads and torch's modes change no result."""

import pickle
import subprocess
import sys
import threading
from pathlib import Path
from unittest import mock

import gymnasium as gym
import numpy as np
import pytest
import torch

from revealgym import policies
from revealgym.benchmarks import evaluate
from revealgym.data import from_table
from revealgym.game import make_game
from revealgym.policies.agents import AgentConfig, train_agent
from revealgym.predictions import cache, store

ROWS, TABLE = "RowReveal-v0", "TableReveal-v0"


def after_six_waits():
    envs = gym.make_vec(ROWS, 8, split="val")
    envs.reset(seed=0)
    for _ in range(6):
        envs.step(np.zeros(8, int))
    return envs


@pytest.mark.slow
def test_a_pickled_vector_environment_goes_on_in_a_new_process():
    envs = after_six_waits()
    Path("envs.pkl").write_bytes(pickle.dumps(envs))
    code = "import pickle; print(pickle.load(open('envs.pkl', 'rb')).step([1] * 8)[1].tolist())"
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.strip() == str(envs.step([1] * 8)[1].tolist())


def test_a_disk_that_fills_with_memory_short_costs_only_time(empty_cache, monkeypatch):
    expected = after_six_waits().step([1] * 8)[1]
    envs = after_six_waits()
    monkeypatch.setattr(store.TraceStore, "_has_room", lambda self, count: count < 100)
    monkeypatch.setattr(cache.TraceFile, "write", mock.Mock(side_effect=OSError("full")))
    other = gym.make(ROWS, split="val")
    for index in range(100, 2000, 300):
        other.reset(options={"index": index})
    assert not other.unwrapped.game.store.keeps
    np.testing.assert_array_equal(envs.step([1] * 8)[1], expected)


@pytest.mark.filterwarnings("ignore:.*near chance")
def test_an_environment_in_a_thread_never_rewinds_another_threads_draws(few):
    draws = []

    class Busy(torch.nn.Linear):
        """Another thread draws in the middle of each forward pass."""

        def forward(self, images):
            other = threading.Thread(target=lambda: draws.append(torch.rand(()).item()))
            other.start()
            other.join()
            return super().forward(images.flatten(1))

    actor = threading.Thread(
        target=lambda: gym.make(ROWS, dataset=few, classifier=Busy(784, 10)).reset(seed=0)
    )
    actor.start()
    actor.join()
    assert len(set(draws)) == len(draws) > 5


@pytest.mark.parametrize("classifier", ["robust", "masked", "patch-robust"])
def test_a_shipped_classifier_never_sets_the_default_type(classifier, few, empty_cache):
    env_id = "PatchReveal-v0" if "patch" in classifier else ROWS
    expected = evaluate(policies.FixedK(300), env_id, dataset=few, classifier=classifier).rewards
    torch.set_default_dtype(torch.float64)
    try:
        with mock.patch.object(torch, "set_default_dtype", side_effect=AssertionError):
            game = make_game(env_id, dataset=few, classifier=classifier, split="val")
            evaluate(policies.FixedK(300), game)  # on traces that are not cached yet
            found = evaluate(policies.FixedK(300), game, "test").rewards
    finally:
        torch.set_default_dtype(torch.float32)
    np.testing.assert_array_equal(found, expected)


@pytest.mark.slow
def test_fits_run_under_inference_mode():
    rows = np.random.default_rng(5).normal(size=(200, 3))
    with torch.inference_mode():
        game = make_game(
            TABLE, dataset=from_table(rows, rows[:, 0] > 0), reward={"kind": "cost", "alpha": 0.9}
        )
        fitted = [
            policies.fit_greedy(game, updates=100),
            policies.fit_direct(game, config=policies.DirectConfig(updates=100)),
        ]
        train_agent("agent", game, AgentConfig(total_steps=256, evaluations=1), report=len)
    assert min(evaluate(each, game, "test").accuracy for each in fitted) > 0.85
