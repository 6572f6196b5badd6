"""A fit is not repeated: by a later process for ours, and within one for a user's estimator."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from toys import patients

import revealgym as rg
from revealgym._support import caches
from revealgym.classifiers.keeping import forget_fits
from revealgym.data.builtin.cbf import generate
from revealgym.policies import baselines
from revealgym.predictions.store import forget_stores

FITS = {
    "SeriesReveal-v0": "revealgym.classifiers.series.rocket._fit",
    "TableReveal-v0": "revealgym.classifiers.tables.training.fit_networks",
}


def data_for(env_id, seed=0):
    if env_id == "TableReveal-v0":
        return rg.from_table(*patients(120, seed))
    return rg.from_series(*generate(60, np.random.RandomState(seed), 24))


def as_in_a_new_process(env_id, data):
    forget_fits()
    forget_stores()
    game = rg.make_game(env_id, dataset=data)
    return game.signature, [game.on(s).traces(range(5)).tolist() for s in ("train", "test")]


@pytest.mark.parametrize("env_id", FITS)
@pytest.mark.slow
def test_a_later_process_loads_the_fit(env_id, empty_cache, monkeypatch):
    data = data_for(env_id)
    fitted = as_in_a_new_process(env_id, data)
    with monkeypatch.context() as patch:
        patch.setattr(FITS[env_id], lambda *given: 1 / 0)
        assert as_in_a_new_process(env_id, data) == fitted
        with pytest.raises(ZeroDivisionError):
            as_in_a_new_process(env_id, data_for(env_id, seed=1))
    ((file, _),) = caches.cached_files()
    file.write_bytes(file.read_bytes()[:-9])
    assert as_in_a_new_process(env_id, data) == fitted
    caches.shrink_to(0)
    assert not file.exists()


@pytest.mark.parametrize("env_id", FITS)
@pytest.mark.slow
def test_an_estimator_is_fitted_again_only_once_it_has_changed(env_id):
    data = data_for(env_id)

    def classifier_of(estimator):
        steps = {"steps": 2} if env_id == "SeriesReveal-v0" else {}
        return rg.make_game(env_id, dataset=data, classifier=estimator, **steps).classifier

    estimator = make_pipeline(FunctionTransformer(lambda x: x), LogisticRegression())
    first = classifier_of(estimator)
    assert classifier_of(estimator) is first
    estimator[0].func = lambda x: x / 2
    assert classifier_of(estimator) is not first


def test_a_long_calibration_is_kept_for_its_own_game_alone(few, empty_cache, monkeypatch):
    monkeypatch.setattr(baselines, "WORTH_KEEPING", 0)

    def fitted(**keywords):
        game = rg.make_game("RowReveal-v0", dataset=few, **keywords)
        policies = baselines.fit_baselines(game, ["tempered-threshold", "backward-induction"])
        return [rg.evaluate(each, game, "test").revealed.tolist() for each in policies.values()]

    first = fitted()
    assert fitted(reward=rg.Cost(alpha=0.9)) != first
    monkeypatch.setattr("revealgym.policies.offline.Endings.of", None)
    assert fitted() == first
