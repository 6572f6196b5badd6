"""A user's own CNN: its incremental pass, its cache, its declarations and its retraining."""

import json
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional as F
from torchvision.transforms import Normalize

import revealgym as rg
from revealgym._support.devices import seeded
from revealgym.classifiers.images.incremental import IncrementalPass
from revealgym.classifiers.recipes import Masking, Recipe
from revealgym.classifiers.training import train_classifier
from revealgym.data import load_dataset
from revealgym.errors import RevealError, RevealWarning
from revealgym.policies import ConfidenceThreshold, FixedK, calibrate_accuracy, calibrate_risk
from revealgym.predictions.store import forget_stores

ROWS = "RowReveal-v0"
MEAN, STD = 0.286, 0.353
pytestmark = pytest.mark.filterwarnings("ignore:.*near chance", "ignore:Using padding")


class Written(nn.Module):
    """Layers, and a function of those and the images."""

    def __init__(self, forward, *layers):
        super().__init__()
        self.function = forward
        self.layers = nn.ModuleList(layers)

    def forward(self, images):
        return self.function(images, *self.layers)


def normaliser(channels):
    layer = nn.BatchNorm2d(channels)
    for values in layer.running_mean, layer.running_var, layer.bias.data:
        values.uniform_(0.5, 1.5)
    return layer


def functional(images, first, second, dense):
    maps = F.max_pool2d(F.relu(second(F.leaky_relu(first(images - 0.5)))), 2)
    return F.log_softmax(dense(F.dropout(maps, 0.5, False).contiguous().view(len(maps), -1)), 1)


def residual(images, first, second, third, dense):
    maps = first(images).relu_()
    maps += second(maps)
    joined = torch.cat([maps, images * torch.sigmoid(images)], 1)
    return dense(F.gelu(third(joined)).mean((2, 3))), maps


def by_value(images, convolution, dense):
    maps = convolution(images)
    return dense((maps if images.min() >= 0 else -maps).flatten(1))


def odd_windows():
    return nn.Sequential(
        nn.Conv2d(3, 6, (2, 4), padding="same", groups=3, bias=False),
        normaliser(6),
        nn.PReLU(6),
        nn.AvgPool2d(3, 2, 1, ceil_mode=True, count_include_pad=False),
        nn.Conv2d(6, 4, 2, padding=1, dilation=2, padding_mode="reflect"),
        nn.Hardswish(),
        nn.MaxPool2d(3, 2, 1, ceil_mode=True),
        nn.Flatten(),
        nn.LazyLinear(3, bias=False),
    )


def ending(*layers):
    return nn.Sequential(*layers, nn.Flatten(), nn.LazyLinear(3))


conv = nn.Conv2d
NETWORKS = {  # for images of 3 × 11 × 13, in 3 classes
    "functions": lambda: Written(functional, conv(3, 4, 3), conv(4, 5, 3), nn.LazyLinear(3)),
    "residual": lambda: Written(
        residual, conv(3, 3, 3, 1, 1), conv(3, 3, 3, 1, 1), conv(6, 5, 3, 2), nn.Linear(5, 3)
    ),
    "odd windows": odd_windows,
    "not local later": lambda: ending(
        conv(3, 4, 3), nn.ELU(), nn.GroupNorm(2, 4), conv(4, 4, 3), nn.AdaptiveMaxPool2d(2)
    ),
    "not local first": lambda: ending(nn.InstanceNorm2d(3), conv(3, 4, 3)),
    "by value": lambda: Written(by_value, conv(3, 4, 3), nn.LazyLinear(3)),
}


def network(name):
    with seeded(0):
        built = NETWORKS[name]().eval()
        built(torch.rand(2, 3, 11, 13))
    with torch.no_grad():
        for weights in built.parameters():
            weights *= 1.5 if name == "odd windows" else 3  # so that a mistake shows
    return built


@pytest.fixture(scope="module")
def small():
    images = np.random.default_rng(0).integers(256, size=(60, 11, 13, 3))
    return rg.from_arrays(images, np.arange(60) % 3)


@pytest.mark.parametrize("order", ["raster", "random"])
@pytest.mark.parametrize(
    ("name", "is_incremental"),
    [(name, True) for name in ("functions", "residual", "odd windows", "not local later")]
    + [(name, False) for name in ("not local first", "by value")],
)
def test_every_prefix_is_that_of_a_plain_pass(name, is_incremental, order, small, monkeypatch):
    module = network(name)
    game = rg.make_game(dataset=small, classifier=module, fill=0.25, order=order)
    units = game.rules.units
    game.classifier.trace(game.examples[:1], *units.schedule)
    passes = []
    call = IncrementalPass.__call__
    monkeypatch.setattr(IncrementalPass, "__call__", lambda *a: passes.append(1) or call(*a))
    traces = game.classifier.trace(game.examples[:2], *units.schedule)
    assert bool(passes) == is_incremental

    image = torch.tensor(game.examples[1]).permute(2, 0, 1) / 255
    shown = torch.tensor(units.rank < units.counts[:, None, None, None])
    output = module(torch.where(shown, image, 0.25))
    expected = (output[0] if name == "residual" else output).softmax(1).detach().numpy()
    assert traces[1] == pytest.approx(expected, abs=1e-4)
    assert np.ptp(expected, axis=0).max() > 0.02


