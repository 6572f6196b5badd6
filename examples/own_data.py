"""The whole path on a second real data set: scikit-learn's 1,797 digits of 8 × 8 pixels."""

from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits

from revealgym.benchmarks.cli import main as revealgym

Path("out").mkdir(exist_ok=True)
digits = load_digits()
np.savez("out/digits.npz", x=digits.images / 16, y=digits.target)

data = "--dataset out/digits.npz"
game = f"{data} --classifier out/digits-causal"
both = "out/digits-plain out/digits-causal"
training = "--epochs 16 --batch-size 64"
for command in (
    f"train-classifier {data} {training} --whole-share 1 --out out/digits-causal",
    f"train-classifier {data} {training} --architecture plain --out out/digits-plain",
    f"train-agent {game} --total-steps 200000 --n-envs 64 --out out/digits-ppo",
    f"benchmark {game} --policy out/digits-ppo --out out/digits-benchmark",
    f"study {data} --classifiers {both} --workers 1 --out out/digits-study",
):
    print(f"\n$ revealgym {command}")
    revealgym(command.split())
