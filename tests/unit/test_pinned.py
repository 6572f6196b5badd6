"""What -v0 means. If one of these must change, register a -v1 and leave them as they are."""

import gymnasium as gym
import pytest

from revealgym._support.files import sha256
from revealgym.classifiers import load_classifier
from revealgym.data import SPLITS, load_dataset

# (id, split, seed, waits): (index, prediction, label, reward), probabilities, features
EPISODES = {
    ("PixelReveal-v0", "train", 0, 60): (
        (6804, 7, 5, 0),
        [0.0026, 0.0004, 0.0021, 0.0008, 0.0017, 0.2788, 0.0068, 0.3139, 0.145, 0.2478],
        [0.0765, 0.3139, 0.0351, 0.6202, 0.0472, 0.1429],
    ),
    ("PixelReveal-v0", "val", 1, 200): (
        (946, 7, 7, 584),
        [0.0004, 0.0, 0.0003, 0.0002, 0.0002, 0.3919, 0.0007, 0.5524, 0.023, 0.0309],
        [0.2551, 0.5524, 0.1604, 0.3924, 0.2258, 0.1429],
    ),
    ("PixelReveal-v0", "test", 2, 131): (
        (8375, 0, 0, 653),
        [0.9663, 0.0, 0.0037, 0.0029, 0.0002, 0.0, 0.0269, 0.0, 0.0, 0.0],
        [0.1671, 0.9663, 0.9394, 0.074, 0.0842, 0.6786],
    ),
    ("RowReveal-v0", "train", 3, 2): (
        (6492, 7, 8, 0),
        [0.0027, 0.0004, 0.0021, 0.0007, 0.0018, 0.2732, 0.0063, 0.3113, 0.1517, 0.2498],
        [0.0714, 0.3113, 0.038, 0.6213, 0.0357, 0.0],
    ),
    ("RowReveal-v0", "val", 4, 9): (
        (1452, 9, 9, 532),
        [0.0, 0.0001, 0.0, 0.0, 0.0, 0.0167, 0.0, 0.0021, 0.0, 0.9811],
        [0.3214, 0.9811, 0.9645, 0.0439, 0.1071, 0.0],
    ),
    ("RowReveal-v0", "test", 5, 5): (
        (6707, 9, 9, 644),
        [0.0001, 0.0, 0.0, 0.0001, 0.0001, 0.0335, 0.0001, 0.0546, 0.0006, 0.9111],
        [0.1786, 0.9111, 0.8565, 0.1584, 0.0357, 0.0],
    ),
}


@pytest.mark.parametrize("episode", EPISODES, ids=str)
def test_pinned_episodes(episode):
    env_id, split, seed, waits = episode
    outcome, probabilities, features = EPISODES[episode]
    env = gym.make(env_id, split=split)
    env.reset(seed=seed)
    *_, (observation, reward, _, _, info) = (env.step(action) for action in [0] * waits + [1])
    assert (info["index"], info["prediction"], info["label"], reward) == outcome
    assert observation == pytest.approx(probabilities + features, abs=1e-4)


def test_pinned_images_and_weights():
    arrays = [array for split in SPLITS for array in load_dataset().split(split)]
    assert sha256(*arrays)[:16] == "ed5a66fa3a62f672"
    assert load_classifier().identity.sha256[:16] == "a789070632e770ae"
