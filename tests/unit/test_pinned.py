"""What a published figure means: an id with a named classifier plays these episodes for good."""

import gymnasium as gym
import pytest

from revealgym._support.files import sha256
from revealgym.classifiers import load_classifier
from revealgym.data import SPLITS, load_dataset

FIRST_CLASSIFIERS = {
    "PixelReveal-v0": "causal",
    "RowReveal-v0": "causal",
    "PatchReveal-v0": "patch",
}
# (id, split, seed, waits or actions): (index, prediction, label, reward), probabilities, features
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
    ("PatchReveal-v0", "train", 6, (26, 12, 40)): (
        (3560, 5, 5, 736.0),
        [0.0, 0.0, 0.0, 0.0, 0.0, 0.998, 0.0, 0.0001, 0.0006, 0.0013],
        [0.0612, 0.998, 0.9967, 0.0069, 0.0408, 0.7143],
    ),
    ("PatchReveal-v0", "test", 7, (0, 19, 19, 33, 47)): (
        (9449, 4, 2, 0.0),
        [0.0759, 0.0016, 0.0507, 0.1723, 0.53, 0.0002, 0.0849, 0.0002, 0.0817, 0.0024],
        [0.102, 0.53, 0.3577, 0.6205, 0.0408, 0.8571],
    ),
    ("SeriesReveal-v0", "train", 8, 6): (
        (345, 1, 1, -0.15234375),
        [0.0014, 0.9932, 0.0055],
        [0.3047, 0.9932, 0.9877, 0.0404, 0.1484, 0.0],
    ),
    ("SeriesReveal-v0", "test", 9, 8): (
        (379, 2, 2, -0.203125),
        [0.0851, 0.0025, 0.9123],
        [0.4062, 0.9123, 0.8272, 0.2808, 0.2031, 0.0],
    ),
}


@pytest.mark.parametrize("episode", EPISODES, ids=str)
def test_pinned_episodes(episode):
    env_id, split, seed, moves = episode
    outcome, probabilities, features = EPISODES[episode]
    env = gym.make(env_id, split=split, classifier=FIRST_CLASSIFIERS.get(env_id))
    env.reset(seed=seed)
    actions = [0] * moves if isinstance(moves, int) else moves
    *_, (observation, reward, _, _, info) = (env.step(action) for action in [*actions, 1])
    assert (info["index"], info["prediction"], info["label"], reward) == outcome
    shown = [*observation[: len(probabilities)], *observation[-6:]]
    # The series' classifier is fitted on the spot, so its rounding depends on the machine.
    tolerance = 1e-3 if env_id == "SeriesReveal-v0" else 1e-4
    assert shown == pytest.approx(probabilities + features, abs=tolerance)


def test_pinned_images_and_weights():
    arrays = [array for split in SPLITS for array in load_dataset().split(split)]
    assert sha256(*arrays)[:16] == "ed5a66fa3a62f672"
    assert load_classifier("causal").identity.sha256[:16] == "a789070632e770ae"
    assert load_classifier("patch").identity.sha256[:16] == "8e3dde2e9ff81774"


def test_pinned_series():
    series, labels = load_dataset("cylinder-bell-funnel").split("test")
    assert (series.shape, labels[:8].tolist()) == ((900, 1, 128), [1, 1, 2, 1, 2, 1, 2, 2])
    assert series[-1, 0, -3:].tolist() == pytest.approx([0.60353, 0.48361, -1.76177], abs=1e-5)
