"""A sample of every stored format, as a release wrote it. Add samples here, and never edit one."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from msgspec.structs import astuple

from revealgym._support.files import write_atomically
from revealgym._support.formats import UPGRADES, newest_version, read_json, read_record
from revealgym.benchmarks import Scorecard, evaluate
from revealgym.benchmarks.cli import main
from revealgym.benchmarks.ranking.ranks import Suite
from revealgym.benchmarks.reports import tables
from revealgym.benchmarks.scoring.records import Leaderboard, Results
from revealgym.benchmarks.speed.records import Speed
from revealgym.benchmarks.study.records import Study
from revealgym.benchmarks.study.tables import all_tables
from revealgym.benchmarks.sweeping.records import SweepRecord
from revealgym.benchmarks.sweeping.report import sweep_table
from revealgym.classifiers.training import Recipe, train_classifier
from revealgym.errors import RevealError, RevealWarning
from revealgym.game import Game, make_game
from revealgym.policies import FixedK, load_policy, solve
from revealgym.policies.agents import AgentConfig, train_agent
from revealgym.policies.curves import Curve

SAMPLES = Path(__file__).parents[1] / "samples"
EXPECTED = {
    key: value
    for path in SAMPLES.glob("expected*.json")
    for key, value in json.loads(path.read_text()).items()
}
TINY = {"dataset": SAMPLES / "tiny.npz", "classifier": SAMPLES / "classifier-1"}


def test_every_version_of_every_format_has_a_sample():
    for kind in UPGRADES:
        for version in range(1, newest_version(kind) + 1):
            assert list(SAMPLES.glob(f"{kind}-{version}*")), (kind, version)


def test_a_classifier_gives_the_probabilities_that_it_gave():
    game = Game(**TINY, split="test")
    traces = game.classifier.trace(game.examples[:1], np.array([9, 16]))
    assert traces[0] == pytest.approx(np.array(EXPECTED["probabilities"]), abs=1e-5)


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("policy-*")), ids=lambda path: path.name)
def test_a_policy_stops_where_it_stopped(path):
    assert evaluate(load_policy(path), limit=12, **TINY).revealed.tolist() == EXPECTED[path.name]


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.slow
def test_a_checkpoint_resumes(version, tmp_path):
    shutil.copytree(SAMPLES / f"checkpoint-{version}", tmp_path / "run")
    config = AgentConfig(total_steps=2048, n_envs=8, batch_size=64, width=4, evaluations=2)
    lines = []
    train_agent(tmp_path / "run", Game(**TINY), config, report=lines.append)
    assert lines[0] == "resuming at step 1,024"


def test_results_open():
    def read(kind, shape):
        return read_record(SAMPLES / f"{kind}-1.json", kind, shape)

    part = read("study", Study)["early_exit"][0]
    first_rows = {
        "results": tables.policy_table(read("results", Results)).rows[0],
        "leaderboard": tables.policy_table(read("leaderboard", Leaderboard).boards[0]).rows[0],
        "study": [part["classifier"], *(f"{row['mean_reward']:.1f}" for row in part["policies"])],
        "speed": tables.speed_table(read("speed", Speed)).rows[0] + ["1.5×"],  # a target, then
        "curve": astuple(read("curve", Curve).curve[0])[:2],
    }
    assert {kind: list(row) for kind, row in first_rows.items()} == EXPECTED["first rows"]


def test_a_failed_write_keeps_the_old_file(tmp_path):
    resource = pytest.importorskip("resource")
    write_atomically(tmp_path / "a", "old")
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, usual[1]))  # the disk fills in mid-write
    try:
        with pytest.raises(OSError, match="too large"):
            write_atomically(tmp_path / "a", "new" * 100)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a", "old")]


def test_a_released_signature_means_raster_order_and_the_default_reward():
    signature = Game(**TINY).signature
    assert load_policy(SAMPLES / "policy-1-network.safetensors").trained_on == signature
    old, new = (read_json(SAMPLES / f"curve-{version}.json", "curve") for version in (1, 2))
    assert old["settings"] == new["settings"]


def test_a_file_passes_through_each_later_upgrade_in_turn(tmp_path, monkeypatch):
    steps = [lambda old, n=n: {"seen": [*old["seen"], n]} for n in (2, 3, 4)]
    monkeypatch.setitem(UPGRADES, "speed", steps)

    def read(version):
        content = {"format": "speed", "format_version": version, "seen": []}
        (tmp_path / "a.json").write_text(json.dumps(content))
        return read_json(tmp_path / "a.json", "speed")["seen"]

    assert [read(version) for version in (1, 3, 4)] == [[2, 3, 4], [4], []]
    for version, message in ((5, "upgrade revealgym"), (0, "damaged"), ("1", "damaged")):
        with pytest.raises(RevealError, match=message):
            read(version)


def test_later_results_open():
    run = read_record(SAMPLES / "results-2.json", "results", Results)
    assert tables.policy_table(run).rows[0][:2] == ["fixed-k", "-0.280 ± 0.075"]
    sweep = read_record(SAMPLES / "sweep-1.json", "sweep", SweepRecord)
    assert sweep_table(sweep).rows == [["fixed-k", "0.147", "0.280"]]
    (board,) = read_record(SAMPLES / "leaderboard-2.json", "leaderboard", Leaderboard).boards
    assert [seed.seed for seed in board.policies[-1].seeds] == [0, 1]


def test_a_released_run_can_be_repeated_from_its_results():
    run = read_record(SAMPLES / "results-1.json", "results", Results)
    again = evaluate(FixedK(run.policies[0].settings["k"]), run.env_id, **run.keywords | TINY)
    assert again.mean_reward == run.policies[0].mean_reward


def test_a_study_with_noise_opens():
    study = read_record(SAMPLES / "study-2.json", "study", Study)
    assert all_tables(study)["noise"].rows[0][:2] == ["classifier-1", "threshold on rows"]
    assert "noise" not in all_tables(read_record(SAMPLES / "study-1.json", "study", Study))


def test_results_with_groups_open():
    run = read_record(SAMPLES / "results-4.json", "results", Results)
    assert (run.images, run.groups) == (24, 6)


def test_a_suite_opens():
    suite = read_record(SAMPLES / "suite-1.json", "suite", Suite)
    assert [(each.name, each.mean_rank) for each in suite.standings] == [("fixed-k", 1)]


@pytest.mark.slow
def test_a_stored_regret_opens_and_a_new_one_is_stored(tmp_path):
    old = read_record(SAMPLES / "results-3.json", "results", Results)
    assert [row.trained_steps for row in old.policies] == [None, 992]
    assert old.policies[1].regret == pytest.approx(0.3694562257)
    line = "benchmark --env TableReveal-v0 --dataset diagnosis-0-3x3 --policies at-once optimal"
    main([*line.split(), "--limit", "20", "--out", str(tmp_path)])
    game = make_game("TableReveal-v0", dataset="diagnosis-0-3x3")
    guess = -0.5 * (1 - game.dataset.prior.max())
    new = read_record(tmp_path / "results.json", "results", Results)
    assert [row.regret for row in new.policies] == pytest.approx([solve(game).value - guess, 0])


def test_a_heuristic_of_version_3_remembers_its_game_and_still_plays_in_another():
    for name in "policy-3-tuned.json", "policy-4-tuned.json":
        policy = load_policy(SAMPLES / name)
        assert policy.trained_on == Game(**TINY).signature
        with pytest.warns(RevealWarning, match="fitted for another game"):
            policy.check(Game(**TINY, pixels_per_step=2))


def test_the_newest_records_open():
    (board,) = read_record(SAMPLES / "leaderboard-3.json", "leaderboard", Leaderboard).boards
    (run,) = read_record(SAMPLES / "sweep-2.json", "sweep", SweepRecord).runs
    for record in board, run:
        assert [row.name for row in record.policies if row.vs_best is None] == [record.best]
    speed = read_record(SAMPLES / "speed-2.json", "speed", Speed)
    assert 0 < speed.environment_share < 1
    assert len(tables.speed_table(speed).rows) == len(speed.races) > 10


def test_a_sweep_over_budgets_opens():
    sweep = read_record(SAMPLES / "sweep-3.json", "sweep", SweepRecord)
    accuracies = [point["fixed-k"]["accuracy"].mean for point in sweep.points]
    assert sweep.budgets == [28, 168]
    assert accuracies == [run.policies[0].accuracy for run in sweep.runs]


def test_a_scorecard_opens():
    (row,) = Scorecard(SAMPLES / "scorecard-1", "val").table.itertuples()
    assert (row.task, row.seed, row.steps) == ("TableReveal-v0", 2, 4000)
    assert row.mean_reward == pytest.approx(-0.32862, abs=1e-5)


def test_a_retrained_module_opens():
    module = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(16, 4))
    for weights in module.parameters():
        torch.nn.init.zeros_(weights)
    shutil.copytree(SAMPLES / "module-1", "run")
    lines = []
    recipe = Recipe(start_from=module, epochs=30)
    classifier = train_classifier("run", recipe, TINY["dataset"], report=lines.append)
    assert len(lines) == 1  # its accuracy, and no epoch
    bias = classifier.own_model()[0][1].bias
    assert bias.tolist() == pytest.approx(EXPECTED["module-1"], abs=1e-6)


def test_a_study_with_gains_opens():
    found = all_tables(read_record(SAMPLES / "study-3.json", "study", Study))
    assert [row[1] for row in found["rules"].rows][:2] == ["fixed-k", "votes only"]
    assert found["policies"].rows[0][-1] == "+1.4 [-1.0, +4.9] ~"


def test_the_share_of_raw_environments_opens():
    assert 0 < read_record(SAMPLES / "speed-3.json", "speed", Speed).raw_environment_share < 1
