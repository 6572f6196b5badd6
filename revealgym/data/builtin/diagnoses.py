"""A generated diagnosis: yes-or-no tests at their own prices, independent given the class."""

import functools
import re

import numpy as np

from revealgym.data.dataset import Dataset, Labelled
from revealgym.errors import check_integer
from revealgym.kinds.tables import Tables

NAME = re.compile(r"diagnosis(?:-(\d+)(?:-(\d+)x(\d+))?)?")  # seed, tests, classes
TESTS = 12
CLASSES = 6
MOST_TESTS = 256
MOST_CLASSES = 100
SIZES = {"train": 20_000, "val": 5_000, "test": 10_000}


class Diagnosis(Dataset):
    """`positive[test, label]` is the chance that a test says 1."""

    holds = Tables
    classifier = "posterior"

    def __init__(self, seed: int, tests: int, classes: int) -> None:
        random = np.random.RandomState(seed)  # NumPy promises that this legacy stream never changes
        self.prior = random.dirichlet([4] * classes)
        reliability = random.uniform(0.65, 0.97, (tests, 1))
        found = random.randint(1, min(3, classes - 1) + 1, (tests, 1))  # classes that a test finds
        finds = random.rand(tests, classes).argsort(1) < found
        self.positive = np.where(finds, reliability, 1 - reliability)
        quality = ((reliability[:, 0] - 0.65) / 0.32) ** 2
        self.prices = (1 + 20 * quality * random.uniform(0.75, 1.25, tests)).round(1)
        for values in self.prior, self.positive, self.prices:
            values.flags.writeable = False

        def drawn(count: int) -> Labelled:
            labels = random.choice(classes, count, p=self.prior).astype(np.int64)
            return (random.rand(count, tests) < self.positive.T[labels]).astype(np.float32), labels

        size = "" if (tests, classes) == (TESTS, CLASSES) else f"-{tests}x{classes}"
        super().__init__(
            f"diagnosis-{seed}{size}",
            [f"disease{number}" for number in range(classes)],
            {split: drawn(count) for split, count in SIZES.items()},
            table_of(tests, *self.prices.tolist()),
        )

    def chances(self, results: np.ndarray) -> np.ndarray:
        """The chance (rows, K) of each row of results together with each class."""
        logs = results @ np.log(self.positive) + (1 - results) @ np.log1p(-self.positive)
        return self.prior * np.exp(logs)


def table_of(tests: int, *prices: float) -> Tables:
    return Tables(
        (tests,), tuple(f"test{number}" for number in range(tests)), ((),) * tests, prices
    )


def diagnosis(seed: int = 0, tests: int = TESTS, classes: int = CLASSES) -> Diagnosis:
    """A generated table of medical tests, whose posterior is known exactly.

    Each test finds one to three classes, and is right 65% to 97% of the time. Its price, from 1 to
    about 25, grows with that reliability.

    Args:
        seed: Each seed gives another task.
        tests: The number of yes-or-no tests.
        classes: The number of diseases.

    Returns:
        A data set for TableReveal-v0, with the attributes `prior`, `positive` and `prices`.
    """
    seed = check_integer("seed", seed, 0, 2**32 - 1)
    tests = check_integer("tests", tests, 1, MOST_TESTS)
    return _made(seed, tests, check_integer("classes", classes, 2, MOST_CLASSES))


_made = functools.lru_cache(8)(Diagnosis)
