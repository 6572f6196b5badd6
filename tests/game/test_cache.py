"""The trace cache gives right answers, whatever happens to it."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch

from revealgym import policies
from revealgym._support import caches
from revealgym.benchmarks import evaluate
from revealgym.benchmarks.cli import main
from revealgym.classifiers.images.frozen import FrozenCausal
from revealgym.game import Game
from revealgym.observations import observe
from revealgym.policies import ConfidenceThreshold
from revealgym.predictions import store

ROWS, TABLE = "RowReveal-v0", "TableReveal-v0"

SOME = np.arange(64)
PRELUDE = """
import atexit, gc, os, resource, signal, sys
atexit.register(gc.freeze)  # it ends a second sooner
import numpy as np
from revealgym.game import Game
from revealgym.predictions.cache import TraceFile
game = Game(split="val")
"""


@pytest.fixture(scope="module")
def expected():
    game = Game(split="val")
    return observe(game.classifier.trace(game.examples[SOME], game.rules.revealed), game.rules)


@pytest.fixture
def computed(monkeypatch):
    """How many images each call of the classifier took."""
    counts, trace = [], FrozenCausal.trace

    def counting(self, images, revealed):
        counts.append(len(images))
        return trace(self, images, revealed)

    monkeypatch.setattr(FrozenCausal, "trace", counting)
    return counts


def afresh(**keywords):
    store.forget_stores()
    return Game(split="val", **keywords).traces(SOME)


def start(code):
    return subprocess.Popen([sys.executable, "-c", PRELUDE + code], stdout=subprocess.PIPE)


def test_a_warm_run_equals_a_cold_one_and_runs_no_classifier(expected, empty_cache, computed):
    assert (afresh() == expected).all()
    assert (afresh() == expected).all()
    assert sum(computed) == len(SOME)


def test_the_first_reset_computes_one_pass_that_serves_the_next_resets(empty_cache, computed):
    env = gym.make("PixelReveal-v0")
    env.reset(seed=0)
    for _ in range(14):
        env.reset()
    assert computed == [16]


def test_everything_that_changes_the_values_changes_the_file(empty_cache, few, monkeypatch):
    base = {"classifier": "plain", "dataset": few, "pixels_per_step": 28}
    changes = [
        {},
        {},
        {"fill": 0.5},
        {"classifier": "masked"},
        {"pixels_per_step": 29},
        {"split": "val"},
    ]
    for change in changes:
        Game(**base | change).traces([0])
    monkeypatch.setattr(store, "TRACE_FORMAT", 0)
    Game(**base).traces([0])
    assert len(caches.cached_files()) == 6


@pytest.mark.filterwarnings("ignore:.*near chance")
def test_a_callable_is_never_cached(empty_cache):
    scale = torch.ones(1)

    def function(images):
        return scale * images.flatten(1)[:, 400:410]

    first = afresh(classifier=function, unit="row")
    scale *= 2
    assert (Game(split="val", classifier=function, unit="row").traces(SOME) != first).any()
    assert not caches.cached_files()


@pytest.mark.slow
def test_four_processes_fill_it_at_once(expected, empty_cache, computed):
    code = """
print(flush=True); sys.stdin.readline()
for index in np.random.default_rng({}).permutation(64):
    game.traces([index])
sys.stdout.buffer.write(game.traces(np.arange(64)).tobytes())
"""
    command, pipes = [sys.executable, "-c"], {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    workers = [subprocess.Popen([*command, PRELUDE + code.format(i)], **pipes) for i in range(4)]
    for worker in workers:
        worker.stdout.readline()
    for worker in workers:
        worker.stdin.close()
    for worker in workers:
        with worker:
            assert worker.stdout.read() == expected.tobytes()
    assert (afresh() == expected).all()
    assert not computed


@pytest.mark.slow
def test_a_kill_in_mid_write_loses_only_that_trace(expected, empty_cache, computed):
    code = """
