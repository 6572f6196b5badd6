"""Rewards and deadlines, by hand."""

import gymnasium as gym
import numpy as np
import pytest
from toys import by_hand, given

from revealgym.benchmarks import evaluate, hindsight
from revealgym.errors import RevealError
from revealgym.game import Game, make_game
from revealgym.policies import FixedK, Stream, calibrate_accuracy, shipped_policy
from revealgym.rewards import Cost, PixelsLeft
from revealgym.sb3 import make_vec_env


class Square:
    def pay(self, label, answer, seen, total):
        return np.where(label == answer, 1, -10 * label) - (seen / total) ** 2


@pytest.mark.parametrize(
    ("terms", "waits", "answer", "paid"),
    [
        ({"reward": PixelsLeft(0.5, -200)}, 3, 1, 4.5),
        ({"reward": PixelsLeft(0.5, -200)}, 1, 0, -200),
        ({"reward": PixelsLeft(0.5)}, 6, 1, 3),
        ({"reward": {"kind": "cost", "alpha": 0.8}}, 3, 1, -0.1),
        ({"reward": Cost(0.8, errors=2)}, 0, 0, -1.6),
        ({"reward": Cost(0.8, delay="exponential")}, 3, 1, -2),
        # At 27% for class 1, missing it is the greater danger.
        ({"reward": Cost(errors=[[np.nan, 1], [3, 99]])}, 0, 1, 0),
        ({"reward": Cost(errors=[[0, 1], [2, 0]])}, 0, 0, -1),
        ({"reward": PixelsLeft(wrong=[[0, 0], [-20, 0]])}, 1, 1, 5),
        ({"reward": Square()}, 1, 1, 1 - 1 / 36),
        ({"deadline": 4}, 6, 1, 2),
        ({"deadline": 5, "pixels_per_step": 3}, 6, 1, 3),
        ({"deadline": 99}, 6, 1, 0),
    ],
)
def test_every_form_pays_and_answers_as_the_reward_says(terms, waits, answer, paid):
    keywords, actions = by_hand() | terms, [0] * waits + [1]
    env, envs, venv = (
        gym.make("PixelReveal-v0", **keywords),
        gym.make_vec("PixelReveal-v0", 1, **keywords),
        make_vec_env(**keywords),
    )
    env.reset(options={"index": 0})
    envs.reset(options={"index": 0})
    venv.set_options({"index": 0})
    venv.reset()
    _, reward, _, truncated, info = next(step for step in map(env.step, actions) if step[2])
    assert (info["prediction"], reward, truncated) == (answer, pytest.approx(paid), False)
    _, rewards, _, _, infos = next(s for s in (envs.step([a]) for a in actions) if s[2][0])
    assert (infos["prediction"][0], rewards[0]) == (answer, pytest.approx(paid))
    _, rewards, _, infos = next(s for s in (venv.step(np.array([a])) for a in actions) if s[2][0])
    assert (infos[0]["prediction"], rewards[0]) == (answer, pytest.approx(paid))
    result = evaluate(FixedK(waits), **keywords)
    assert (result.predictions[0], result.rewards[0]) == (answer, pytest.approx(paid))
    stream = Stream(FixedK(waits), **keywords)
    assert (stream.feed(env.game.examples[0]), stream.revealed) == (answer, info["revealed"])


def test_no_choice_of_patch_passes_a_deadline():
    env = gym.make("PatchReveal-v0", patch=2, deadline=5, **by_hand())
    for action, seen in ((2, 4), (3, 2)):  # after either, the other patch would make 6
        env.reset()
        *_, ended, _, info = env.step(action)
        assert (ended, info["revealed"]) == (True, seen)


def test_the_oracle_follows_the_reward():
    data = given([[0, 1], [0, 1], [0, 1], [1, 0], [1, 0]])
    stops = [hindsight(Game(dataset=data, reward=Cost(alpha))).revealed[0] for alpha in (0.4, 0.5)]
    assert stops == [0, 3]
    assert hindsight(Game(dataset=data, deadline=2)).rewards.tolist() == [0]


def test_another_reward_shares_the_traces_and_no_shipped_agent():
    usual = make_game("RowReveal-v0")
    for terms in ({"reward": Cost()}, {"deadline": 200}):
        other = make_game("RowReveal-v0", **terms)
        assert other.store is usual.store
        assert shipped_policy("ppo", other) is None
        with pytest.warns(UserWarning, match=f"its {next(iter(terms))} is"):
            evaluate(shipped_policy("ppo", usual), "RowReveal-v0", limit=4, **terms)
    assert shipped_policy("ppo", make_game("RowReveal-v0", reward=PixelsLeft(1, 0))) is not None


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        (
            {"reward": {"kind": "cost", "errors": np.ones((3, 3))}},
            "3 × 3 matrix, for a game of 2",
        ),
        ({"reward": {"kind": "cost", "errors": [1, 2]}}, "square matrix"),
        ({"reward": {"kind": "cost", "errors": [[0, np.nan], [1, 0]]}}, "NaN"),
        ({"reward": {"kind": "cost", "errors": -1}}, "none may be negative"),
        ({"reward": {"kind": "pixels-left", "wrong": np.nan}}, "must be finite"),
        ({"reward": {"kind": "cost", "alpha": 1.5}}, "alpha must be a number from 0 to 1"),
        ({"reward": {"kind": "cost", "aplha": 1}}, "unknown key of a cost reward 'aplha'"),
        ({"reward": {"alpha": 1}}, "unknown kind of reward None"),
        ({"reward": Cost}, "a reward is an object"),
        ({"reward": type("If", (), {"pay": lambda s, a, b, c, d: 1 if a == b else 0})()}, "arrays"),
        ({"deadline": 2, "pixels_per_step": 3}, "deadline of 2 allows no step"),
        ({"deadline": 0.5}, "deadline must be an integer"),
    ],
)
def test_bad_terms_name_their_cause(terms, message):
    with pytest.raises(RevealError, match=message):
        Game(**by_hand(), **terms)


def test_an_accuracy_target_by_hand():
    unsure_then_right = [[0.4, 0.6], [0.9, 0.1], [0.9, 0.1]]
    game = Game(dataset=given(*[unsure_then_right] * 29))
    assert calibrate_accuracy(game, 0.9).threshold == 0.605  # 0.9 ** 29 is just under 0.05
    with pytest.raises(RevealError, match=r"0\.91 cannot be met.*certifies 0\.901 at most"):
        calibrate_accuracy(game, 0.91)
