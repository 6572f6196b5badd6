"""The single environment's fast path equals the core."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from hypothesis import given
from hypothesis import strategies as st
from toys import by_hand

from revealgym.actions import COMMIT, WAIT
from revealgym.episodes import pick
from revealgym.game import make_game

DEAR = {"kind": "cost", "errors": (np.arange(100).reshape(10, 10) % 7).tolist()}
GAMES = [
    ("SeriesReveal-v0", {"dataset": None, "deadline": 100}),
    ("RowReveal-v0", {"reward": DEAR, "deadline": 300}),
    ("PatchReveal-v0", {"patch": 12, "classifier": "masked", "reward": DEAR, "deadline": 400}),
    ("PixelReveal-v0", {"pixels_per_step": 100}),
    ("RowReveal-v0", {"observation": "image"}),
    ("PatchReveal-v0", {"order": "centre-out"}),
    ("PatchReveal-v0", {"patch": 12, "classifier": "masked", "observation": "image"}),
]


@pytest.mark.parametrize(("env_id", "keywords"), GAMES)
@given(index=st.integers(0, 47), seed=st.integers(0, 999), patience=st.sampled_from([0.8, 1.0]))
@pytest.mark.slow
def test_the_single_environment_equals_the_core(env_id, keywords, few, index, seed, patience):
    env, random = gym.make(env_id, **{"dataset": few} | keywords), np.random.default_rng(seed)
    core, moves = env.game.episodes_on([index]), np.delete(range(env.action_space.n), COMMIT)
    (observation, info), reward, ended = env.reset(options={"index": index}), 0, False
    while True:
        rewards, infos = core.outcome()
        assert data_equivalence(observation, pick(core.observe(), 0))
        assert info.keys() == infos.keys()
        assert all(np.array_equal(info[key], infos[key][0]) for key in info)
        assert (reward, ended) == (rewards[0], core.state.ended[0])
        if ended:
            break
        action = random.choice(moves) if random.random() < patience else COMMIT
        core.step([action])
        observation, reward, ended, _, info = env.step(action)


def test_an_ended_episode_stays_as_it_is():
    episodes = make_game(**by_hand()).episodes_on([0, 0])
    for actions in [[WAIT, WAIT]] * 3 + [[COMMIT, WAIT]] + [[WAIT, WAIT]] * 5:
        episodes.step(actions)
    rewards, info = episodes.outcome()
    assert (rewards.tolist(), info["revealed"].tolist()) == ([3, 0], [3, 6])


def test_a_game_knows_its_id():
    assert gym.make("RowReveal-v0").game.on("val").env_id == "RowReveal-v0"
