"""A score says what it was measured on, and its interval holds when mistakes are rare."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from revealgym.benchmarks import benchmark, compare, evaluate, paired_intervals
from revealgym.benchmarks.cli import main
from revealgym.benchmarks.scoring.records import ByClass, Row
from revealgym.benchmarks.scoring.statistics import Resampling, mean_interval
from revealgym.data import from_series, from_traces
from revealgym.errors import RevealError
from revealgym.game import make_game
from revealgym.policies import ConfidenceThreshold, FixedK, calibrate_threshold
from revealgym.rewards import Cost

LABELS = np.arange(60) % 2

ROWS, SERIES = "RowReveal-v0", "SeriesReveal-v0"


def row_of(name, wrong):
    return Row(name, 0, (0, 0), 1 - wrong.mean(), 0, 0, ByClass([], []), stake=0.5)


@pytest.mark.parametrize(("count", "rate"), [(40, 0.03), (114, 0.01), (500, 0.002)])
@pytest.mark.parametrize("delay", [0, 0.02])
@pytest.mark.slow
def test_intervals_cover_the_truth_when_mistakes_are_rare(count, rate, delay):
    """One policy errs at that rate, and the other never."""
    random, means, gaps = np.random.default_rng(0), [], []
    truth = -0.5 * rate
    for _ in range(1000):
        wrong = random.random(count) < rate
        low, high = mean_interval(random.normal(-0.5 * wrong, delay), None, 0.5, 1 - wrong.mean())
        means.append(low <= truth <= high)
    for _ in range(25):
        wrong = random.random((8, count)) < rate
        wrong[0] = False
        rows = {name: row_of(name, each) for name, each in enumerate(wrong)}
        rewards = dict(enumerate(random.normal(-0.5 * wrong, delay)[:, None]))
        resampling = Resampling(rewards, rows=rows)
        intervals = [resampling.difference(name, 0).ci95 for name in range(1, 8)]
        gaps += [low <= truth <= high for low, high in intervals]
    assert min(np.mean(means), np.mean(gaps)) >= 0.92


def test_forty_right_answers_allow_for_the_errors_that_wilson_does():
    low, high = mean_interval(np.zeros(40), None, stake=1, accuracy=1)
    assert (low, high) == pytest.approx((-3.84 / 40, 0), abs=1e-3)
    assert paired_intervals(np.zeros(40), stake=1) == pytest.approx([-0.096, 0.096], abs=2e-3)


def test_many_mistakes_leave_an_interval_as_it_is():
    rewards = evaluate(FixedK(168), ROWS, "val").rewards
    assert mean_interval(rewards, None, 784, 0.76) == mean_interval(rewards)


def test_the_same_seeds_on_clean_and_changed_images_are_paired():
    seeds = {"mine": [ConfidenceThreshold(level) for level in (0.6, 0.75, 0.95)]}
    terms = {"baselines": [], "split": "val", "limit": 500}
    clean = benchmark(ROWS, seeds, **terms)
    moved = benchmark(ROWS, seeds, transform=lambda images: np.roll(images, 2, 2), **terms)
    (pair,) = compare([clean, moved]).pairs
    assert pair["difference_high"] < 0


@pytest.mark.parametrize("split", ["train", "val", "test"])
@pytest.mark.slow
def test_a_table_names_its_split_and_marks_what_was_fitted_on_it(split):
    game = make_game(SERIES, split=split)
    run = benchmark(game, {"mine": calibrate_threshold(game.on("val"))}, baselines=["fixed-k"])
    assert run.table["in_sample"].tolist() == [split == "train", split == "val"]
    for text in repr(run), run.to_latex():
        assert f"{split} examples" in text
        assert ("fitted on these examples" in text) == (split != "test")


def test_a_caption_names_all_that_changes_a_score():
    series = np.random.default_rng(0).normal(size=(60, 20))
    data = from_series(series - series.mean(1, keepdims=True), np.arange(60) % 2)
    run = benchmark(
        SERIES, baselines=["fixed-k"], dataset=data, steps=5, deadline=12, reward=Cost(0.7)
    )
    caption = run.to_latex().splitlines()[1]
    for words in "adds 0.7", "within 12 time points", "takes 5 steps", "Each prefix is centred":
        assert words in caption
    assert run.record.prefix_scaling["centred"] == [True]


@pytest.mark.filterwarnings("ignore:.*near chance")
def test_a_small_price_is_never_printed_as_zero():
    data = from_traces(
        np.random.default_rng(0).dirichlet([1, 1], (60, 1)).repeat(3, 1), np.arange(60) % 2
    )
    run = benchmark(
        policies={"mine": FixedK(0.002)}, baselines=[], dataset=data, prices=[0.002, 0.003]
    )
    assert "0.0020" in repr(run)
    assert "0.0020" in run.to_latex()


def test_a_seed_that_seldom_commits_is_marked():
    seeds = [lambda seen, level=level: (seen[:, -5] > level).astype(int) for level in (0.8, 2)]
    run = benchmark(ROWS, {"mine": seeds}, baselines=[], limit=50)
    assert "seldom commits, and so sees nearly all: mine, seed 1." in repr(run)


def in_place(images):
    images[:, :14] -= 5
    images[:, 14:] -= 5
    return images


@pytest.mark.parametrize(
    ("transform", "meant"),
    [
        (lambda images: images - 5, lambda values: values - 5),
        (in_place, lambda values: values - 5),
        (lambda images: np.clip(2 * images, 0, 255), lambda values: 2 * values),
        (lambda images: (images + 40.0).astype(np.uint8), lambda values: values + 40),
        (lambda images: 255 - images, lambda values: 255 - values),
        (lambda images: (images + 128) % 256, lambda values: (values + 128) % 256),
    ],
)
def test_arithmetic_on_pixels_never_wraps_around(few, transform, meant):
    game = make_game(ROWS, dataset=few, split="test")
    expected = meant(game.examples.astype(int)).clip(0, 255)
    np.testing.assert_array_equal(game.transformed(transform).examples, expected)


def test_noise_that_rounding_wipes_out_is_refused(few):
    game = make_game(ROWS, dataset=few, split="test")
    noise = np.random.default_rng(0).normal(size=game.examples.shape)
    with pytest.raises(RevealError, match="rounding to whole levels"):
        game.transformed(lambda images: images + 0.1 * noise)
    assert (game.transformed(lambda images: images + noise).examples != game.examples).any()
    assert (game.transformed(lambda images: images / 255 * 255).examples == game.examples).all()


VALUES = np.random.default_rng(0).normal(size=(60, 12)) + 3 * LABELS[:, None]


@pytest.mark.slow
def test_a_report_holds_only_the_cells_that_were_bought():
    frame = pd.DataFrame({"telling": VALUES[:, 0].round(3), "label": LABELS})
    frame["private"] = np.random.default_rng(0).choice(["Lupus", "Asthma"], 60)
    frame.to_csv("a.csv", index=False)
    flags = """--env TableReveal-v0 --dataset a.csv --prices {"private":50} --deadline 1"""
    main(f"benchmark {flags} --policies tree --out out".split())
    page = Path("out/report.html").read_text()
    assert any(f"{value:g}" in page for value in frame["telling"])
    assert ("Lupus" in page, "Asthma" in page) == (False, False)
