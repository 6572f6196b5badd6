"""Every fitter against dynamic programming under other rewards, and the commands."""

import csv
import json
from functools import partial

import numpy as np
import pytest
from toys import Coins

from revealgym import policies
from revealgym.benchmarks import evaluate, hindsight
from revealgym.benchmarks.cli import main
from revealgym.data import from_traces
from revealgym.game import Game, make_game
from revealgym.policies.agents import AgentConfig, train_agent
from revealgym.policies.methods import direct
from revealgym.rewards import Cost, PixelsLeft

COINS = Coins()
# The terms, the same pay written out, and the last step that counts.
GAMES = {
    "unequal costs": (
        {"reward": Cost(0.4, [[0, 1], [4, 0]])},
        lambda label, answer, step: -0.4 * (label != answer) * (1 + 3 * label) - 0.6 * step / 40,
        12,
    ),
    "negative rewards": (
        {"reward": PixelsLeft(2, -60)},
        lambda label, answer, step: 40 - 2 * step if label == answer else -60,
        12,
    ),
    "a deadline": (
        {"reward": Cost(0.7), "deadline": 5},
        lambda label, answer, step: -0.7 * (label != answer) - 0.3 * step / 40,
        5,
    ),
}


def agent(algo, game, folder):
    steps = 120_000 if game.rules.deadline else 60_000  # a deadline leaves little to gain
    config = AgentConfig(
        algo, total_steps=steps, n_envs=32, batch_size=512, evaluations=4, smoothing=1
    )
    return train_agent(folder, game, config)


FITS = {
    "threshold": (lambda game, _: policies.calibrate_threshold(game), 0.3),
    "window": (lambda game, _: policies.calibrate_sliding_window(game), -0.1),
    "induction": (lambda game, _: policies.fit_backward_induction(game, smoothing=1), 0.97),
    "direct": (
        lambda game, _: policies.fit_direct(
            game, config=policies.DirectConfig(2, updates=300, smoothing=1)
        ),
        0.85,
    ),
    "ppo": (partial(agent, "ppo"), 0.7),
    "dqn": (partial(agent, "dqn"), 0.7),
}


@pytest.mark.parametrize("method", FITS)
@pytest.mark.parametrize("name", GAMES)
@pytest.mark.filterwarnings("ignore:the policy was fitted for another game")
@pytest.mark.slow
def test_a_fitter_nears_the_optimum_of_the_reward_that_it_was_given(name, method, tmp_path):
    (terms, pay, last), (fit, least) = GAMES[name], FITS[method]
    game, optimum = Game(dataset=COINS.data, **terms), COINS.optimum(pay, last)
    fixed = COINS.best_fixed(last, **terms)
    share = (COINS.value(fit(game, tmp_path), **terms) - fixed) / (optimum - fixed)
    assert least < share < 1.0001
    if method in ("threshold", "window") and name != "a deadline":
        blind = fit(Game(dataset=COINS.data), tmp_path)
        assert (COINS.value(blind, transfer=True, **terms) - fixed) / (optimum - fixed) <= share


@pytest.mark.parametrize("name", GAMES)
@pytest.mark.slow
def test_fixed_k_and_the_oracle_against_the_pay_written_out(name):
    terms, pay, last = GAMES[name]
    game = Game(dataset=COINS.data, **terms)
    paid = np.array(
        [
            evaluate(policies.FixedK(k), split="train", dataset=COINS.data, **terms).rewards
            for k in range(last + 1)
        ]
    )
    assert policies.calibrate_fixed_k(game).k == paid.mean(1).argmax()
    oracle = hindsight(game)
    assert oracle.rewards == pytest.approx(paid.max(0))
    assert oracle.rewards == pytest.approx(
        list(map(pay, oracle.labels, oracle.predictions, oracle.revealed))
    )
    assert oracle.mean_reward > COINS.optimum(pay, last)


@pytest.mark.filterwarnings("ignore:the policy was fitted for another game")
@pytest.mark.filterwarnings("ignore:.* test traces are copies")
@pytest.mark.slow
def test_the_accuracy_guarantee_holds_over_many_calibration_sets():
    game, random = make_game("RowReveal-v0"), np.random.default_rng(0)
    traces, accuracies, found = game.traces(np.arange(len(game)))[..., :10], {}, []
    for _ in range(200):
        rows = random.integers(len(game), size=600)
        others = np.setdiff1d(np.arange(len(game)), rows)[:40]
        val, test = ((traces[part], game.labels[part]) for part in np.split(others, 2))
        drawn = Game(dataset=from_traces(traces[rows], game.labels[rows], val=val, test=test))
        policy = policies.calibrate_accuracy(drawn, 0.85, delta=0.1)
        if policy.threshold not in accuracies:  # on the population that the sets are drawn from
            accuracies[policy.threshold] = evaluate(
                policy, "RowReveal-v0", "train", transfer=True
            ).accuracy
        found.append(accuracies[policy.threshold])
    assert (np.array(found) < 0.85).mean() <= 0.1
    assert np.mean(found) < 0.88


@pytest.mark.slow
def test_a_run_under_a_cost_can_be_repeated_from_its_results(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(direct, "DirectConfig", partial(direct.DirectConfig, 1, updates=100))
    errors = np.ones((10, 10)) + 9 * (np.arange(10) == 6)[:, None]
    (tmp_path / "cost.json").write_text(json.dumps({"kind": "cost", "errors": errors.tolist()}))
    game = "--env RowReveal-v0 --reward cost.json --deadline 500 --limit 400"
    main(f"benchmark {game} --accuracy 0.6 --out run".split())
    record = json.loads((tmp_path / "run/results.json").read_text())
    assert not {"ppo", "dqn"} & {row["name"] for row in record["policies"]}
    policy = policies.load_policy("run/policies/accuracy-0.6.json")
    again = evaluate(policy, record["env_id"], limit=record["limit"], **record["keywords"])
    with (tmp_path / "run/episodes.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["policy"] == "accuracy-0.6"]
    assert [float(row["reward"]) for row in rows] == again.rewards.tolist()
    assert f"{again.mean_reward:.3f} ±" in capsys.readouterr().out
    assert "due within 500 pixels" in (tmp_path / "run/report.html").read_text()

    main(f"sweep {game} --alphas 0.9 0.1 0.5".split())
    hasty, middle, patient = json.loads((tmp_path / "out/sweep/sweep.json").read_text())["runs"]
    aside = {"vs_best": None, "fitted_on": None}
    assert middle["policies"][0] | aside == record["policies"][0] | aside
    for early, late in zip(hasty["policies"], patient["policies"], strict=True):
        assert early["mean_revealed"] < late["mean_revealed"]
