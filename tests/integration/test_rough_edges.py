"""Budgets, masks, resumed suites and killed runs."""

import json
import subprocess
import sys
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
import psutil
import pytest
from own_models import made
from sb3_contrib import MaskablePPO
from sb3_contrib.common.wrappers import ActionMasker
from stable_baselines3 import DQN
from stable_baselines3.common.vec_env import VecNormalize

from revealgym.benchmarks import evaluate
from revealgym.benchmarks.cli import main
from revealgym.errors import RevealError, RevealWarning
from revealgym.game import make_game
from revealgym.policies import load_policy
from revealgym.policies.agents import AgentConfig, train_agent
from revealgym.policies.curves import read_curve
from revealgym.sb3 import make_vec_env

pytestmark = pytest.mark.usefixtures("in_a_scratch_folder")
SERIES = "SeriesReveal-v0"


def test_an_action_masker_is_honoured():
    def three_looks_first(env):
        mask = env.unwrapped.action_masks().copy()
        mask[:2] = False, (~mask[2:]).sum() >= 3
        return mask

    def wrap(env):
        return ActionMasker(env, three_looks_first)

    model = MaskablePPO("MlpPolicy", wrap(gym.make("PatchReveal-v0")), seed=0)
    model.policy.action_net.bias.data[1] = 5
    model.save("a.zip")
    for agent, wrappers in (model, []), (load_policy("a.zip"), [wrap]):
        seen = evaluate(agent, "PatchReveal-v0", limit=3, wrappers=wrappers).revealed
        assert seen.tolist() == [48] * 3


def test_a_dqn_without_its_vec_normalize_is_refused():
    DQN("MlpPolicy", make_vec_env(SERIES, 4), seed=0).learn(80).save("plain.zip")
    evaluate(DQN.load("plain.zip"), SERIES, limit=4)
    load_policy("plain.zip")
    DQN("MlpPolicy", VecNormalize(make_vec_env(SERIES, 4)), seed=0).learn(80).save("a.zip")
    for model in load_policy("a.zip"), load_policy("a.zip", trust=True), DQN.load("a.zip"):
        with pytest.raises(RevealError, match="VecNormalize"):
            evaluate(model, SERIES, limit=4)


@pytest.mark.parametrize(("algo", "budget"), [("ppo", 1000), ("ppo", 20_000), ("dqn", 100)])
def test_a_budget_of_steps_is_kept(algo, budget):
    train_agent(
        "a", make_game(SERIES, steps=128), AgentConfig(algo, total_steps=budget, evaluations=1)
    )
    assert 0.75 * budget < read_curve(Path("a"))[-1].steps <= budget


def test_an_unfinished_agent_says_so():
    with pytest.warns(RevealWarning, match="unfinished"):
        load_policy(Path(__file__).parents[1] / "samples" / "checkpoint-2")


def test_a_suite_resumes_exactly_when_nothing_that_matters_changed(capsys):
    def save(noise):
        series, labels = made(60, noise=noise)
        np.savetxt("sets/Foo.tsv", np.c_[labels, series[:, 0]], "%g", "\t")

    def resumes(points=12, out="sets/out"):
        Path(f"pay{points}.py").write_text(f"from own_models import Due\nreward = Due({points})")
        main(f"suite sets --out {out} --policies fixed-k --reward pay{points}:reward".split())
        printed = capsys.readouterr().out
        assert "failed" not in printed
        return "done already" in printed

    Path("sets").mkdir()
    save(0.3)
    assert (resumes(), resumes(out="sets/other")) == (False, False)
    save(0.3)
    assert (resumes(), resumes(14)) == (True, False)
    save(9)
    assert not resumes(14)
    assert json.loads(Path("sets/out/earlier/1/suite.json").read_text())["rewards"]["Foo"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("suite . --policies", "names no policy"),
        ("sweep --policies", "names no policy"),
        ("suite . --policies best", "unknown policy 'best'"),
        ("suite . --deadline -1", "deadline must be"),
        ('benchmark --reward {"kind":"cost","errors":1e308}', "at most 1e"),
    ],
)
def test_a_bad_flag_is_named(line, cause):
    np.savez("a.npz", **dict(zip("xy", made(), strict=True)))
    with pytest.raises(SystemExit, match=cause):
        main(line.split())


def test_workers_end_with_a_killed_parent():
    line = f"-m revealgym train-agent --env {SERIES} --seeds 2 --total-steps 99999999 --out a"
    with subprocess.Popen([sys.executable, *line.split()]) as parent:
        while len(list(Path("a").glob("seed*"))) < 2 and parent.poll() is None:
            time.sleep(0.1)
        workers = [p for p in psutil.Process(parent.pid).children() if "Loky" in str(p.cmdline())]
        parent.kill()
    _, alive = psutil.wait_procs(workers, 3)
    assert [each.kill() for each in alive if each.status() != psutil.STATUS_ZOMBIE] == []
    assert len(workers) >= 2


def test_only_our_own_command_changes_how_threads_wait():
    Path("mine.py").write_text("import os, revealgym\nexit(os.getenv('GOMP_SPINCOUNT', 'unset'))")
    for line, expected in ("mine.py", "unset"), ("-m revealgym benchmark --reward mine:a", "3000"):
        run = subprocess.run([sys.executable, *line.split()], capture_output=True, text=True)
        assert run.stderr.strip() == expected
