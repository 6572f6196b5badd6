"""The game on time series, and its classifiers."""

import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from toys import latest_and_mean, two_channels

from revealgym._support.formats import read_arrays, write_arrays
from revealgym.benchmarks import evaluate
from revealgym.benchmarks.ranking.ranks import holm
from revealgym.classifiers.series import ridge
from revealgym.classifiers.training import train_classifier
from revealgym.data import from_series, load_dataset
from revealgym.errors import RevealError
from revealgym.game import make_game
from revealgym.policies import FixedK, Stream

SERIES, SAMPLES = "SeriesReveal-v0", Path(__file__).parents[1] / "samples"


TRAIN = two_channels(60, 0)
DATA = from_series(*TRAIN, test=two_channels(30, 1))


CLASSIFIERS = ["rocket", latest_and_mean, LogisticRegression()]


def test_a_game_by_hand():
    data = from_series([[1, 1, 1], [-1, -1]] * 4, [1, 0] * 4, test=([[-1, 0.5, 2, 2]], [1]))
    np.testing.assert_array_equal(data.split("val")[0][:, 0, 3], np.nan)
    env = gym.make(
        SERIES,
        dataset=data,
        split="test",
        steps=3,
        classifier=lambda x: x.sum(2) * torch.tensor([-1, 1]),
    )
    env.reset()
    steps = [env.step(action) for action in (0, 0, 1)]
    assert [(s[4]["revealed"], s[4]["prediction"]) for s in steps] == [(2, 0), (3, 1), (3, 1)]
    assert [s[1] for s in steps] == [0, 0, -0.5 * 3 / 4]


def test_the_default_needs_no_file_and_is_learnt():
    game = make_game(SERIES)
    assert game.rules.revealed.tolist()[:4] == [0, 7, 13, 20]
    assert (game.rules.last_step, game.keywords["reward"]["alpha"]) == (20, 0.5)
    assert evaluate(FixedK(128), SERIES, "val").accuracy > 0.98


@pytest.mark.parametrize("shape", [(12, 30), (40, 5)])
def test_the_closed_form_equals_leaving_each_one_out(shape, monkeypatch):
    monkeypatch.setattr(ridge, "PENALTIES", np.array([0.1]))
    monkeypatch.setattr(ridge, "SHARPNESSES", np.array([1.0]))
    features, labels = np.random.default_rng(0).normal(size=shape), np.arange(shape[0]) % 3
    weights, biases, held_out = ridge.fit_head(features, labels, 3)
    inputs = np.c_[(features - features.mean(0)) / features.std(0), [shape[1] ** 0.5] * shape[0]]

    def predicted(kept, row):
        gram = inputs[kept].T @ inputs[kept] + 0.1 * shape[1] * np.eye(shape[1] + 1)
        targets = np.eye(3)[labels[kept]] - 1 / 3
        whole = (np.eye(3)[labels] - 1 / 3).sum(0) / (len(labels) + 0.1)
        lost_prior = whole - targets.sum(0) / (len(targets) + 0.1)
        return ridge.softmax(
            inputs[row] @ np.linalg.solve(gram, inputs[kept].T @ targets) + lost_prior
        )

    rows = np.arange(shape[0])
    np.testing.assert_allclose(held_out, [predicted(rows != row, row) for row in rows], atol=1e-5)
    np.testing.assert_allclose(
        ridge.softmax(features @ weights + biases), predicted(rows, rows), atol=1e-5
    )


@pytest.mark.parametrize("classifier", ["rocket", KNeighborsClassifier(1)])
@pytest.mark.filterwarnings("error")
def test_training_series_get_beliefs_that_have_not_seen_their_labels(classifier):
    noise = np.random.default_rng(0).normal(size=(150, 16))
    data = from_series(noise, np.arange(150) % 2)
    assert (
        evaluate(FixedK(16), SERIES, "train", dataset=data, classifier=classifier, steps=2).accuracy
        < 0.65
    )


