"""Examples that are not independent stay together, and every interval and guarantee knows it."""

import numpy as np
import pandas as pd
import pytest

from revealgym.benchmarks import evaluate, paired_intervals
from revealgym.benchmarks.scoring.statistics import Resampling, mean_interval
from revealgym.data import from_series, from_table, from_traces, load_dataset
from revealgym.errors import RevealError
from revealgym.game import make_game
from revealgym.policies import FixedK
from revealgym.policies.methods.risk import certified_level

TWELVE = np.arange(12).repeat(25)


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def splits_of(data):
    return [split for split in ("fit", "train", "val", "test") if split in data]


def splits_holding(data, key):
    """In how many splits each value of `key(example)` occurs."""
    keys = [{key(each) for each in data.split(split)[0]} for split in splits_of(data)]
    return {sum(value in each for each in keys) for value in set().union(*keys)}


def test_copies_stay_in_one_split_and_one_fold():
    data = from_series(np.tile(noise(60, 20), (3, 1)), np.tile(np.arange(60) % 2, 3))
    assert splits_holding(data, np.ndarray.tobytes) == {1}
    series = [each.tobytes() for each in data.fitting()[0]]
    assert len(set(zip(series, data.folds(5), strict=True))) == len(set(series))


def test_rows_that_repeat_by_chance_are_no_group():
    random = np.random.default_rng(0)
    data = from_table(random.integers(3, size=(600, 3)), random.integers(2, size=600))
    assert (data.groups, len(data.split("test")[1])) == ({}, 120)


def test_the_rows_of_one_id_stay_in_one_split():
    patient = np.arange(60).repeat(5)
    frame = pd.DataFrame(noise(300, 2) / 20 + patient[:, None]).add_prefix("x")
    frame.assign(who=[f"P{each}" for each in patient], label=patient % 2).to_csv(
        "visits.csv", index=False
    )
    data = load_dataset("visits.csv", kind="table", id="who")
    assert splits_holding(data, lambda row: round(row[0])) == {1}


def test_the_groups_of_an_npz_count():
    subject = np.arange(30).repeat(5)
    np.savez("a.npz", x=noise(150, 12) / 20 + subject[:, None], y=subject % 2, groups=subject)
    data = load_dataset("a.npz", kind="series")
    assert splits_holding(data, lambda series: round(series.mean())) == {1}


def test_training_examples_that_the_test_split_repeats_leave_the_training_data():
    series, labels = noise(80, 20), np.arange(80) % 2
    data = from_series(series[:50], labels[:50], test=(series[44:], labels[44:]))
    assert (len(data.fitting()[1]), len(data.split("test")[1])) == (44, 36)
    assert "left out 6 of train" in data.summary


def test_a_val_split_that_is_the_test_split_is_carved_anew():
    series, labels = noise(80, 20), np.arange(80) % 2
    scored = series[50:], labels[50:]
    data = from_series(series[:50], labels[:50], val=scored, test=scored)
    assert splits_holding(data, np.ndarray.tobytes) == {1}
    assert [len(data.split(split)[1]) for split in splits_of(data)] == [46, 4, 30]


def test_a_test_split_that_is_the_training_data_is_refused():
    pair = noise(40, 20), np.arange(40) % 2
    with pytest.raises(RevealError, match="every example of train is a copy"):
        from_series(*pair, test=pair)


@pytest.mark.filterwarnings("ignore:.*near chance")
def test_a_limit_on_a_split_that_is_ordered_by_class_takes_every_class():
    traces = np.random.default_rng(0).dirichlet([1] * 3, (300, 4))
    ordered, mixed = np.arange(150) // 50, np.arange(150) % 3
    for labels, is_first in (ordered, False), (mixed, True):
        data = from_traces(traces[:150], mixed, test=(traces[150:], labels))
        result = evaluate(FixedK(1), dataset=data, limit=30)
        assert np.bincount(result.labels).tolist() == [10, 10, 10]
        assert (result.indices.tolist() == list(range(30))) == is_first
    assert make_game(dataset=data, split="test").sample(3).tolist() == [0, 1, 2]


def clustered(random):
    """Rewards with a true mean of 0, of which half the variance lies between 12 subjects."""
    return random.normal(size=12)[TWELVE] + random.normal(size=len(TWELVE))


def test_intervals_cover_the_mean_with_twelve_groups():
    random = np.random.default_rng(0)
    samples = np.array([clustered(random) for _ in range(1000)])

    def coverage(intervals):
        low, high = np.transpose(intervals)
        return np.mean((low <= 0) & (high >= 0))

    assert coverage([mean_interval(each, TWELVE) for each in samples]) >= 0.92
    assert coverage(paired_intervals(samples, groups=TWELVE)) >= 0.92
    assert coverage([mean_interval(each) for each in samples]) < 0.6


def test_at_most_one_guarantee_in_twenty_is_false_with_groups():
    """A subject is always wrong with a chance of 0.12, so a risk of 0.1 may not be certified."""
    random, groups = np.random.default_rng(0), np.arange(40).repeat(25)
    losses = (random.random((500, 40)) < 0.12)[:, groups, None]

    def certified(groups):
        return np.mean([certified_level(each, 0.1, 0.05, groups) is not None for each in losses])

    assert certified(groups) <= 0.05
    assert certified(None) > 0.2


@pytest.mark.parametrize("groups", [None, np.arange(12).repeat(5)], ids=["alone", "in groups"])
@pytest.mark.slow
def test_equal_policies_trail_the_best_in_at_most_one_run_in_twenty(groups):
    random, false_leads = np.random.default_rng(0), 0
    for _ in range(200):
        rewards = random.normal(size=(11, 1, 60))
        if groups is not None:
            rewards += random.normal(size=(11, 1, 12))[..., groups]
        resampling = Resampling(dict(enumerate(rewards)), 0, groups)
        best = rewards.mean((1, 2)).argmax()
        gaps = [resampling.difference(other, best, simultaneous=True) for other in range(11)]
        false_leads += not all(gap.is_noise for gap in gaps)
    assert false_leads <= 10


def test_one_group_has_no_interval():
    with pytest.raises(RevealError, match="two independent examples or groups"):
        mean_interval(noise(20), np.zeros(20))
