"""A saved stream answers as `evaluate` does, in a process that has neither torch nor the data."""

import json
import os
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from own_models import Due, Net, made
from sklearn.naive_bayes import GaussianNB

from revealgym import policies
from revealgym.benchmarks import evaluate, hindsight
from revealgym.benchmarks.cli import main
from revealgym.data import from_arrays, from_series, from_table, from_traces, load_dataset
from revealgym.errors import RevealError, RevealWarning
from revealgym.game import make_game
from revealgym.policies import Stream
from revealgym.policies.methods import METHODS
from revealgym.policies.methods.threshold import sweep_threshold
from revealgym.rewards import Cost

SERIES, TABLE, PLAYED = "SeriesReveal-v0", "TableReveal-v0", 20
ANSWERING = """
import sys, numpy as np
from revealgym.policies import Stream
stream, found = Stream.load("stream"), []
for example in np.load("examples.npy"):
    stream.reset()
    if sys.argv[1] == "picks":
        while stream.answer == "wait":
            stream.feed(example[stream.wanted])
    elif sys.argv[1] == "traces":
        stream.feed(example[1:][~np.isnan(example[1:, 0])])
    else:
        stream.feed(example[:, ~np.isnan(example[0] * 1.0)])
    found.append([stream.finish(), stream.revealed])
assert not {"torch", "stable_baselines3", "matplotlib", "scipy", "pandas", "PIL"} & set(sys.modules)
print(found)
"""


def ragged_traces(count=600, seed=0):
    """The exact posterior after each of 2 to 9 flips that show the label 7 times in 10."""
    random, labels = np.random.default_rng(seed), np.arange(count) % 2
    traces = []
    for label in labels:
        flips = random.normal(0.6 * (2 * label - 1), 1, random.integers(2, 10))
        one = 1 / (1 + np.exp(-1.2 * np.append(0, flips.cumsum())))
        traces.append(np.c_[1 - one, one])
    return traces, labels


def games():
    series, labels = made(120, 2, noise=3)
    short = [each[:, : 8 + 3 * (i % 6)] for i, each in enumerate(series)]
    table = pd.DataFrame(series[:, 0, :4]).assign(
        word=np.array(["a", "b"])[labels * (series[:, 1, 0] > 0)]
    )
    return {
        "causal": ("RowReveal-v0", {}, "confidence-threshold"),
        "patch": ("PatchReveal-v0", {}, "ppo"),
        "series": (
            SERIES,
            {"dataset": from_series(short, labels), "reward": Cost(0.9, [[0, 1], [5, 0]])},
            "economy",
        ),
        "table": (
            TABLE,
            {"dataset": from_table(table, labels), "prices": {"word": 2.5}, "deadline": 4},
            "tree",
        ),
        "diagnosis": (TABLE, {}, "optimal"),
        "traces": (
            "PixelReveal-v0",
            {"dataset": from_traces(*ragged_traces()), "prices": range(1, 10)},
            "backward-induction",
        ),
    }


@pytest.mark.parametrize("name", games())
@pytest.mark.slow
def test_a_new_process_answers_as_evaluate_does(name):
    env_id, keywords, method = games()[name]
    game = make_game(env_id, **keywords)
    policy = policies.shipped_policy(method, game) or METHODS[method].fit(game, 500)
    Stream(policy, env_id, **keywords).save("stream")
    np.save("examples.npy", game.on("test").examples[:PLAYED])
    mode = "picks" if game.rules.picks else name
    line = [os.environ.get("BARE_PYTHON", sys.executable), "-c", ANSWERING, mode]
    ends = evaluate(policy, env_id, limit=PLAYED, **keywords)
    assert (
        json.loads(subprocess.check_output(line)) == np.c_[ends.predictions, ends.revealed].tolist()
    )


@pytest.mark.slow
def test_finish_answers_at_once_with_the_costs_weighed():
    stream = Stream(
        policies.FixedK(128), SERIES, reward=Cost(errors=[[0, 1, 1], [99, 0, 99], [1, 1, 0]])
    )
    game = make_game(SERIES, split="test")
    assert stream.feed(game.examples[1][:, :16]) == "wait"
    assert stream.probabilities == pytest.approx(game.traces([1])[0, 2, :3], abs=1e-6)
    assert (stream.probabilities.argmax(), stream.finish(), stream.revealed) == (0, 1, 13)
    assert (stream.answer, stream.finish()) == (1, 1)