def test_a_pass_that_disagrees_with_the_network_is_not_used(small, monkeypatch):
    expected = rg.make_game(dataset=small, classifier=network("functions")).traces([0])
    call = IncrementalPass.__call__
    monkeypatch.setattr(IncrementalPass, "__call__", lambda *given: call(*given).flip(1))
    game = rg.make_game(dataset=small, classifier=network("functions"))
    found = game.classifier.trace(game.examples[:1], game.rules.units.counts)
    assert found == pytest.approx(expected[..., :3], abs=1e-4)


def test_traces_are_kept_until_a_weight_or_the_code_changes(small, empty_cache):
    def files_after(module, **declared):
        forget_stores()
        classifier = rg.load_classifier(module, small, **declared)
        rg.make_game(ROWS, dataset=small, classifier=classifier).traces([0])
        return len(list(empty_cache.glob("*.traces")))

    module = network("functions")
    assert [files_after(module), files_after(network("functions"), name="again")] == [1, 1]
    module.layers[0].bias.data[0] += 1e-3
    assert files_after(module) == 2
    module.function = lambda images, *layers: functional(images * 0.99, *layers)
    assert files_after(module) == 3
    assert files_after(module, normalize=(0.5, 0.5)) == 4
    assert files_after(network("by value")) == 4  # no graph holds both of its branches


def nearest_mean(normalised=False):
    images, labels = load_dataset().split("val")
    pixels = torch.tensor(images).flatten(1) / 255
    pixels = (pixels - MEAN) / STD if normalised else pixels
    means = torch.stack([pixels[labels == label].mean(0) for label in range(10)])
    linear = nn.Linear(784, 10)
    linear.load_state_dict({"weight": means / 20, "bias": -means.square().sum(1) / 40})
    return nn.Sequential(nn.Flatten(), linear)


@pytest.mark.parametrize("normalize", [(MEAN, STD), ([MEAN], [STD]), Normalize([MEAN], [STD])])
def test_the_fill_comes_first_and_then_the_normalisation(normalize, few):
    module = nearest_mean(normalised=True)
    classifier = rg.load_classifier(module, few, normalize=normalize, fill=0.15)
    game = rg.make_game(ROWS, dataset=few, classifier=classifier)
    image = torch.tensor(game.examples[:1]) / 255
    image[:, 9:] = 0.15
    expected = module((image - MEAN) / STD).softmax(1).detach().numpy()
    assert game.traces([0])[:, 9, :10] == pytest.approx(expected, abs=1e-5)


def test_records_and_streams_know_what_was_declared(few):
    module = nearest_mean(normalised=True)
    classifier = rg.load_classifier(module, few, normalize=(MEAN, STD), fill=0.15, name="mine")
    keywords = {"dataset": few, "classifier": classifier}
    run = rg.benchmark(ROWS, baselines=["confidence-threshold"], **keywords)
    run.save("run", deploy="confidence-threshold", trust=True)
    record = json.loads(Path("run/results.json").read_text())
    assert (record["keywords"]["classifier"], record["keywords"]["fill"]) == ("mine", 0.15)
    assert "mean 0.286 and the std 0.353" in record["terms"]
    expected = rg.evaluate(run.policy_of("confidence-threshold"), ROWS, **keywords)
    for again in {"trust": True}, {"classifier": module}, {"classifier": classifier}:
        stream = rg.Stream.load("run/stream", **again)
        stream.feed(few.split("test")[0][0].ravel())
        assert (stream.answer, stream.revealed) == (expected.predictions[0], expected.revealed[0])


@pytest.mark.parametrize(
    ("source", "declared", "cause"),
    [
        ("plain", {"normalize": (MEAN, STD)}, "takes its pixels as they are"),
        ("plain", {"trained_on": "all"}, "knows what it was trained on"),
        (None, {"normalize": (73, 90)}, "pixels from 0 to 1"),
        (None, {"normalize": ([0.5] * 3, [0.5] * 3)}, "one number or of 1"),
        (None, {"trained_on": "train"}, "unknown trained_on"),
        (None, {"name": "robust"}, "built-in"),
    ],
)
def test_a_declaration_that_cannot_hold_is_refused(source, declared, cause):
    with pytest.raises(RevealError, match=cause):
        rg.load_classifier(source or nearest_mean(), **declared)


def test_two_networks_of_one_class_are_told_apart(few):
    runs = [
        rg.benchmark(ROWS, baselines=["fixed-k"], dataset=few, classifier=nearest_mean(each))
        for each in (False, True)
    ]
    rg.compare(runs, out="paper")
    caption = Path("paper/table.md").read_text().splitlines()[0]
    for number, run in enumerate(runs, 1):
        assert f"{number} has Sequential {run.record.classifier_sha256[:8]}" in caption


