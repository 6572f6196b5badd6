"""A kind of input needs one module, words.py, and one line in the table of ids."""

import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import words
from gymnasium.utils.env_checker import check_env
from toys import play_episode

from revealgym import ids
from revealgym.benchmarks import evaluate
from revealgym.benchmarks.cli import main
from revealgym.game import make_game
from revealgym.policies import FixedK, FixedOrder, Stream, fit_backward_induction

NOTES = "NoteReveal-v0"


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(ids.IDS, NOTES, words.LINE)
    ids.register(NOTES)
    yield
    del gym.registry[NOTES]


def test_a_game_by_hand():
    env = gym.make(NOTES, render_mode="ansi")
    check_env(env.unwrapped)
    env.reset(options={"index": 0})
    note, label = env.game.examples[0], env.game.labels[0]
    observation, *_, info = [env.step(action) for action in (2 + 3, 0, 0)][-1]
    assert observation[1] == pytest.approx(1 / (1 + 3.0 ** -note[[3, 0, 1]].sum()))
    assert (info["revealed"], info["action_mask"].tolist()) == (1.8, [1, 1, 0, 0, 1, 0, 1])
    assert "1.8 of 2.5 cents" in env.render()
    is_wrong = (note[[3, 0, 1]].sum() > 0) != label
    assert env.step(1)[1] == pytest.approx(-0.5 * 1.8 / 2.5 - 0.5 * is_wrong)


def test_rounding_moves_neither_a_deadline_nor_a_stop():
    assert evaluate(FixedK(9), NOTES, steps=5, deadline=0.3).revealed == pytest.approx(0.3)
    policy = fit_backward_induction(make_game(NOTES, steps=5))
    observations = make_game(NOTES, steps=5).traces([0])[0]
    policy.reset(make_game(NOTES, steps=5).rules, 6)
    assert policy.rows_for(observations).tolist() == [0, 1, 2, 3, 4, 5]


def test_the_harness_the_environment_and_a_stream_agree():
    policy, env = FixedOrder([4, 2, 0, 1, 3], threshold=0.85), gym.make(NOTES, split="test")
    expected, stream = evaluate(policy, NOTES), Stream(policy, NOTES)
    assert len(set(expected.revealed)) > 2
    for index, note in enumerate(env.game.examples):
        assert play_episode(env, policy, index)[0] == expected.rewards[index]
        stream.reset()
        while stream.answer == "wait":
            stream.feed(note[stream.wanted])
        assert (stream.answer, stream.revealed) == (
            expected.predictions[index],
            expected.revealed[index],
        )


@pytest.mark.slow
def test_the_commands_take_it(capsys):
    main(f"train-agent --env {NOTES} --total-steps 2000 --n-envs 16 --out agent".split())
    main(f"benchmark --env {NOTES} --policies fixed-k best-order --policy agent".split())
    assert "77 test notes" in capsys.readouterr().out
    rows = json.loads(Path("out/benchmark/results.json").read_text())["policies"]
    assert np.max([row["mean_reward"] for row in rows]) > -0.2  # a guess at once costs 0.25
    assert "cents seen" in Path("out/benchmark/report.html").read_text()
