"""A tuned baseline is as good on its own examples as any setting that a person might pick."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier

from revealgym import policies
from revealgym.benchmarks import benchmark, compare, evaluate
from revealgym.data import from_table, from_traces
from revealgym.game import make_game
from revealgym.policies import ConfidenceThreshold, FixedK, SlidingWindow, StoppingRule
from revealgym.policies.methods import levels
from revealgym.policies.methods.tree import _as_tree
from revealgym.policies.playing import play
from revealgym.rewards import Cost

TABLE = "TableReveal-v0"


def posteriors(count, seed, prior, drift, steps=20):
    """Exact probabilities of two classes, along a noisy signal."""
    random = np.random.default_rng(seed)
    labels = (random.random(count) < prior).astype(int)
    signal = random.normal(size=(count, steps)) + drift * (2 * labels[:, None] - 1)
    logits = np.log(prior / (1 - prior)) + np.c_[np.zeros(count), 2 * drift * signal.cumsum(1)]
    second = 1 / (1 + np.exp(-logits))
    return np.stack([1 - second, second], -1), labels


def random_game(seed):
    """Its classifier is too sure or not sure enough, and its rare class may be dear."""
    random = np.random.default_rng(seed)
    prior = random.choice([0.5, 0.2, 0.02])
    traces, labels = posteriors(900, seed, prior, random.uniform(0.3, 0.8), random.choice([8, 30]))
    traces = traces ** random.choice([0.4, 1, 2])
    data = from_traces(traces / traces.sum(2, keepdims=True), labels)
    errors = {"1": random.choice([1, 0.5 / prior])}
    return make_game(dataset=data, reward=Cost(random.choice([0.3, 0.6, 0.9, 0.99]), errors))


def by_hand(random, family, steps):
    level = random.choice([random.uniform(0.5, 1), 1 - 10 ** random.uniform(-5, -1)])
    if family == "threshold":
        slope = random.choice([0, 10 ** random.uniform(-3, 1.5)])
        return ConfidenceThreshold(level + slope * random.uniform(0, 0.5), slope)
    if family == "window":
        window = random.integers(1, steps)
        warmup = random.choice([0, random.integers(steps)])
        return SlidingWindow(window, random.integers(1, window + 1), warmup, level)
    if family == "rule":
        return StoppingRule(*random.integers(-5, 6, 3) / 5)
    return FixedK(int(random.integers(steps + 1)))


FITS = {
    "threshold": policies.calibrate_threshold,
    "window": policies.calibrate_sliding_window,
    "rule": policies.fit_stopping_rule,
    "fixed": policies.calibrate_fixed_k,
}


@pytest.mark.parametrize("family", FITS)
@given(seed=st.integers(0, 10_000))
@pytest.mark.slow
def test_no_setting_picked_by_hand_beats_the_tuned_one(family, seed):
    game, random = random_game(seed), np.random.default_rng(seed)
    picked = {number: by_hand(random, family, game.rules.last_step) for number in range(25)}
    best = max(result.mean_reward for result in play(picked, game).values())
    assert evaluate(FITS[family](game), game).mean_reward >= best - 0.03 * abs(best) - 1e-4


def test_a_grid_of_levels_finds_what_the_exact_search_finds(monkeypatch):
    game = random_game(3)
    exact = evaluate(policies.calibrate_threshold(game, slopes=[0, 3]), game).mean_reward
    monkeypatch.setattr(levels, "EXACT_CELLS", 0)
    on_a_grid = evaluate(policies.calibrate_threshold(game, slopes=[0, 3]), game).mean_reward
    assert on_a_grid == pytest.approx(exact, rel=1e-3)


def test_a_rare_class_gets_a_level_close_to_one():
    data = from_traces(*posteriors(20_000, 0, 0.004, 0.7))
    game = make_game(dataset=data, reward=Cost(errors={"1": 200}))
    tuned = policies.calibrate_threshold(game, slopes=[0])
    assert 0.997 < tuned.threshold < 1


def test_economy_tells_two_classes_apart_when_their_errors_cost_unequally():
    data = from_traces(*posteriors(6000, 0, 0.5, 0.35))
    game = make_game(dataset=data, reward=Cost(0.8, errors={"1": 10}))
    assert evaluate(policies.fit_economy(game), game).mean_reward > -0.29


def scan_and_blood(**prices):
    random = np.random.default_rng(0)
    labels = random.integers(2, size=400)
    table = pd.DataFrame(random.normal(size=(400, 3)), columns=["scan", "blood", "age"])
    return make_game(
        TABLE, dataset=from_table(table + labels[:, None] * [6, 3, 0], labels), prices=prices
    )


@pytest.mark.slow
def test_the_tree_buys_a_cheap_column_when_the_best_one_is_dear():
    game = scan_and_blood(scan=100)
    result = evaluate(policies.fit_tree(game), game, "test")
    assert (result.accuracy > 0.85, result.revealed.max() <= 2) == (True, True)


@pytest.mark.parametrize("leaves", [2, 7, 40])
def test_a_tree_that_is_cut_back_equals_one_grown_to_that_size(leaves):
    random = np.random.default_rng(0)
    ranks = np.where(random.random((400, 3)) < 0.1, np.nan, random.integers(50, size=(400, 3)))
    labels = random.integers(3, size=400)
    features = [(column, np.nan) for column in range(3)]
    game = make_game(TABLE)

    def cut_from(most):
        grown = DecisionTreeClassifier(max_leaf_nodes=most, random_state=0).fit(ranks, labels)
        return _as_tree(grown.tree_, leaves, features, [np.arange(50)] * 3, game).state()[1]

    np.testing.assert_equal(cut_from(100), cut_from(leaves))


def test_the_stopping_rule_takes_a_free_column_and_need_buy_no_other():
    game = scan_and_blood(scan=0)
    result = evaluate(policies.fit_stopping_rule(game), game, "test")
    assert (result.accuracy > 0.95, result.mean_revealed < 0.1) == (True, True)


@pytest.mark.slow
def test_where_the_agent_picks_the_reference_is_the_best_order():
    run = benchmark(
        TABLE, baselines=["confidence-threshold", "best-order"], dataset="diagnosis-0-3x3"
    )
    assert compare(run).table[0]["against"] == "best-order"
    assert "vs best-order" in repr(run)
    assert "{regret}" in run.to_latex()


def test_best_order_under_a_budget_tunes_on_every_row_or_within_its_cap(monkeypatch):
    game = make_game("TableReveal-v0", deadline=10)
    walked = []
    episodes_on = type(game).episodes_on

    def counting(self, rows):
        walked.append(len(rows))
        return episodes_on(self, rows)

    monkeypatch.setattr(type(game), "episodes_on", counting)
    policies.fit_best_order(game, 400)
    assert walked == [400, 400]  # once for each of its two orders
    walked.clear()
    policies.fit_best_order(game, 400, max_calls=8 * game.rules.picks)
    assert walked == [1, 1]
