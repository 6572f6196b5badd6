"""A large run, for `revealgym speed --scale`: scale.py images|series COUNT DEVICE"""

import sys

import numpy as np

from revealgym.benchmarks.evaluation import evaluate
from revealgym.data import from_arrays, load_dataset
from revealgym.data.builtin import cbf
from revealgym.game import make_game
from revealgym.policies import ConfidenceThreshold, calibrate_threshold


def on_images(count: int, device: str) -> float:
    images, labels = load_dataset().split("train")
    repeated = np.arange(count) % len(labels)
    scored = images[repeated]
    rounds = 1 + np.arange(count) // len(labels)
    scored[:, -1, 0] += rounds.astype(np.uint8)  # so that none is a copy of another
    data = from_arrays(images, labels, test=(scored, labels[repeated]))
    return evaluate(ConfidenceThreshold(0.7), dataset=data, device=device).mean_reward


def on_series(count: int, device: str) -> float:
    """Four fifths fit the classifier and a threshold, and the rest are scored."""
    data = load_dataset(cbf.generate(count, np.random.RandomState(0), 500), kind="series")
    policy = calibrate_threshold(make_game("SeriesReveal-v0", dataset=data))
    return evaluate(policy, "SeriesReveal-v0", dataset=data).mean_reward


if __name__ == "__main__":
    kind, count, device = sys.argv[1:]
    print((on_images if kind == "images" else on_series)(int(count), device))
