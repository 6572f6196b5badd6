"""A series that was normalised as a whole must not tell a classifier of its future."""

from pathlib import Path

import numpy as np
import pytest
from toys import over_time, z_normalised

from revealgym.benchmarks import evaluate
from revealgym.benchmarks.cli import main
from revealgym.classifiers.training import train_classifier
from revealgym.data import from_series, load_dataset
from revealgym.data.normalisation import PrefixScaling
from revealgym.errors import RevealError, RevealWarning
from revealgym.game import make_game
from revealgym.policies import FixedK, Stream, fit_backward_induction

SERIES = "SeriesReveal-v0"
SAMPLES = Path(__file__).parents[1] / "samples"
LABELS = np.arange(300) % 2
NOISE = np.random.default_rng(0).normal(size=(300, 40))
LATE = NOISE + 6 * LABELS[:, None] * (np.arange(40) >= 30)  # the classes part at point 30
GAPS = np.random.default_rng(1).random(NOISE.shape) < 0.03


RULES = {
    "z": z_normalised,
    "z to two decimals": lambda x: z_normalised(x).round(2),
    "centred": lambda x: x - over_time(np.mean, x),
    "median": lambda x: x - over_time(np.median, x),
    "sample deviation": lambda x: x / over_time(np.std, x, ddof=1),
    "min-max": lambda x: (x - over_time(np.min, x)) / over_time(np.ptp, x),
    "peak": lambda x: x / over_time(np.max, np.abs(x)),
    "unit norm": lambda x: x / over_time(np.linalg.norm, x),
    "unit sum": lambda x: (x + 9) / over_time(np.sum, x + 9),
    "with gaps": lambda x: np.where(GAPS, np.nan, z_normalised(x)),
    "a few cut short": lambda x: [
        r[: 40 - 4 * (i % 29 == 0)] for i, r in enumerate(z_normalised(x))
    ],
    "one of two channels": lambda x: np.stack([NOISE[::-1], z_normalised(x)], 1),
    "two channels jointly": lambda x: z_normalised(np.c_[x, NOISE[::-1]]).reshape(-1, 2, 40),
    "unequal lengths": lambda x: [z_normalised(row[: 34 + i % 7]) for i, row in enumerate(x)],
}
RAW = {
    "as measured": LATE,
    "scaled over the data set": (LATE - LATE.mean()) / LATE.std(),
    "from its first value": LATE - LATE[:, :1],
    "sums from 0": np.c_[np.zeros(300), np.abs(LATE).cumsum(1)],
    "to a fixed last value": LATE - LATE[:, -1:],
    "to a fixed greatest value": (LATE + 9) / over_time(np.max, LATE + 9),
    "with gaps": np.where(GAPS, np.nan, LATE),
    "switches": (LATE > 0).astype(float),
    "counts": np.random.default_rng(0).poisson(1.5, (300, 100)),
    "saturated": LATE.clip(-0.8, 0.8),
    "whole periods": (1 + LABELS[:, None]) * np.sin(np.arange(40) * np.pi / 5 + NOISE[:, :1]),
}


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.slow
def test_no_rule_of_normalising_tells_the_class_before_it_shows(rule):
    data = from_series(RULES[rule](LATE), LABELS)
    assert "each prefix is" in data.summary
    early, late = (evaluate(FixedK(k), SERIES, dataset=data, steps=4) for k in (10, 40))
    assert early.accuracy < 0.68
    assert late.accuracy > 0.9


@pytest.mark.parametrize("name", RAW)
def test_other_series_are_read_as_they_stand(name):
    assert not from_series(RAW[name], LABELS).prefix_scaling


