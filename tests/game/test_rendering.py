import gymnasium as gym
import numpy as np
import pytest
from matplotlib import pyplot as plt
from toys import by_hand, given

from revealgym.data import from_arrays
from revealgym.rendering import picture
from revealgym.sb3 import make_vec_env


def after(actions, mode, **keywords):
    env = gym.make("PixelReveal-v0", render_mode=mode, **keywords)
    env.reset(options={"index": 0})
    for action in actions:
        env.step(action)
    return env


def test_text_shows_the_mask_the_classes_and_the_stake():
    assert after([0, 0, 0], "ansi", **by_hand()).render().splitlines() == [
        "|  @@@@|  0             27% ###",
        "|//////| >1             73% #######",
        "3 of 6 pixels; at stake: 3",
    ]
    assert after([1], "ansi", **by_hand()).render().endswith("0: wrong (truth: 1), reward 0\n")


def test_a_frame_marks_exactly_the_masked_pixels():
    frame = after([0] * 100, "rgb_array").render()
    centres = picture.MARGIN + 5 + 10 * np.arange(28)
    cells = frame[np.ix_(centres, centres)].reshape(784, 3)
    assert (np.ptp(cells, axis=1) > 0).tolist() == [False] * 100 + [True] * 684
    assert (cells[:100, 0] == after([], None).game.examples[0].flat[:100]).all()


def test_the_window_follows_each_step_and_closes():
    env = after([0] * 30, "human")
    (shown,) = plt.gcf().images
    assert (shown.get_array() == after([0] * 30, "rgb_array").render()).all()
    env.close()
    assert not plt.get_fignums()


def test_names_cannot_control_the_terminal():
    data = from_arrays(np.zeros((40, 2, 2)), ["\x1b[2Ja", "b"] * 20)
    assert "?[2Ja" in after([], "ansi", dataset=data, classifier=by_hand()["classifier"]).render()


def test_vector_environments_and_traces_render():
    keywords = {"render_mode": "rgb_array", "dataset": given([[0.5, 0.5], [0.1, 0.9], [0, 1]])}
    envs, venv = gym.make_vec("PixelReveal-v0", 2, **keywords), make_vec_env(n_envs=2, **keywords)
    with pytest.raises(gym.error.ResetNeeded):
        envs.render()
    envs.reset()
    venv.reset()
    assert (np.concatenate(envs.render()) == venv.render()).all()
