"""Policies for tables know what mistakes cost, and prices of every size work."""

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

from revealgym import policies
from revealgym.benchmarks import benchmark, evaluate, regret
from revealgym.data import cube_nm, diagnosis, from_table, load_dataset
from revealgym.errors import RevealError
from revealgym.game import make_game
from revealgym.policies import FixedK, Stream
from revealgym.policies.agents import AgentConfig, train_agent
from revealgym.rewards import Cost, PixelsLeft

TABLE = "TableReveal-v0"


def priced(*prices):
    names = [f"test{number}" for number in range(len(prices))]
    return {
        "dataset": diagnosis(0, len(prices), 3),
        "prices": dict(zip(names, prices, strict=True)),
    }


def wait(observations):
    return np.zeros(len(observations), int)


def test_costs_by_class_name():
    def resolved(reward):
        return make_game(TABLE, reward=reward, **priced(1, 1)).rules.reward

    named = Cost(errors={"disease1": 8, "disease2": {"disease0": 3}})
    assert resolved(named) == Cost(errors=[[0, 1, 1], [8, 0, 8], [3, 1, 0]])
    assert resolved(PixelsLeft(wrong={"disease0": -5})).wrong[:2] == ((0, -5, -5), (0, 0, 0))
    with pytest.raises(RevealError, match="'died', which is none of the classes 'disease0'"):
        resolved(Cost(errors={"died": 8}))


@pytest.mark.parametrize(("classes", "most"), [(2, 0.06), (4, 0.12)])
@pytest.mark.slow
def test_best_order_stays_near_the_optimum_when_a_miss_costs_eight(classes, most):
    shares = []
    for seed in range(3):
        task = diagnosis(seed, 8, classes)
        game = make_game(TABLE, dataset=task, reward=Cost(errors={"disease1": 8}))
        shares.append(regret(policies.fit_best_order(game), game) / -policies.solve(game).value)
    assert np.mean(shares) < most


def test_a_subclass_of_cost_answers_by_its_own_pay():
    class Careful(Cost):
        def pay(self, label, answer, seen, total):
            return super().pay(label, answer, seen, total) * np.where(label == 0, 50, 1)

    assert set(evaluate(FixedK(0), TABLE, reward=Careful(), limit=20).predictions) == {0}


@pytest.mark.slow
def test_free_columns_are_read_and_stop_no_method():
    run = benchmark(TABLE, split="train", limit=2000, **priced(0, 0, 0, 50))
    bought = run.episodes.groupby("policy")["bought"].min()
    assert bought["fixed-k"].startswith("test0;test1")
    for name in "fixed-panel", "best-order", "greedy", "tree":
        assert set(bought[name].split(";")) == {"test0", "test1", "test2"}, name


def test_a_budget_holds_beside_a_huge_price_and_with_one_unit():
    assert set(evaluate(wait, TABLE, limit=5, deadline=2, **priced(1, 1, 1, 1e12)).revealed) == {2}
    terms = {"bundles": {"panel": ["test0", "test1"]}, "prices": {"panel": 1}, "deadline": 1}
    envs = gym.make_vec(TABLE, 2, dataset=diagnosis(0, 2, 3), **terms)
    envs.reset()
    assert envs.step([0, 0])[2].all()


def test_a_function_that_draws_has_no_exact_regret():
    random = np.random.default_rng(0)
    with pytest.raises(RevealError, match="draws its actions"):
        regret(lambda seen: random.integers(2, size=len(seen)), make_game(TABLE, **priced(1, 2, 3)))


@pytest.fixture(scope="module")
def two_matter():
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(900, 6)) * 1e-9).add_prefix("x")
    return make_game(TABLE, dataset=from_table(rows, rows.x1 + rows.x4 > 0), reward=Cost(0.8))


@pytest.mark.slow
def test_the_fixed_panel_is_the_columns_that_matter(two_matter, tmp_path):
    policies.save_policy(policies.fit_fixed_panel(two_matter), tmp_path / "a.json")
    result = evaluate(tmp_path / "a.json", two_matter, "test")
    assert np.unique(result.taken > 0, axis=0).tolist() == [
        [False, True, False, False, True, False]
    ]


def test_a_tree_tells_tiny_values_apart(two_matter):
    assert evaluate(policies.fit_tree(two_matter), two_matter, "test").accuracy > 0.85


@pytest.mark.slow
def test_cube_nm_hides_the_class_in_its_contexts_block():
    rows, labels = cube_nm().split("train")
    first = 5 + 10 * rows[:, :5].argmax(1) + labels
    bits = np.take_along_axis(rows, first[:, None] + np.arange(3), 1).round()
    assert (rows.shape, (bits @ [1, 2, 4]).tolist()) == ((3000, 55), labels.tolist())
    units = make_game(TABLE, dataset=load_dataset("cube-nm-1-80"), classifier="set").rules.units
    assert (units.names[0], units.prices.tolist()) == ("context", [1] * 51)


@pytest.mark.slow
def test_an_agent_that_reads_values_follows_a_signpost_and_streams(tmp_path):
    """The first column names which of three holds the label. It moves no probability itself."""
    random = np.random.default_rng(0)
    bits, sign = random.integers(2, size=(1000, 3)), random.integers(3, size=1000)
    frame = pd.DataFrame(bits).add_prefix("x").assign(sign=np.array(list("abc"))[sign])
    terms = {
        "dataset": from_table(frame, bits[np.arange(1000), sign]),
        "prices": {"sign": 0.2},
        "reward": Cost(0.75),
        "observation": "input",
    }
    config = AgentConfig(total_steps=120_000, n_envs=128, n_steps=16, batch_size=512, width=32)
    train_agent(tmp_path, make_game(TABLE, **terms), config, report=str)
    result = evaluate(tmp_path, TABLE, **terms)
    assert (result.accuracy, result.mean_revealed) == (1, pytest.approx(1.2))

    Stream(policies.load_policy(tmp_path), TABLE, **terms).save(tmp_path / "stream")
    stream, bought = Stream.load(tmp_path / "stream"), []
    while stream.answer == "wait":
        bought += stream.wanted_columns
        stream.feed({"sign": "c", "x0": 0, "x1": 0, "x2": 1})
    assert (bought, stream.answer) == (["sign", "x2"], 1)
