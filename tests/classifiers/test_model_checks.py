"""A user's model is checked once, in any form, and an estimator gets what scikit-learn promises."""

from typing import ClassVar

import numpy as np
import pytest
import torch
from sklearn.compose import ColumnTransformer
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from torch import nn
from torch.nn.utils import prune

from revealgym._support import memory
from revealgym.benchmarks import evaluate
from revealgym.classifiers import load_classifier
from revealgym.classifiers.own.estimators import fitted_clone, probabilities_from
from revealgym.data import from_arrays, from_table, from_traces, load_dataset
from revealgym.errors import RevealError, RevealWarning
from revealgym.game import make_game
from revealgym.policies import FixedK

ROWS, TABLE = "RowReveal-v0", "TableReveal-v0"

LABELS = np.arange(90) % 2
NOISE = np.random.default_rng(0).integers(60, size=(90, 4, 4))
SHADES = from_arrays(NOISE + 180 * LABELS[:, None, None], LABELS, fit=False)


def linear():
    layer = nn.Linear(16, 2)
    layer.weight.data = torch.tensor([[-0.3], [0.3]]).repeat(1, 16)
    layer.bias.data = torch.tensor([2.0, -2.0])
    return layer


class Sparse(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("mixing", torch.eye(2).to_sparse())

    def forward(self, logits):
        return torch.sparse.mm(self.mixing, logits.T).T


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "layers",
    [
        lambda: [nn.utils.weight_norm(linear())],
        lambda: [prune.l1_unstructured(linear(), "weight", 2)],
        lambda: [torch.ao.quantization.quantize_dynamic(nn.Sequential(linear()))],
        lambda: [linear(), Sparse()],
        lambda: [linear(), nn.BatchNorm1d(2), nn.Dropout()],
    ],
    ids=["weight_norm", "pruned", "quantised", "sparse", "in training"],
)
def test_networks_as_people_have_them_play_and_stay_as_they_were(layers):
    network = nn.Sequential(nn.Flatten(), *layers())
    before = repr(network.state_dict())
    assert evaluate(FixedK(16), dataset=SHADES, classifier=network).accuracy == 1
    assert (network.training, repr(network.state_dict())) == (True, before)


class Centred:
    def classify(self, examples, shown):
        means = examples.mean((1, 2))
        bright = np.where(means > means.mean(), 0.9, 0.1)
        return np.c_[1 - bright, bright]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (nn.Sequential(nn.Flatten(), linear(), nn.Sigmoid()), "returns probabilities"),
        (lambda x: linear()(x.flatten(1)).cumsum(0), "alone and in a batch"),
        (lambda x: linear()(x.flatten(1)) + torch.randn(len(x), 2), "two answers"),
        (Centred(), "alone and in a batch"),
    ],
)
def test_a_model_whose_answers_would_mislead_is_refused(model, message):
    with pytest.raises(RevealError, match=message):
        load_classifier(model, SHADES)


def test_a_function_around_a_training_network_is_refused_before_it_changes_that():
    network = nn.Sequential(nn.Flatten(), linear(), nn.BatchNorm1d(2))
    with pytest.raises(RevealError, match=r"\.eval\(\)"):
        load_classifier(lambda images: network(images), SHADES)
    assert network[2].num_batches_tracked == 0


def test_class_weight_names_the_users_labels():
    """Rows that tell nothing, so the probabilities are the weights."""
    rows, labels = np.zeros((60, 1)), np.arange(60) % 2 * 2
    for names, weights in (["a", "b", "c"], {"c": 3, "b": 9}), (["1", "2", "3"], {3: 3}):
        model = fitted_clone(LogisticRegression(class_weight=weights), rows, labels, names)
        assert probabilities_from(model, rows[:1], 3)[0] == pytest.approx([0.25, 0, 0.75], abs=0.01)
    with pytest.raises(RevealError, match="names 'd', which is none of the labels"):
        fitted_clone(LogisticRegression(class_weight={"d": 2}), rows, labels, ["a", "b", "c"])


