"""A sample of every stored format, as a release wrote it. Add samples here, and never edit one."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from revealgym.benchmarks import evaluate, tables
from revealgym.benchmarks.study.tables import all_tables
from revealgym.files import FORMAT_VERSIONS, read_json, write_atomically
from revealgym.game import Game
from revealgym.policies import load_policy
from revealgym.policies.agents import AgentConfig, train_agent

SAMPLES = Path(__file__).parent / "samples"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text())
TINY = {"dataset": SAMPLES / "tiny.npz", "classifier": SAMPLES / "classifier-1"}


def test_every_version_of_every_format_has_a_sample():
    for kind, newest in FORMAT_VERSIONS.items():
        for version in range(1, newest + 1):
            assert list(SAMPLES.glob(f"{kind}-{version}*")), (kind, version)


def test_a_classifier_gives_the_probabilities_that_it_gave():
    game = Game(**TINY, split="test")
    traces = game.classifier.trace(game.images[:1], np.array([9, 16]))
    assert traces[0] == pytest.approx(np.array(EXPECTED["probabilities"]), abs=1e-5)


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("policy-*")), ids=lambda path: path.name)
def test_a_policy_stops_where_it_stopped(path):
    assert evaluate(load_policy(path), limit=12, **TINY).revealed.tolist() == EXPECTED[path.name]


def test_a_checkpoint_resumes(tmp_path):
    shutil.copytree(SAMPLES / "checkpoint-1", tmp_path / "run")
    config = AgentConfig(total_steps=2048, n_envs=8, batch_size=64, width=4, evaluations=2)
    lines = []
    train_agent(tmp_path / "run", Game(**TINY), config, report=lines.append)
    assert lines[0] == "resuming at step 1,024"


def test_results_open():
    def read(kind):
        return read_json(SAMPLES / f"{kind}-1.json", kind)

    first_rows = {
        "results": tables.policy_table(read("results")).rows[0],
        "leaderboard": tables.policy_table(read("leaderboard")["boards"][0]).rows[0],
        "study": all_tables(read("study"))["policies"].rows[0],
        "speed": tables.race_table(read("speed")).rows[0],
        "curve": read("curve")["curve"][0].values(),
    }
    assert {kind: list(row) for kind, row in first_rows.items()} == EXPECTED["first rows"]


def test_a_failed_write_keeps_the_old_file(tmp_path):
    write_atomically(tmp_path / "a", "old")
    with pytest.raises(TypeError):
        write_atomically(tmp_path / "a", None)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a", "old")]
