"""The CUDA path. `make gpu` runs this, and it fails where there is no GPU."""

import json
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
import torch
from toys import clinic

from revealgym.benchmarks import evaluate
from revealgym.benchmarks.cli import main
from revealgym.classifiers import load_classifier
from revealgym.classifiers.recipes import Recipe
from revealgym.classifiers.training import train_classifier
from revealgym.data import load_dataset
from revealgym.game import make_game
from revealgym.policies import ConfidenceThreshold, Stream, fit_greedy

IMAGES, EVERY_STEP = load_dataset().split("val")[0][:24], np.arange(785)


def own_module():
    torch.manual_seed(0)
    layers = torch.nn.Conv2d(1, 32, 3), torch.nn.Conv2d(32, 32, 3), torch.nn.Flatten()
    return torch.nn.Sequential(*layers, torch.nn.Linear(32 * 24 * 24, 10))


@pytest.fixture
def tf32():
    torch.set_float32_matmul_precision("high")
    yield
    assert torch.get_float32_matmul_precision() == "high"
    torch.set_float32_matmul_precision("highest")


@pytest.mark.parametrize("source", ["causal", "plain", "masked", own_module()])
def test_traces_are_the_processors_under_a_callers_autocast_and_tf32(source, tf32):
    expected = load_classifier(source).trace(IMAGES, EVERY_STEP)
    with torch.autocast("cuda", torch.bfloat16):
        traces = load_classifier(source, device="cuda").trace(IMAGES, EVERY_STEP)
        assert torch.is_autocast_enabled("cuda")
    np.testing.assert_allclose(traces, expected, atol=5e-5)


@pytest.mark.parametrize("source", ["causal", "plain"])
def test_a_trace_does_not_depend_on_the_images_beside_it(source):
    classifier = load_classifier(source, device="cuda")
    together = classifier.trace(IMAGES, EVERY_STEP)
    np.testing.assert_array_equal(classifier.trace(IMAGES[5:6], EVERY_STEP)[0], together[5])


@pytest.mark.parametrize(
    ("env_id", "classifier"),
    [("RowReveal-v0", "causal"), ("PatchReveal-v0", "patch"), ("PatchReveal-v0", "masked")],
)
def test_scores_are_the_processors(env_id, classifier):
    on_cpu, on_gpu = (
        evaluate(
            ConfidenceThreshold(0.8), env_id, "val", classifier=classifier, limit=200, device=d
        )
        for d in ("cpu", "cuda")
    )
    assert (on_cpu.rewards == on_gpu.rewards).mean() >= 0.99


@pytest.mark.parametrize("incremental", [False, True])
def test_a_stream_answers_as_the_environment(incremental):
    policy = ConfidenceThreshold(0.8)
    expected = evaluate(policy, split="val", limit=1, device="cuda")
    stream = Stream(policy, device="cuda", incremental=incremental)
    assert stream.feed(IMAGES[0]) == expected.predictions[0]
    assert stream.revealed == expected.revealed[0]


@pytest.mark.filterwarnings("ignore:.*near chance")
def test_the_callers_random_state_and_module_stay_as_they_were():
    module = own_module()
    before = torch.get_rng_state(), torch.cuda.get_rng_state()
    gym.make("RowReveal-v0", classifier=module, device="cuda").reset(seed=0)
    assert all(map(torch.equal, before, (torch.get_rng_state(), torch.cuda.get_rng_state())))
    assert next(module.parameters()).device.type == "cpu"


@pytest.mark.parametrize("architecture", ["causal", "plain", "patch"])
def test_a_classifier_trains_there_and_runs_on_the_processor(architecture, digits, tmp_path):
    before = torch.cuda.get_rng_state()
    recipe = Recipe(architecture, epochs=20, batch_size=64, patch=2, whole_share=1)
    folder = train_classifier(tmp_path / "own", recipe, digits, device="cuda")
    assert torch.equal(before, torch.cuda.get_rng_state())
    images, labels = load_dataset(digits).split("val")
    whole = load_classifier(folder, digits).trace(images, np.array([64]))[:, 0]
    assert (whole.argmax(1) == labels).mean() > 0.85


def test_the_benchmark_runs_there(tmp_path):
    main(["benchmark", "--env=RowReveal-v0", "--quick", "--device=cuda", f"--out={tmp_path}"])
    record = json.loads((tmp_path / "results.json").read_text())
    assert record["keywords"]["device"] == "cuda"
    assert max(row["mean_reward"] for row in record["policies"]) > 500


def test_a_forked_worker_is_told_to_spawn(empty_cache):
    script = (
        "import sys, gymnasium as gym, revealgym\n"
        "gym.make('RowReveal-v0', device='cuda').reset()\n"
        "workers = {'context': sys.argv[1]}\n"
        "gym.make_vec('PixelReveal-v0', 2, 'async', workers, device='cuda').reset()"
    )
    forked, spawned = (
        subprocess.run([sys.executable, "-c", script, how], capture_output=True, timeout=120)
        for how in ("fork", "spawn")
    )
    assert b"a forked process cannot use CUDA" in forked.stderr
    assert spawned.returncode == 0


def test_a_table_classifier_is_fitted_on_the_gpu_and_plays_on_the_processor():
    keywords = {"dataset": clinic()["dataset"], "bundles": {"both": ["cheap", "lab"]}}
    game = make_game("TableReveal-v0", device="cuda", **keywords)
    assert torch.cuda.max_memory_allocated() > 0
    assert evaluate(fit_greedy(game), game, "test").accuracy > 0.85