def test_so_it_does_in_a_searchs_candidates_on_a_single_holdout():
    candidates = {"model": [LogisticRegression(class_weight={1: 3})]}
    search = GridSearchCV(Pipeline([("model", DummyClassifier())]), candidates, cv=ShuffleSplit(1))
    rows = np.zeros((90, 1))
    model = fitted_clone(search, rows, LABELS, ["1", "2"], np.arange(90) // 2)
    assert probabilities_from(model, rows[:1], 2)[0] == pytest.approx([0.75, 0.25], abs=0.01)


def test_a_fold_that_lacks_a_class_still_gets_labels_from_zero():
    model = fitted_clone(DummyClassifier(), np.zeros((4, 1)), np.array([0, 2, 2, 2]), "abc")
    assert model.classes_.tolist() == [0, 1]
    assert probabilities_from(model, np.zeros((1, 1)), 3).tolist() == [[0.25, 0, 0.75]]


class Search(GridSearchCV):
    scores: ClassVar = []

    def fit(self, rows, labels):
        self.scores.append(super().fit(rows, labels).best_score_)
        return self


@pytest.mark.filterwarnings("ignore:.*near chance")
def test_masked_copies_of_a_row_stay_within_a_searchs_own_folds():
    """The labels are random, so only a leak can beat chance."""
    data = from_table(np.random.default_rng(0).normal(size=(90, 3)), LABELS)
    load_classifier(Search(KNeighborsClassifier(1), {}, cv=3), data)
    assert np.mean(Search.scores) < 0.6


@pytest.mark.parametrize(
    ("line", "file"),
    [
        ("0::/slurm/job/step", "slurm/job/memory.max"),
        ("5:cpu,memory:/slurm/job", "memory/slurm/memory.limit_in_bytes"),
    ],
)
def test_a_memory_limit_above_the_process_counts(line, file, tmp_path, monkeypatch):
    (tmp_path / "own").write_text(line)
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text("1000\n")
    monkeypatch.setattr(memory, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "CGROUP_ROOT", tmp_path)
    assert memory.free_bytes() < 1000


class Screen:
    """It ranks well, and says "ill" more often the lower its `cut` is."""

    def __init__(self, cut, sign=1):
        self.cut, self.sign = cut, sign

    def classify(self, examples, shown):
        risk = 1 / (1 + np.exp(-2 * self.sign * (examples[:, 0] - self.cut) * shown[:, 0]))
        return np.c_[1 - risk, risk]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("cut", [-1.5, 0, 4])
def test_a_model_of_a_rare_class_is_judged_by_its_ranking(seed, cut):
    random = np.random.default_rng(seed)
    ill = (random.random(2000) < 0.04).astype(int)
    data = from_table(random.normal(1.6 * ill)[:, None], ill)
    assert evaluate(
        FixedK(1), "TableReveal-v0", dataset=data, classifier=Screen(cut)
    ).revealed.all()
    with pytest.raises(RevealError, match="numbered otherwise"):
        evaluate(FixedK(1), "TableReveal-v0", dataset=data, classifier=Screen(cut, -1))


@pytest.mark.filterwarnings("ignore:.*near chance")
@pytest.mark.parametrize("classes", [[0, 7], range(10)], ids=["two", "ten"])
def test_an_untrained_network_is_never_told_to_renumber_its_classes(classes):
    images, labels = load_dataset().split("val")
    data = from_arrays(*(each[np.isin(labels, classes)] for each in (images, labels)), fit=False)
    for seed in range(12):
        torch.manual_seed(seed)
        layers = nn.Flatten(), nn.Linear(784, 32), nn.ReLU(), nn.Linear(32, len(classes))
        assert len(make_game(dataset=data, classifier=nn.Sequential(*layers), split="test"))


def test_two_like_classes_that_are_swapped_are_found():
    images, labels = load_dataset().split("val")
    data = from_arrays(images, np.array([6, 1, 2, 3, 4, 5, 0, 7, 8, 9])[labels], fit=False)
    with pytest.raises(RevealError, match=r"numbered otherwise.*knows only FashionMNIST"):
        make_game(dataset=data)


def test_a_first_exit_that_is_taken_for_the_prior_is_named():
    second = 0.5 + 0.4 * (LABELS - 0.5)[:, None] + np.random.default_rng(0).random((90, 3)) / 9
    with pytest.warns(RevealWarning, match="before any input"):
        make_game(dataset=from_traces(np.stack([1 - second, second], 2), LABELS))


def test_a_column_transformer_is_refused():
    rows = np.random.default_rng(0).normal(size=(60, 3))
    model = make_pipeline(ColumnTransformer([("a", "passthrough", [2])]), LogisticRegression())
    with pytest.raises(RevealError, match="ColumnTransformer would pick"):
        make_game(TABLE, dataset=from_table(rows, rows[:, 2] > 0), classifier=model)
