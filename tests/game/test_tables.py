"""Tables at their own prices: by hand, against a plain recursion, and with nothing leaking."""

from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from gymnasium.utils.env_checker import check_env
from sklearn.datasets import load_breast_cancer
from sklearn.neighbors import KNeighborsClassifier
from stable_baselines3.common.env_checker import check_env as check_sb3
from toys import clinic, patients

from revealgym import policies
from revealgym.benchmarks import evaluate, regret
from revealgym.benchmarks.cli import main
from revealgym.benchmarks.cli.terminal import play_in_terminal
from revealgym.classifiers.training import train_classifier
from revealgym.data import diagnosis, from_table, load_dataset
from revealgym.errors import RevealError
from revealgym.game import make_game
from revealgym.rewards import Cost

TABLE = "TableReveal-v0"
SMALL = diagnosis(3, tests=4, classes=3)
PRICED = {
    "dataset": SMALL,
    "prices": {"test0": 0, "pair": 5, "test2": 1.5},
    "bundles": {"pair": ["test1", "test3"]},
}


def test_a_game_by_hand_with_a_free_test_a_bundle_and_a_budget():
    env = gym.make(TABLE, **PRICED, deadline=6, observation="input", split="test")
    row, label = (each[0] for each in SMALL.split("test"))
    observation, info = env.reset(options={"index": 0})
    assert observation["probs"][:3] == pytest.approx(SMALL.prior)
    observation, _, ended, _, info = env.step(4)
    assert (info["revealed"], info["action_mask"].tolist(), ended) == (1.5, [1, 1, 1, 0, 0], False)
    assert observation["probs"][3:6].tolist() == [1, 1, 0]
    observation, reward, ended, _, info = env.step(3)  # masked, so a wait, which takes test0
    chances = (
        np.where(row[:, None], SMALL.positive, 1 - SMALL.positive)[[0, 2]].prod(0) * SMALL.prior
    )
    assert observation["probs"][:3] == pytest.approx(chances / chances.sum())
    assert observation["input"].tolist() == [row[0], 0, row[2], 0]
    assert (ended, reward) == (
        True,
        pytest.approx(-0.5 * 1.5 / 6.5 - 0.5 * (chances.argmax() != label)),
    )


@pytest.mark.parametrize("observation", ["probs", "input"])
@pytest.mark.filterwarnings("ignore::UserWarning:gymnasium")
def test_both_checkers_pass(observation):
    for keywords in {}, clinic() | {"deadline": 21}:
        check_env(
            gym.make(TABLE, observation=observation, **keywords).unwrapped, skip_render_check=True
        )
        check_sb3(gym.make(TABLE, observation=observation, **keywords))


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"prices": {"tset0": 1}}, "prices names 'tset0', which is none of 'test0'"),
        ({"prices": {"test0": -1}}, "the price of 'test0' must be a number"),
        ({"prices": dict.fromkeys(SMALL.kind.columns, 0)}, "every price is 0"),
        ({"bundles": {"a": ["test0", "test1"], "b": ["test1"]}}, "'a' and 'b' overlap in 'test1'"),
        ({"bundles": {"a": ["test9"]}}, "the bundle 'a' names 'test9'"),
        ({"bundles": {"a": ["test0"]}, "prices": {"test0": 1}}, "comes with the bundle 'a'"),
        ({"deadline": 0.5}, "allows no step"),
        ({"steps": 2}, "no steps"),
    ],
)
def test_bad_terms_are_named(keywords, message):
    with pytest.raises(RevealError, match=message):
        make_game(TABLE, dataset=SMALL, **keywords)


def by_recursion(game, choose=None):
    """The best value, or that of `choose(shown)`, which gives a unit or None."""
    rules, units = game.rules, [game.rules.units.place(u).tolist() for u in range(game.rules.picks)]

    def value(joint, shown):
        seen, classes = sum(rules.units.prices[list(shown)]), range(rules.classes)
        options = {
            None: max(sum(joint[y] * rules.pay(y, a, seen) for y in classes) for a in classes)
        }
        for unit, tests in enumerate(units):
            if unit not in shown and seen + rules.units.prices[unit] <= (rules.deadline or np.inf):
                ends = [joint]
                for chance in SMALL.positive[tests]:
                    ends = [end * p for end in ends for p in (chance, 1 - chance)]
                options[unit] = sum(value(end, (*shown, unit)) for end in ends)
        return options.get(choose(shown), options[None]) if choose else max(options.values())

    return value(SMALL.prior, ())


@pytest.mark.parametrize("keywords", [{"dataset": SMALL}, PRICED])
@pytest.mark.parametrize("budget", [None, 0.55])
@pytest.mark.parametrize("errors", [1, [[0, 1, 4], [2, 0, 1], [6, 1, 0]]])
def test_solve_and_regret_equal_a_plain_recursion(keywords, budget, errors):
    deadline = budget and budget * make_game(TABLE, **keywords).rules.total
    game = make_game(TABLE, **keywords, deadline=deadline, reward=Cost(0.8, errors))
    best = policies.solve(game)
    assert best.value == pytest.approx(by_recursion(game), abs=1e-12)
    assert regret(best, game) == pytest.approx(0, abs=1e-9)

    def third_test(observations):
        return np.where(observations[:, 5] == 1, 4, 1)

    if game.rules.can_pick(np.ones(game.rules.picks, bool))[2]:
        worse = by_recursion(game, lambda shown: None if shown else 2)
        assert regret(third_test, game) == pytest.approx(best.value - worse, abs=1e-9)