write, calls = TraceFile._write_at, []
def dying(self, position, values):
    calls.append(position)
    if len(calls) == 41:
        write(self, position, values[:100])
        os.kill(os.getpid(), signal.SIGKILL)
    write(self, position, values)
TraceFile._write_at = dying
game.traces(np.arange(64))
"""
    with start(code) as process:
        assert process.wait() == -9
    assert (afresh() == expected).all()
    assert sum(computed) == 48  # 44 were missing, in passes of 16


@pytest.mark.parametrize("damage", ["truncated", "emptied", "overwritten"])
def test_a_damaged_file_is_recomputed(damage, expected, empty_cache):
    afresh()
    store.forget_stores()
    ((path, _),) = caches.cached_files()
    with path.open("r+b") as file:
        file.seek(0 if damage == "emptied" else 500_000)
        file.write(b"noise" * 9999) if damage == "overwritten" else file.truncate()
    assert (afresh() == expected).all()


@pytest.mark.slow
def test_a_disk_that_fills_up_midway(expected, empty_cache):
    code = """
game.traces(np.arange(16))
resource.setrlimit(resource.RLIMIT_FSIZE, (1_500_000, 1_500_000))
sys.stdout.buffer.write(game.traces(np.arange(64)).tobytes())
"""
    with start(code) as process:
        assert process.stdout.read() == expected.tobytes()
    assert (afresh() == expected).all()


def test_a_read_only_disk(expected, empty_cache, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    monkeypatch.setattr(Path, "mkdir", refuse)  # permissions would not stop root
    assert (afresh() == expected).all()
    assert not empty_cache.exists()


@pytest.mark.slow
def test_its_size_is_bounded_by_dropping_the_least_recently_used(empty_cache, monkeypatch):
    monkeypatch.setenv("REVEALGYM_CACHE_GB", "0.008")  # two tables of rows
    names = []
    for fill in (0.1, 0.2, 0.1, 0.3):
        store.forget_stores()
        Game(split="val", classifier="plain", fill=fill, unit="row").traces(range(2000))
        names.append(caches.cached_files()[-1][0])
    afresh()  # too large to be cached at all
    assert [path for path, _ in caches.cached_files()] == [names[0], names[3]]


def test_the_command_shows_and_clears_it_under_a_running_game(expected, empty_cache, capsys):
    game = Game(split="val")
    game.traces([0])
    main(["cache"])
    main(["cache", "--clear"])
    shown = capsys.readouterr().out
    assert shown.index("1 files, 0.00 of 8 GB") < shown.index("0 files")
    assert (game.traces(SOME) == expected).all()


def test_it_can_be_turned_off(expected, monkeypatch, tmp_path):
    monkeypatch.setenv("REVEALGYM_CACHE", "off")
    monkeypatch.chdir(tmp_path)
    assert (afresh() == expected).all()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("on_disk", [True, False])
def test_a_large_split_streams_to_the_same_result(on_disk, empty_cache, monkeypatch):
    whole = evaluate(ConfidenceThreshold(0.7), split="val", limit=50).rewards
    monkeypatch.setenv("REVEALGYM_CACHE", str(empty_cache / "other") if on_disk else "off")
    monkeypatch.setattr(store, "RESIDENT_BYTES", 0)
    monkeypatch.setattr(store, "CHUNK_BYTES", 10**6)
    assert (evaluate(ConfidenceThreshold(0.7), split="val", limit=50).rewards == whole).all()
    assert Game(split="val").store.ready.any() == on_disk


def test_nearly_empty_cache_files_do_not_evict_full_ones(empty_cache, monkeypatch):
    monkeypatch.setenv("REVEALGYM_CACHE_GB", "1")
    evaluate(policies.FixedK(28), ROWS, "val", limit=50)
    (kept,) = empty_cache.glob("*.traces")
    for fill in 0, 0.1, 0.2:
        evaluate(policies.FixedK(28), classifier="masked", fill=fill, limit=2)
    assert kept.exists()
