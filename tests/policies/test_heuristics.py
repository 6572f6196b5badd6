"""The heuristics on hand-written traces, and their search against the harness."""

from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given as for_all
from hypothesis import strategies as st
from toys import Coins, given

from revealgym.benchmarks import evaluate, hindsight
from revealgym.data import from_traces
from revealgym.errors import RevealError
from revealgym.game import Game
from revealgym.observations import TOP
from revealgym.policies import (
    ConfidenceThreshold,
    FixedK,
    SlidingWindow,
    calibrate_fixed_k,
    calibrate_sliding_window,
    calibrate_threshold,
)
from revealgym.policies.methods.fixed_k import sweep_fixed_k
from revealgym.policies.methods.temperature import StepTemperature, confidence_of, fit_temperature
from revealgym.policies.methods.threshold import SLOPES, sweep_threshold
from revealgym.policies.methods.window import sweep_sliding_window


def stop(policy, firsts, **keywords):
    """The pixels seen on one two-class trace, given as the probability of class 0 at each step."""
    return evaluate(policy, dataset=given([[p, 1 - p] for p in firsts]), **keywords).revealed[0]


def test_fixed_k_counts_pixels_not_steps():
    flat = [0.5] * 11
    assert [stop(FixedK(k), flat) for k in (0, 4, 10, 99)] == [0, 4, 10, 10]
    assert stop(FixedK(4), flat, pixels_per_step=3) == 6


def test_a_threshold_commits_on_reaching_it():
    rising = [0.5, 0.6, 0.25, 0.8, 0.9]
    assert [stop(ConfidenceThreshold(t), rising) for t in (0.5, 0.75, 0.8, 0.95)] == [0, 2, 3, 4]
    assert stop(ConfidenceThreshold(1.0, slope=1.0), [0.5] * 9) == 4
    softened = StepTemperature([0, 1], [2, 2])  # 0.75 becomes 0.63, and 0.8 becomes 0.67
    assert stop(ConfidenceThreshold(0.65, temperature=softened), rising) == 3


def test_a_window_counts_previous_steps_only():
    assert stop(SlidingWindow(5, 3), [0.9] * 10) == 3
    assert stop(SlidingWindow(2, 2), [0.9, 0.9, 0.1, 0.9, 0.9, 0.9, 0.9]) == 5
    assert stop(SlidingWindow(3, 2), [0.9, 0.9, 0.1, 0.9, 0.9, 0.9, 0.9]) == 3


def test_ties_vote_for_the_lowest_class_unless_a_margin_is_set():
    tied = [0.5, 0.5, 0.5, 0.7, 0.7, 0.7, 0.7, 0.7]
    assert [stop(SlidingWindow(2, 2, margin=margin), tied) for margin in (0, 0.1)] == [2, 5]


def test_oscillation_blocks_a_majority_unless_hysteresis_holds_the_leader():
    wobbling = [0.52, 0.48] * 6
    assert stop(SlidingWindow(4, 3), wobbling) == 11
    assert stop(SlidingWindow(4, 2), wobbling) == 4
    assert stop(SlidingWindow(4, 3, hysteresis=0.1), wobbling) == 4


def test_warmup_and_floor_delay_a_commit():
    slow = [0.6] * 6 + [0.8] * 4
    assert stop(SlidingWindow(2, 2, warmup=4), slow) == 4
    assert stop(SlidingWindow(2, 2, floor=0.7), slow) == 6


def test_a_window_forgets_each_episode_by_itself_in_a_vector_loop():
    envs = gym.make_vec("PixelReveal-v0", 2, autoreset_mode="SameStep", dataset=given([[1, 0]] * 9))
    policy, observations, ends = SlidingWindow(4, 2), envs.reset()[0], []
    for _ in range(6):
        observations, _, ended, _, _ = envs.step(policy(observations))
        ends.append(ended[0])
    assert ends == [False, False, True] * 2


@pytest.mark.parametrize(
    "build",
    [
        lambda: FixedK(-1),
        lambda: FixedK(3)(np.zeros((1, 16))),
        lambda: ConfidenceThreshold(90),
        lambda: ConfidenceThreshold(float("nan")),
        lambda: SlidingWindow(30, 50),
    ],
)
def test_misuse_is_an_error(build):
    with pytest.raises(RevealError, match=r"must be|call reset"):
        build()


@pytest.fixture(scope="module")
def real(few):
    return Game(dataset=few, classifier="masked", pixels_per_step=7)


def played(policy, game):
    keywords = {"dataset": game.dataset, "classifier": game.classifier}
    result = evaluate(
        policy, split="train", pixels_per_step=game.config.pixels_per_step, **keywords
    )
    return pytest.approx((result.mean_reward, result.accuracy, result.mean_revealed))


def at(sweep, *index):
    return sweep.reward[index], sweep.accuracy[index], sweep.revealed[index]


@for_all(
    st.integers(1, 40), st.floats(0.1, 1), st.integers(0, 50), st.integers(0, 19),
    st.sampled_from([0, 0.2]), st.sampled_from([0, 0.1]),
)  # fmt: skip
def test_the_window_search_equals_the_harness(
    real, window, share, warmup, floor, margin, hysteresis
):
    policy = SlidingWindow(window, max(int(share * window), 1), warmup, 0, margin, hysteresis)
    sweep = sweep_sliding_window(real, [policy], np.arange(20) / 20)
    assert at(sweep, 0, floor) == played(replace(policy, floor=floor / 20), real)


@for_all(st.integers(0, 100), st.sampled_from(SLOPES), st.booleans())
def test_the_other_searches_equal_the_harness(real, level, slope, tempered):
    temperature = StepTemperature([0, 1], [3, 0.7]) if tempered else None
    sweep = sweep_threshold(real, ConfidenceThreshold(0, slope, temperature), np.arange(101) / 100)
    assert at(sweep, 0, level) == played(ConfidenceThreshold(level / 100, slope, temperature), real)
    assert at(sweep_fixed_k(real), level) == played(FixedK(7 * level), real)


def test_calibration_finds_the_known_best():
    wrong_then_right = [[0.4, 0.6], [0.35, 0.65], [0.4, 0.6], [0.9, 0.1], *[[0.9, 0.1]] * 7]
    game = Game(dataset=given(wrong_then_right))
    assert calibrate_fixed_k(game) == FixedK(3)
    assert calibrate_threshold(game) == ConfidenceThreshold(0.8)
    assert hindsight(game).rewards.tolist() == [7]
    assert stop(calibrate_sliding_window(game), [p for p, _ in wrong_then_right]) == 4


def test_temperature_scaling_undoes_a_known_distortion():
    traces, labels = Coins().data.split("train")
    sharpened = traces.astype(float) ** np.linspace(2, 4, traces.shape[1])[:, None]
    pair = sharpened / sharpened.sum(2, keepdims=True), labels
    game = Game(dataset=from_traces(*pair, copies="keep"))
    temperature = fit_temperature(game)
    assert temperature.temperatures[-1] == pytest.approx(4, rel=0.05)
    observations = game.traces(np.arange(100))
    true = traces[game.dataset.ids["train"][:100]].max(2)
    assert confidence_of(observations, temperature) == pytest.approx(true, abs=0.03)
    assert observations[..., TOP] != pytest.approx(true, abs=0.1)
