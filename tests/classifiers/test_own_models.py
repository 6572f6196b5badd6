"""Real series and users' own models give right numbers, or say why not."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from own_models import Due, Net, function, games, made
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from revealgym import policies
from revealgym._support.devices import undisturbing
from revealgym.benchmarks import evaluate
from revealgym.data import from_series
from revealgym.errors import RevealError, RevealWarning
from revealgym.game import make_game
from revealgym.policies.storage import suffix_of
from revealgym.rewards import Cost

SERIES = "SeriesReveal-v0"
STORED = Path(__file__).parents[1] / "samples" / "series-2"
EXPECTED = json.loads((STORED / "expected.json").read_text())


def accuracy(classifier, x, y, split="test", **keywords):
    game = {"dataset": from_series(x[:40], y[:40], test=(x[40:], y[40:])), "classifier": classifier}
    return evaluate(policies.FixedK(x.shape[2]), SERIES, split, **game, **keywords).accuracy


@pytest.mark.parametrize("classifier", [None, LogisticRegression()])
def test_a_quiet_lead_in_tells_nothing_of_the_label(classifier):
    series, labels = made(103)[0], (np.arange(103) % 3 == 0).astype(int)
    series[:, :, :12], series[:, :, 12:] = 0, series[:, :, 12:] + 5 * labels[:, None, None]
    game = make_game(SERIES, dataset=from_series(series, labels), classifier=classifier, steps=4)
    beliefs = game.traces(np.arange(len(game)))[..., 1]
    assert np.ptp(beliefs[:, :3], axis=0).tolist() == [0, 0, 0]
    assert np.ptp(beliefs[:, 3]) > 0.5


@pytest.mark.parametrize("classifier", [None, LogisticRegression(), function])
@pytest.mark.parametrize("split", ["train", "test"])
def test_before_any_point_the_belief_is_the_prior(classifier, split):
    labels = (np.arange(100) % 10 == 0).astype(int)
    series = made(100)[0] + 4 * labels[:, None, None] - 2
    data = from_series(series, labels, test=(series + 0.01, labels))
    game = make_game(SERIES, dataset=data, classifier=classifier, split=split, steps=2)
    assert game.traces([0])[0, 0, :2] == pytest.approx([0.9, 0.1], abs=1e-6)


def test_a_given_val_split_is_believed_as_it_would_be_as_test():
    train, other = made(), made(seed=1, noise=2)
    third = made(seed=2)
    val = make_game(SERIES, dataset=from_series(*train, val=other, test=third), split="val")
    test = make_game(SERIES, dataset=from_series(*train, val=third, test=other), split="test")
    assert val.traces(np.arange(40)) == pytest.approx(test.traces(np.arange(40)))


@pytest.mark.parametrize("fill", [2147483647, -9999])
def test_a_fill_value_is_named_and_does_no_harm(fill):
    x, y = made(240, length=40)
    x[7, 0, 30] = fill
    with pytest.warns(RevealWarning, match="far from all its other values"):
        assert accuracy(None, x, y) == 1


class ChannelMeans(TransformerMixin, BaseEstimator):
    __module__ = "aeon.transformations"

    def fit(self, series, labels=None):
        return self

    def transform(self, series):
        return series.mean(2)


def test_a_search_over_a_pipeline_that_starts_with_aeon_gets_channels():
    search = GridSearchCV(make_pipeline(ChannelMeans(), LogisticRegression()), {}, cv=2)
    assert accuracy(search, *made(60, 2), steps=1) == 1


class NeedsNine(LogisticRegression):
    def fit(self, rows, labels):
        if rows.shape[1] < 9:
            raise ValueError("too short")
        return super().fit(rows, labels)


@pytest.mark.parametrize("model", [NeedsNine(), lambda x: function(torch.avg_pool1d(x, 9))])
def test_a_model_that_needs_nine_points_believes_the_prior_before(model):
    with pytest.warns(RevealWarning, match="cannot read the first 8 time points") as caught:
        game = make_game(SERIES, dataset=from_series(*made()), classifier=model, steps=3)
    beliefs = game.on("test").traces([0])[0, :, 0]
    assert (len(caught), beliefs[1], abs(beliefs[2] - 0.5) > 0.3) == (1, 0.5, True)


def test_an_estimator_is_cloned_and_seeded_and_leaves_numpy_alone():
    x, y = np.random.default_rng(0).normal(size=(80, 1, 20)), np.arange(80) % 2
    forest = RandomForestClassifier(10, warm_start=True).fit(x[:40, 0], y[:40])
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    scores = {accuracy(forest, x, y, "train", steps=1) for _ in range(3)}
    assert (len(scores), scores.pop() < 0.8) == (1, True)
    assert (np.random.get_state()[1] == before).all()  # noqa: NPY002


class Fits(Net):
    def fit(self):
        return self


def linear(dtype):
    layer = torch.nn.Linear(1, 2, dtype=dtype)
    layer.load_state_dict({"weight": torch.tensor([[-1.0], [1]]), "bias": torch.zeros(2)})
    return torch.nn.Sequential(torch.nn.AdaptiveAvgPool1d(1), torch.nn.Flatten(), layer)


@pytest.mark.parametrize(
    "network",
    [
        lambda series: 4 * series.mean(2),
        lambda series: 4 * series.mean((1, 2)),
        lambda series: function(series)[..., None],
        lambda series: function(series / series.abs().amax((1, 2), keepdim=True)),  # NaN on zeros
        Fits(),
        linear(torch.float64),
        linear(torch.bfloat16),
    ],
)
def test_the_ordinary_forms_of_a_network(network):
    assert accuracy(network, *made(60)) == 1


def test_a_sigmoid_is_not_taken_for_a_logit():
    with pytest.raises(RevealError, match="returns probabilities"):
        accuracy(lambda series: series.mean(2).sigmoid(), *made(60))


def test_torchs_defaults_change_nothing_and_stay(few, empty_cache):
    torch.set_default_dtype(torch.float64)
    torch.set_float32_matmul_precision("medium")
    try:
        with undisturbing():
            assert torch.get_float32_matmul_precision() == "highest"
        assert evaluate(policies.FixedK(400), "RowReveal-v0", dataset=few).accuracy > 0.7
        assert torch.get_default_dtype() == torch.float64
        assert torch.get_float32_matmul_precision() == "medium"
    finally:
        torch.set_default_dtype(torch.float32)
        torch.set_float32_matmul_precision("highest")


@pytest.mark.parametrize(
    "fit",
    [
        policies.calibrate_fixed_k,
        policies.calibrate_threshold,
        policies.calibrate_sliding_window,
        policies.calibrate_risk,
        policies.fit_stopping_rule,
        policies.fit_backward_induction,
        lambda game: policies.calibrate_accuracy(game, 0.7),
    ],
)
def test_every_fitted_policy_knows_its_game(fit, tmp_path):
    game = {"dataset": from_series(*made(200)), "classifier": Net(), "reward": Due(14)}
    policy = fit(make_game(SERIES, **game))
    path = tmp_path / f"a{suffix_of(policy)}"
    policies.save_policy(policy, path)
    policy = policies.load_policy(path, make_game(SERIES, **game))
    for change in {"classifier": Net(1.2)}, {"reward": Due(12)}, {"reward": Cost()}:
        with pytest.raises(RevealError, match=f"its {next(iter(change))}.*transfer=True"):
            policies.Stream(policy, SERIES, **game | change)
        assert policies.Stream(policy, SERIES, transfer=True, **game | change).revealed == 0


@pytest.mark.parametrize("name", games())
@pytest.mark.filterwarnings(
    "ignore:the policy was fitted for another game .*(has changed|other settings)"
)
def test_a_policy_from_0_2_0_plays_on_its_game(name):
    seen = evaluate(policies.load_policy(STORED / f"{name}.safetensors"), SERIES, **games()[name])
    is_refitted = name in ("rocket", "estimator")  # without the val split that they absorbed
    assert (seen.revealed == EXPECTED[name]).mean() >= (0.6 if is_refitted else 1)


@pytest.mark.parametrize("split", ["train", "val", "test"])
def test_a_rocket_from_0_2_0_gives_what_it_gave(split):
    game = games()["rocket"] | {"classifier": STORED / "saved", "steps": 1, "split": split}
    beliefs = make_game(SERIES, **game).traces([0, 1])[..., 0]
    assert beliefs == pytest.approx(np.array(EXPECTED["saved"][split]), abs=1e-6)


def test_a_rocket_of_version_2_opens():
    stream = policies.Stream(
        policies.FixedK(9), SERIES, classifier=STORED.parent / "rocket-2", steps=1
    )
    assert stream.feed(np.ones(9)) == 1
