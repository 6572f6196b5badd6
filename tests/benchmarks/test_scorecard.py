"""`Scorecard`, its command, and the nine tasks."""

import shutil
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from stable_baselines3 import PPO

import revealgym as rg
from revealgym.benchmarks.cli import main
from revealgym.benchmarks.scorecards.entries import Entry, references, write_entry
from revealgym.benchmarks.scorecards.summary import summary_of
from revealgym.errors import RevealError, RevealWarning
from revealgym.policies import FixedK, calibrate_fixed_k
from revealgym.policies.agents import AgentConfig
from revealgym.sb3 import make_vec_env
from revealgym.tasks import MARKS

TABLE = "TableReveal-v0"
CHECKPOINTS = rg.Scorecard.checkpoints


def filled(folder, score_of, tasks=rg.TASKS, seeds=(0, 1), steps=CHECKPOINTS):
    """A scorecard whose scores are `score_of(seed, number of the checkpoint)`."""
    for task in tasks:
        _, zero, one = MARKS[task]
        for seed in seeds:
            for number, each in enumerate(steps):
                reward = zero + (one - zero) * score_of(seed, number)
                write_entry(Path(folder), Entry(task, "test", seed, each, reward, 0.5, 1, "0"))
    return rg.Scorecard(folder)


def test_an_entry_is_what_evaluate_gives():
    card = rg.Scorecard("card", split="val")
    policy = rg.policies.shipped_policy("ppo", rg.make_game(TABLE))
    score = card.add(TABLE, policy, seed=np.int64(3), steps=5000)
    reward = rg.evaluate(policy, TABLE, "val").mean_reward
    assert score == pytest.approx((reward - MARKS[TABLE].zero) / np.ptp(MARKS[TABLE][1:]))
    assert card.table.to_dict("records") == [
        {"task": TABLE, "seed": 3, "steps": 5000, "mean_reward": reward, "score": score}
    ]
    assert card.add(TABLE, FixedK(0), seed=3, steps=6000) == 0
    with pytest.warns(RevealWarning, match="a folder of its own"):
        card.add(TABLE, policy, seed=3, steps=6000)
    with pytest.warns(RevealWarning, match="over the budget"):
        card.add(TABLE, policy, seed=3, steps=2_000_000)
    with pytest.raises(RevealError, match=f"the policy for {TABLE} failed"):
        card.add(TABLE, lambda observations: observations, seed=3, steps=7000)
    with pytest.raises(RevealError, match='split="val"'):
        _ = rg.Scorecard("card").table


def test_the_score_and_the_area_by_hand():
    summary = filled("card", lambda seed, number: (number + seed) / 10).summary
    assert summary.index.tolist() == [*rg.TASKS, "all"]
    assert summary["score"].tolist() == pytest.approx([0.85] * 10)
    assert summary["area"].tolist() == pytest.approx([0.45] * 10)
    # Two seeds have a standard error of 0.05. Nine tasks have a third of it, and 9 degrees.
    assert summary["score_ci95"][TABLE][1] == pytest.approx(0.85 + 12.706 * 0.05, abs=1e-3)
    assert summary["score_ci95"]["all"][1] == pytest.approx(0.85 + 2.262 * 0.05 / 3, abs=1e-3)


def test_whole_rollouts_count_for_their_checkpoints_and_later_steps_do_not():
    steps = [16_384, 32_768, 65_536, 131_072, 262_144, 507_904, 1_015_808, 2_000_000]
    overall = filled("card", lambda seed, number: 1 + (number == 7), steps=steps).summary.loc["all"]
    assert (overall["steps"], overall["score"]) == (1_000_000, pytest.approx(1))
    assert overall["area"] == pytest.approx(7 / 9)


@pytest.mark.slow
def test_what_is_missing_is_named_and_not_averaged_away(capsys):
    card = filled("card", lambda seed, number: 0.5, rg.TASKS[1:])
    Path(f"card/{TABLE}.test.seed1.1000000.json").unlink()
    filled("card", lambda seed, number: 0.5, [TABLE], [1], [700_000])
    summary = card.summary
    assert summary["missing"]["all"] == f"RowReveal-v0: every seed; {TABLE}: seed 1"
    assert summary.index[summary["score"].isna()].tolist() == ["RowReveal-v0", TABLE, "all"]
    assert f"{TABLE}: seed 1" in card.to_latex()
    main(["scorecard", "card"])
    assert f"{TABLE}: seed 1" in capsys.readouterr().out
    assert f"{TABLE}: seed 1" in Path("out/scorecard/scorecard.html").read_text()


