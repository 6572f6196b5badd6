"""Jobs in processes."""

import multiprocessing
import os
import time
from functools import partial

import pytest

from revealgym.benchmarks.study.run import run_study
from revealgym.benchmarks.workers import run_jobs
from revealgym.errors import RevealError, check_integer
from revealgym.game import Game


def test_outcomes_come_from_other_processes_in_the_order_of_the_jobs():
    lines = []
    outcomes = run_jobs({"slow": partial(time.sleep, 1), "pid": os.getpid}, 2, lines.append)
    assert list(outcomes) == ["slow", "pid"]
    assert outcomes["pid"] != os.getpid()
    assert [line[:6] for line in lines] == ["1 of 2", "2 of 2"]


def test_an_error_ends_the_other_jobs(tmp_path):
    before = set(multiprocessing.active_children())
    jobs = {
        "bad": partial(check_integer, "size", 0, 1),
        "long": partial(time.sleep, 60),
        "also long": partial(time.sleep, 60),
        "waiting": (tmp_path / "ran").touch,
    }
    with pytest.raises(RevealError, match="size"):
        run_jobs(jobs, 2, print)
    assert not (tmp_path / "ran").exists()
    assert set(multiprocessing.active_children()) == before


def test_the_study_is_the_same_side_by_side(few, tmp_path):
    games = [Game(dataset=few, classifier=name) for name in ("plain", "causal")]
    assert run_study(games, tmp_path, 8, workers=2) == run_study(games, tmp_path, 8)


def test_a_function_that_cannot_be_pickled_is_studied_in_this_process(few, tmp_path):
    game = Game(dataset=few, classifier=lambda images: images.flatten(1)[:, 400:410] * 5 - 1)
    assert len(run_study([game], tmp_path, 4, workers=2)["rows"]["accuracy"]) == 29
