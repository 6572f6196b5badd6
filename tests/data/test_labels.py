"""Labels as people really have them never shift or invent classes in silence."""

import unicodedata

import numpy as np
import pandas as pd
import pytest
import torch
from torchvision.datasets import ImageFolder
from toys import small_images, write_images

from revealgym.benchmarks import evaluate
from revealgym.data import from_arrays, from_traces, load_dataset
from revealgym.errors import RevealError
from revealgym.game import Game
from revealgym.policies import FixedK

IMAGES = small_images(60)
COLUMN = np.arange(60) % 2


def named(data, split="test"):
    return [data.classes[label] for label in data.split(split)[1]]


def test_each_image_folder_numbers_its_own_classes(tmp_path):
    write_images(tmp_path, lambda i: f"train/{'abc'[i % 3]}" if i < 56 else f"test/{'ac'[i % 2]}")
    train, test = (ImageFolder(tmp_path / split) for split in ("train", "test"))
    for given in (test, torch.utils.data.Subset(test, range(4))):
        data = load_dataset({"test": given, "train": train})
        assert (data.classes, named(data)) == (list("abc"), list("aacc"))


@pytest.mark.parametrize(
    ("labels", "classes", "counts"),
    [
        (["CAT", *["dog", "cat"] * 29, "dog"], ["cat", "dog"], [30, 30]),
        (["cat.", *["dog", "cat"] * 29, "dog"], ["cat", "dog"], [30, 30]),
        (["cat ", *["dog", "cat"] * 29, "dog"], ["cat", "dog"], [30, 30]),
        (["1.0", *["2", "1"] * 29, "2"], ["1", "2"], [30, 30]),
        (["caf\u00e9", "cafe\u0301", "tea"] * 20, ["caf\u00e9", "tea"], [40, 20]),
        ([0, 1, -1] * 20, ["-1", "0", "1"], [20, 20, 20]),
    ],
)
def test_spellings_that_are_certainly_one_label_are_merged(labels, classes, counts):
    data = from_arrays(IMAGES, labels)
    found = np.concatenate([data.split(split)[1] for split in ("fit", "train", "val", "test")])
    assert [unicodedata.normalize("NFC", name) for name in data.classes] == classes
    assert np.bincount(found).tolist() == counts


@pytest.mark.parametrize(
    ("labels", "keywords", "message"),
    [
        (["a", "b"] * 30, {"test": (255 - IMAGES[:2], ["a", "c"])}, "test has the class 'c'"),
        (["a", "b", "NaN"] * 20, {}, "'NaN' may stand for a missing one"),
        ([0, 1, -100] * 20, {}, "'-100' may stand for a missing one"),
        (["01", "1", "2"] * 20, {}, "one number in two spellings"),
        (COLUMN, {"test": (IMAGES > 99, COLUMN)}, "use one scale"),
        (COLUMN + 1, {"classes": list("abc")}, "no example has label 0"),
        (COLUMN, {"classes": ["1", "0"]}, "give the labels as text"),
    ],
)
@pytest.mark.filterwarnings("ignore:only one example")
def test_doubtful_labels_are_refused(labels, keywords, message):
    with pytest.raises(RevealError, match=message):
        from_arrays(IMAGES, labels, **keywords)


@pytest.mark.parametrize("classes", [["a", "b", "NaN"], ["01", "1", "2"]])
def test_declared_classes_settle_a_doubt(classes):
    assert from_arrays(IMAGES, classes * 20, classes=classes).classes == classes


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA, " "])
def test_a_missing_label_is_an_error(missing):
    with pytest.raises(RevealError, match="example 59 of train has no label"):
        from_arrays(IMAGES, np.array([*["a", "b"] * 29, "a", missing], object))


@pytest.mark.parametrize(
    ("labels", "classes", "first_two"),
    [
        (COLUMN + 1, None, ["1", "2"]),
        (COLUMN + 1, ["cat", "dog"], ["cat", "dog"]),
        (COLUMN + 1, [1, 2, 3], ["1", "2"]),
        (7 - 4 * COLUMN, [7, 3], ["7", "3"]),
    ],
)
@pytest.mark.filterwarnings("ignore:the first row of each trace")
def test_numbers_meet_the_right_column_of_the_traces(labels, classes, first_two):
    traces = np.eye(len(classes or "ab"))[COLUMN][:, None].repeat(4, 1)
    data = from_traces(traces, labels, classes=classes, test=(traces[:2], labels[:2]))
    assert named(data) == first_two
    assert evaluate(FixedK(1), dataset=data).accuracy == 1


@pytest.mark.parametrize("order", [np.roll(range(10), 1), np.array([1, 0, *range(2, 10)])])
def test_a_classifier_with_its_classes_in_another_order_is_refused(order):
    images, labels = load_dataset().split("val")
    with pytest.raises(RevealError, match="numbered otherwise"):
        Game(dataset=from_arrays(images, order[labels]), classifier="plain")


def test_a_classifier_that_is_near_chance_is_named():
    images, labels = load_dataset().split("val")
    shuffled = np.random.default_rng(0).permutation(labels)
    with pytest.warns(UserWarning, match="near chance"):
        Game(dataset=from_arrays(images, shuffled), classifier="plain")


@pytest.mark.filterwarnings("error")
def test_one_that_fits_them_gets_no_warning():
    assert len(Game(dataset=load_dataset().split("val"), classifier="plain")) == 361


def test_a_test_split_that_alone_is_numbered_otherwise_is_refused():
    images, labels = load_dataset().split("val")
    data = from_arrays(images[:900], labels[:900], test=(images[900:], 9 - labels[900:]))
    with pytest.raises(RevealError, match=r"whole test examples.*numbered otherwise"):
        Game(dataset=data, classifier="plain", split="test")


@pytest.mark.parametrize(
    ("labels", "keywords", "message"),
    [
        (COLUMN, {"classes": {"dog": 1, "cat": 0}}, "a list of names"),
        ([[0], [1, 2]] * 30, {}, "one number or text each"),
        (COLUMN, {"test": IMAGES}, "test must be a pair"),
    ],
)
def test_labels_with_no_one_reading_are_an_error(labels, keywords, message):
    with pytest.raises(RevealError, match=message):
        from_arrays(IMAGES, labels, **keywords)
