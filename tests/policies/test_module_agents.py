"""An agent from elsewhere is played as it was trained, or is refused with the remedy."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize
from torch import nn

from revealgym.benchmarks import evaluate
from revealgym.errors import RevealError
from revealgym.policies import FixedK, as_policy
from revealgym.sb3 import make_vec_env

TABLE = "TableReveal-v0"


class Recurrent(nn.Module):
    def forward(self, seen, state=None):
        return seen[:, :2], seen[:, :1]


class ValueFirst(nn.Module):
    def forward(self, seen):
        return seen[:, :1], seen[:, :2]


@pytest.mark.parametrize(("module", "cause"), [(Recurrent, "state"), (ValueFirst, "a value")])
def test_a_tuple_that_would_be_misread_is_refused(module, cause):
    with pytest.raises(RevealError, match=cause):
        evaluate(module(), TABLE, limit=5)


class LikesTheLastTests(nn.Module):
    """It commits once the last two show, if those are then masked."""

    def forward(self, seen):
        logits = torch.zeros(len(seen), 14)
        logits[:, [13, 12, 1]] = torch.tensor([3.0, 2, 1])
        return logits, seen[:, 0]


@pytest.mark.filterwarnings("ignore:.*never to commit")
def test_a_module_that_asks_for_a_masked_unit_must_say_how_it_was_trained():
    with pytest.raises(RevealError, match="masks=True"):
        evaluate(LikesTheLastTests(), TABLE, limit=5)
    for masks, bought in (True, 2), (False, 12):
        result = evaluate(as_policy(LikesTheLastTests(), masks=masks), TABLE, limit=5)
        assert (result.taken > 0).sum(1).tolist() == [bought] * 5


def test_a_normaliser_that_has_seen_nothing_is_refused():
    with pytest.raises(RevealError, match="has seen nothing"):
        evaluate(PPO("MlpPolicy", VecNormalize(make_vec_env(TABLE))), TABLE, limit=5)


@pytest.mark.filterwarnings("ignore:.*never to commit")
def test_a_models_predict_method_stands_for_the_model():
    model = PPO("MlpPolicy", TABLE, seed=0)
    own, by_method = (evaluate(each, TABLE, limit=20).rewards for each in (model, model.predict))
    np.testing.assert_array_equal(own, by_method)
    with pytest.raises(RevealError, match="the model itself"):
        evaluate(lambda seen: model.predict(seen), TABLE, limit=5)


@pytest.mark.parametrize(("mode", "frame"), [("rgb_array", np.ndarray), ("ansi", str)])
def test_a_wrapper_may_read_frames(mode, frame):
    frames = []

    class Watching(gym.ObservationWrapper):
        def observation(self, observation):
            frames.append(self.render())
            return observation

    evaluate(FixedK(28), "RowReveal-v0", limit=2, wrappers=[Watching], render_mode=mode)
    assert {type(each) for each in frames} == {frame}