@pytest.mark.parametrize("source", CLASSIFIERS)
@pytest.mark.filterwarnings("ignore:.*near chance")
@pytest.mark.slow
def test_no_observation_depends_on_a_later_value_the_label_or_the_length(source):
    classifier = make_game(SERIES, dataset=DATA, classifier=source, steps=8).classifier

    @given(step=st.integers(0, 7), index=st.integers(0, 29), length=st.integers(0, 32))
    def check(step, index, length):
        series, seen = DATA.split("test")[0][index], 4 * step
        other = np.concatenate([series[:, :seen], np.full((2, max(length - seen, 1)), 99)], 1)
        data = from_series(*TRAIN, test=([series, other], [0, 1]))
        traces = make_game(
            SERIES, dataset=data, classifier=classifier, steps=8, split="test"
        ).traces([0, 1])
        assert (traces[0, : step + 1] == traces[1, : step + 1]).all()

    check()


def test_a_saved_classifier_plays_alike_and_streams_without_its_data(tmp_path):
    folder = train_classifier(tmp_path, dataset=DATA)
    for split in ("train", "test"):
        fresh, saved = (
            make_game(SERIES, dataset=DATA, split=split, classifier=c) for c in (None, folder)
        )
        assert (fresh.traces(range(5)) == saved.traces(range(5))).all()
        assert fresh.signature == saved.signature
    stream = Stream(FixedK(32), SERIES, classifier=folder)
    assert stream.feed(saved.examples[0]) == saved.traces([0])[0, -1, :3].argmax()


def test_six_noise_series_do_not_give_their_labels_away():
    random, labels = np.random.default_rng(0), np.arange(6) % 2
    # Related features, as the kernels' are, with nothing in them about the labels.
    tables = (random.normal(size=(6, 40)) @ random.normal(size=(40, 500)) for _ in range(50))
    held_out = [ridge.fit_head(table, labels, 2)[2].argmax(1) for table in tables]
    assert (np.array(held_out) == labels).mean() < 0.6


def test_a_saved_classifier_reports_other_steps_and_changed_weights(tmp_path):
    path = train_classifier(tmp_path, dataset=DATA) / "rocket.safetensors"
    with pytest.raises(RevealError, match="fitted for 20 other steps"):
        make_game(SERIES, dataset=DATA, classifier=tmp_path, steps=25)
    about, arrays = read_arrays(path, "rocket")
    write_arrays(path, "rocket", about, arrays | {"weights": 0 * arrays["weights"]})
    with pytest.raises(RevealError, match="do not match their hash"):
        make_game(SERIES, dataset=DATA, classifier=tmp_path)


def test_the_sample_classifier_gives_the_probabilities_that_it_gave():
    seen = []
    stream = Stream(lambda o: seen.append(o[0, :2]) or [0], SERIES, classifier=SAMPLES / "rocket-1")
    stream.feed([0, 1, 0])
    assert seen[-1] == pytest.approx(
        json.loads((SAMPLES / "expected-3.json").read_text())["rocket-1"], abs=1e-5
    )


@pytest.mark.slow
def test_a_frame_shows_the_series_so_far_and_counts_time_points():
    envs = [gym.make(SERIES, render_mode=mode) for mode in ("ansi", "rgb_array")]
    for env in envs:
        env.reset(seed=0)
        for _ in range(10):
            env.step(0)
    assert "64 of 128 time points" in envs[0].render()
    plot = envs[1].render()[16:296, 16:296]
    is_line = (plot == 255).all(2).any(0)
    assert is_line[2:138].all()
    assert not is_line[140:].any()


@pytest.mark.parametrize(
    ("env_id", "keywords", "message"),
    [
        ("PixelReveal-v0", {"dataset": DATA}, "use SeriesReveal-v0"),
        (SERIES, {"dataset": load_dataset()}, "holds images"),
        (SERIES, {"observation": "image"}, "needs images"),
        (SERIES, {"order": "random"}, "needs images"),
        (SERIES, {"steps": 4, "pixels_per_step": 2}, "steps goes neither"),
        (SERIES, {"classifier": torch.nn.Linear(128, 4)}, "must return logits of shape"),
        (SERIES, {"dataset": ([[1, np.inf]] * 20, [0, 1] * 10)}, "series 0 holds infinity"),
    ],
)
def test_bad_input_names_its_cause(env_id, keywords, message):
    with pytest.raises(RevealError, match=message):
        gym.make(env_id, **keywords)


def test_holms_correction_by_hand():
    assert holm(np.array([0.04, 0.01, 0.03])) == pytest.approx([0.06, 0.03, 0.06])
