"""Payoffs, the oracle and intervals on cases small enough to work out by hand."""

import numpy as np
import pytest
from toys import given

from revealgym.benchmarks import evaluate, hindsight
from revealgym.benchmarks.scoring import statistics
from revealgym.game import Game
from revealgym.policies import calibrate_threshold
from revealgym.policies.offline import fitting_endings


def test_the_step_that_shows_some_pixels():
    rules = Game(dataset=given([[1, 0]] * 11), pixels_per_step=4).rules
    assert rules.step_at(np.array([0, 1, 4, 5, 10])).tolist() == [0, 1, 1, 2, 3]


def test_smoothing_mixes_the_pay_with_the_expected_pay():
    endings = fitting_endings(Game(dataset=given([[0.25, 0.75], [0.5, 0.5], [1, 0]])), None)
    assert [endings.payoffs(share)[0].tolist() for share in (0, 0.5)] == [
        [0, 1, 0],
        [0.75, 0.75, 0],
    ]


def test_a_falling_threshold_may_start_above_1():
    game = Game(dataset=given([[0, 1], [0.9, 0.1], [0.9, 0.1], [0.9, 0.1], [0.9, 0.1]]))
    policy = calibrate_threshold(game)
    assert policy.threshold > 1
    assert evaluate(policy, game).revealed.tolist() == [1]


def test_the_oracle_prefers_a_right_answer_that_pays_nothing():
    result = hindsight(Game(dataset=given([[0, 1], [0, 1], [1, 0]])))
    assert (result.revealed.tolist(), result.accuracy) == ([2], 1)


def test_the_interval_of_two_values():
    assert statistics.mean_interval(np.array([0, 2])) == pytest.approx((-11.706, 13.706), abs=1e-3)


def test_only_a_difference_that_may_be_0_is_noise():
    gains = {"base": [0] * 40, "worse": [-1, -2] * 20, "level": [-1, 1] * 20, "better": [1, 2] * 20}
    resampling = statistics.Resampling(
        {name: np.array([row], float) for name, row in gains.items()}
    )
    found = [resampling.difference(name, "base").is_noise for name in gains]
    assert found == [True, False, True, False]
    chances = [resampling.chance_better(name, "base") for name in gains]
    assert chances == pytest.approx([0.5, 0, 0.5, 1], abs=0.03)


@pytest.mark.parametrize(("seeds", "most"), [(2, 1), (5, 0.99)])
@pytest.mark.slow
def test_intervals_over_seeds_and_images_cover_the_truth(seeds, most, monkeypatch):
    monkeypatch.setattr(statistics, "RESAMPLES", 400)
    random, covered = np.random.default_rng(0), []
    for _ in range(200):
        images, suits_mine = random.normal(0, 5, 50), random.normal(0, 2, 50)
        mine = (
            1
            + images
            + suits_mine
            + random.normal(0, 1, (seeds, 1))
            + random.normal(0, 1, (seeds, 50))
        )
        both = statistics.Resampling({"mine": mine, "base": images[None]}).difference(
            "mine", "base"
        )
        images_alone = statistics.paired_intervals(mine.mean(0) - images)
        covered.append([low <= 1 <= high for low, high in (both.ci95, images_alone)])
    with_seeds, without = np.mean(covered, 0)
    assert 0.92 <= with_seeds <= most
    assert without < 0.85
