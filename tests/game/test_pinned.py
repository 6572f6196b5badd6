"""What a published figure means: each id plays these episodes for good. Never edit a value."""

import gymnasium as gym
import numpy as np
import pytest

from revealgym import ENV_IDS
from revealgym._support.files import sha256
from revealgym.classifiers import load_classifier
from revealgym.data import SPLITS, load_dataset

FIRST_CLASSIFIERS = {
    "PixelReveal-v0": "causal",
    "RowReveal-v0": "causal",
    "PatchReveal-v0": "patch",
}
# (id, split, seed, waits or actions): (index, prediction, label, reward), probabilities, features
BEHIND_THE_FIRST_CLASSIFIERS = {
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
}
OF_THE_IDS = {
    ("PixelReveal-v0", "train", 10, 90): (
        (6212, 7, 8, 0.0),
        [0.0012, 0.0002, 0.0011, 0.0006, 0.0008, 0.274, 0.0029, 0.3652, 0.1273, 0.2268],
        [0.1148, 0.3652, 0.0912, 0.5928, 0.088, 0.2143],
    ),
    ("PixelReveal-v0", "test", 11, 170): (
        (1338, 8, 8, 614.0),
        [0.0001, 0.0, 0.0001, 0.0, 0.0003, 0.0, 0.0002, 0.0, 0.9993, 0.0],
        [0.2168, 0.9993, 0.999, 0.0028, 0.1339, 0.0714],
    ),
    ("RowReveal-v0", "val", 12, 4): (
        (1225, 9, 9, 672.0),
        [0.0001, 0.0011, 0.0, 0.0001, 0.0, 0.0212, 0.0, 0.0005, 0.0, 0.977],
        [0.1429, 0.977, 0.9558, 0.0514, 0.1071, 0.0],
    ),
    ("RowReveal-v0", "test", 13, 7): (
        (8959, 3, 3, 588.0),
        [0.008, 0.0018, 0.0076, 0.9298, 0.0102, 0.0, 0.0425, 0.0, 0.0001, 0.0],
        [0.25, 0.9298, 0.8873, 0.1463, 0.2143, 0.0],
    ),
    ("PatchReveal-v0", "val", 14, (26, 12, 40)): (
        (300, 8, 8, 736.0),
        [0.0016, 0.0004, 0.0008, 0.0006, 0.0004, 0.0056, 0.0003, 0.0, 0.9902, 0.0001],
        [0.0612, 0.9902, 0.9846, 0.0299, 0.0204, 0.7143],
    ),
    ("PatchReveal-v0", "test", 15, (0, 19, 33)): (
        (9312, 9, 9, 736.0),
        [0.0001, 0.0, 0.0, 0.0002, 0.0001, 0.0021, 0.0001, 0.1079, 0.0003, 0.8892],
        [0.0612, 0.8892, 0.7813, 0.1582, 0.0408, 0.7143],
    ),
    ("TableReveal-v0", "train", 16, (0, 5, 9)): (
        (10771, 2, 2, -0.08346273291925466),
        [0.0734, 0.0065, 0.3779, 0.0188, 0.3237, 0.1998],
        [0.1669, 0.3779, 0.0542, 0.7555, 0.1669, 0.0],
    ),
    ("TableReveal-v0", "test", 17, (3, 0, 7, 11)): (
        (7409, 0, 0, -0.218555900621118),
        [0.4477, 0.0015, 0.0098, 0.1146, 0.4212, 0.0052],
        [0.4371, 0.4477, 0.0266, 0.5885, 0.2151, 0.0],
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
    ("PixelReveal-Plain-v0", "test", 18, 300): (
        (8935, 5, 7, 0.0),
        [0.0641, 0.0006, 0.0098, 0.0069, 0.0006, 0.6955, 0.003, 0.1788, 0.0368, 0.004],
        [0.3827, 0.6955, 0.5167, 0.4283, 0.3827, 0.7143],
    ),
    ("RowReveal-Costs-v0", "test", 19, 5): (
        (5890, 7, 9, -0.5892857142857143),
        [0.0006, 0.0001, 0.0004, 0.0002, 0.0002, 0.3033, 0.0013, 0.4325, 0.1215, 0.14],
        [0.1786, 0.4325, 0.1292, 0.554, 0.1429, 0.0],
    ),
    ("RowReveal-Costs-v0", "train", 24, 2): (
        (3061, 7, 7, -0.03571428571428571),
        [0.0024, 0.0003, 0.0017, 0.0009, 0.0014, 0.2735, 0.005, 0.3299, 0.1512, 0.2337],
        [0.0714, 0.3299, 0.0565, 0.6148, 0.0357, 0.0],
    ),
    (
        "TableReveal-Cube-v0",
        "test",
        20,
        (2, 5, 8, 11, 14, 17, 20, 23, 26, 29, 32, 35, 38, 41, 44, 47, 50),
    ): (
        (892, 0, 1, -0.6666666666666666),
        [0.3333, 0.3333, 0.3333, 0.0001, 0.0001, 0.0, 0.0, 0.0],
        [0.3333, 0.3333, 0.0, 0.5288, 0.3333, 0.0],
    ),
    ("RowReveal-Raw-v0", "test", 21, 14): (
        (3014, 0, 7, 0.0),
        [0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1],
        [0.5, 0.1, 0.0, 1.0, 0.5, 0.0],
    ),
    ("PatchReveal-Raw-v0", "train", 22, (26, 12, 40)): (
        (6169, 0, 2, 0.0),
        [0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1],
        [0.0612, 0.1, 0.0, 1.0, 0.0612, 0.7143],
    ),
}
# Of those episodes: the size of the observation, and its values summed with weights 0, 1, 2...
VALUES = {
    "TableReveal-Cube-v0": (120, -269.92),
    "RowReveal-Raw-v0": (800, 12940.01),
    "PatchReveal-Raw-v0": (849, 6706.46),
}


def test_every_id_is_pinned():
    assert {env_id for env_id, *_ in OF_THE_IDS} == set(ENV_IDS)


@pytest.mark.parametrize("episode", OF_THE_IDS | BEHIND_THE_FIRST_CLASSIFIERS, ids=str)
@pytest.mark.slow
def test_pinned_episodes(episode):
    env_id, split, seed, moves = episode
    outcome, probabilities, features = (OF_THE_IDS | BEHIND_THE_FIRST_CLASSIFIERS)[episode]
    keywords = {} if episode in OF_THE_IDS else {"classifier": FIRST_CLASSIFIERS[env_id]}
    env = gym.make(env_id, split=split, **keywords)
    env.reset(seed=seed)
    actions = [0] * moves if isinstance(moves, int) else moves
    *_, (observation, reward, _, _, info) = (env.step(action) for action in [*actions, 1])
    assert (info["index"], info["prediction"], info["label"], reward) == outcome
    observation, values = np.split(observation, [env.unwrapped.rules.observation_size])
    if len(values):
        found = len(observation) + len(values), values @ np.arange(len(values))
        assert found == pytest.approx(VALUES[env_id], abs=0.01)
    shown = [*observation[: len(probabilities)], *observation[-6:]]
    # The series' classifier is fitted on the spot, so its rounding depends on the machine.
    tolerance = 1e-3 if env_id == "SeriesReveal-v0" else 1e-4
    assert shown == pytest.approx(probabilities + features, abs=tolerance)


def test_pinned_images_and_weights():
    arrays = [array for split in SPLITS for array in load_dataset().split(split)]
    assert sha256(*arrays)[:16] == "ed5a66fa3a62f672"
    assert load_classifier("causal").identity.sha256[:16] == "a789070632e770ae"
    assert load_classifier("robust").identity.sha256[:16] == "6d433d40738b56f4"
    assert load_classifier("patch-robust").identity.sha256[:16] == "7e9ee8430e4b1f16"
    assert load_classifier("patch").identity.sha256[:16] == "8e3dde2e9ff81774"


def test_pinned_series():
    series, labels = load_dataset("cylinder-bell-funnel").split("test")
    assert (series.shape, labels[:8].tolist()) == ((900, 1, 128), [1, 1, 2, 1, 2, 1, 2, 2])
    assert series[-1, 0, -3:].tolist() == pytest.approx([0.60353, 0.48361, -1.76177], abs=1e-5)


def test_pinned_costs_of_shirts():
    rules = gym.make("RowReveal-Costs-v0").unwrapped.rules
    assert [rules.pay(6, 0, 392), rules.pay(0, 6, 392), rules.pay(6, 6, 0)] == [-5.25, -0.75, 0]
