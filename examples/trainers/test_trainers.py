"""Really run each trainer. `make trainers` runs this file in an environment of its own."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from moviepy import VideoFileClip

from revealgym.benchmarks import Scorecard, evaluate
from revealgym.game import make_game
from revealgym.policies import calibrate_fixed_k

HERE = Path(__file__).parent
BEATS_GUESSING = 400  # a commit at step 0 earns about 78, and the best fixed k about 465


# Ray asks for cloud metadata at start-up even with its statistics off, so its cluster gets a
# network of its own that has nothing but loopback.
ISOLATED = ["unshare", "--net", "--map-root-user"]
LOOPBACK_UP = """
import fcntl, os, socket, struct, sys
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
os.execv(sys.executable, [sys.executable, *sys.argv[1:]])
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))

    def run_python(*arguments, prefix=()):
        command = [*prefix, sys.executable, *map(str, arguments)]
        output = subprocess.check_output(command, cwd=tmp_path, text=True)
        print(output[-300:])
        return output

    return run_python


def reward_in(output):
    return float(re.findall(r"^reward ([\d.]+)", output, re.MULTILINE)[-1])


def fixed_k_reward(env_id):
    policy = calibrate_fixed_k(make_game(env_id, split="train"))
    return evaluate(policy, env_id, split="val").mean_reward


def benchmarked(run, folder, *flags):
    only_own = ["--env", "RowReveal-v0", "--split", "val", "--policies", "fixed-k"]
    run("-m", "revealgym", "benchmark", *only_own, "--out", folder, *flags)
    return json.loads((folder / "results.json").read_text())["policies"][-1]["mean_reward"]


def test_untouched_stable_baselines_ppo_on_rows(run):
    assert reward_in(run(HERE / "ppo.py", "rows")) >= 495


def test_recurrent_ppo_and_its_archive(run, tmp_path):
    reward = reward_in(run(HERE / "recurrent_ppo.py"))
    assert reward > BEATS_GUESSING
    loaded = benchmarked(run, tmp_path, "--policy", "out/recurrent.zip", "--trust")
    assert loaded == pytest.approx(reward, abs=0.051)


@pytest.mark.parametrize(
    ("script", "env_id"),
    [
        ("single_file_ppo.py", "RowReveal-v0"),
        ("torchrl_ppo.py", "RowReveal-v0"),
        ("maskable_ppo.py", "PatchReveal-v0"),
    ],
)
def test_a_short_run_beats_fixed_k(run, script, env_id):
    assert reward_in(run(HERE / script)) > fixed_k_reward(env_id)


def test_rl_zoo3(run, tmp_path):
    flags = "--algo ppo --env RowReveal-v0 --gym-packages revealgym --seed 0 --eval-freq -1"
    run("-m", "rl_zoo3.train", *flags.split(), "--conf-file", HERE / "zoo.yml")
    model = "logs/ppo/RowReveal-v0_1/RowReveal-v0.zip"
    assert benchmarked(run, tmp_path, "--policy", model) > BEATS_GUESSING


def test_record_video(run, tmp_path):
    steps = int(run(HERE / "record_video.py").split()[-2])
    with VideoFileClip(tmp_path / "out/videos/rl-video-episode-0.mp4") as clip:
        assert clip.size == [592, 368]
        assert clip.duration == pytest.approx((steps + 1) / 30, abs=0.1)


def test_minari(run):
    assert reward_in(run(HERE / "record_minari.py")) > BEATS_GUESSING


@pytest.fixture
def run_on_ray(run, monkeypatch):
    if not shutil.which("unshare") or subprocess.call([*ISOLATED, "true"]):
        pytest.skip("needs a network namespace, to keep the cluster on loopback")
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # binds to localhost, on Linux too
    return lambda *arguments: run("-c", LOOPBACK_UP, *arguments, prefix=ISOLATED)


def test_rllib_with_two_runners(run_on_ray):
    output = run_on_ray(HERE / "rllib_ppo.py")
    assert "2 environment runners" in output
    assert reward_in(output) > BEATS_GUESSING


def test_a_ray_cluster_fills_a_scorecard(run_on_ray, tmp_path):
    tasks = ["TableReveal-v0", "PatchReveal-Raw-v0"]
    run_on_ray(HERE / "fill_a_scorecard.py", "--ray", "--steps", 8000, "--tasks", *tasks)
    card = Scorecard(tmp_path / "out/my-ppo", "val")
    assert len(card.table) == 2 * 3 * 2
    assert card.summary["missing"][tasks].tolist() == ["", ""]
