"""Wrappers, seeds, and `compare`, down to a compiled table."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from gymnasium import wrappers
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

from revealgym import ENV_IDS
from revealgym.benchmarks import compare, evaluate
from revealgym.benchmarks.cli import main
from revealgym.benchmarks.scoring.side_by_side import run_benchmark, write_results
from revealgym.errors import RevealError
from revealgym.game import make_game
from revealgym.observations import TOP
from revealgym.policies import ConfidenceThreshold, FixedK, NetworkPolicy, SlidingWindow
from revealgym.rewards import Cost
from revealgym.sb3 import make_vec_env

ROWS, ROOT = "RowReveal-v0", Path(__file__).parents[2]
ODD_NAME = "[a]_b & 100% $x^2$ \\input{x} ~#| <b>*靴é--"


pytestmark = pytest.mark.usefixtures("in_a_scratch_folder")


@pytest.fixture
def latex():
    if not shutil.which("pdflatex"):
        pytest.skip("needs LaTeX: apt install texlive-latex-recommended")


def run(name, lineup, limit=60, **keywords):
    write_results(
        run_benchmark(lineup, make_game(ROWS, split="val", **keywords), limit), Path(name)
    )
    return name


@pytest.mark.parametrize("env_id", ENV_IDS)
def test_wrappers_that_leave_observations_alone_change_nothing(env_id):
    policy, idle = (
        SlidingWindow(3, 3, floor=0.7),
        [wrappers.RecordEpisodeStatistics, lambda env: wrappers.ClipReward(env, 0, 1)],
    )
    plain, wrapped = (evaluate(policy, env_id, "val", limit=40, wrappers=w) for w in ([], idle))
    for name, values in vars(plain).items():
        np.testing.assert_array_equal(getattr(wrapped, name), values)


def test_a_frame_stack_by_hand_and_a_wrapper_that_cuts_episodes():
    stack = [lambda env: wrappers.FrameStackObservation(env, 2)]
    late = evaluate(lambda o: o[:, 0, TOP] >= 0.8, ROWS, "val", limit=300, wrappers=stack)
    prompt = evaluate(ConfidenceThreshold(0.8), ROWS, "val", limit=300)
    assert (late.revealed == np.minimum(prompt.revealed + 28, 784)).all()
    with pytest.raises(RevealError, match="use deadline"):
        evaluate(FixedK(99), ROWS, limit=2, wrappers=[lambda env: wrappers.TimeLimit(env, 2)])


def test_a_recurrent_agent_plays_alike_behind_wrappers_and_samples_by_its_seed():
    model = RecurrentPPO(
        "MlpLstmPolicy", make_vec_env(ROWS), policy_kwargs={"lstm_hidden_size": 8}, seed=0
    )
    with torch.no_grad():
        model.policy.action_net.weight *= 300
        model.policy.action_net.bias[1] -= 1.5
    before = torch.get_rng_state()
    first, same, other = (
        evaluate(model, ROWS, "val", limit=50, sample=True, seed=seed, wrappers=each).revealed
        for seed, each in ((1, []), (1, [wrappers.RecordEpisodeStatistics]), (2, []))
    )
    assert first.tolist() == same.tolist() != other.tolist()
    assert torch.equal(before, torch.get_rng_state())


def test_a_saved_agent_samples_with_its_own_chances():
    one_in_four = NetworkPolicy(
        [np.zeros((1, 16, 1))], [np.full((1, 1, 1), -np.log(3))], "tanh", algorithm="ppo"
    )
    assert (evaluate(one_in_four, ROWS, "val", sample=True).revealed == 0).mean() == pytest.approx(
        0.25, abs=0.03
    )
    with pytest.raises(RevealError, match="no distribution"):
        evaluate(FixedK(1), ROWS, sample=True)


def test_the_command_takes_wrappers_and_a_vec_normalize_file():
    venv = VecNormalize(make_vec_env(ROWS, 32, 0), gamma=1)
    model = PPO("MlpPolicy", venv, gamma=1, n_steps=32, batch_size=256, learning_rate=3e-3, seed=0)
    model.learn(10_000).save("model.zip")
    venv.save("stats.pkl")
    flags = f"benchmark --env {ROWS} --limit 100 --policies fixed-k --policy a=model.zip"
    flags += " --vec-normalize stats.pkl"
    with pytest.raises(SystemExit, match="--trust"):
        main(flags.split())
    main([*flags.split(), "--trust", "--wrapper", "gymnasium.wrappers:RecordEpisodeStatistics"])
    row = json.loads(Path("out/benchmark/results.json").read_text())["policies"][-1]
    assert row["mean_reward"] == evaluate(model, ROWS, limit=100).mean_reward > 300


def test_runs_are_paired_only_on_the_same_examples_and_reward(capsys):
    seeds = [ConfidenceThreshold(level) for level in (0.7, 0.75, 0.8)]
    runs = [
        run("today", {"fixed-k": FixedK(168), "mine": seeds}),
        run("yesterday", {"fixed-k": FixedK(168), "mine": seeds[0]}),
        run("costly", {"fixed-k": FixedK(168)}, reward=Cost()),
        run("short", {"fixed-k": FixedK(168)}, limit=30),
    ]
    table = pd.DataFrame(compare(runs).table)
    assert table.policy.tolist() == [
        "fixed-k",
        "mine (today)",
        "mine (yesterday)",
        "fixed-k",
        "fixed-k",
    ]
    assert (table.group.tolist(), table.seeds.tolist()) == ([0, 0, 0, 1, 2], [1, 3, 1, 1, 1])
    means = [
        evaluate(policy, ROWS, "val", limit=60).mean_reward for policy in (FixedK(168), *seeds)
    ]
    assert table.difference[1] == pytest.approx(np.mean(means[1:]) - means[0])
    main(["compare", *runs])
    assert re.findall("because of (.*)\\.", capsys.readouterr().out) == [
        "another reward",
        "another number of examples",
    ]

    lines = Path("short/episodes.csv").read_text().splitlines()
    Path("short/episodes.csv").write_text("\n".join(lines[:-1]))
    with pytest.raises(RevealError, match="lacks episodes of fixed-k"):
        compare("short")


def test_a_released_run_can_be_compared():
    (first, second) = compare(ROOT / "tests/samples/run-1").table
    assert (first["policy"], first["difference"], second["reward"]) == (
        "fixed-k",
        pytest.approx(0.1125),
        8.6375,
    )


def test_any_name_stays_text(latex):
    compare(
        [run("a_b", {ODD_NAME: FixedK(28), "*": FixedK(56)}), run("c%", {"x": FixedK(0)}, 9)],
        "paper",
    )
    document = (
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{table}\end{document}"
    )
    subprocess.run(
        ["pdflatex", "-halt-on-error", document], cwd="paper", check=True, stdin=subprocess.DEVNULL
    )
    assert r"\textbackslash{}input\{x\}" in Path("paper/table.tex").read_text()
    assert (
        r"\[a\]\_b \& 100% \$x^2\$ \\input{x} \~\#\| \<b\>\*靴é--"
        in Path("paper/table.md").read_text()
    )
    assert b"/Subtype /Image" not in Path("paper/comparison.pdf").read_bytes()


def test_the_page_goes_from_five_seeds_to_a_compiled_table(latex):
    (script, *_) = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/papers.md").read_text(), re.DOTALL)
    assert len(script.splitlines()) < 15
    small = script.replace("500000", "4000 --n-envs 16 --evaluations 1").replace(
        "--out today", "--limit 100 --out today"
    )
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(["bash", "-ec", small], check=True, env=os.environ | {"PATH": path})
    assert "{mine} & $5$ &" in Path("paper/table.tex").read_text()
    assert Path("paper/paper.pdf").read_bytes().startswith(b"%PDF")
