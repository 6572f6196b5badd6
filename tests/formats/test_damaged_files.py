"""A stored file that has been changed is refused by name, and never half read."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from revealgym.classifiers.fingerprints import fingerprints, read_fingerprints
from revealgym.data import load_dataset
from revealgym.errors import RevealError
from revealgym.game import Game
from revealgym.policies import FixedK, load_policy, save_policy
from revealgym.policies.agents import AgentConfig, train_agent

SAMPLES = Path(__file__).parents[1] / "samples"
TINY = {"dataset": SAMPLES / "tiny.npz", "classifier": SAMPLES / "classifier-1"}
DAMAGE = {
    "lost": lambda arrays, key: arrays.pop(key),
    "cut": lambda arrays, key: arrays.update({key: arrays[key].ravel()[:-1]}),
    "narrow": lambda arrays, key: arrays.update({key: arrays[key][..., 1:].copy()}),
    "nan": lambda arrays, key: arrays.update({key: arrays[key] * np.nan}),
}


def damaged(source, target):
    """Write each array of the file with each kind of damage in turn."""
    with safetensors.safe_open(source, "numpy") as file:
        header, whole = file.metadata(), safetensors.numpy.load_file(source)
    for key in (key for key in whole if whole[key].size > 1):
        for change in DAMAGE.values():
            change(arrays := dict(whole), key)
            safetensors.numpy.save_file(arrays, target, header)
            yield key


@pytest.mark.parametrize("name", ["policy-1-network", "policy-1-induction", "policy-2-induction"])
def test_a_policy(name, tmp_path):
    game = Game(**TINY)
    for _ in damaged(SAMPLES / f"{name}.safetensors", tmp_path / "a.safetensors"):
        with pytest.raises(RevealError, match=r"a\.safetensors|do not fit this game"):
            load_policy(tmp_path / "a.safetensors", game)


def test_a_checkpoint(tmp_path):
    config = AgentConfig(total_steps=2048, n_envs=8, batch_size=64, width=4, evaluations=2)
    name, game = "checkpoint.safetensors", Game(**TINY)
    for key in damaged(SAMPLES / "checkpoint-1" / name, tmp_path / name):
        if key in ("optimiser/0/exp_avg", "policy/action_net.weight"):
            with pytest.raises(RevealError, match=name):
                train_agent(tmp_path, game, config)


@pytest.mark.parametrize(
    "change",
    [
        {"fill": 128},
        {"fill": None},
        {"classes": "abcd"},
        {"image_shape": [1, 4]},
        {"architecture": "vit"},
    ],
    ids=str,
)
def test_a_classifiers_config(change, tmp_path):
    path = shutil.copytree(TINY["classifier"], tmp_path / "net") / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(RevealError, match=f"damaged.*{next(iter(change))}"):
        Game(**TINY | {"classifier": path.parent})


def test_a_path_may_start_from_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    save_policy(FixedK(5), "~/rule.json")
    assert load_policy(tmp_path / "rule.json") == load_policy("~/rule.json") == FixedK(5)


def test_the_sample_of_fingerprints_opens():
    examples = load_dataset(TINY["dataset"]).split("fit")[0]
    assert set(read_fingerprints(SAMPLES / "fingerprints-1.safetensors")) == set(
        fingerprints(examples)
    )
