"""Pickles, threads, torch's modes and full disks change no result."""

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
from sklearn.compose import ColumnTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from revealgym import policies
from revealgym.benchmarks import evaluate
from revealgym.benchmarks.cli import main
from revealgym.classifiers.augmentation import RandomMask
from revealgym.classifiers.recipes import Masking
from revealgym.data import from_table
from revealgym.errors import RevealError
from revealgym.game import make_game
from revealgym.policies.agents import AgentConfig, train_agent
from revealgym.predictions import cache, store

pytestmark = pytest.mark.usefixtures("in_a_scratch_folder")
ROWS, TABLE = "RowReveal-v0", "TableReveal-v0"
TRAIN = f"train-agent --env {TABLE} --dataset diagnosis-0-3x3 --total-steps 256 --evaluations 1"


def after_six_waits():
    envs = gym.make_vec(ROWS, 8, split="val")
    envs.reset(seed=0)
    for _ in range(6):
        envs.step(np.zeros(8, int))
    return envs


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


def test_nearly_empty_cache_files_do_not_evict_full_ones(empty_cache, monkeypatch):
    monkeypatch.setenv("REVEALGYM_CACHE_GB", "1")
    evaluate(policies.FixedK(28), ROWS, "val", limit=50)
    (kept,) = empty_cache.glob("*.traces")
    for fill in 0, 0.1, 0.2:
        evaluate(policies.FixedK(28), classifier="masked", fill=fill, limit=2)
    assert kept.exists()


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


def test_train_agent_finishes_after_a_fault_at_its_last_file():
    full = mock.patch("revealgym.benchmarks.cli.training.to_png", side_effect=OSError("full"))
    with full, pytest.raises(SystemExit, match="full"):
        main(TRAIN.split())
    main(TRAIN.split())
    assert Path("out/agent/curve.png").exists()
    with pytest.raises(SystemExit, match="already holds an agent"):
        main(TRAIN.split())


def test_a_damaged_checkpoint_is_named_as_the_cause():
    Path("out/agent").mkdir(parents=True)
    for name in "checkpoint", "agent":
        Path(f"out/agent/{name}.safetensors").write_text("cut short")
    with pytest.raises(SystemExit, match=r"checkpoint\.safetensors as a checkpoint"):
        main(TRAIN.split())


def test_twenty_thousand_steps_on_rows_earn_over_500():
    game = make_game(ROWS)
    agent = train_agent("agent", game, AgentConfig(total_steps=20_000), report=len)
    assert evaluate(agent, game, "val").mean_reward > 500


def test_a_column_transformer_is_refused():
    rows = np.random.default_rng(0).normal(size=(60, 3))
    model = make_pipeline(ColumnTransformer([("a", "passthrough", [2])]), LogisticRegression())
    with pytest.raises(RevealError, match="ColumnTransformer would pick"):
        make_game(TABLE, dataset=from_table(rows, rows[:, 2] > 0), classifier=model)


def test_a_mask_with_no_probability_always_masks():
    masked = RandomMask(Masking(kind="row-suffix", size=(0.5, 0.9)))(torch.ones(100, 1, 28, 28))
    assert masked.mean((1, 2, 3)).max() <= 0.5
    assert [each.settled().probability for each in (Masking(fill=0.2), Masking(size=(0, 0.5)))] == [
        0,
        1,
    ]