class Mine:
    """The share of what shows that is above 0. It can tell a hidden value from a dark one."""

    def __init__(self, doubt=1):
        self.doubt, self.calls = doubt, 0

    def classify(self, examples, shown):
        self.calls += len(examples)
        values, shown = examples.reshape(len(shown), -1), shown.reshape(len(shown), -1)
        assert not values[~shown].any()
        one = ((values > 0).sum(1) + self.doubt) / (shown.sum(1) + 2 * self.doubt)
        return np.c_[1 - one, one]


def own_games():
    values, labels = made(200, length=16)
    return {
        "PatchReveal-v0": {
            "dataset": from_arrays(values.reshape(-1, 4, 4) > 0, labels),
            "patch": 1,
        },
        "RowReveal-v0": {"dataset": from_arrays(values.reshape(-1, 4, 4) > 0, labels)},
        SERIES: {"dataset": from_series(values, labels)},
        TABLE: {"dataset": from_table(values[:, 0], labels)},
    }


@pytest.mark.parametrize("env_id", own_games())
def test_any_object_with_classify_is_a_classifier(env_id):
    ends = evaluate(policies.FixedK(4), env_id, classifier=Mine(), **own_games()[env_id])
    assert (ends.accuracy, ends.mean_revealed) == (1, 4)


@pytest.mark.parametrize(("output", "message"), [([2, -1], "sum to 1"), ([1, 0, 0], "shape")])
def test_what_classify_returns_is_checked(output, message):
    model = Mine()
    model.classify = lambda examples, shown: np.tile(output, (len(examples), 1))
    with pytest.raises(RevealError, match=message):
        make_game(SERIES, classifier=model, **own_games()[SERIES])


@pytest.mark.parametrize("model", [Mine, Net])
def test_an_own_model_is_described_passed_again_and_checked(model):
    terms = {"shape": (1, 16), "classes": ["low", "high"], "reward": Due(5)}
    stream = Stream(policies.FixedK(3), SERIES, classifier=model(), **terms)
    stream.save("a")
    stream.save("b", trust=True)
    for folder, given in ("a", {"classifier": model()}), ("b", {"trust": True}):
        loaded = Stream.load(folder, reward=Due(5), **given)
        assert loaded.classes[loaded.feed([1, 1, 1])] == "high"
    for folder, given, message in [
        ("a", {"reward": Due(5), "trust": True}, "pass it as classifier="),
        ("b", {"reward": Due(5)}, "can run code"),
        ("a", {"reward": Due(5), "classifier": model(3)}, "gave other outputs"),
        ("a", {"classifier": model()}, "a reward of your own"),
    ]:
        with pytest.raises(RevealError, match=message):
            Stream.load(folder, **given)


@pytest.mark.filterwarnings("ignore:.*near chance")
def test_an_undescribed_model_is_not_taken_for_fashion_in_silence():
    with pytest.raises(RevealError, match="give shape= and classes="):
        Stream(policies.FixedK(3), classifier=lambda images: images.flatten(1)[:, :10] - 1)


def test_an_estimator_is_stored_as_it_was_fitted():
    fitted = Stream(policies.FixedK(2), TABLE, classifier=GaussianNB(), **own_games()[TABLE])
    with pytest.raises(RevealError, match="only as a pickle"):
        fitted.save("a")
    fitted.save("a", trust=True)
    stream = Stream.load("a", trust=True)
    assert [stream.feed(1), stream.feed(1)] == ["wait", 1]


@pytest.mark.slow
def test_saving_loses_nothing():
    stream = Stream(policies.FixedK(3), SERIES)
    Path("mine").mkdir()
    Path("mine/notes.txt").write_text("kept")
    stream.save("mine")
    assert Path("mine/notes.txt").read_text() == "kept"
    stream.save("a")
    Path("a/notes.txt").write_text("kept")
    stream.save("a")
    assert (sorted(map(str, Path().iterdir())), Path("a/notes.txt").read_text()) == (
        ["a", "mine"],
        "kept",
    )


def test_a_stored_stream_opens():
    stream = Stream.load(Path(__file__).parents[1] / "samples" / "stream-1")
    assert stream.probabilities == pytest.approx([0.64597, 0.35403], abs=1e-5)


@pytest.mark.slow
def test_the_benchmark_leads_to_a_saved_stream(capsys):
    line = f"benchmark --env {SERIES} --policies fixed-k --limit 50"
    main(line.split())
    main(f"{line} {capsys.readouterr().out.split('repeat this with ')[1].splitlines()[0]}".split())
    assert Stream.load("out/benchmark/stream").classes == ["cylinder", "bell", "funnel"]