def test_the_optimum_is_what_sampled_rows_earn_and_can_be_saved(tmp_path):
    policies.save_policy(policies.solve(make_game(TABLE)), tmp_path / "a.safetensors")
    best = policies.load_policy(tmp_path / "a.safetensors")
    assert best.value == pytest.approx(-0.224589, abs=1e-6)
    assert evaluate(best, TABLE, "train").mean_reward == pytest.approx(best.value, abs=0.005)
    assert regret(policies.shipped_policy("ppo", make_game(TABLE)), make_game(TABLE)) < 0.003


def test_what_cannot_be_solved_is_refused():
    with pytest.raises(RevealError, match="too large to solve"):
        policies.solve(make_game(TABLE, dataset=diagnosis(tests=40)))
    with pytest.raises(RevealError, match="not known"):
        policies.solve(make_game(TABLE, **clinic()))
    with pytest.raises(RevealError, match="draws its actions"):
        regret(policies.shipped_policy("ppo", make_game(TABLE)).sampling(0), make_game(TABLE))


@pytest.mark.parametrize(
    "fit", [policies.fit_best_order, lambda g: policies.fit_greedy(g, updates=150)]
)
def test_of_two_equal_columns_the_cheap_one_is_bought(fit):
    result = evaluate(fit(make_game(TABLE, **clinic())), TABLE, **clinic())
    assert (result.taken[:, 2] == 1).all()
    assert (result.accuracy > 0.88, result.mean_revealed < 5) == (True, True)


def test_a_tree_pays_for_its_path_and_reads_missing_values(tmp_path):
    frame, labels = patients()
    game = {"dataset": from_table(frame[["noise", "lab"]], labels), "prices": {"noise": 30}}
    policies.save_policy(policies.fit_tree(make_game(TABLE, **game)), tmp_path / "a.safetensors")
    result = evaluate(policies.load_policy(tmp_path / "a.safetensors"), TABLE, **game)
    assert (set(result.revealed), result.accuracy > 0.65) == ({1}, True)


@pytest.mark.parametrize("classifier", ["set", KNeighborsClassifier(1)])
def test_policies_learn_on_rows_that_the_classifier_never_saw(classifier):
    random = np.random.default_rng(0)
    data = from_table(random.normal(size=(300, 8)), random.integers(2, size=300))
    assert (
        evaluate(policies.FixedK(8), TABLE, "train", dataset=data, classifier=classifier).accuracy
        < 0.6
    )


@pytest.mark.parametrize("classifier", ["set", KNeighborsClassifier()])
def test_nothing_hidden_reaches_an_observation(classifier):
    frame, labels = patients()
    twins = pd.DataFrame(
        {"dear": [0, np.nan], "noise": [3, -3], "cheap": "yes", "lab": [np.nan, 1]}
    )
    data = from_table(frame, labels, test=(twins, [0, 1]))
    envs = gym.make_vec(
        TABLE, 2, dataset=data, classifier=classifier, split="test", observation="input"
    )
    for observations in envs.reset(options={"index": [0, 1]})[0], envs.step([4, 4])[0]:
        assert all((each[0] == each[1]).all() for each in observations.values())
    bought = envs.step([5, 5])[0]
    assert (bought["missing"][:, 3].tolist(), bought["mask"][:, 3].tolist()) == ([1, 0], [0, 0])


def test_a_file_a_frame_and_a_saved_classifier_agree(tmp_path):
    frame, labels = patients()
    frame.assign(id=range(400), sick=labels).to_csv(tmp_path / "a.csv", index=False, na_rep="?")
    data = load_dataset(tmp_path / "a.csv", kind="table", label="sick")
    assert data.kind == clinic()["dataset"].kind
    np.testing.assert_array_equal(data.split("test")[0], clinic()["dataset"].split("test")[0])
    folder = train_classifier(tmp_path / "set", dataset=data)
    for split in "train", "test":
        fitted, saved = (
            make_game(TABLE, dataset=data, classifier=c, split=split) for c in ("set", folder)
        )
        assert (fitted.traces([0, 1]) == saved.traces([0, 1])).all()


def test_a_stored_set_network_opens():
    folder = Path(__file__).parents[1] / "samples" / "set-1"
    assert policies.Stream(policies.FixedK(1), TABLE, classifier=folder).feed("yes") == 1


def test_a_set_network_of_version_2_tells_unix_times_apart():
    folder = Path(__file__).parents[1] / "samples" / "set-2"
    for time, answer in (1_700_000_001, 0), (1_700_000_011, 1):
        assert policies.Stream(policies.FixedK(1), TABLE, classifier=folder).feed(time) == answer


def test_a_person_buys_by_name_or_number(capsys):
    typed = iter(["cheap", "3", "4", "c"])
    table = play_in_terminal(make_game(TABLE, **clinic()), [0], {}, lambda prompt: next(typed))
    assert table.rows[0][-1] == "11.0"
    printed = capsys.readouterr().out
    assert ("'3' is not a move" in printed, "1. dear (20) ////" in printed) == (True, True)


@pytest.mark.filterwarnings("ignore:.*never to commit")  # the agent has barely trained
@pytest.mark.slow
def test_the_commands_take_prices(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    load_breast_cancer(as_frame=True).frame.iloc[:, 25:].to_csv("a.csv", index=False)
    Path("prices.json").write_text('{"worst symmetry": 2.5}')
    game = f"--env {TABLE} --dataset a.csv --prices prices.json --deadline 3.5"
    main(f"train-agent {game} --total-steps 2000 --evaluations 1 --out agent".split())
    main(f"benchmark {game} --policies tree --policy agent".split())
    main(f"sweep {game} --policies best-order --alphas 0.5 0.9".split())
    main(f"play {game} --policy tree --gif a.gif".split())
    assert "The budget is 3.5." in capsys.readouterr().out
    assert '"trained_steps": 1984' in Path("out/benchmark/results.json").read_text()
