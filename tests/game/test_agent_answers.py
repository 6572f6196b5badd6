"""With agent_answers, an action names the class, and the agent is paid for that answer."""

import gymnasium as gym
import numpy as np
import pytest
from toys import by_hand

from revealgym import ENV_IDS
from revealgym.benchmarks import benchmark, evaluate, hindsight
from revealgym.errors import RevealError
from revealgym.game import make_game
from revealgym.observations import FRACTION
from revealgym.policies import Stream, calibrate_risk, shipped_policy
from revealgym.sb3 import make_vec_env


def test_a_game_by_hand():
    """After one pixel the classifier says 0, and the label is 1."""
    env = gym.make("PixelReveal-v0", agent_answers=True, **by_hand())
    assert env.action_space == gym.spaces.Discrete(4)
    for action, answer, pay in (1, 0, 0), (2, 0, 0), (3, 1, 5):
        env.reset(options={"index": 0})
        env.step(0)
        _, reward, ended, _, info = env.step(action)
        assert (reward, ended, info["prediction"], info["is_success"]) == (
            pay,
            True,
            answer,
            answer,
        )


@pytest.mark.parametrize("env_id", ENV_IDS)
@pytest.mark.slow
def test_every_form_pays_the_named_class(env_id):
    keywords = {"split": "val", "agent_answers": True}
    env = gym.make(env_id, **keywords)
    game, rules = env.unwrapped.game, env.unwrapped.rules
    answer, name_it = rules.classes - 1, rules.actions - 1
    expected = rules.pay(game.labels[:20], answer, rules.revealed[1]).tolist()

    def policy(observations):
        return np.where(observations[:, rules.observation_size + FRACTION] > 0, name_it, 0)

    result = evaluate(policy, env_id, limit=20, **keywords)
    assert (result.rewards.tolist(), set(result.predictions)) == (expected, {answer})
    for index in range(20):
        env.reset(options={"index": index})
        env.step(0)
        assert env.step(name_it)[1] == expected[index]
    native, sb3 = gym.make_vec(env_id, 20, **keywords), make_vec_env(env_id, 20, **keywords)
    native.reset(options={"index": np.arange(20)})
    sb3.set_options([{"index": index} for index in range(20)])
    sb3.reset()
    for venv in native, sb3:
        venv.step(np.zeros(20, int))
        assert venv.action_masks()[:, rules.first_answer :].all()
        assert venv.step(np.full(20, name_it))[1] == pytest.approx(expected)

    stream = Stream(policy, env_id, agent_answers=True)
    stream.feed(game.examples[0][stream.wanted] if rules.picks else game.examples[0])
    assert (stream.answer, stream.revealed) == (answer, rules.revealed[1])


@pytest.mark.parametrize("env_id", ["RowReveal-v0", "PatchReveal-v0", "TableReveal-v0"])
def test_an_existing_agent_plays_the_same_game(env_id):
    agent = shipped_policy("ppo", make_game(env_id, agent_answers=True))
    usual, wider = (
        evaluate(agent, env_id, "val", limit=50, agent_answers=a) for a in (False, True)
    )
    assert usual.rewards.tolist() == wider.rewards.tolist()


def test_the_fit_split_is_for_learning_and_never_for_a_score(few):
    keywords = {"dataset": few, "split": "fit", "agent_answers": True, "observation": "input"}
    env = gym.make("RowReveal-v0", **keywords)
    env.reset(options={"index": 3})
    assert (env.step(0)[0]["image"][0, 0] == few.split("fit")[0][3, 0]).all()
    game = env.unwrapped.game
    for work in hindsight, calibrate_risk, benchmark, lambda game: evaluate(np.zeros_like, game):
        with pytest.raises(RevealError, match='trained on the split "fit"'):
            work(game)
