"""`set` and `greedy` learn where to look, and their quick routes equal the plain one."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from toys import clinic

import revealgym as rg
from revealgym.classifiers.base import Classifier
from revealgym.classifiers.recipes import Recipe
from revealgym.classifiers.tables import training
from revealgym.classifiers.tables.knots import cuts_and_spans
from revealgym.classifiers.tables.trunk import Coder
from revealgym.classifiers.training import train_classifier
from revealgym.errors import RevealError, RevealWarning
from revealgym.policies import fit_best_order, fit_fixed_panel, fit_greedy
from revealgym.policies.spending import Spending

TABLE = "TableReveal-v0"
SAMPLES = Path(__file__).parents[1] / "samples"


@cache
def signpost(count=1500):
    """The first column hints at the class. Its size says which of two others settles it."""
    random = np.random.default_rng(0)
    labels = random.integers(2, size=count)
    signs = 2 * labels - 1
    side = random.integers(2, size=count)
    rows = random.normal(size=(count, 4))
    rows[:, 0] = np.where(random.random(count) < 0.85, signs, -signs) * (1 + side)
    rows[np.arange(count), 1 + side] += 1.3 * signs
    return rg.from_table(rows, labels)


def share_that_follows_the_signpost(policy, game):
    taken = rg.evaluate(Spending(policy), game, "test").taken
    side = np.abs(game.on("test").examples[:, 0]).astype(int)
    return (taken[np.arange(len(side)), side] == 2).mean()


def test_a_number_moves_between_knots_and_a_category_keeps_its_bin():
    cuts, spans = np.array([[[0.0, 1.0], [0, 0]]]), np.array([[[1.0, 4.0], [1, 1]]])
    coder = Coder(np.array([0, 3]), cuts, spans)
    values = np.array([np.nan, -7, 0.5, 2, 99])
    assert coder.places(values, np.zeros(5, int)).tolist() == [[0, 1, 1.5, 2.25, 3]]
    assert coder.places(np.array([np.nan, 0, 2]), np.ones(3, int)).tolist() == [[0, 1, 3]]


@pytest.mark.slow
@pytest.mark.parametrize("errors", [1, {"1": 3}])
def test_greedy_follows_a_value_that_the_probabilities_hide(errors):
    game = rg.make_game(TABLE, dataset=signpost(), reward=rg.Cost(alpha=0.9, errors=errors))
    policy = fit_greedy(game)
    assert share_that_follows_the_signpost(policy, game) > 0.9
    rg.policies.save_policy(policy, "greedy.safetensors")
    stored = rg.evaluate("greedy.safetensors", game, "test")
    np.testing.assert_array_equal(stored.taken, rg.evaluate(policy, game, "test").taken)


@pytest.mark.slow
def test_a_large_table_gets_one_network_and_its_halves_out_of_fold(monkeypatch):
    small = training.plan_for(1000, 4)
    monkeypatch.setattr(training, "LARGE", 100)
    monkeypatch.setattr(
        training, "plan_for", lambda *size: replace(small, updates=600, jitter=0.05)
    )
    data = signpost(1501)
    folder = train_classifier("set", Recipe(seed=1), data, report=str)
    game = rg.make_game(TABLE, dataset=data, classifier=folder)
    assert (len(game.classifier.models), len(game.classifier.for_new_rows.trunk)) == (2, 1)
    assert share_that_follows_the_signpost(fit_greedy(game), game) > 0.9
    row, fold = game.examples[:1], game.classifier.folds[0]
    unseen = game.classifier.models[fold].classify(row, np.ones((1, 4), bool))
    np.testing.assert_allclose(game.traces([0])[:, -1, :2], unseen, atol=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("split", ["train", "test"])
def test_running_sums_equal_classifying_afresh(split):
    keywords = {"dataset": clinic()["dataset"], "bundles": {"both": ["cheap", "lab"]}}
    env = gym.make(TABLE, split=split, **keywords)
    game = env.game
    classifier = game.split_classifier
    shown = np.array([False, True, False, False])
    additions = np.array([[0, 0, 1, 1], [1, 0, 0, 0], [0, 0, 0, 0]], bool)
    plain = Classifier.classify_with_each(classifier, game.inputs[:9], shown, additions)
    quick = classifier.classify_with_each(game.inputs[:9], shown, additions)
    np.testing.assert_allclose(quick, plain, atol=1e-5)
    episodes = game.episodes_on(np.arange(9))
    for action in 3, 4:
        episodes.step(np.full(9, action))
    np.testing.assert_allclose(episodes.probs()[:, :2], plain[0], atol=1e-5)
    for index in range(9):
        env.reset(options={"index": index})
        env.step(3)
        np.testing.assert_allclose(env.step(4)[0][:2], plain[0, index], atol=1e-5)


@pytest.mark.slow
def test_greedy_names_the_remedy_in_a_loop_that_has_no_values():
    env = gym.make(TABLE, **clinic())
    observations = env.reset(seed=0)[0][None]
    policy, blind = fit_greedy(env.game), fit_greedy(env.game, reads_values=False)
    for each in policy, blind:
        each.reset(env.rules, 1)
    assert env.rules.units.names[blind(observations).item() - 2] == "cheap"
    with pytest.raises(RevealError, match="reads_values=False"):
        policy(observations)


@pytest.mark.slow
def test_searches_find_the_two_telling_columns_among_many():
    random = np.random.default_rng(0)
    labels = random.integers(2, size=700)
    rows = random.integers(3, size=(700, 70)) * 1.0
    rows[:, [13, 68]] += 2 * labels[:, None]
    game = rg.make_game(TABLE, dataset=rg.from_table(rows, labels))
    assert set(fit_best_order(game).order[:2]) == {13, 68}
    assert set(fit_fixed_panel(game).units[:2]) == {13, 68}


@pytest.mark.slow
def test_a_policy_that_was_fitted_behind_the_former_networks_still_plays():
    with pytest.warns(RevealWarning, match="that fit has changed"):
        result = rg.evaluate(SAMPLES / "greedy-policy-4.safetensors", TABLE, **clinic())
    assert result.accuracy > 0.85


def test_the_samples_choose_and_answer_as_they_did():
    expected = np.loadtxt(SAMPLES / "set-4.csv", delimiter=",")
    keywords = clinic() | {"classifier": SAMPLES / "set-4"}
    result = rg.evaluate(SAMPLES / "greedy-policy-5.safetensors", TABLE, limit=8, **keywords)
    np.testing.assert_allclose(np.c_[result.taken, result.confidence], expected, atol=1e-4)


def test_the_outer_knots_are_no_values_of_single_rows():
    values = np.r_[1_234.5, np.linspace(20_000, 90_000, 98), 1_234_567][:, None]
    cuts, spans = cuts_and_spans(values, np.arange(100) % 2, 5, 0, np.random.default_rng(0))
    assert (cuts[0, 0], cuts[0, -1] + spans[0, -1]) == (0, pytest.approx(1_500_000))


@pytest.mark.slow
def test_greedy_chooses_for_a_fitted_row_by_the_network_that_never_saw_it():
    game = rg.make_game(TABLE, dataset=signpost())
    policy = fit_greedy(game)
    for fold in range(5):  # each network now wants a column of its own
        policy.biases[-1][fold, 0, fold % 4] += 50
    val = game.on("val")
    firsts = (rg.evaluate(Spending(policy), val).taken == 1).argmax(1)
    np.testing.assert_array_equal(firsts, val.inputs[:, -1] % 4)


@pytest.mark.slow
def test_the_best_order_starts_with_what_is_free_and_skips_what_the_budget_cannot_buy():
    prices = {"dear": 1, "cheap": 6, "noise": 0, "lab": 2}
    game = rg.make_game(TABLE, dataset=clinic()["dataset"], prices=prices, deadline=5)
    names = [game.rules.units.names[unit] for unit in fit_best_order(game).order]
    assert names == ["noise", "dear", "lab", "cheap"]
