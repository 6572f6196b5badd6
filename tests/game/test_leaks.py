"""Nothing in an observation depends on a masked pixel or on the label."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from hypothesis import given
from hypothesis import strategies as st

from revealgym.classifiers.images.storage import load_network
from revealgym.classifiers.shipped import shipped_folder
from revealgym.data import from_arrays, load_dataset


@pytest.mark.parametrize("classifier", ["causal", "masked", "module"])
@given(index=st.integers(0, 999), seen=st.integers(0, 783), size=st.sampled_from([1, 5, 28]))
@pytest.mark.slow
def test_masked_pixels_and_labels_never_reach_an_observation(classifier, index, seen, size):
    images, labels = load_dataset().split("val")
    steps, other = seen // size, images[index].copy()
    other.flat[steps * size :] = np.random.default_rng(index).integers(256, size=784 - steps * size)
    pair = np.stack([images[index], other]), [labels[index], (labels[index] + 1) % 10]
    data = from_arrays(images[:60], labels[:60], test=pair, classes=load_dataset().classes)
    if classifier == "module":
        classifier = load_network(shipped_folder("plain"))[0]
    keywords = {"classifier": classifier, "pixels_per_step": size, "observation": "image"}
    env = gym.make("PixelReveal-v0", dataset=data, split="test", **keywords)

    def view(which):
        observation, info = env.reset(options={"index": which})
        for _ in range(steps):
            observation, *_, info = env.step(0)
        return observation, info | {"index": 0}

    assert data_equivalence(view(0), view(1), exact=True)
    assert not np.array_equal(*env.unwrapped.game.traces([0, 1]))


@pytest.mark.parametrize(("classifier", "side"), [("patch", 4), ("masked", 9)])
@given(index=st.integers(0, 999), actions=st.lists(st.integers(2, 17), max_size=8))
@pytest.mark.slow
def test_nor_do_they_where_the_agent_picks_patches(classifier, side, index, actions):
    images, labels = load_dataset().split("val")

    def view(image, label):
        data = from_arrays(images[:60], labels[:60], test=(image[None], [label]), classes=range(10))
        keywords = {"classifier": classifier, "patch": side, "observation": "image"}
        env = gym.make("PatchReveal-v0", dataset=data, split="test", **keywords)
        observation, info = env.reset()
        for action in actions:
            observation, *_, info = env.step(action)
        return observation, info

    first = view(images[index], labels[index])
    noise = np.random.default_rng(index).integers(256, size=(28, 28))
    other = np.where(first[0]["mask"][0], noise, images[index])
    assert data_equivalence(first, view(other, (labels[index] + 1) % 10), exact=True)
