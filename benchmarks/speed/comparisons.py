"""The speed tests: each fast path, and the baseline that it takes turns with."""

import copy
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3.common.vec_env import DummyVecEnv
from threadpoolctl import threadpool_limits
from torch import nn

from revealgym._support.devices import seeded, torch_threads
from revealgym.actions import FIRST_PATCH
from revealgym.benchmarks.evaluation import evaluate
from revealgym.benchmarks.speed.baselines import (
    PREFIXES_PER_CALL,
    PerStepEnv,
    patch_network_rate,
    trace_per_prefix,
)
from revealgym.benchmarks.speed.commands import process_tests
from revealgym.benchmarks.speed.machine import empty_cache
from revealgym.benchmarks.speed.records import SpeedResult
from revealgym.benchmarks.speed.streams import stream_tests
from revealgym.benchmarks.speed.trials import (
    SpeedTest,
    random_actions,
    single_rate,
    trace_trial,
    vector_trial,
)
from revealgym.classifiers import load_classifier
from revealgym.classifiers.images.storage import load_network
from revealgym.classifiers.shipped import shipped_folder
from revealgym.data import diagnosis, from_table
from revealgym.game import Game, make_game
from revealgym.observations import TOP, observe, probs_in
from revealgym.sb3 import make_vec_env

ENV_ID = "PixelReveal-v0"


def run_speed_tests(
    repeats: int = 5,
    effort: float = 1.0,
    device: str = "cpu",
    report: Callable[[str], object] = print,
) -> list[SpeedResult]:
    """Medians of `repeats` alternating runs. `effort` scales the length of each run."""
    rows = []
    with empty_cache():
        for test in _all_tests(effort, device):
            report(test.what)
            rates = [(test.ours(), test.theirs()) for _ in range(repeats + 1)][1:]  # one warms up
            ours, theirs = map(statistics.median, zip(*rates, strict=True))
            figures = ours, theirs, ours / theirs
            rows.append(SpeedResult(test.what, test.baseline, test.unit, *figures))
    return rows


def _all_tests(effort: float, device: str) -> Iterator[SpeedTest]:
    yield from process_tests()
    yield from stream_tests(effort, device)
    yield from _trace_tests(effort, device)
    with torch_threads(1), threadpool_limits(1):
        yield from _patch_tests(effort, device)
        yield from _diagnosis_tests(effort)
        yield from _value_tests(effort, device)


def _value_tests(effort: float, device: str) -> Iterator[SpeedTest]:
    """What it costs to be shown the values too."""

    def rate(game: Game) -> float:
        limit = max(round(len(game) * effort), 2)
        started = time.perf_counter()
        evaluate(lambda seen: probs_in(seen, game.rules)[:, TOP] > 0.8, game, limit=limit)
        return limit / (time.perf_counter() - started)

    for env_id in "PixelReveal-v0", "RowReveal-v0":
        ours, theirs = (
            partial(rate, make_game(env_id, split="val", observation=observation, device=device))
            for observation in ("input", "probs")
        )
        yield SpeedTest(
            f"evaluate with the image, {env_id}", "without it", "images/s", ours, theirs
        )


