"""Race the series game against aeon's early classifiers, on the data sets in aeon's wheel.

Both sides get 20 even steps, one thread, and the cost 0.5 × wrong + 0.5 × share seen. aeon's TEASER
has its defaults. Its threshold reads the same WEASEL or MUSE, since its own default would take
hours. aeon compiles on a small set first, which is not timed. Times are processor time.
Both sides read the data as given, with no prefix scaling.
Neither side may stop before 8 points. With --ours, aeon's stored figures are kept.
"""

import json
import os
import sys
import time
import warnings
from pathlib import Path

import aeon
import numpy as np
from aeon.classification.dictionary_based import MUSE, WEASEL
from aeon.classification.early_classification import TEASER, ProbabilityThresholdEarlyClassifier
from threadpoolctl import threadpool_limits

from revealgym._support.files import write_atomically
from revealgym.data import load_dataset
from revealgym.data.builtin import cbf
from revealgym.game import make_game
from revealgym.observations import FRACTION, TOP
from revealgym.policies import ConfidenceThreshold
from revealgym.policies.methods.threshold import best_threshold
from revealgym.policies.offline import Endings, first_stop
from revealgym.units import even_steps

ENV_ID, FIRST = "SeriesReveal-v0", 8  # points; aeon reads no fewer
SETS = ("GunPoint", "ItalyPowerDemand", "ArrowHead", "OSULeaf", "ACSF1", "BasicMotions")
FOLDER = Path(aeon.__file__).parent / "datasets" / "data"
RESULTS = Path(__file__).parent.parent / "benchmarks" / "results" / "series.json"


def ours(data):
    """`calibrate_threshold`, but it may not stop before aeon can."""
    train = make_game(ENV_ID, dataset=data)

    def arrays(game):
        endings = Endings.of(game, np.arange(len(game)))
        tops = np.where(game.rules.revealed >= FIRST, endings.traces[..., TOP], -np.inf)
        return tops, endings.traces[..., FRACTION], endings.payoffs()

    policy = ConfidenceThreshold(*best_threshold(*arrays(train)))
    tops, fractions, payoffs = arrays(train.on("test"))
    stops = first_stop(policy.score(tops, fractions) >= np.float32(policy.threshold))
    return -payoffs[np.arange(len(stops)), stops].mean()


def theirs(build, data):
    (train, labels) = data.fitting()
    (test, truth) = data.split("test")
    length = train.shape[2]
    points = [int(point) for point in even_steps(length, 20) if point >= FIRST]
    words = (MUSE if train.shape[1] > 1 else WEASEL)(support_probabilities=True, alphabet_size=4)
    model = build(classification_points=points, estimator=words, random_state=0)
    model.fit(train.astype(float), labels)
    _, accuracy, earliness = model.score(test.astype(float), truth)
    return 0.5 * (1 - accuracy) + 0.5 * earliness


RIVALS = {
    "revealgym, tuned threshold": ours,
    "aeon, TEASER": lambda data: theirs(TEASER, data),
    "aeon, probability threshold": lambda data: theirs(ProbabilityThresholdEarlyClassifier, data),
}


def main():
    os.environ["REVEALGYM_CACHE"] = "off"  # or else a fit would be loaded
    warnings.simplefilter("ignore")
    only_ours = "--ours" in sys.argv
    rivals = dict(list(RIVALS.items())[: 1 if only_ours else None])
    for channels in (1, 2):
        series, labels = cbf.generate(60, np.random.RandomState(0), 16)
        warm_up = series.repeat(channels, 1), labels
        for rival in rivals.values():
            rival(load_dataset(warm_up, kind="series", prefix_scaling=False))
    results = json.loads(RESULTS.read_text())["sets"] if only_ours else {name: {} for name in SETS}
    for name in SETS:
        data = load_dataset(FOLDER / name, kind="series", prefix_scaling=False)
        for title, rival in rivals.items():
            started = time.process_time()
            cost = rival(data)
            results[name][title] = {"cost": cost, "seconds": time.process_time() - started}
            print(name, title, results[name][title], flush=True)
    write_atomically(
        RESULTS, json.dumps({"aeon": aeon.__version__, "sets": results}, indent=1) + "\n"
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
