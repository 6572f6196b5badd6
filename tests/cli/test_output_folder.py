"""A run touches only its own files, and leaves the old run or the new one, never a mix."""

import errno
import json
import shutil
from pathlib import Path
from unittest import mock

import filelock
import numpy as np
import pytest

from revealgym._support import outputs
from revealgym._support.formats import read_arrays, write_arrays
from revealgym._support.outputs import Job, claimed
from revealgym.benchmarks.cli import main
from revealgym.data.builtin import fashion
from revealgym.errors import RevealError

ROWS = "RowReveal-v0"

SAMPLES = Path(__file__).parents[1] / "samples"
JOB = Job("test", ("done.txt",), ("a.txt", "b.txt"))
NAMES = "a.txt", "b.txt", "done.txt"
BENCHMARK = "benchmark --env TableReveal-v0 --dataset diagnosis-0-3x3 --limit 20 --policies fixed-k"


def run(text, keep_old=False):
    with claimed("out", JOB) as out, out.new_run(keep_old) as draft:
        for name in NAMES:
            (draft / name).write_text(text)


def contents(folder="out"):
    return [Path(folder, name).read_text() for name in NAMES]


def test_an_earlier_run_is_replaced_or_set_aside():
    run("first")
    run("second")
    run("third", keep_old=True)
    assert (contents(), contents("out/earlier/1")) == (["third"] * 3, ["second"] * 3)


def test_a_file_of_the_users_is_refused_before_the_work_starts():
    Path("out").mkdir()
    Path("out/a.txt").write_text("mine")
    with pytest.raises(RevealError, match=r"a\.txt is not listed as ours"), claimed("out", JOB):
        pytest.fail("the work started")
    assert Path("out/a.txt").read_text() == "mine"


def test_so_is_a_file_of_ours_that_the_user_has_edited():
    run("first")
    Path("out/b.txt").write_text("my notes")
    with pytest.raises(RevealError, match=r"b\.txt was changed"):
        run("second")
    assert contents() == ["first", "my notes", "first"]


def test_a_failure_while_writing_leaves_the_old_run():
    run("first")
    full = mock.patch.object(Path, "write_text", side_effect=[1, OSError(errno.ENOSPC, "full")])
    with full, pytest.raises(OSError, match="full"):
        run("second")
    assert contents() == ["first"] * 3


@pytest.mark.parametrize("moves", range(6))
def test_a_crash_while_moving_is_finished_by_the_next_claim(moves):
    run("first")
    move, done = outputs._move, []

    def crashing(source, target):
        if len(done) == moves:
            raise SystemExit
        done.append(move(source, target))

    with mock.patch.object(outputs, "_move", crashing), pytest.raises(SystemExit):
        run("second", keep_old=True)
    assert not Path("out/done.txt").exists() or contents() == ["first"] * 3
    with claimed("out", JOB):
        assert (contents(), contents("out/earlier/1")) == (["second"] * 3, ["first"] * 3)


def test_two_runs_cannot_share_a_folder():
    with claimed("out", JOB), pytest.raises(RevealError, match="another run is writing"):
        run("second")


def test_a_file_system_without_locks_is_named():
    no_locks = OSError(errno.ENOLCK, "No locks available")
    failing = mock.patch.object(filelock.FileLock, "acquire", side_effect=no_locks)
    with failing, pytest.raises(RevealError, match=r"cannot lock out .*No locks available"):
        run("first")


def test_the_draft_of_a_killed_writer_is_removed():
    Path("out").mkdir()
    for name in f".a.txt.{'0f' * 16}", ".a.txt.mine":
        Path("out", name).touch()
    run("first")
    assert [path.name for path in Path("out").glob(".a.txt*")] == [".a.txt.mine"]


def test_the_data_of_a_run_is_never_replaced_by_its_results():
    rows = "".join(f"{i % 7},{i * i % 11},{i % 2}\n" for i in range(60))
    Path("episodes.csv").write_text(text := f"a,b,label\n{rows}")
    with pytest.raises(SystemExit, match=r"episodes\.csv .*would be replaced"):
        main(["benchmark", "--env", "TableReveal-v0", "--dataset", "episodes.csv", "--out", "."])
    assert Path("episodes.csv").read_text() == text


def test_the_run_of_an_earlier_release_is_known_and_kept():
    shutil.copytree(SAMPLES / "folder-1", "out")
    main(f"{BENCHMARK} --out out".split())
    for name in "results.json", "episodes.csv":
        assert (
            Path("out/earlier/1", name).read_bytes() == (SAMPLES / "folder-1" / name).read_bytes()
        )


def test_a_run_with_no_list_is_the_users():
    shutil.copytree(SAMPLES / "run-1", "out")
    with pytest.raises(SystemExit, match="is not listed as ours"):
        main(f"{BENCHMARK} --out out".split())
    for name in "results.json", "episodes.csv":
        assert Path("out", name).read_bytes() == (SAMPLES / "run-1" / name).read_bytes()


def test_weights_with_one_changed_bit_are_refused():
    write_arrays("a.safetensors", "policy", {}, {"weights": np.ones(9, np.float32)})
    content = bytearray(Path("a.safetensors").read_bytes())
    content[-3] ^= 1
    Path("a.safetensors").write_bytes(content)
    with pytest.raises(RevealError, match=r"a\.safetensors .*do not match their hash"):
        read_arrays(Path("a.safetensors"), "policy")


@pytest.mark.slow
def test_a_benchmark_keeps_the_results_of_another_game(capsys):
    fashion.load_packaged.cache_clear()  # another test may have added the fit split
    for deadline in (100, 100, 200):
        main(f"benchmark --env {ROWS} --limit 20 --policies fixed-k --deadline {deadline}".split())
    found = sorted(Path("out/benchmark").rglob("results.json"))
    assert [json.loads(path.read_text())["keywords"]["deadline"] for path in found] == [100, 200]
    assert (
        "Loaded fashion-mnist: 8,000 train, 2,000 val, 10,000 test; 10 classes"
        in capsys.readouterr().out
    )
