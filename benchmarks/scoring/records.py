"""What results.json and leaderboard.json hold."""

import math

from msgspec import UNSET, Struct, UnsetType

from revealgym._support.formats import FIRST_GAME, Json
from revealgym.policies.curves import Point

Interval = tuple[float, float]
REFERENCES = ("best-order", "confidence-threshold")  # the first that is there is the fair one
RISK = "risk-controlled"
NO_GUARANTEE = "gives no guarantee until load_classifier is told trained_on"
NEVER_FIRES = "needs more steps than an episode has"


class Difference(Struct):
    """A mean difference in reward, paired by image."""

    mean: float
    ci95: Interval
    is_noise: bool


class ByClass(Struct):
    """Means by label. None stands for a class with no images."""

    reward: list[float | None]
    revealed: list[float | None]
    accuracy: list[float | None] = []


class Seed(Struct):
    """One run of a learner."""

    seed: int
    mean_reward: float
    val_reward: float | None = None  # the leaderboard knows these three
    shipped: bool = False
    curve: tuple[Point, ...] = ()


class Row(Struct, omit_defaults=True):
    """The figures of one policy or bound. Those of several seeds are their means."""

    name: str
    mean_reward: float
    ci95: Interval
    accuracy: float
    mean_revealed: float
    harmonic_mean: float
    by_class: ByClass
    # A difference is absent for the reference itself, and where the run lacks that reference.
    vs_fixed_k: Difference | None = None
    vs_threshold: Difference | None = None
    vs_best_order: Difference | None = None
    vs_best: Difference | None = None  # the best row of this run; the intervals are simultaneous
    settings: Json | UnsetType | None = UNSET  # of a heuristic; a bound lacks this key and the next
    sha256: str | UnsetType | None = UNSET  # of a learned rule; on a leaderboard, the shipped seed
    reachable: bool = True
    seeds: tuple[Seed, ...] = ()
    regret: float | None = None  # exact, where the optimum is known
    trained_steps: int | None = None  # of an agent
    transferred: bool = False  # whether it was fitted on another game
    fitted_on: int | None = None  # how many training examples it saw, if a limit left out some
    in_sample: bool = False  # whether it was fitted on the examples that it is scored on
    seldom_commits: tuple[int, ...] = ()  # the seeds whose episodes nearly all ran to their end
    stake: float = 0.0  # what its worst mistake would lose, which an interval allows for

    @property
    def origin(self) -> str:
        """The same for rows that hold the same policies, as those of a clean and a shifted run."""
        return self.sha256 or f"{self.name} {self.settings}"


class Family(Struct):
    """Accuracy against pixels seen, as a heuristic's main setting moves."""

    revealed: list[float]
    accuracy: list[float]


class Results(Struct, omit_defaults=True):
    """One benchmark run, with all that reproduces it."""

    package_version: str
    env_id: str
    keywords: Json
    classifier_sha256: str
    split_sha256: str
    limit: int | None
    images: int  # how many examples were scored
    pixels: int | float  # the price of a whole example
    classes: list[str]
    seed: int
    policies: list[Row]
    bounds: list[Row]  # what reads the labels: the hindsight oracle
    curves: dict[str, Family]
    flags: Json | None = None  # of the command
    unit: str = "pixels"  # what a price counts
    steps: int | None = None  # the most in an episode
    terms: str = ""  # all that changes a score, in words
    prefix_scaling: Json | bool = False  # what was done to each prefix of a series
    groups: int | None = None  # how many of the scored examples are independent, if not all
    transform: str | None = None  # the name of what changed the examples after `split_sha256`
    left_out: list[str] = []  # built-in policies that cannot apply
    may_know_train: bool = False  # whether an own classifier may have seen "train" and "val"
    is_from_test: bool = False  # whether all three splits were cut from the test split

    def never_fires(self, row: Row) -> bool:
        """Whether its window is longer than an episode."""
        window = row.settings and row.settings.get("window")
        return bool(window and self.steps and window > self.steps)

    @property
    def scored(self) -> str:
        keywords = self.keywords
        scored = f"{self.images:,} {keywords['split']} examples of {keywords['dataset']}"
        if self.is_from_test:
            return (
                f"{scored} (all splits are cut from its test set, as the classifier saw the rest)"
            )
        if self.may_know_train and keywords["split"] != "test":
            return f"{scored} (which the classifier may have been trained on)"
        return scored

    @property
    def reasons(self) -> dict[str, str]:
        """Why each policy of `left_out` is not there."""
        return {name: NO_GUARANTEE if name == RISK else NEVER_FIRES for name in self.left_out}

    @property
    def best(self) -> str:
        return max(self.policies, key=lambda row: row.mean_reward).name

    @property
    def digits(self) -> int:
        """How many decimals show these rewards: one for hundreds, and more for smaller ones."""
        size = max(abs(row.mean_reward) for row in self.policies + self.bounds)
        return decimals(size, self.keywords["reward"])


class Leaderboard(Struct):
    boards: list[Results]


def decimals(size: float, reward: Json) -> int:
    if reward == FIRST_GAME["reward"]:  # whole pixels
        return 1
    return min(max(2 - math.floor(math.log10(size or 1)), 1), 9)
