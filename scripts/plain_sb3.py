"""Run each case of examples/trainers/ppo.py, two at a time, and record its test reward."""

import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path

from revealgym._support.files import write_atomically

ROOT = Path(__file__).parent.parent
CASES = [
    ("rows", "robust"),
    *((v, c) for v in ("pixels", "pixels-tuned") for c in ("robust", "masked", "plain")),
    ("patches", "patch-robust"),
    ("patches-tuned", "patch-robust"),
]


def run(case: tuple[str, str]) -> dict[str, object]:
    printed = subprocess.check_output([sys.executable, ROOT / "examples/trainers/ppo.py", *case])
    reward, steps = re.findall(rb"reward (\S+) after (\d+) steps", printed)[0]
    print(*case, printed.decode(), end="", flush=True)
    return {"variant": case[0], "classifier": case[1], "steps": int(steps), "reward": float(reward)}


if __name__ == "__main__":
    with ThreadPoolExecutor(2) as pool:
        record = {"version": version("stable-baselines3"), "runs": list(pool.map(run, CASES))}
    write_atomically(
        ROOT / "benchmarks/results/plain-sb3.json", json.dumps(record, indent=1) + "\n"
    )
