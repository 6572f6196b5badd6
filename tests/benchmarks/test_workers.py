"""Jobs in processes."""

import os
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import psutil
import pytest

from revealgym.benchmarks.study.run import run_study
from revealgym.benchmarks.workers import run_jobs
from revealgym.game import Game

SERIES = "SeriesReveal-v0"


@pytest.mark.slow
def test_outcomes_come_from_other_processes_in_the_order_of_the_jobs():
    lines = []
    outcomes = run_jobs({"slow": partial(time.sleep, 1), "pid": os.getpid}, 2, lines.append)
    assert list(outcomes) == ["slow", "pid"]
    assert outcomes["pid"] != os.getpid()
    assert [line[:6] for line in lines] == ["1 of 2", "2 of 2"]


SLEEPERS = """
import os, sys, time
from revealgym.benchmarks.workers import run_jobs
def sleep():
    print(os.getpid(), flush=True)
    time.sleep(300)
def fail():
    print(os.getpid(), flush=True)
    while not os.path.exists("go"):
        time.sleep(0.05)
    raise ValueError("on purpose")
try:
    run_jobs({"a": sleep, "b": fail, "c": sleep}, 2, print)
except (KeyboardInterrupt, ValueError) as error:
    print(type(error).__name__, flush=True)
    sys.stdin.read()
"""


@pytest.mark.parametrize("ending", ["ValueError", "KeyboardInterrupt", "Terminated"])
@pytest.mark.slow
def test_an_error_or_a_signal_ends_the_workers(ending, tmp_path):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    # A shell in the background starts its programs with Ctrl-C ignored.
    with_ctrl_c = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    command = [sys.executable, "-c", with_ctrl_c + SLEEPERS]
    with subprocess.Popen(command, cwd=tmp_path, text=True, process_group=0, **pipes) as parent:
        workers = [int(parent.stdout.readline()) for _ in range(2)]
        if ending == "ValueError":
            (tmp_path / "go").touch()
        elif ending == "KeyboardInterrupt":
            os.killpg(parent.pid, signal.SIGINT)
        else:
            parent.terminate()
        while (line := parent.stdout.readline().strip()).isdigit():
            workers.append(int(line))
        assert line == ending
        assert not any(Path(f"/proc/{pid}").exists() for pid in workers)
        assert "Traceback" not in parent.communicate()[1]


@pytest.mark.slow
def test_the_study_is_the_same_side_by_side(few, tmp_path):
    games = [Game(dataset=few, classifier=name, unit="row") for name in ("plain", "causal")]
    assert run_study(games, tmp_path, 8, workers=2) == run_study(games, tmp_path, 8)


@pytest.mark.filterwarnings("ignore:.*near chance")
@pytest.mark.slow
def test_a_function_that_cannot_be_pickled_is_studied_in_this_process(few, tmp_path):
    game = Game(dataset=few, classifier=lambda images: images.flatten(1)[:, 400:410] * 5 - 1)
    assert len(run_study([game], tmp_path, 4, workers=2)["rows"]["accuracy"]) == 29


@pytest.mark.slow
def test_workers_follow_a_change_of_working_folder(tmp_path, monkeypatch):
    for folder in (tmp_path / "first", tmp_path / "second"):
        folder.mkdir()
        monkeypatch.chdir(folder)
        assert set(run_jobs({"a": Path.cwd, "b": Path.cwd}, 2, print).values()) == {folder}


@pytest.mark.slow
def test_forked_workers_play_behind_an_estimator_that_uses_openmp():
    script = """
import gymnasium as gym, numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from revealgym.data import from_table
from revealgym.game import make_game

rows = np.random.default_rng(0).normal(size=(60, 2))
data = from_table(rows, rows[:, 0] > 0)
boosting = HistGradientBoostingClassifier(max_iter=5)
game = make_game("TableReveal-v0", dataset=data, classifier=boosting)
makers = [lambda: gym.make("TableReveal-v0", game=game)] * 2
envs = gym.vector.AsyncVectorEnv(makers, context="fork")
envs.reset(seed=0)
print(envs.step([2, 2])[4]["revealed"].tolist())
"""
    threads = os.environ | {"OMP_NUM_THREADS": "2"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=threads, timeout=120)
    assert printed.strip() == b"[1.0, 1.0]"


@pytest.mark.slow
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
