"""The commands on series, from raw files."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import rankdata

from revealgym.benchmarks import compare
from revealgym.benchmarks.cli import main
from revealgym.data.builtin.cbf import generate
from revealgym.game import make_game


@pytest.fixture(autouse=True)
def archive(tmp_path, monkeypatch):
    """Six small sets in the UCR archive's layout."""
    monkeypatch.chdir(tmp_path)
    for seed in range(6):
        Path(f"archive/set{seed}").mkdir(parents=True)
        random = np.random.RandomState(seed)
        for part in ("TRAIN", "TEST"):
            series, labels = generate(90, random, 40)
            np.savetxt(
                f"archive/set{seed}/set{seed}_{part}.tsv",
                np.c_[labels + 1, series[:, 0]],
                "%g",
                "\t",
            )


@pytest.mark.slow
def test_from_a_raw_file_to_an_agent_a_report_a_sweep_and_a_table():
    game = "--env SeriesReveal-v0 --dataset archive/set0/set0_TRAIN.tsv"
    main(f"train-classifier {game} --out net".split())
    main(f"train-agent {game} --total-steps 60000 --n-envs 32 --out agent".split())
    main(f"benchmark {game} --classifier net --policy ppo=agent --out run".split())
    rewards = {row["policy"]: row["reward"] for row in compare("run").table}
    assert {"stopping-rule", "economy", "calimera", "teaser"} < set(rewards)
    assert (
        min(rewards["ppo"], rewards["confidence-threshold"]) > -0.28
    )  # a guess at once costs 0.33
    page = Path("run/report.html").read_text().partition("<script")[0].partition("<main")[2]
    assert "time points seen" in page
    assert "pixels" not in page
    main(f"sweep {game} --alphas 0.5 0.9 --policies fixed-k".split())
    runs = json.loads(Path("out/sweep/sweep.json").read_text())["runs"]
    assert runs[0]["policies"][0]["mean_reward"] == rewards["fixed-k"]


@pytest.mark.slow
def test_a_suite_resumes_and_ranks(capsys):
    command = [
        "suite",
        "archive",
        "--policies",
        "fixed-k",
        "confidence-threshold",
        "risk-controlled",
    ]
    Path("archive/broken").mkdir()
    main(command)
    first = Path("out/suite/suite.json").read_text()
    Path("out/suite/set3/results.json").unlink()
    main(command)
    assert capsys.readouterr().out.count("is done already") == 5
    suite = json.loads(Path("out/suite/suite.json").read_text())
    assert (suite, list(suite["failed"])) == (json.loads(first), ["broken"])
    assert sum(each["mean_rank"] for each in suite["standings"]) == pytest.approx(6)
    table = np.array([list(each.values()) for each in suite["rewards"].values()])
    best = suite["standings"][0]
    column = list(suite["rewards"]["set0"]).index(best["name"])
    assert best["mean_reward"] == pytest.approx(table.mean(0)[column])
    assert best["mean_rank"] == pytest.approx(rankdata(-table, axis=1).mean(0).min())
    assert 0 < suite["friedman_p"] < 0.2


@pytest.mark.filterwarnings("error")
@pytest.mark.slow
def test_a_classifier_saved_for_other_steps_plays_as_the_one_that_the_game_fits():
    main(["train-classifier", "--env", "SeriesReveal-v0", "--steps", "7", "--out", "net"])
    saved, fitted = (
        make_game("SeriesReveal-v0", split="val", steps=7, classifier=source).traces([0, 1])
        for source in ("net", "rocket")
    )
    assert saved.shape == (2, 8, 9)
    assert np.array_equal(saved, fitted)
    with pytest.raises(SystemExit, match="any number of steps"):
        main(["train-classifier", "--steps", "7", "--out", "other"])


def test_a_suite_counts_each_set_once_and_notices_what_changed(capsys):
    Path("flat").mkdir()
    for seed, name in enumerate(["a_train", "a_test", "b-TRAIN", "b-TEST"]):
        series, labels = generate(60, np.random.RandomState(seed), 40)
        np.savez(f"flat/{name}.npz", x=series, y=labels + 1)
    for seed in (0, 1):
        shutil.rmtree("net", ignore_errors=True)
        main(
            f"train-classifier --env SeriesReveal-v0 --dataset archive/set{seed} --out net".split()
        )
        main(["suite", "flat", "--policies", "fixed-k", "--classifier", "net"])
    assert "done already" not in capsys.readouterr().out
    Path("out/suite/a/results.json").write_text("{")
    main(["suite", "flat", "--policies", "fixed-k", "--classifier", "net"])
    assert list(json.loads(Path("out/suite/suite.json").read_text())["rewards"]) == ["a", "b"]