@pytest.mark.slow
def test_the_file_can_be_read_as_published_results_do(tmp_path, capsys):
    np.savez(tmp_path / "late.npz", x=z_normalised(LATE), y=LABELS)
    data = load_dataset(tmp_path / "late.npz", kind="series", prefix_scaling=False)
    assert evaluate(FixedK(10), SERIES, dataset=data).accuracy > 0.95
    line = f"benchmark --env {SERIES} --dataset {tmp_path}/late.npz --policies fixed-k --steps 2"
    for flags, is_scaled in ([], True), (["--no-prefix-scaling"], False):
        main([*line.split(), "--out", str(tmp_path / str(is_scaled)), *flags])
        assert ("each prefix is scaled" in capsys.readouterr().out) == is_scaled


def test_scaling_by_hand():
    prefixes = np.array([[[1, 3, np.nan], [7, 7, 7], [np.nan] * 3]])
    standard = PrefixScaling.standard(3).apply(prefixes)
    np.testing.assert_array_equal(standard, [[[-1, 1, np.nan], [0, 0, 0], [np.nan] * 3]])
    mixed = PrefixScaling((True, False, False), (False, True, False))
    np.testing.assert_array_equal(mixed.apply(np.array([[[1, 5]] * 3])[..., ::-1])[0, 0], [2, -2])
    assert mixed.apply(np.array([[[1, 7]] * 3]))[0, 1:].ravel() == pytest.approx([0.2, 1.4, 1, 7])


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("centred", PrefixScaling((True,), (False,))),
        ("median", PrefixScaling((True,), (False,))),
        ("unit norm", PrefixScaling((False,), (True,))),
        ("unit sum", PrefixScaling((False,), (True,))),
        ("min-max", PrefixScaling.standard(1)),
        ("one of two channels", PrefixScaling((False, True), (False, True))),
        ("two channels jointly", PrefixScaling((True, True), (True, True), True, True)),
    ],
)
def test_a_prefix_gets_only_the_steps_that_the_whole_series_got(rule, expected):
    assert from_series(RULES[rule](LATE), LABELS).scaling == expected


def test_centred_series_keep_their_amplitude_in_any_unit_and_in_a_saved_stream(tmp_path):
    series = RULES["centred"](1e-5 * NOISE * (1 + 2 * LABELS[:, None]))
    data = from_series(series, LABELS)
    assert evaluate(FixedK(40), SERIES, dataset=data, steps=4).accuracy > 0.95
    Stream(FixedK(40), SERIES, dataset=data, steps=4).save(tmp_path)
    stream = Stream.load(tmp_path)
    for label in 0, 1:
        stream.reset()
        assert stream.feed(series[label] + 0.3) == label


def test_what_was_fitted_without_scaling_answers_as_it_did(tmp_path):
    data = from_series(z_normalised(LATE), LABELS)
    as_given = load_dataset(data, prefix_scaling=False)
    folder = train_classifier(tmp_path, dataset=as_given, steps=4)
    before = make_game(SERIES, dataset=as_given, steps=4)
    with pytest.warns(RevealWarning, match="fitted without prefix scaling"):
        after = make_game(SERIES, dataset=data, classifier=folder, steps=4)
    assert (before.traces(range(9)) == after.traces(range(9))).all()
    with pytest.raises(RevealError, match="loaded with prefix_scaling=False"):
        evaluate(fit_backward_induction(before), SERIES, dataset=data, steps=4)


@pytest.mark.parametrize("sample", ["rocket-3", "stream-2"])
def test_the_samples_scale_their_prefixes(sample):
    if sample == "stream-2":
        stream = Stream.load(SAMPLES / sample)
    else:
        stream = Stream(FixedK(8), SERIES, classifier=SAMPLES / sample, steps=2)
    stream.feed(500 + 20 * np.array([0, 1, 0, 3, 2, 5, 4, 7]))
    assert stream.probabilities == pytest.approx([0.20081, 0.79919], abs=1e-4)


def test_the_sample_that_only_centres_its_prefixes():
    stream = Stream(FixedK(8), SERIES, classifier=SAMPLES / "rocket-4", steps=2)
    answers = []
    for gain in 0.5, 4:
        stream.reset()
        answers.append(stream.feed(500 + gain * np.array([0, 1, -1, 1, 0, -1, 1, -1])))
    assert answers == [0, 1]
