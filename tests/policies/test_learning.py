"""Each learner on a game whose optimum is known by dynamic programming."""

import json

import numpy as np
import pytest
import torch
from scipy.special import softmax
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from toys import Coins, given

from revealgym.benchmarks import evaluate
from revealgym.data import from_traces
from revealgym.errors import RevealError
from revealgym.game import Game, make_game
from revealgym.policies import (
    DirectConfig,
    FixedK,
    calibrate_fixed_k,
    calibrate_risk,
    fit_backward_induction,
    fit_direct,
    load_policy,
)
from revealgym.policies.agents import AgentConfig, train_agent
from revealgym.policies.agents.shaping import ShapedVecEnv
from revealgym.policies.methods import risk
from revealgym.policies.methods.direct import expected_reward
from revealgym.policies.methods.network import Standardiser
from revealgym.sb3 import RevealVecEnv

COINS = Coins()
GAME = Game(dataset=COINS.data)


def share_of_the_gap(policy):
    """0 at the best fixed k, and 1 at the optimum."""
    fixed = COINS.value(calibrate_fixed_k(GAME))
    assert COINS.optimum() > fixed + 1
    return (COINS.value(policy) - fixed) / (COINS.optimum() - fixed)


def test_backward_induction_is_exact_without_label_noise():
    assert share_of_the_gap(fit_backward_induction(GAME, smoothing=1)) == pytest.approx(1, abs=0.01)
    assert 0.85 < share_of_the_gap(fit_backward_induction(GAME, smoothing=0)) < 1.0001


@pytest.mark.slow
def test_the_direct_rule_nears_the_optimum():
    policy = fit_direct(GAME, config=DirectConfig(networks=2, updates=300, smoothing=1))
    assert 0.9 < share_of_the_gap(policy) < 1.0001


def test_the_expected_reward_by_hand():
    chances, payoff = torch.tensor([0.5, 0.2, 0.5]), torch.tensor([10.0, 20.0, 5.0])
    assert expected_reward(chances.logit(), payoff) == pytest.approx(5 + 0.1 * 20 + 0.2 * 5)


@pytest.mark.parametrize(("algo", "steps"), [("ppo", 300_000), ("dqn", 200_000)])
@pytest.mark.slow
def test_agents_near_the_optimum(algo, steps, tmp_path):
    config = AgentConfig(algo, total_steps=steps, n_envs=64, evaluations=4)
    policy = train_agent(tmp_path, GAME, config)
    assert 0.85 < share_of_the_gap(policy) < 1.0001
    curve = json.loads((tmp_path / "curve.json").read_text())["curve"]
    on_val = evaluate(policy, split="val", dataset=COINS.data).mean_reward
    assert on_val == max(point["val_reward"] for point in curve)


@pytest.mark.slow
def test_ppo_with_no_aids_finds_a_known_best_stop(tmp_path):
    game = Game(dataset=given([[0.4, 0.6]] * 3 + [[0.6, 0.4]] * 8))
    aids = {"smoothing": 0, "shaping": False, "start_bias": 0, "standardise": False}
    config = AgentConfig(total_steps=40_000, n_envs=16, batch_size=256, **aids)
    assert evaluate(train_agent(tmp_path, game, config), dataset=game.dataset).rewards == [7]


@pytest.mark.parametrize(
    ("smoothing", "shaping", "expected"),
    [(0, False, [0, 0, 4]), (0.5, False, [0, 0, 3.5]), (1, True, [0.5, -1.5, 0])],
)
def test_training_aids_by_hand(smoothing, shaping, expected):
    game = Game(dataset=given([[0.5, 0.5], [0.75, 0.25], [0.75, 0.25], [1, 0], [1, 0]]))
    standardiser = Standardiser.of_game(game)
    venv = ShapedVecEnv(
        RevealVecEnv(game, 1), standardiser, smoothing=smoothing, shaping=shaping, scale=2
    )
    venv.reset()
    assert [venv.step(np.array([action]))[1][0] for action in (0, 0, 1)] == expected


@pytest.mark.parametrize("algo", ["ppo", "dqn"])
@pytest.mark.slow
def test_an_interrupted_run_resumes_and_logs(algo, tmp_path):
    def interrupt(line):
        if line.startswith("step 4,"):
            raise KeyboardInterrupt

    config, lines = AgentConfig(algo, total_steps=8192, n_envs=32, evaluations=4), []
    with pytest.raises(KeyboardInterrupt):
        train_agent(tmp_path, GAME, config, report=interrupt)
    train_agent(tmp_path, GAME, config, tensorboard=True, report=lines.append)
    assert lines[0] == "resuming at step 4,096"
    curve = json.loads((tmp_path / "curve.json").read_text())["curve"]
    assert [point["steps"] for point in curve] == [2048, 4096, 6144, 8192]
    logged = EventAccumulator(str(tmp_path)).Reload().Scalars("val/reward")
    assert [event.step for event in logged] == [6144, 8192]
    with pytest.raises(RevealError, match="already holds an agent"):
        train_agent(tmp_path, GAME, config)
    with pytest.raises(RevealError, match=r"another game .*pixels_per_step is 1, not 2"):
        load_policy(tmp_path, GAME.on("test", pixels_per_step=2))


def test_the_binomial_bound_by_hand():
    def level(*failures, images):
        return risk.certified_level(np.arange(images)[:, None] < failures, alpha=0.1, delta=0.05)

    assert (level(0, images=28), level(0, images=29)) == (None, 0)  # 0.9 ** 29 < 0.05 < 0.9 ** 28
    assert level(0, 4, 5, 0, images=100) == 1  # P(at most 4) = 0.024, and P(at most 5) = 0.058
    assert calibrate_risk(GAME, limit=5) == FixedK(40)


def test_risk_control_finds_the_earliest_safe_threshold_of_the_exact_game():
    true_risk = COINS.weights @ risk.accuracy_gaps(GAME.on("test"))
    safest_early = risk.LEVELS[true_risk <= 0.09].min()
    assert calibrate_risk(GAME, alpha=0.09).threshold == safest_early < 0.9


@pytest.mark.slow
def test_the_guarantee_holds_over_repeated_random_splits_of_real_images():
    gaps, random = risk.accuracy_gaps(Game(unit="row")), np.random.default_rng(0)
    true_risk = gaps.mean(0)  # of the population that each calibration set is drawn from
    draws = [gaps[random.choice(len(gaps), 500, replace=False)] for _ in range(400)]
    risks = true_risk[[risk.certified_level(draw, alpha=0.1, delta=0.1) for draw in draws]]
    naive = true_risk[[np.flatnonzero(draw.mean(0) <= 0.1)[-1] for draw in draws]]
    assert (risks > 0.1).mean() <= 0.1 < (naive > 0.1).mean()
    assert risks.mean() > 0.07


def test_backward_induction_still_learns_among_very_many_classes():
    random = np.random.default_rng(0)
    labels = np.arange(1500) % 150
    evidence = random.normal(size=(1500, 13, 150))
    evidence[np.arange(1500), :, labels] += 2.5
    evidence[:, 0] = 0
    traces = softmax(2.5 * evidence.cumsum(1), axis=2)
    game = make_game(dataset=from_traces(traces, labels))
    learnt, fixed = (
        evaluate(fit(game), game, "test").mean_reward
        for fit in (fit_backward_induction, calibrate_fixed_k)
    )
    assert learnt > fixed + 0.3
