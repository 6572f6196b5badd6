from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from sklearn.datasets import load_digits
from torchvision import transforms

from revealgym.benchmarks import evaluate
from revealgym.classifiers import load_classifier
from revealgym.classifiers.augmentation import RandomMask, add_noise
from revealgym.classifiers.images.muon import Muon
from revealgym.classifiers.recipes import Masking, MaskKind, Recipe
from revealgym.classifiers.shipped import shipped_recipe
from revealgym.classifiers.training import train_classifier
from revealgym.data import from_arrays
from revealgym.errors import RevealError
from revealgym.policies import FixedK


def interrupt(line):
    raise KeyboardInterrupt


@pytest.mark.parametrize("recipe", [Recipe(), Recipe("plain", masking=Masking(0.5, "block"))])
@pytest.mark.filterwarnings("ignore:.*near chance")
@pytest.mark.slow
def test_a_resumed_run_equals_an_uninterrupted_one(recipe, colour, tmp_path):
    recipe = replace(recipe, epochs=3, batch_size=16)
    with pytest.raises(KeyboardInterrupt):
        train_classifier(tmp_path / "resumed", recipe, colour, report=interrupt)
    with pytest.raises(RevealError, match=r"other settings \(seed was 0\)"):
        train_classifier(tmp_path / "resumed", replace(recipe, seed=1), colour)
    lines = []
    folders = [
        train_classifier(tmp_path / "resumed", recipe, colour, report=lines.append),
        train_classifier(tmp_path / "whole", recipe, colour),
        train_classifier(tmp_path / "other", replace(recipe, seed=1), colour),
    ]
    resumed, whole, other = ((folder / "weights.safetensors").read_bytes() for folder in folders)
    assert lines[0].startswith("epoch 2 of 3")
    assert resumed == whole != other
    with pytest.raises(RevealError, match="already holds a classifier"):
        train_classifier(tmp_path / "whole", recipe, colour)


def test_the_default_recipe_is_the_first_shipped_one_with_noise():
    assert replace(shipped_recipe("causal"), noise=0.4, local_noise=0.5) == Recipe(
        masking=Masking(0)
    )


def test_noise_changes_its_share_of_the_images_by_a_few_levels():
    torch.manual_seed(0)
    levels = 255 * add_noise(torch.full((4000, 1, 8, 8), 100 / 255), 0.4) - 100
    is_changed = levels.abs().amax((1, 2, 3)) > 0.5
    assert is_changed.float().mean() == pytest.approx(0.4 * 0.9, abs=0.03)  # 0.1 draw neither kind
    assert 1 < levels[is_changed].abs().median() < 5


@pytest.mark.filterwarnings("ignore:.*near chance")
def test_a_run_starts_from_another_classifier_and_remembers_its_images(colour, tmp_path):
    first = train_classifier(tmp_path / "first", Recipe("plain", epochs=1), colour)
    other = from_arrays(*colour.split("test"))
    frozen = Recipe("plain", epochs=1, muon_rate=0, adam_rate=0, start_from=str(first))
    second = train_classifier(tmp_path / "second", frozen, other)
    before, after = (load_classifier(folder, colour).identity for folder in (first, second))
    assert before.sha256 == after.sha256
    assert set(before.fitted()) < set(after.fitted())
    with pytest.raises(RevealError, match="cannot start from causal"):
        train_classifier(tmp_path / "third", replace(frozen, start_from="causal"), colour)


def hidden(kind, size, count=1, **settings):
    return RandomMask(Masking(1, kind, (size, size), **settings)).draw(count, 4, 4).int()


def test_each_kind_of_mask_has_its_shape():
    assert hidden("pixel-suffix", 5 / 16).flatten().tolist() == [0] * 11 + [1] * 5
    assert hidden("row-suffix", 0.5).flatten().tolist() == [0] * 8 + [1] * 8
    torch.manual_seed(0)
    bands = {tuple(mask.sum(1).tolist()) for mask in hidden("row-band", 0.5, 50)}
    assert bands == {(4, 4, 0, 0), (0, 4, 4, 0), (0, 0, 4, 4)}
    blocks = hidden("block", 0.25, 200).unique(dim=0)
    assert len(blocks) == 9
    assert all(mask.sum() == mask.any(0).sum() * mask.any(1).sum() == 4 for mask in blocks)


@given(
    st.sampled_from(get_args(MaskKind)), st.integers(0, 40), st.integers(1, 9), st.integers(1, 9)
)
def test_the_least_visible_amount_always_shows(kind, least, height, width):
    masks = RandomMask(Masking(1, kind, (0.5, 1), least_visible=least)).draw(100, height, width)
    assert (~masks).sum((1, 2)).min() >= min(least, height * width)


def test_the_probability_applies_to_each_image_of_a_batch():
    torch.manual_seed(0)
    masked = RandomMask(Masking(0.25, size=(0.5, 0.5)))(torch.ones(4000, 3, 4, 4))
    assert (masked == 0).any((1, 2, 3)).float().mean() == pytest.approx(0.25, abs=0.02)


def test_it_is_a_torchvision_transform_that_fills_before_normalisation():
    mask = RandomMask(Masking(1, "row-suffix", (0.5, 0.5), fill=0.25))
    transform = transforms.Compose([transforms.ToTensor(), mask, transforms.Normalize(0.5, 0.5)])
    image = Image.fromarray(np.full((2, 2), 255, np.uint8))
    assert transform(image).tolist() == [[[1, 1], [-0.5, -0.5]]]


@pytest.mark.parametrize("shape", [(8, 24), (24, 8)])
def test_muon_in_float32_follows_torchs_own(shape):
    torch.manual_seed(0)
    gradients, weights = torch.randn(3, *shape), [torch.ones(shape), torch.ones(shape)]
    for build, weight in zip((Muon, torch.optim.Muon), weights, strict=True):
        optimiser = build([weight], 0.1, weight_decay=0.5)
        for weight.grad in gradients.clone():
            optimiser.step()
    assert weights[0].numpy() == pytest.approx(weights[1].numpy(), abs=0.01)
    assert weights[0].std() > 0.03


def test_a_mask_with_no_probability_always_masks():
    masked = RandomMask(Masking(kind="row-suffix", size=(0.5, 0.9)))(torch.ones(100, 1, 28, 28))
    assert masked.mean((1, 2, 3)).max() <= 0.5
    assert [each.settled().probability for each in (Masking(fill=0.2), Masking(size=(0, 0.5)))] == [
        0,
        1,
    ]


@pytest.mark.parametrize(("architecture", "least"), [("causal", 0.8), ("plain", 0.88)])
@pytest.mark.slow
def test_the_default_recipe_learns_from_300_digits(architecture, least):
    digits = load_digits()
    order = np.random.default_rng(0).permutation(len(digits.target))
    images, labels = digits.images[order] / 16, digits.target[order]
    # All the others are scored, since a test split of 60 swings by several points with rounding.
    data = from_arrays(images[:300], labels[:300], test=(images[300:], labels[300:]))
    folder = train_classifier("net", Recipe(architecture), data, report=len)
    assert evaluate(FixedK(64), dataset=data, classifier=folder).accuracy >= least


def test_a_run_that_ends_near_chance_says_so():
    noise = from_arrays(np.random.default_rng(0).random((1500, 5, 7)), np.arange(1500) % 3)
    with pytest.warns(UserWarning, match="near chance"):
        train_classifier("net", Recipe("plain", epochs=1), noise)
