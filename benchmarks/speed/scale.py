"""Evaluate a policy on many images, for `revealgym speed --scale`: scale.py IMAGES DEVICE"""

import sys

import numpy as np

from revealgym.benchmarks.scoring.harness import evaluate
from revealgym.data import from_arrays, load_dataset
from revealgym.policies import ConfidenceThreshold

if __name__ == "__main__":
    images, labels = load_dataset().split("train")
    repeated = np.arange(int(sys.argv[1])) % len(labels)
    data = from_arrays(images, labels, test=(images[repeated], labels[repeated]))
    print(evaluate(ConfidenceThreshold(0.7), dataset=data, device=sys.argv[2]).mean_reward)
