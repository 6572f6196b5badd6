"""Users' own models and rewards, as they were when tests/samples/series-2 was written."""

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression

from revealgym.data import from_series


def made(count=40, channels=1, length=24, seed=0, noise=0.3):
    """Class 0 lies about -1, and class 1 about +1."""
    labels = np.arange(count) % 2
    values = np.random.RandomState(seed).normal(0, noise, (count, channels, length))
    return (values + 2 * labels[:, None, None] - 1).round(3), labels


class Net(torch.nn.Module):
    def __init__(self, temperature=1):
        super().__init__()
        self.weight, self.temperature = torch.nn.Parameter(torch.tensor([-1.0, 1])), temperature

    def forward(self, series):
        return series.mean(2) * self.weight / self.temperature


def function(series):
    return series.mean(2) * torch.tensor([-1.0, 1])


class Due:
    def __init__(self, points):
        self.points = points

    def pay(self, label, answer, seen, total):
        return (label == answer) * np.where(np.asarray(seen) <= self.points, 1, 0.1)


def games():
    train, val, test = (made(41, seed=seed, noise=2) for seed in range(3))
    data = from_series(*train, val=val, test=test)
    parts = {
        "rocket": {},
        "estimator": {"classifier": LogisticRegression()},
        "module": {"classifier": Net()},
        "function": {"classifier": function},
        "reward": {"classifier": function, "reward": Due(13)},
    }
    return {name: {"dataset": data, "steps": 4} | each for name, each in parts.items()}
