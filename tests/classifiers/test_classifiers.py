"""Each fast path equals the plain computation, and users' classifiers are frozen and checked."""

import copy
import shutil

import gymnasium as gym
import numpy as np
import pytest
import torch
from torch import nn

from revealgym.benchmarks.speed.baselines import trace_per_prefix
from revealgym.classifiers import SHIPPED, load_classifier
from revealgym.classifiers.images.passes import as_tensor
from revealgym.classifiers.images.plain import PlainCNN
from revealgym.classifiers.images.storage import load_network, save_network
from revealgym.classifiers.shipped import shipped_folder
from revealgym.data import load_dataset
from revealgym.errors import RevealError
from revealgym.game import Game

TOLERANCE = 2e-5  # on probabilities
EVERY_PIXEL = np.arange(785)
IMAGES = load_dataset().split("val")[0][:20]


def small_module():
    torch.manual_seed(0)
    layers = nn.Conv2d(1, 2, 5, 4), nn.BatchNorm2d(2), nn.Flatten(), nn.Dropout(), nn.Linear(72, 10)
    return nn.Sequential(*layers)


@pytest.mark.slow
def test_the_causal_pass_equals_each_prefix_alone():
    classifier = load_classifier("causal")
    whole = classifier.trace(IMAGES[:1], EVERY_PIXEL)[0]
    prefixes = np.where(np.arange(784) < EVERY_PIXEL[:, None], IMAGES[0].ravel(), 201)
    for seen, prefix in enumerate(prefixes.astype(np.uint8).reshape(-1, 1, 28, 28)):
        alone = classifier.network.trace(as_tensor(prefix), torch.tensor([seen])).softmax(2)
        assert alone[0, 0].numpy() == pytest.approx(whole[seen], abs=TOLERANCE)


@pytest.mark.parametrize("size", [1, 9, 28, 784])
@pytest.mark.parametrize("fill", [0.0, 0.3, 1.0])
@pytest.mark.slow
def test_incremental_and_skipping_passes_equal_one_pass_a_prefix(fill, size):
    network, revealed = (
        load_network(shipped_folder("masked"))[0],
        Game(pixels_per_step=size).rules.revealed,
    )
    expected = trace_per_prefix(network, IMAGES[:3], revealed, fill)
    for source in ("masked", network):
        traces = load_classifier(source, fill=fill).trace(IMAGES[:3], revealed)
        np.testing.assert_allclose(traces, expected, atol=TOLERANCE, rtol=0)


@pytest.mark.parametrize("fill", [0.0, 0.5])
def test_they_do_on_odd_colour_images_too(fill, colour, tmp_path):
    torch.manual_seed(0)
    config = {
        "architecture": "plain",
        "image_shape": (3, 5, 7),
        "classes": list("abc"),
        "fill": fill,
    }
    save_network(tmp_path, PlainCNN((3, 5, 7), 3), config)
    network, images = load_network(tmp_path)[0], colour.split("test")[0].copy()
    images[:, 1, 2:, :2], images[:, 2] = 0, 0
    expected = trace_per_prefix(network, images, np.arange(36), fill)
    for source in (tmp_path, network):
        traces = load_classifier(source, colour, fill=fill).trace(images, np.arange(36))
        np.testing.assert_allclose(traces, expected, atol=1e-6, rtol=0)


@pytest.mark.parametrize("source", ["causal", "plain", small_module()])
def test_a_trace_does_not_depend_on_the_images_beside_it(source):
    classifier = load_classifier(source)
    together = classifier.trace(IMAGES, EVERY_PIXEL)
    for index in (0, 7, 19):
        assert (classifier.trace(IMAGES[[index]], EVERY_PIXEL)[0] == together[index]).all()


@pytest.mark.parametrize("name", SHIPPED)
@pytest.mark.slow
def test_shipped_weights_are_small_and_accurate_on_val(name):
    images, labels = load_dataset().split("val")
    probabilities = load_classifier(name).trace(images, np.array([784]))[:, 0]
    assert (probabilities.argmax(1) == labels).mean() > 0.89
    assert (shipped_folder(name) / "weights.safetensors").stat().st_size < 8e6


