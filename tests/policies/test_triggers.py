"""The published triggers: against known optima, through a file, and on the image ids."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from toys import Coins, given

from revealgym import policies
from revealgym.benchmarks import evaluate
from revealgym.errors import RevealError, RevealWarning
from revealgym.game import Game, make_game
from revealgym.policies.methods import METHODS
from revealgym.policies.storage import suffix_of
from revealgym.rewards import Cost

NAMES = ["stopping-rule", "economy", "calimera", "teaser"]
LEARNED = NAMES[1:]
COINS = Coins(2000)
# The terms, the same pay written out, and the last step that counts.
GAMES = {
    "pixels left": ({}, lambda label, answer, step: (label == answer) * (40 - step), 12),
    "unequal costs": (
        {"reward": Cost(0.4, [[0, 1], [4, 0]])},
        lambda label, answer, step: -0.4 * (label != answer) * (1 + 3 * label) - 0.6 * step / 40,
        12,
    ),
    "a deadline": (
        {"reward": Cost(0.7), "deadline": 5},
        lambda label, answer, step: -0.7 * (label != answer) - 0.3 * step / 40,
        5,
    ),
}
# For each game, a share of what the optimum gains over the best fixed step. Only CALIMERA can tell
# the classes apart, and ECONOMY plans as if it had to fix its last step now.
LEAST = {
    "stopping-rule": (0.8, 0.25, 0.97),
    "economy": (0.8, 0.4, 0.25),
    "calimera": (0.97, 0.8, 0.97),
}


@cache
def on_coins(name, game="pixels left"):
    return METHODS[name].fit(Game(dataset=COINS.data, **GAMES[game][0]), None)


def trace(*ones):
    """Ten steps after an even start. The last probability of class 1 lasts to the end."""
    return [[1 - one, one] for one in (0.5, *ones, *[ones[-1]] * (10 - len(ones)))]


def stops(policy, data, **terms):
    return evaluate(policy, dataset=data, **terms).revealed.tolist()


@pytest.mark.parametrize("name", LEAST)
@pytest.mark.parametrize("game", GAMES)
@pytest.mark.slow
def test_a_trigger_nears_the_optimum(name, game):
    terms, pay, last = GAMES[game]
    fixed = COINS.best_fixed(last, **terms)
    gain = COINS.value(on_coins(name, game), **terms) - fixed
    assert LEAST[name][list(GAMES).index(game)] < gain / (COINS.optimum(pay, last) - fixed) < 1.0001


def test_teaser_picks_its_streak_by_the_harmonic_mean():
    def harmonic(streak):
        found = evaluate(replace(policy, streak=streak), split="train", dataset=COINS.data)
        return 2 / (1 / found.accuracy + 1 / (1 - found.revealed.mean() / 40))

    policy = on_coins("teaser")
    assert policy.streak == max(range(1, 6), key=harmonic)
    assert 0.9 < COINS.value(policy) / COINS.optimum() < 1


@pytest.mark.parametrize("name", NAMES)
def test_a_trigger_stops_as_soon_as_the_label_shows(name):
    early, late = trace(0.0), trace(0.45, 0.45, 1.0)
    data = given(*[early, late] * 18, labels=[0, 1] * 18)
    policy = METHODS[name].fit(Game(dataset=data, reward=Cost(0.5)), None)
    assert stops(policy, data, reward=Cost(0.5)) == [1, 3] * 18


@pytest.mark.filterwarnings("ignore:.* test traces are copies")
def test_the_stopping_rule_by_hand():
    data = given(trace(0.9), trace(0.6), trace(0.5))
    assert stops(policies.StoppingRule(-1, 1, 0.9), data) == [2, 5, 6]
    assert stops(policies.StoppingRule(1, 0, 0), data) == [1, 1, 1]
    assert stops(policies.StoppingRule(0, 0, 0), data) == [10, 10, 10]


@pytest.mark.filterwarnings("ignore:.* test traces are copies")
def test_a_rejection_another_answer_or_a_new_episode_breaks_a_streak():
    sure = np.tile([[1.0, 0, 1], [0, 1, 1]], (11, 1, 1))
    policy = policies.Teaser(sure, np.ones((11, 2)), np.full(11, 9.0), np.full(11, 0.5), streak=3)
    data = given(trace(1), trace(1, 1, 0), trace(1, 1, 0.6, 1), trace(0.6))
    assert stops(policy, data) == [3, 5, 6, 10]
    game = Game(dataset=data)
    policy.reset(game.rules, 1)
    actions = [policy(game.traces([0])[:, step])[0] for step in (0, 1, 2, 0, 1, 2, 3)]
    assert actions == [0, 0, 0, 0, 0, 0, 1]


@pytest.mark.parametrize("name", NAMES)
def test_a_saved_trigger_plays_the_same(name, tmp_path):
    policy = on_coins(name)
    policies.save_policy(policy, path := tmp_path / f"policy{suffix_of(policy)}")
    loaded = policies.load_policy(path)
    assert stops(loaded, COINS.data, split="val") == stops(policy, COINS.data, split="val")
    assert loaded.trained_on == policy.trained_on


@pytest.mark.parametrize("name", LEARNED)
def test_a_trigger_keeps_to_the_deadline_that_it_was_fitted_for(name):
    with pytest.warns(RevealWarning, match="another reward or deadline"):
        assert max(stops(on_coins(name, "a deadline"), COINS.data, split="val")) <= 5


@pytest.mark.parametrize("name", LEARNED)
def test_arrays_of_the_wrong_shape_are_refused(name):
    policy = on_coins(name)
    cut = {key: array[:-1] for key, array in policy.state()[1].items()}
    for key, array in cut.items():
        with pytest.raises(RevealError, match="shape"):
            replace(policy, **{key: array})
    with pytest.raises(RevealError, match="40 steps"):
        replace(policy, **cut).check(Game(dataset=COINS.data))


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("env_id", ["PatchReveal-v0", "RowReveal-v0"])
def test_a_trigger_plays_images_when_named(name, env_id):
    game = make_game(env_id)
    assert not METHODS[name].by_default(game)
    found = evaluate(METHODS[name].fit(game, 100), env_id, "val", limit=40)
    assert found.accuracy > 0.4
    assert 0 < found.revealed.mean() < 400
    evaluate(METHODS[name].fit(game, 1), env_id, "val", limit=2)
