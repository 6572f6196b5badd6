"""Users' models that the pickles in samples/ name. Keep their names and what they do."""

import numpy as np
import torch


class MeanOfSeries(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.gain = torch.nn.Parameter(torch.tensor([-2.0, 2.0]))

    def forward(self, inputs):
        return (inputs.flatten(1).mean(1, keepdim=True) - 0.5) * self.gain


class SumOfCells:
    def classify(self, examples, shown):
        second = 1 / (1 + np.exp(-examples.sum(1)))
        return np.c_[1 - second, second]


def difference(rows):
    return torch.stack([3 * rows[:, 0] - 2, rows[:, 1] - 2], 1)
