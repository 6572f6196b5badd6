"""A slip in a keyword is named, wherever it is made, and games are compared in one way."""

import json
from pathlib import Path

import gymnasium as gym
import pytest

from revealgym import ids, signatures
from revealgym.benchmarks import evaluate
from revealgym.benchmarks.cli import main
from revealgym.errors import RevealError
from revealgym.game import Game, make_game
from revealgym.policies import FixedK, Stream
from revealgym.sb3 import make_vec_env

TABLE, SMALL = "TableReveal-v0", "diagnosis-0-3x3"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: evaluate(FixedK(1), limt=3), "'limt': did you mean 'limit'"),
        (lambda: gym.make(TABLE, clasifier="set"), "did you mean 'classifier'"),
        (lambda: gym.make_vec(TABLE, 2, autoreset="SameStep"), "did you mean 'autoreset_mode'"),
        (lambda: make_vec_env(TABLE, nenvs=2), "did you mean 'n_envs'"),
        (lambda: Stream(FixedK(1), TABLE, Prices={}), "did you mean 'prices'"),
        (lambda: make_game(TABLE, banana=1), "a game takes split, classifier"),
        (lambda: make_game(TABLE, label="y"), "belongs to load_dataset"),
        (lambda: make_game(TABLE, trust="false"), "True or False"),
        (lambda: gym.make(TABLE, game=make_game(TABLE), split="test"), "its own split"),
        (lambda: gym.make("RowReveal-v0", game=make_game(TABLE)), "one of TableReveal-v0"),
    ],
)
def test_a_slip_is_named(call, message):
    with pytest.raises(RevealError, match=message):
        call()


@pytest.mark.parametrize("make", [gym.make, gym.make_vec])
def test_only_reset_options_that_look_like_ours_are_refused(make):
    env = make(TABLE, dataset=SMALL)
    assert env.reset(options={"index": 7, "minari_autoseed": False})[1]["index"] == 7
    for name, message in ("indx", "mean 'index'"), ("idx", "mean 'index'"), ("split", "gym.make"):
        with pytest.raises(RevealError, match=message):
            env.reset(options={name: 7})


def test_a_key_that_one_signature_lacks_differs_in_both_directions():
    plain = make_game(TABLE, dataset=SMALL).signature
    without = {key: value for key, value in plain.items() if key != "prices"}
    assert list(signatures.differences(plain, without)) == ["prices"]
    assert list(signatures.differences(without, plain)) == ["prices"]
    assert set(plain) <= set(signatures.KEYS)


def test_ids_may_share_a_unit_and_differ_in_their_keywords(monkeypatch):
    name = "RowReveal-Short-v0"
    keywords = {"classifier": "causal", "deadline": 56}
    monkeypatch.setitem(ids.IDS, name, ids.IDS["RowReveal-v0"]._replace(keywords=keywords))
    monkeypatch.setitem(gym.registry, name, None)  # so that it is removed again
    del gym.registry[name]
    ids.register(name)
    for game in gym.make(name).game, gym.make_vec(name).game, make_game(name).on("val"):
        assert (game.env_id, game.rules.deadline) == (name, 56)
        assert game.classifier.identity.name == "causal"
    assert make_game(name, deadline=84).rules.deadline == 84
    assert Game(unit="row").env_id == "RowReveal-v0"
    main(f"benchmark --env {name} --limit 20 --policies fixed-k --out run".split())
    record = json.loads(Path("run/results.json").read_text())
    assert (record["env_id"], record["keywords"]["deadline"]) == (name, 56)
