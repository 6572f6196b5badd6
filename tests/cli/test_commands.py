"""The command line, as a user meets it."""

import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from revealgym import __version__
from revealgym.benchmarks import evaluate
from revealgym.benchmarks.cli import COMMANDS, command_class, main
from revealgym.benchmarks.speed import commands, comparisons
from revealgym.benchmarks.speed.trials import SpeedTest
from revealgym.data.builtin import fashion
from revealgym.game import Game, make_game
from revealgym.policies import ConfidenceThreshold, FixedK, load_policy, save_policy, shipped_policy
from revealgym.policies.storage import weights_sha256

EXAMPLES = Path(__file__).parents[2] / "examples"


def results(folder="out/benchmark"):
    record = json.loads(Path(folder, "results.json").read_text())
    return record, {entry["name"]: entry for entry in record["policies"]}


@pytest.mark.slow
def test_the_benchmark_writes_what_the_harness_measures(capsys):
    main(["benchmark", "--limit", "200"])
    record, policies = results()
    assert {"fixed-k", "sliding-window", "sliding-window-30-of-50", "ppo", "dqn"} <= set(policies)
    assert [bound["name"] for bound in record["bounds"]] == ["hindsight-oracle"]
    assert record["classifier_sha256"] == Game().classifier.identity.sha256
    assert (record["format_version"], record["env_id"], record["images"]) == (
        5,
        "PixelReveal-v0",
        200,
    )

    entry = policies["confidence-threshold"]
    policy = ConfidenceThreshold(entry["settings"]["threshold"], entry["settings"]["slope"])
    result = evaluate(policy, record["env_id"], limit=200, **record["keywords"])
    assert (entry["mean_reward"], entry["accuracy"]) == (result.mean_reward, result.accuracy)
    assert entry["ci95"][0] < entry["mean_reward"] < entry["ci95"][1]
    gain = entry["mean_reward"] - policies["fixed-k"]["mean_reward"]
    assert entry["vs_fixed_k"]["mean"] == pytest.approx(gain)

    with Path("out/benchmark/episodes.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["policy"] == "confidence-threshold"]
    assert [float(row["reward"]) for row in rows] == result.rewards.tolist()
    printed = capsys.readouterr().out
    assert f"{entry['mean_reward']:.1f} ±" in printed
    assert "hindsight-oracle (unreachable)" in printed


@pytest.mark.filterwarnings(
    "ignore:the classifier causal .* whole test .*(near chance|numbered otherwise)"
)
@pytest.mark.filterwarnings("ignore:.*near chance")
@pytest.mark.slow
def test_test_labels_choose_nothing():
    images, labels = Game().examples[:300], Game().labels[:300]
    fitted = []
    for test_labels in (labels[:50], labels[:50][::-1]):
        np.savez("a.npz", x_train=images, y_train=labels, x_test=images[:50], y_test=test_labels)
        main(["benchmark", "--dataset", "a.npz", "--env", "RowReveal-v0"])
        fitted.append([(entry["settings"], entry["sha256"]) for entry in results()[1].values()])
    assert fitted[0] == fitted[1]


@pytest.mark.slow
def test_own_policies_and_classifier_join_the_table(monkeypatch, full_data):
    monkeypatch.syspath_prepend(EXAMPLES)
    save_policy(FixedK(392), "=half.json")
    own = ["=half.json", "own_policy:clear_lead", "own_policy:Average"]
    game = ["--env", "RowReveal-v0", "--classifier", "own_classifier:build", "--fill", "0.3"]
    main(["benchmark", *game, "--quick", "--policies", "fixed-k", *(f"--policy={p}" for p in own)])
    _, policies = results()
    assert list(policies) == ["fixed-k", *own]
    assert policies["=half.json"]["mean_revealed"] == 392
    assert "\n'=half.json,0," in Path("out/benchmark/episodes.csv").read_text()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("benchmark --env CartPole-v1", "unknown environment id"),
        ("benchmark --policies oracle", "unknown policy 'oracle'"),
        ("benchmark --policy absent.json", "found no policy at absent.json"),
        ("benchmark --classifier plain --fill 0.5 --policies ppo", "train-agent --algo ppo"),
        ("benchmark --limit 0", "limit must be"),
        ("benchmark --out a-file", "File exists"),
        ("benchmark --dataset a-file", "it has no labels"),
        ("train-classifier --masking.probability 0.5", "never reads masked pixels"),
        ("train-classifier --data-dir .", "found no train-images"),
        ("train-agent --total-steps 0", "total_steps must be"),
        ("train-agent --reward-scale -1", "reward_scale must be"),
        ("train-agent --n-envs 1 --n-steps 1", "two steps or more"),
        ("study --priors 1 2", "10 weights"),
        ("study --retrain --classifiers mine", "unknown shipped classifier"),
        ("study --workers 0", "workers must be"),
        ("benchmark --policy ppo", "--policies ppo"),
        ("play --gif a.gif", "name one"),
        ("play --policy ppo --gif a.mp4", "must end in .gif"),
        ("play --policy ppo --index 10000", "index must be an integer from 0 to 9999"),
        ("benchmark --reward {kind:cost}", "not valid JSON"),
        ("benchmark --reward absent.json", "neither a file nor JSON"),
        ("benchmark --env RowReveal-v0 --accuracy 0.99 --limit 300", "0.99 cannot be met"),
        ("play --env RowReveal-v0 --deadline 27", "allows no step"),
        ("sweep --alphas 0.5 2", "alpha must be a number from 0 to 1"),
        ("speed --device cuda:99", "needs a CUDA GPU"),
    ],
)
@pytest.mark.slow
def test_bad_input_exits_with_its_cause(command, message, capsys):
    Path("a-file").write_text("kept")
    with pytest.raises(SystemExit) as exit_:
        main(command.split())
    assert exit_.value.code
    assert message in f"{exit_.value.code} {' '.join(capsys.readouterr().err.split())}"
    assert Path("a-file").read_text() == "kept"


