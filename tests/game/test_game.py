"""Games played by hand, with exact values."""

import math

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from toys import by_hand, given

from revealgym.errors import RevealError
from revealgym.observations import COLUMN, ENTROPY, FRACTION, HELD, MARGIN, TOP


def play(actions, index=0, env_id="PixelReveal-v0", **keywords):
    env = gym.make(env_id, **by_hand() | keywords)
    env.reset(options={"index": index})
    return [env.step(action) for action in actions]


@pytest.mark.parametrize(("waits", "reward"), [(0, 0), (1, 0), (2, 0), (3, 3), (4, 2), (5, 1)])
def test_a_right_commit_pays_the_masked_pixels(waits, reward):
    *earlier, (_, paid, terminated, truncated, info) = play([0] * waits + [1])
    assert [step[1:4] for step in earlier] == [(0, False, False)] * waits
    assert (paid, terminated, truncated) == (reward, True, False)
    right = reward > 0
    assert info == {
        "index": 0,
        "revealed": waits,
        "prediction": right,
        "label": 1,
        "is_success": right,
    }


def test_a_right_commit_before_any_pixel_pays_them_all():
    env = gym.make("PixelReveal-v0", dataset=given([[0.6, 0.4]] * 5))
    env.reset()
    assert env.step(1)[1] == 4


def test_a_tie_goes_to_the_lowest_class():
    observation, *_, info = play([0, 0])[-1]
    assert (observation[0], observation[1], info["prediction"]) == (0.5, 0.5, 0)


def test_the_last_wait_terminates_with_no_reward_and_the_final_prediction():
    *earlier, last = play([0] * 6)
    assert [step[4]["label"] for step in earlier] == [-1] * 5
    assert not any(step[4]["is_success"] for step in earlier)
    assert last[1:4] == (0, True, False)
    assert last[4] == {"index": 0, "revealed": 6, "prediction": 1, "label": 1, "is_success": True}


def test_rows_pay_in_pixels():
    assert play([0, 1], env_id="RowReveal-v0")[-1][1] == 3


def test_the_last_step_may_be_partial():
    steps = play([0, 0], pixels_per_step=4)
    assert [(step[4]["revealed"], step[2]) for step in steps] == [(4, False), (6, True)]


def test_the_fill_is_what_the_classifier_reads_in_masked_pixels():
    assert [play([1], index=1, fill=fill)[0][1] for fill in (0.1, 0.2)] == [0, 6]


def test_features_of_the_past():
    observation = play([0] * 5)[-1][0]
    one = 1 / (1 + math.exp(-1))
    entropy = -(one * math.log2(one) + (1 - one) * math.log2(1 - one))
    expected = {1: one, FRACTION: 5 / 6, TOP: one, MARGIN: 2 * one - 1, ENTROPY: entropy}
    expected |= {HELD: 2 / 6, COLUMN: 2 / 3}
    assert observation[list(expected)] == pytest.approx(list(expected.values()))


def test_the_image_observation_shows_the_prefix_the_fill_and_the_mask():
    observation = play([0, 0], observation="image", fill=0.2)[-1][0]
    assert observation["image"].tolist() == [[[0, 255, 51], [51, 51, 51]]]
    assert observation["mask"].tolist() == [[[0, 0, 1], [1, 1, 1]]]


def test_steps_outside_an_episode_are_errors():
    env = gym.make("PixelReveal-v0", **by_hand())
    with pytest.raises(ResetNeeded, match="before step"):
        env.step(0)
    env.reset()
    env.step(np.array(1))
    with pytest.raises(ResetNeeded, match="has ended"):
        env.step(0)


@pytest.mark.parametrize("action", [2, -1, 0.5, "wait", None, [[0]], np.array([1, 0]), 2**70])
def test_an_invalid_action_is_an_error_and_changes_nothing(action):
    env = gym.make("PixelReveal-v0", **by_hand())
    env.reset()
    with pytest.raises(RevealError, match="action"):
        env.step(action)
    assert env.step(0)[4]["revealed"] == 1


@pytest.mark.parametrize("index", [-1, 2, 0.5, "0", True])
def test_an_index_out_of_range_is_an_error(index):
    with pytest.raises(RevealError, match="index must be an integer from 0 to 1"):
        play([], index=index)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"split": "dev"}, "unknown split 'dev': choose from"),
        ({"observation": "pixels"}, "unknown observation"),
        ({"pixels_per_step": 785}, "from 1 to 784"),
        ({"pixels_per_step": 0}, "from 1 to 784"),
        ({"fill": 0.0}, "never reads masked pixels"),
        ({"classifier": "plain", "fill": 2}, "fill must be a number from 0 to 1"),
        ({"classifier": "resnet"}, "neither a path nor one of robust"),
        ({"dataset": "mnist"}, "neither 'fashion-mnist' nor a path"),
        ({"device": "cuda:99"}, "needs a CUDA GPU"),
        ({"device": "tpu"}, "unknown device"),
    ],
)
def test_bad_keywords_name_their_cause(keywords, message):
    with pytest.raises(RevealError, match=message):
        gym.make("PixelReveal-v0", **keywords)
