"""The command under bad flags, short memory and signals."""

import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from own_models import made

from revealgym.benchmarks.cli import main

ROWS = "RowReveal-v0"


@pytest.mark.slow
def test_under_a_memory_cap_a_little_runs_and_too_much_is_refused():
    code = """
import resource, gymnasium as gym, numpy as np, psutil, torch
from revealgym.benchmarks import evaluate
from revealgym.data import from_arrays
from revealgym.policies import FixedK
images, labels = np.full((10_000, 64, 64, 3), 7, np.uint8), np.arange(10_000) % 200
data = from_arrays(images[:1000], labels[:1000], test=(images, labels))
net = torch.nn.Sequential(torch.nn.AvgPool2d(16), torch.nn.Flatten(), torch.nn.Linear(48, 200))
cap = psutil.Process().memory_info().vms + 3 * 10**9
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
game = {"dataset": data, "classifier": net, "split": "test"}
first, _ = gym.make("PixelReveal-v0", **game).reset()
print(evaluate(FixedK(1), limit=1, **game).revealed, first.shape)
gym.make_vec("PixelReveal-v0", 4096, **game)
"""
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert run.stdout == "[1] (206,)\n"
    assert "12.9 GiB, and memory lacks the room: raise pixels_per_step" in run.stderr


@pytest.mark.slow
def test_a_second_run_is_refused_and_sigterm_saves_the_first():
    flags = f"train-agent --env {ROWS} --out run --total-steps 50000000 --evaluations 5000".split()
    with subprocess.Popen(
        [sys.executable, "-um", "revealgym", *flags], stdout=subprocess.PIPE, text=True
    ) as first:
        try:
            next(line for line in first.stdout if line.startswith("step"))
            with pytest.raises(SystemExit, match="another run is writing"):
                main(flags)
        finally:
            first.send_signal(signal.SIGTERM)
        assert "saved at step" in first.stdout.read()
    assert first.returncode == 143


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


@pytest.mark.slow
def test_only_our_own_command_changes_how_threads_wait():
    Path("mine.py").write_text("import os, revealgym\nexit(os.getenv('GOMP_SPINCOUNT', 'unset'))")
    for line, expected in ("mine.py", "unset"), ("-m revealgym benchmark --reward mine:a", "3000"):
        run = subprocess.run([sys.executable, *line.split()], capture_output=True, text=True)
        assert run.stderr.strip() == expected