@pytest.mark.slow
def test_a_network_of_unknown_training_gets_no_guarantee():
    game = rg.make_game(ROWS, classifier=nearest_mean())
    for certify in calibrate_risk, lambda game: calibrate_accuracy(game, 0.5):
        with pytest.raises(RevealError, match="trained_on"):
            certify(game)
    run = rg.benchmark(game, split="val", limit=100)
    assert "risk-controlled" not in run.table.index
    for text in str(run), run.to_latex():
        assert "risk-controlled, which gives no guarantee" in text
        assert "may have been trained on" in text
    with pytest.warns(RevealWarning, match="trained_on"):
        rg.evaluate(FixedK(28), game, "val", limit=9)
    assert "may have been" not in str(
        rg.benchmark(game, baselines="fixed-k", split="test", limit=9)
    )


@pytest.mark.slow
def test_what_a_network_was_trained_on_decides_its_splits():
    packaged = load_dataset()
    fit = rg.make_game(ROWS, classifier=rg.load_classifier(nearest_mean(), trained_on="fit"))
    assert fit.dataset is packaged
    assert isinstance(calibrate_accuracy(fit, 0.5, limit=300), ConfidenceThreshold)

    game = rg.make_game(ROWS, classifier=rg.load_classifier(nearest_mean(), trained_on="all"))
    splits = [game.on(split).examples for split in ("train", "val", "test")]
    assert list(map(len, splits)) == [4000, 1000, 5000]
    assert np.array_equal(np.concatenate(splits), packaged.split("test")[0])
    run = rg.benchmark(game, split="test", limit=100)
    assert "risk-controlled" in run.table.index
    assert all("cut from its test set" in text for text in (str(run), run.to_latex()))


@pytest.mark.slow
def test_a_copy_of_a_module_is_retrained_under_masks(digits):
    data = load_dataset(digits)
    with seeded(0):
        new = nn.Sequential(nn.Conv2d(1, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.Flatten())
        new.append(nn.Linear(8 * 36, 10))
    start = rg.load_classifier(new, data, normalize=(0.3, 0.4), name="mine")
    on_whole = train_classifier("whole", Recipe(start_from=start, masking=Masking(0)), data)
    weights = [each.clone() for each in on_whole.own_model()[0].parameters()]
    recipe = Recipe(start_from=on_whole, masking=Masking(kind="row-suffix", fill=0.5), epochs=30)
    masked = train_classifier("retrained", recipe, data)
    assert all(map(torch.equal, weights, on_whole.own_model()[0].parameters()))
    assert (masked.fill, masked.normalize) == (0.5, ((0.3,), (0.4,)))

    def accuracy(classifier):
        return rg.evaluate(FixedK(24), ROWS, dataset=data, classifier=classifier, fill=0.5).accuracy

    assert accuracy(masked) > accuracy(on_whole) + 0.15
    lines = []
    again = train_classifier("retrained", recipe, data, report=lines.append)
    assert (again.identity.sha256, len(lines)) == (masked.identity.sha256, 1)
    with pytest.raises(RevealError, match="trained with another"):
        train_classifier("retrained", Recipe(start_from=on_whole, epochs=1), data)
    with pytest.raises(RevealError, match="repeat the call"):
        rg.make_game(dataset=data, classifier="retrained")
    with pytest.raises(RevealError, match="start_from is"):
        train_classifier("other", Recipe(start_from=new.eval().forward), data)


class Shaky(nn.Module):
    def forward(self, values):
        return values * (1 + self.training * (random.random() + np.random.rand()))  # noqa: NPY002


def test_a_retrained_folder_is_not_reused_for_other_code_or_labels(colour):
    def retrained(step=nn.ReLU, dropout=0.1, momentum=0.1, learns=True, data=colour):
        with seeded(0):
            first = nn.Linear(105, 8).requires_grad_(learns), nn.BatchNorm1d(8, momentum=momentum)
            network = nn.Sequential(nn.Flatten(), *first, step(), Shaky(), nn.Dropout(dropout))
            network.append(nn.Linear(8, 3))
        nn.init.zeros_(network[-1].weight)
        recipe = Recipe(start_from=network, epochs=20)
        return train_classifier("run", recipe, data).identity.sha256

    assert retrained() == retrained()
    for change in {"step": nn.Tanh}, {"dropout": 0.5}, {"momentum": 0.5}:
        with pytest.raises(RevealError, match="another forward pass"):
            retrained(**change)
    with pytest.raises(RevealError, match="another set of frozen weights"):
        retrained(learns=False)
    fit = colour.part("fit")
    with pytest.raises(RevealError, match="another set of labels"):
        retrained(data=colour.with_parts({"fit": replace(fit, labels=np.roll(fit.labels, 1))}))