@pytest.mark.slow
def test_a_limited_run_marks_the_policies_that_it_fitted_on_less(capsys):
    for policy, warned in (("ppo", False), ("fixed-k", True), ("at-once", False)):
        main(["benchmark", "--env", "RowReveal-v0", "--limit", "20", "--policies", policy])
        assert ("fitted on only 20" in capsys.readouterr().out) == warned


@pytest.mark.slow
def test_a_new_process_prints_the_version_and_no_traceback():
    def run(*arguments):
        return subprocess.run(
            [sys.executable, "-m", "revealgym", *arguments], capture_output=True, text=True
        )

    assert run("--version").stdout == f"revealgym {__version__}\n"
    failed = run("benchmark", "--classifier", "absent")
    assert (failed.returncode, len(failed.stderr.splitlines())) == (1, 1)


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(name, capsys):
    with pytest.raises(SystemExit):
        main([name, "--help"])
    assert command_class(name).__doc__[:40] in capsys.readouterr().out


def test_play_saves_the_policys_episode(capsys):
    main(["play", "--policy", "ppo", "--index", "2", "--env", "RowReveal-v0", "--gif", "a.gif"])
    policy = shipped_policy("ppo", make_game("RowReveal-v0"))
    revealed = evaluate(policy, "RowReveal-v0", limit=3).revealed[2]
    assert (
        f"{revealed} of 784 pixels; Trouser: right, reward {784 - revealed}"
        in capsys.readouterr().out
    )
    with Image.open("a.gif") as gif:
        assert gif.n_frames == revealed // 28 + 2


@pytest.mark.slow
def test_a_person_plays_beside_the_policies(monkeypatch, capsys):
    moves = ["", "r", "r", "what", "100", "c", "784", "q"]  # commit at 156 pixels, then run out
    monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(moves)))
    main(["play", "--index", "2"])
    printed = capsys.readouterr().out
    assert "'what' is not a move" in printed
    table = [line.split() for line in printed[printed.rindex("player") :].splitlines()]
    assert ["you", "314.0", "2", "of", "2", "470.0"] in table
    assert {"ppo", "fixed-k"} < {row[0] for row in table}


@pytest.mark.filterwarnings("ignore:.*never to commit")
@pytest.mark.slow
def test_the_leaderboard_averages_seeds_and_ships_the_best_on_val():
    plan = "--classifiers robust --env-ids RowReveal-v0 --seeds 2 --total-steps 20000 --limit 200"
    main(["leaderboard", *plan.split(), "--ship", "shipped", "--workers", "1"])
    (board,) = json.loads(Path("out/leaderboard/leaderboard.json").read_text())["boards"]
    for entry in board["policies"][-2:]:
        best = max(entry["seeds"], key=lambda run: run["val_reward"])
        shipped = load_policy(f"shipped/{entry['name']}-row-robust.safetensors")
        assert (best["shipped"], weights_sha256(shipped)) == (True, entry["sha256"])
        assert evaluate(shipped, "RowReveal-v0", limit=200).mean_reward == best["mean_reward"]
        mean = np.mean([run["mean_reward"] for run in entry["seeds"]])
        assert (len(entry["seeds"]), entry["mean_reward"]) == (2, pytest.approx(mean))


@pytest.mark.slow
def test_speed_reports_every_race_beside_its_baseline(few, monkeypatch):
    monkeypatch.setattr(fashion, "load_packaged", lambda: few)
    command = commands._benchmark
    monkeypatch.setattr(
        commands, "_benchmark", lambda *given: [*command(*given), "--policies=fixed-k"]
    )
    main(["speed", "--repeats", "1", "--effort", "0.002"])
    record = json.loads(Path("out/speed/speed.json").read_text())
    assert (len(record["races"]), len(record["runs"])) == (22, 4)
    assert len({(race["what"], race["baseline"]) for race in record["races"]}) == 22


def test_a_speed_is_the_median_of_the_runs_after_the_first(monkeypatch):
    ours, theirs = iter([1, 30, 10, 80]), iter([99, 4, 5, 9])
    test = SpeedTest("ours", "theirs", "steps/s", ours.__next__, theirs.__next__)
    monkeypatch.setattr(comparisons, "_all_tests", lambda *_: [test])
    (result,) = comparisons.run_speed_tests(repeats=3)
    assert (result.rate, result.baseline_rate, result.ratio) == (30, 5, 6)


def test_help_starts_with_a_commands_own_flags_and_leaves_out_what_does_not_apply(capsys):
    with pytest.raises(SystemExit):
        main(["sweep", "--help"])
    shown = capsys.readouterr().out
    assert shown.index("--alphas") < shown.index("--classifier") < shown.index("--label")
    assert "--agent-answers" not in shown