def _diagnosis_tests(effort: float) -> Iterator[SpeedTest]:
    """Random actions, of which one in fourteen commits."""
    random = np.random.default_rng(0)
    steps = max(round(50_000 * effort), 2)
    ours = gym.make("TableReveal-v0")
    cartpole = gym.make("CartPole-v1")
    moves = random.integers(14, size=steps)
    pushes = random_actions(steps, 0.5)
    yield SpeedTest(
        "tables: single environment", "CartPole-v1", "steps/s",
        lambda: single_rate(ours, moves), lambda: single_rate(cartpole, pushes),
    )  # fmt: skip
    rows, labels = (each[: max(steps // 25, 100)] for each in diagnosis().split("train"))
    fitted = gym.make(
        "TableReveal-v0", dataset=from_table(rows, labels, copies="keep"), split="test"
    )
    yield SpeedTest(
        "tables: single environment behind set", "behind posterior", "steps/s",
        lambda: single_rate(fitted, moves[: steps // 4 + 1]), lambda: single_rate(ours, moves),
    )  # fmt: skip
    shape = steps // 50 + 1, 1024
    yield SpeedTest(
        "tables: vector environment, 1,024", "CartPole's native vector environment",
        "steps/s",
        vector_trial(gym.make_vec("TableReveal-v0", 1024), random.integers(14, size=shape)),
        vector_trial(gym.make_vec("CartPole-v1", 1024), random_actions(shape, 0.5)),
    )  # fmt: skip


def _patch_tests(effort: float, device: str) -> Iterator[SpeedTest]:
    """Both sides run on one thread, and every step of ours reads a new patch."""
    plain = load_network(shipped_folder("plain"))[0].to(device)
    game = make_game(ENV_ID, device=device)
    env = gym.make("PatchReveal-v0")
    per_step = PerStepEnv(game, plain)
    random = np.random.default_rng(0)
    steps = max(round(20_000 * effort), 2)
    picks = random.integers(FIRST_PATCH, FIRST_PATCH + 49, steps)
    yield SpeedTest(
        "patches: single environment", "the plain CNN once a step", "steps/s",
        lambda: single_rate(env, picks),
        lambda: single_rate(per_step, random_actions(steps // 5 + 1)),
    )  # fmt: skip
    yield SpeedTest(
        "patches: single environment", "the patch network in torch once a step", "steps/s",
        lambda: single_rate(env, picks),
        partial(patch_network_rate, game.examples[0], steps // 20 + 1),
    )  # fmt: skip
    envs = gym.make_vec("PatchReveal-v0", 1024, autoreset_mode="SameStep")
    picks_each = random.integers(FIRST_PATCH, FIRST_PATCH + 49, (max(round(98 * effort), 2), 1024))
    tuned = copy.deepcopy(plain).to(memory_format=torch.channels_last)
    seen = np.arange(PREFIXES_PER_CALL * 6)
    batches = trace_trial(
        lambda images: trace_per_prefix(tuned, images, seen), game.examples[: steps // 2000 + 1]
    )
    yield SpeedTest(
        "patches: vector environment, 1,024", "the plain CNN in batches of 128", "steps/s",
        vector_trial(envs, picks_each), lambda: batches() * len(seen),
    )  # fmt: skip


def _trace_tests(effort: float, device: str) -> Iterator[SpeedTest]:
    def scaled(count: int) -> int:
        return max(round(count * effort), 2)

    plain = load_network(shipped_folder("plain"))[0].to(device)
    game = make_game(ENV_ID, device=device)
    # Only playing warms the store, in each test's first run, which does not count.
    moves = random_actions(scaled(100_000))
    pushes = random_actions(scaled(100_000), 0.5)
    ours = gym.make(ENV_ID, device=device)
    cartpole = gym.make("CartPole-v1")
    yield SpeedTest(
        "single environment, warm", "CartPole-v1", "steps/s",
        lambda: single_rate(ours, moves), lambda: single_rate(cartpole, pushes),
    )  # fmt: skip

    def cold() -> float:
        with empty_cache():
            return single_rate(gym.make(ENV_ID, device=device), random_actions(scaled(50_000)))

    per_step = PerStepEnv(game, plain)
    yield SpeedTest(
        "single environment, cold", "the plain CNN once a step", "steps/s",
        cold, lambda: single_rate(per_step, random_actions(scaled(4_000))),
    )  # fmt: skip
    for count in (1024, 4096):
        shape = scaled(2_000_000 // count), count
        yield SpeedTest(
            f"vector environment, {count:,}, warm", "CartPole's native vector environment",
            "steps/s",
            vector_trial(gym.make_vec(ENV_ID, count, device=device), random_actions(shape)),
            vector_trial(gym.make_vec("CartPole-v1", count), random_actions(shape, 0.5)),
        )  # fmt: skip

    native = make_vec_env(ENV_ID, 256, device=device)
    dummy = DummyVecEnv([lambda: gym.make(ENV_ID, device=device)] * 256)
    yield SpeedTest(
        "VecEnv, 256, warm", "DummyVecEnv over the single environment", "steps/s",
        vector_trial(native, random_actions((scaled(3_000), 256))),
        vector_trial(dummy, random_actions((scaled(300), 256))),
    )  # fmt: skip

    # The channels-last layout is this CNN's fastest, and so the fairest baseline.
    tuned = copy.deepcopy(plain).to(memory_format=torch.channels_last)
    own = _usual_cnn().to(device, memory_format=torch.channels_last)
    for name, source, module, images in (
        ("robust", "robust", tuned, 640),
        ("plain", "plain", tuned, 192),
        ("a user's CNN", own, own, 96),
    ):
        classifier = load_classifier(source, device=device)
        fast = trace_trial(
            lambda batch, c=classifier: observe(c.trace(batch, game.rules.revealed), game.rules),
            game.examples[: scaled(images)],
        )
        slow = trace_trial(
            lambda batch, m=module: trace_per_prefix(m, batch, game.rules.revealed),
            game.examples[: scaled(8)],
        )
        baseline = "that CNN" if source is own else "the plain CNN"
        yield SpeedTest(
            f"traces with {name}, cold", f"{baseline} once a prefix", "images/s", fast, slow
        )


def _usual_cnn() -> Any:
    with seeded(0):
        first = nn.Conv2d(1, 32, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)
        second = nn.Conv2d(32, 64, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)
        dense = nn.Flatten(), nn.Linear(64 * 7 * 7, 128), nn.ReLU(), nn.Linear(128, 10)
        return nn.Sequential(*first, *second, *dense).eval()
