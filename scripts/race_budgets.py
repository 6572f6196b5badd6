"""Accuracy against a budget, on the protocols of papers on active feature acquisition.

Finished runs in out/budgets are not repeated. All of them go into
benchmarks/results/budgets.json. docs/results.md says where the public copy of Spambase is.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MultipleLocator

import revealgym as rg
from revealgym._support.files import write_atomically
from revealgym.benchmarks.reports.style import line_style, to_png
from revealgym.classifiers.recipes import Recipe
from revealgym.classifiers.training import train_classifier
from revealgym.data import Dataset
from revealgym.data.builtin import fashion

ROOT = Path(__file__).parent.parent
WORK = ROOT / "out" / "budgets"
SEEDS = (0, 1, 2)
BUDGETS = {"20-pixels": range(1, 21), "784-pixels": range(1, 26), "spam": range(1, 11)}
# As in the code of SEFA (Norcliffe, Lee, Imrie, van der Schaar and Liò, 2025).
PIXELS = [10, 38, 121, 146, 202, 246, 248, 341, 343, 362]
PIXELS += [406, 434, 454, 490, 546, 574, 580, 602, 742, 770]
SPLIT_SEED = 7508


def pixels_as_table(columns: list[int] | slice, folder: Path | None) -> Dataset:
    full = fashion.load_full(folder)
    images, labels = full.fitting(["fit", "train", "val"])  # the official training images
    train, val = np.split(np.random.RandomState(SPLIT_SEED).permutation(len(labels)), [50_000])
    splits = {"train": (images[train], labels[train]), "val": (images[val], labels[val])}
    splits["test"] = full.split("test")
    rows = {name: (x.reshape(len(x), -1)[:, columns], y) for name, (x, y) in splits.items()}
    return rg.load_dataset(rows, kind="table", copies="keep")


def spam_as_table(path: Path) -> Dataset:
    """Split as in the code of GDFS, less the training rows that another split repeats."""
    frame = pd.read_csv(path)
    labels = frame.pop("Outcome")
    order = np.random.default_rng(0).permutation(len(frame))
    test, val, train = np.split(order, [len(frame) // 5, 2 * (len(frame) // 5)])
    contents = pd.util.hash_pandas_object(frame, index=False).to_numpy()
    train = train[~np.isin(contents[train], contents[np.r_[test, val]])]
    splits = {"train": train, "val": val, "test": test}
    rows = {name: (frame.iloc[some], labels.iloc[some]) for name, some in splits.items()}
    return rg.load_dataset(rows, kind="table", copies="keep")


def run(task: str, seed: int, flags: argparse.Namespace) -> dict:
    started = time.process_time()
    if task == "spam":
        data = spam_as_table(flags.spam)
    else:
        data = pixels_as_table(PIXELS if task == "20-pixels" else slice(None), flags.data_dir)
    folder = WORK / f"{task}-{seed}"
    if not (folder / "set.safetensors").exists():  # with seed 0, it is the default classifier
        train_classifier(folder, Recipe(seed=seed), data, device=flags.device)
    curves = rg.sweep("TableReveal-v0", budgets=BUDGETS[task], dataset=data, classifier=folder)
    accuracy = curves.table.groupby("policy")["accuracy"].agg(list).to_dict()
    seconds = round(time.process_time() - started)
    return {"device": flags.device, "seconds": seconds, "accuracy": accuracy}


def curves_figure(figure: Figure, found: dict[str, list[dict]]) -> None:
    titles = {"20-pixels": "SEFA's 20 pixels", "784-pixels": "all 784 pixels"}
    for axes, (task, title) in zip(figure.subplots(1, 2, sharey=True), titles.items(), strict=True):
        for index, name in enumerate(("greedy", "best-order", "random-order")):
            accuracy = np.mean([run["accuracy"][name] for run in found[task]], 0)
            axes.plot(BUDGETS[task], accuracy, marker=".", label=name, **line_style(index))
        axes.set(xlabel="pixels seen", title=f"FashionMNIST, choosing among {title}")
        axes.xaxis.set_major_locator(MultipleLocator(5))
    figure.axes[0].set_ylabel("test accuracy")
    figure.axes[0].legend()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spam", type=Path)
    parser.add_argument("--tasks", nargs="*", choices=list(BUDGETS), default=list(BUDGETS))
    parser.add_argument("--seeds", nargs="*", type=int, default=SEEDS)
    parser.add_argument("--device", default="cpu", help="where the classifier is fitted")
    parser.add_argument("--data-dir", type=Path, help="the four original FashionMNIST files")
    flags = parser.parse_args()
    files = {(task, seed): WORK / f"{task}-{seed}.json" for task in BUDGETS for seed in SEEDS}
    for (task, seed), file in files.items():
        if task in flags.tasks and seed in flags.seeds and not file.exists():
            write_atomically(file, json.dumps(run(task, seed, flags)))
    found: dict[str, list[dict]] = {task: [] for task in BUDGETS}
    for (task, seed), file in files.items():
        if file.exists():
            found[task].append({"seed": seed} | json.loads(file.read_text()))
    write_atomically(ROOT / "benchmarks/results/budgets.json", json.dumps(found) + "\n")
    if all(found.values()):
        picture = to_png(curves_figure, found, size=(9, 3.4))
        write_atomically(ROOT / "docs/images/budgets.png", picture)


if __name__ == "__main__":
    main()