@pytest.mark.filterwarnings("ignore:.*near chance")
def test_a_module_in_training_mode_is_frozen_and_left_unchanged():
    module = small_module()
    before, random_state = copy.deepcopy(module), torch.get_rng_state()
    env = gym.make("RowReveal-v0", classifier=module)
    env.reset(options={"index": 0})
    assert torch.equal(torch.get_rng_state(), random_state)
    assert module.training
    assert all(parameter.requires_grad for parameter in module.parameters())
    assert all(map(torch.equal, module.state_dict().values(), before.state_dict().values()))
    expected = trace_per_prefix(before.eval(), env.game.examples[:1], np.array([28]))[0, 0]
    assert env.step(0)[0][:10] == pytest.approx(expected, abs=TOLERANCE)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: x.flatten(1)[:, :7], r"shape \(images, classes\) = \(\d+, 10\), not \(\d+, 7\)"),
        (lambda x: x.flatten(1)[:, :10] * torch.nan, "NaN"),
        (lambda x: x.flatten(1)[:, :10].softmax(1), "returns probabilities"),
        (lambda x: torch.randn(len(x), 10), "two answers for one image"),
        (small_module().forward, "holds a network in training mode"),
        (nn.Linear(3, 10), "gave no logits for a batch of shape"),
        (lambda x: None, "gave no logits"),
        (17, "a name, a path or a callable"),
        ("no_such_module:build", "cannot import no_such_module:build"),
        ("builtins:list", "must return a module or function"),
    ],
)
def test_a_bad_classifier_is_refused_with_its_cause(function, message):
    with pytest.raises(RevealError, match=message):
        load_classifier(function)


@pytest.mark.filterwarnings("ignore:.*near chance")
def test_nan_on_masked_images_alone_is_caught_too():
    def divides_by_brightness(images):
        return images.flatten(1)[:, 400:410] / images.sum((1, 2, 3))[:, None] - 1

    with pytest.raises(RevealError, match="NaN"):
        gym.make("RowReveal-v0", classifier=divides_by_brightness).reset()


@pytest.mark.parametrize("batch", [{0: torch.export.Dim.DYNAMIC}, None])
@pytest.mark.slow
def test_an_exported_file_needs_trust_and_then_equals_its_module(batch, tmp_path):
    module, path = small_module().eval(), tmp_path / "model.pt2"
    program = torch.export.export(module, (torch.zeros(6, 1, 28, 28),), dynamic_shapes=[batch])
    torch.export.save(program, path)
    with pytest.raises(RevealError, match="--trust"):
        load_classifier(path)
    traces = load_classifier(path, trust=True).trace(IMAGES[:1], EVERY_PIXEL)
    assert traces == pytest.approx(trace_per_prefix(module, IMAGES[:1], EVERY_PIXEL), abs=TOLERANCE)


def test_a_shipped_classifier_that_does_not_fit_names_the_command(digits):
    with pytest.raises(RevealError, match=f"train-classifier --dataset {digits} --out DIR"):
        load_classifier("causal", digits)


def test_classes_in_another_order_are_refused(few):
    images, labels = few.split("fit")
    names = np.array(load_dataset().classes)[labels]
    with pytest.raises(RevealError, match=r"'Ankle boot' is class 0 of arrays, but class 9"):
        load_classifier("causal", (images, names))


def test_two_functions_of_one_name_are_told_apart():
    functions = [lambda x, scale=scale: scale * x.flatten(1)[:, 400:410] for scale in (1, 1, 2)]
    first, same, other = (load_classifier(function).identity.sha256 for function in functions)
    assert first == same != other


def test_damaged_weights_are_refused(tmp_path):
    folder = shutil.copytree(shipped_folder("plain"), tmp_path / "copy")
    (folder / "weights.safetensors").write_bytes((folder / "weights.safetensors").read_bytes()[:-9])
    with pytest.raises(RevealError, match="does not match the hash"):
        load_classifier(folder)


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_other_forms_of_a_network_give_its_own_traces(tmp_path):
    module, example = small_module().eval(), torch.zeros(6, 1, 28, 28)
    capped = torch.export.export(
        module, (example,), dynamic_shapes=[{0: torch.export.Dim("n", max=9)}]
    )
    torch.export.save(capped, tmp_path / "capped.pt2")
    expected = trace_per_prefix(module, IMAGES[:1], EVERY_PIXEL[::50])
    for source in (
        lambda images: (images.flatten(1), module(images)),
        lambda images: {"logits": module(images), "aux": -module(images)},
        torch.jit.trace(module, example),
        tmp_path / "capped.pt2",
    ):
        traces = load_classifier(source, trust=True).trace(IMAGES[:1], EVERY_PIXEL[::50])
        np.testing.assert_allclose(traces, expected, atol=TOLERANCE)
    with pytest.raises(RevealError, match="tuple with 2 entries"):
        load_classifier(lambda images: (module(images), module(images)))


def test_an_error_in_a_users_code_shows_its_line():
    with pytest.raises(RevealError, match=r"ZeroDivisionError.*test_classifiers\.py, line \d+"):
        load_classifier(lambda images: 1 / 0)