def test_a_short_trace_ends_with_its_own_step_and_pays_for_what_it_saw():
    short, long = (
        [[0.5, 0.5], [0.6, 0.4], [0.3, 0.7]],
        [[0.5, 0.5], [0.6, 0.4], [0.8, 0.2], [0.9, 0.1]],
    )
    pair = [short, long], [1, 0]
    terms = {
        "dataset": from_traces(*pair, val=pair, test=pair),
        "prices": [1, 2, 5],
        "reward": Cost(),
    }
    assert evaluate(policies.FixedK(8), **terms).rewards.tolist() == [-0.5 * 3 / 8, -0.5]
    env, firsts = gym.make("PixelReveal-v0", **terms), []
    for index in 1, 0:
        env.reset(options={"index": index})
        firsts.append(env.step(0)[0].tolist())
    assert (firsts[0] == firsts[1], env.step(0)[1:3]) == (True, (-0.5 * 3 / 8, True))


def test_every_fitter_handles_traces_of_unequal_length():
    terms = {
        "dataset": from_traces(*ragged_traces(2000)),
        "prices": range(1, 10),
        "reward": Cost(0.8),
    }
    game = make_game(**terms)
    policy = policies.calibrate_threshold(game)
    tuned = evaluate(policy, split="train", **terms).mean_reward
    levels = np.append(np.linspace(0, 1 + policy.slope, 200), policy.threshold)
    assert sweep_threshold(game, policy, levels).reward.max() == pytest.approx(tuned)
    assert (hindsight(game).revealed <= game.rules.untimed[game.lengths]).all()
    for name in (
        "fixed-k",
        "sliding-window",
        "tempered-threshold",
        "backward-induction",
        "economy",
        "calimera",
        "teaser",
        "stopping-rule",
    ):
        ends = evaluate(METHODS[name].fit(game, None), split="train", **terms)
        assert ends.mean_reward > tuned - (0.1 if name == "teaser" else 0.03), name


def test_traces_in_both_train_and_test_are_left_out_of_train():
    traces, labels = ragged_traces(100)
    data = from_traces(traces, labels, test=(traces[:20], labels[:20]))
    assert len(data.split("train")[1]) + len(data.split("val")[1]) == 80


@pytest.mark.parametrize(
    "fit",
    [policies.fit_random_order, policies.fit_best_order, policies.fit_greedy, policies.fit_tree],
)
def test_a_fitter_keeps_to_its_cap_on_calls(fit):
    game = make_game(TABLE, classifier=(model := Mine()), **own_games()[TABLE])
    model.calls = 0
    fit(game, max_calls=1000)
    assert 50 < model.calls <= 1000


def test_a_slow_classifier_is_named_and_its_fit_does_not_depend_on_the_clock(monkeypatch):
    game = make_game(TABLE, classifier=Mine(), **own_games()[TABLE])
    usual = policies.fit_best_order(game)
    monkeypatch.setattr("revealgym.policies.methods.calls.LONG_SECONDS", 1e-9)
    with pytest.warns(RevealWarning, match="is slow, so the .* calls of this fit take about"):
        slow = policies.fit_best_order(game)
    assert (slow.order.tolist(), slow.threshold) == (usual.order.tolist(), usual.threshold)


def test_a_stream_of_a_long_table_takes_channels_by_name_and_pads_no_stub():
    series, labels = made(60, 3)
    rows = [
        (i, *(series[i, :, t] * [1, 0.1, -1]), labels[i])
        for i in range(60)
        for t in range(12 + i % 9)
    ]
    table = pd.DataFrame(rows, columns=["run", "a", "b", "c", "label"])
    data = load_dataset(table, kind="series", id="run")
    Stream(policies.FixedK(20), SERIES, dataset=data).save("a")
    stream, first, beliefs = Stream.load("a"), table[:3].assign(note="text").iloc[:, ::-1], []
    for parts in (
        [table[["a", "b", "c"]][:3].to_numpy().T],
        [first],
        [first.iloc[i] for i in range(3)],
    ):
        stream.reset()
        assert {stream.feed(part) for part in parts} == {"wait"}
        beliefs.append(stream.probabilities.tolist())
    assert beliefs[0] == beliefs[1] == beliefs[2]
    assert (stream.finish(), stream.revealed) == (0, 3)
    with pytest.raises(RevealError, match="belongs to load_dataset"):
        make_game(SERIES, dataset=table, id="run")
