"""Small games whose answers are known exactly."""

from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import torch
from PIL import Image

from revealgym.benchmarks import evaluate
from revealgym.data import from_table, from_traces, load_dataset
from revealgym.data.builtin.cbf import generate
from revealgym.policies import FixedK


def brightness(images):
    """Class 1 if the visible pixels sum to more than 1, else class 0. At exactly 1 they tie."""
    total = images.flatten(1).sum(1)
    return torch.stack([torch.zeros_like(total), total - 1], 1)


def by_hand():
    """Two 2 × 3 images. `brightness` says 0, 0, 0 (a tie), 1, 1, 1, 1 on the first, and always 0
    on the second. Both have the label 1."""
    images = np.array([[[0, 255, 255], [0, 0, 255]], [[0, 0, 0], [0, 0, 51]]], np.uint8)
    pair = images, [1, 1]
    data = load_dataset({"fit": (images, [0, 1]), "train": pair, "val": pair, "test": pair})
    return {"dataset": data, "classifier": brightness}


def given(*traces, labels=None):
    """A data set of hand-written traces, the same in every split."""
    pair = np.array(traces, float), labels or [0] * len(traces)
    return from_traces(*pair, val=pair, test=pair)


class Coins:
    """A label is 0 or 1, and each of 12 flips shows it with probability 0.7.

    The trace is the exact posterior. The test split holds every sequence with either label, so
    weighting its rewards by their probabilities gives a policy's exact value.
    """

    FLIPS, BIAS = 12, 0.7
    PAYS = 40  # steps after the flips show nothing new, and make waiting cheap enough to matter

    def __init__(self, samples=6000, seed=0):
        self._best_fixed = {}
        flips = np.array(list(product([0, 1], repeat=self.FLIPS)) * 2)
        labels = np.repeat([0, 1], len(flips) // 2)
        self.weights = np.where(flips == labels[:, None], self.BIAS, 1 - self.BIAS).prod(1) / 2
        lead = np.pad((2 * flips - 1).cumsum(1), ((0, 0), (1, 0)))
        one = self.posterior(np.pad(lead, ((0, 0), (0, self.PAYS - self.FLIPS)), "edge"))
        traces = np.stack([1 - one, one], 2)
        random = np.random.default_rng(seed)
        train, val = (random.choice(len(labels), samples, p=self.weights) for _ in range(2))
        # A list of all sequences would count as copies of train, so one late step differs.
        listed = traces.copy()
        listed[:, -2] += random.uniform(-1, 1, (len(traces), 1)) * [1e-5, -1e-5]
        self.data = from_traces(
            traces[train], labels[train], val=(traces[val], labels[val]), test=(listed, labels)
        )

    def posterior(self, lead):
        return 1 / (1 + ((1 - self.BIAS) / self.BIAS) ** lead)

    def value(self, policy, **terms):
        return evaluate(policy, dataset=self.data, **terms).rewards @ self.weights

    def best_fixed(self, last, **terms):
        """The value of the best fixed k. Many tests ask for the same."""
        key = repr((last, terms))
        if key not in self._best_fixed:
            self._best_fixed[key] = max(self.value(FixedK(k), **terms) for k in range(last + 1))
        return self._best_fixed[key]

    def optimum(self, pay=lambda label, answer, step: (label == answer) * (40 - step), last=FLIPS):
        """By dynamic programming over the step and the lead of heads over tails."""

        @cache
        def best(step, lead):
            one = self.posterior(lead)
            stop = max(
                one * pay(1, answer, step) + (1 - one) * pay(0, answer, step) for answer in (0, 1)
            )
            if step == last:
                return stop
            heads = one * self.BIAS + (1 - one) * (1 - self.BIAS)
            return max(
                stop, heads * best(step + 1, lead + 1) + (1 - heads) * best(step + 1, lead - 1)
            )

        return best(0, 0)


def play_episode(env, policy, index):
    """Play one image through a single environment. Returns the reward and the last info."""
    observation, info = env.reset(options={"index": index})
    policy.reset(env.unwrapped.rules, 1)
    ended = False
    while not ended:
        observation, reward, ended, _, info = env.step(policy(observation[None])[0])
    return reward, info


def small_images(count):
    return load_dataset().split("val")[0][:count, 2:26:3, 2:26:3]


def write_images(root, folder_of, picture=lambda image: Image.fromarray(image), suffix=".png"):
    """60 small images, each in the folder that `folder_of` gives for its number."""
    for number, image in enumerate(small_images(60)):
        (root / folder_of(number)).mkdir(parents=True, exist_ok=True)
        picture(image).save(root / folder_of(number) / f"{number}{suffix}")
    return root


def two_channels(count, seed):
    """With gaps, and with lengths from 24 to 32."""
    random = np.random.RandomState(seed)
    series, labels = generate(count, random, 32)
    series = np.concatenate([series, random.randn(*series.shape)], 1)
    series[random.rand(*series.shape) < 0.05] = np.nan
    return [each[:, : 32 - i % 9] for i, each in enumerate(series)], labels


def latest_and_mean(prefixes):
    return torch.stack([prefixes[:, 0, -1], prefixes[:, 0].mean(1), prefixes[:, 1].amax(1)], 1)


def patients(count=400, seed=0):
    """`cheap` and `dear` tell the label equally well, and `lab` by being missing."""
    random = np.random.default_rng(seed)
    labels = random.integers(2, size=count)
    noisy = (labels ^ (random.random(count) < 0.05)) * 1.0
    columns = {
        "dear": noisy + random.normal(0, 0.05, count),
        "noise": random.normal(size=count),
        "cheap": np.array(["no", "yes"])[noisy.astype(int)],
        "lab": np.where(labels & (random.random(count) < 0.5), np.nan, 1.0),
    }
    return pd.DataFrame(columns), labels


@cache
def clinic():
    return {"dataset": from_table(*patients()), "prices": {"dear": 20, "noise": 5, "lab": 10}}


def over_time(statistic, series, **options):
    return statistic(series, axis=-1, keepdims=True, **options)


def z_normalised(series):
    return (series - over_time(np.nanmean, series)) / over_time(np.nanstd, series)