@pytest.mark.slow
def test_a_short_run_says_so_and_a_last_score_alone_has_no_area():
    short = filled("short", lambda seed, number: 0.5, steps=[4096, 8192, 16_384, 20_480])
    assert short.summary.loc["all", ["steps", "score"]].tolist() == [20_480, pytest.approx(0.5)]
    assert "short ends at 20,480 of the 1,000,000 steps" in short.to_latex()
    overall = filled("last", lambda seed, number: 0.5, steps=[1_000_000]).summary.loc["all"]
    assert overall["score"] == pytest.approx(0.5)
    assert np.isnan(overall["area"])
    assert "later: 125,000; 250,000; 500,000; 1,000,000." in rg.Scorecard("last").to_latex()


def test_an_empty_scorecard_lacks_everything():
    card = rg.Scorecard("nothing")
    assert (card.table.empty, card.summary["missing"][TABLE]) == (True, "every seed")
    assert len(card.plot().axes) == 9


@pytest.mark.slow
def test_the_interval_over_seeds_covers_the_truth():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"task": np.repeat(rg.TASKS, 3), "seed": [0, 1, 2] * 9, "steps": 4000})
    spreads = np.repeat(np.geomspace(0.01, 0.2, 9), 3)
    summaries = (summary_of(table.assign(score=random.normal(1, spreads))) for _ in range(100))
    ends = [summary["score_ci95"]["all"] for summary in summaries]
    assert 0.9 <= np.mean([low < 1 < high for low, high in ends]) < 1


def test_damaged_and_copied_entries_are_refused_and_other_files_are_left():
    card = filled("card", lambda seed, number: 0.5, [TABLE], [0], [4000])
    Path("card/config.json").write_text("{}")
    assert len(card.table) == 1
    copy = shutil.copy(f"card/{TABLE}.test.seed0.4000.json", f"card/{TABLE}.test.seed1.4000.json")
    with pytest.raises(RevealError, match=r"seed1.* holds the entry of"):
        _ = card.table
    Path(copy).write_text("{")
    with pytest.raises(SystemExit, match=r"cannot read .*seed1"):
        main(["scorecard", "card"])
    with pytest.raises(SystemExit, match="holds no entry"):
        main(["scorecard", "."])
    with pytest.raises(SystemExit, match="nowhere does not exist"):
        main(["scorecard", "nowhere"])


def test_the_rules_are_held_where_a_policy_records_its_training():
    card = rg.Scorecard("card", "val")
    with pytest.raises(RevealError, match="unknown task"):
        card.add("SeriesReveal-v0", FixedK(0), seed=0, steps=1)
    with pytest.raises(RevealError, match='learnt from "val"'):
        card.add(TABLE, calibrate_fixed_k(rg.make_game(TABLE, split="val")), seed=0, steps=1)
    venv = make_vec_env("RowReveal-Raw-v0", pixels_per_step=56)
    model = PPO("MlpPolicy", venv, n_steps=64, n_epochs=1).learn(64)
    with pytest.raises(RevealError, match="give steps=128"):
        card.add("RowReveal-Raw-v0", model, seed=0, steps=64)
    with pytest.raises(RevealError, match="another deadline"):
        rg.train_agent("agent", rg.make_game(TABLE, deadline=30), scorecard=card)
    assert card.table.empty


@pytest.mark.slow
def test_names_stay_text():
    name = "_a <b>$x$ & 5%"
    filled(name, lambda seed, number: 0.5, seeds=[0], steps=[4000])
    main(["scorecard", name, "--no-references"])
    assert "_a &lt;b&gt;$x$ &amp; 5%" in Path("out/scorecard/scorecard.html").read_text()
    assert r"\$x\$ \& 5\%" in Path("out/scorecard/scorecard.tex").read_text()
    assert rg.Scorecard(name).plot().legends[0].get_texts()[0].get_text().strip() == name


@pytest.mark.slow
def test_processes_fill_one_folder():
    card = rg.Scorecard("card", "val")
    add = joblib.delayed(card.add)
    joblib.Parallel(2)(add(TABLE, FixedK(20), seed=seed, steps=4000) for seed in range(6))
    assert card.table["seed"].tolist() == list(range(6))


@pytest.mark.slow
def test_train_agent_fills_a_scorecard_and_counts_its_stride(few):
    card = rg.Scorecard("card", "val")
    config = AgentConfig(total_steps=9000, stride=2, evaluations=1)
    rg.train_agent("agent", rg.make_game("RowReveal-Raw-v0"), config, scorecard=card)
    assert card.table["steps"].tolist()[:3] == [4000, 8000, 16_000]
    assert 17_000 < card.table["steps"].max() < 19_000


def test_the_references_are_whole():
    tables = references()
    assert list(tables) == ["train_agent", "SB3 PPO", "SB3 DQN"]
    for table in tables.values():
        overall = summary_of(table).loc["all"]
        assert overall[["steps", "seeds", "missing"]].tolist() == [1_000_000, 3, ""]
        assert 0 < overall["area"] < overall["score"]
