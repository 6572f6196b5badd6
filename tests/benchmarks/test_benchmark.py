"""`benchmark`: seeds, shifts and transfer, down to a paper's table and figure."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from revealgym import __version__
from revealgym.benchmarks import benchmark, compare, evaluate
from revealgym.benchmarks.cli import main
from revealgym.benchmarks.comparing.paper import as_percent
from revealgym.benchmarks.scoring.statistics import Resampling
from revealgym.data import load_dataset
from revealgym.errors import RevealError
from revealgym.game import make_game
from revealgym.policies import ConfidenceThreshold, FixedK, save_policy, shipped_policy

ROWS = "RowReveal-v0"
SEEDS = [ConfidenceThreshold(level) for level in (0.7, 0.75, 0.8)]
SMALL = {"split": "val", "limit": 200}


def dimmed(images):
    return images / 4


def test_seeds_in_memory_become_a_row_and_the_commands_files():
    run = benchmark(ROWS, {"mine": SEEDS, "late": FixedK(400)}, baselines=["fixed-k"], **SMALL)
    means = [evaluate(policy, ROWS, **SMALL).mean_reward for policy in SEEDS]
    assert run.table.index.tolist() == ["fixed-k", "mine", "late"]
    assert run.table.loc["mine", "mean_reward"] == pytest.approx(np.mean(means))
    assert "<td>mine" in run._repr_html_()
    run.save("out")
    pd.testing.assert_frame_equal(pd.read_csv("out/episodes.csv"), run.episodes, check_dtype=False)
    assert compare(run).table == compare("out").table
    assert Path("out/report.html").exists()


def test_evaluate_takes_a_game_and_a_folder():
    Path("agent").mkdir()
    game = make_game(ROWS, split="val")
    save_policy(agent := shipped_policy("ppo", game), "agent/agent.safetensors")
    assert (
        evaluate("agent", game, limit=200).mean_reward == evaluate(agent, ROWS, **SMALL).mean_reward
    )


def test_a_transform_changes_what_is_scored_and_nothing_that_is_fitted():
    clean = benchmark(ROWS, baselines=["confidence-threshold"], **SMALL)
    shifted = benchmark(ROWS, baselines=["confidence-threshold"], transform=dimmed, **SMALL)
    policy = clean.policy_of("confidence-threshold")
    assert shifted.policy_of("confidence-threshold") == policy

    images, labels = load_dataset().split("val")
    alone = {"test": (np.rint(dimmed(images[:200])).astype(np.uint8), labels[:200])}
    rewards = evaluate(policy, ROWS, dataset=alone).rewards
    assert shifted.episodes["reward"].tolist() == rewards.tolist()
    (pair,) = compare([clean, shifted]).pairs
    assert pair["policy"] == "confidence-threshold (dimmed)"
    assert pair["difference"] == pytest.approx(rewards.mean() - clean.table["mean_reward"].item())
    assert pair["difference"] < -20


@pytest.mark.parametrize(
    ("transform", "message"),
    [(lambda x: x / 255, "scale from 0 to 255"), (lambda x: x[0], "all the examples at once")],
)
def test_a_transform_of_another_form_is_refused(transform, message):
    with pytest.raises(RevealError, match=message):
        evaluate(FixedK(1), ROWS, transform=transform)


def test_a_test_split_alone_may_lack_classes_and_never_stays_in_train():
    images, labels = load_dataset().split("train")
    shoes = np.flatnonzero(np.isin(labels[:300], (7, 9)))
    game = make_game(ROWS, dataset={"test": (images[shoes], labels[shoes])}, split="test")
    assert game.labels.tolist() == labels[shoes].tolist()
    assert len(game.on("train")) == 8000 - len(shoes)


def test_a_moved_policy_needs_transfer_and_is_marked():
    own = {"moved": shipped_policy("ppo", make_game(ROWS))}
    keywords = {"baselines": ["ppo"], "classifier": "masked", **SMALL}
    with pytest.raises(RevealError, match="transfer=True"):
        benchmark(ROWS, own, **keywords)
    run = benchmark(ROWS, own, transfer=True, **keywords)
    assert run.table["transferred"].to_dict() == {"ppo": False, "moved": True}
    assert r"{moved \dag{}}" in run.to_latex()


def test_each_has_its_flag():
    images, labels = load_dataset().split("val")
    np.savez("mine.npz", x=images[:100], y=labels[:100])
    save_policy(agent := shipped_policy("ppo", make_game(ROWS)), "ppo.safetensors")
    flags = "--test mine.npz --transform numpy:fliplr --transfer --classifier masked"
    main(f"benchmark --env {ROWS} {flags} --policies at-once --policy ppo.safetensors".split())
    row = json.loads(Path("out/benchmark/results.json").read_text())["policies"][-1]
    keywords = {"transform": np.fliplr, "transfer": True, "classifier": "masked", "limit": 100}
    assert row["mean_reward"] == evaluate(agent, ROWS, "val", **keywords).mean_reward


@pytest.mark.slow
def test_the_default_table_and_figure_leave_out_what_would_hide_the_intervals():
    run = benchmark(ROWS, **SMALL)
    latex = run.to_latex()
    for phrase in ROWS, "robust", "200 val", __version__, "Left out: at-once", "window-30-of-50":
        assert phrase in latex.splitlines()[1]
    assert "{at-once}" not in latex
    assert run.plot().axes[0].get_xlim()[0] > -200
    chosen = run.to_latex(rows=["ppo", "at-once"])
    assert [line.split()[0] for line in chosen.splitlines() if "pm" in line] == [
        "{ppo}",
        "{at-once}",
    ]


def test_better_agrees_with_the_interval_beside_it():
    """Two seeds that both lead, by very different amounts."""
    noise = np.random.default_rng(0).normal(size=(3, 500))
    resampling = Resampling({"mine": noise[:2] + np.array([[1], [9]]), "other": noise[2:]})
    assert resampling.difference("mine", "other").is_noise
    assert resampling.chance_better("mine", "other") < 0.975
    assert (as_percent(0.9955), as_percent(0.97)) == (">99%", "97%")
