"""Score each shipped policy on changed test images, and behind another classifier.

Every policy is fitted on the clean train split with the id's own classifier, and never again.
"""

import json
from functools import partial
from pathlib import Path

from revealgym import __version__
from revealgym._support.files import write_atomically
from revealgym.benchmarks import benchmark, compare
from revealgym.benchmarks.scoring import corruptions
from revealgym.game import make_game
from revealgym.policies.baselines import fit_baselines

RESULTS = Path(__file__).parent.parent / "benchmarks" / "results" / "shifts.json"
IN_ORDER = ["confidence-threshold", "fixed-k", "backward-induction", "direct", "dqn", "ppo"]
# For each id: the policies, of which the first stops at a threshold, and the other classifier.
GAMES = {
    "PixelReveal-v0": (IN_ORDER, "masked"),
    "RowReveal-v0": (IN_ORDER, "masked"),
    "PatchReveal-v0": (["best-order", "greedy", "dqn", "ppo"], "patch"),
}
SHIFTS = {
    "clean": None,
    "noise": partial(corruptions.with_noise, deviation=16),
    "blur": partial(corruptions.blurred, deviation=1),
    "contrast": partial(corruptions.with_contrast, factor=0.5),
    "shift": partial(corruptions.moved_right, pixels=2),
}


def scores(env_id: str, policies: dict, **keywords: object) -> dict[str, dict[str, object]]:
    """Each policy's mean reward, and the paired 95% interval of its lead over the first."""
    run = benchmark(env_id, policies, baselines=[], transfer=True, **keywords)
    rows = compare(run, reference=next(iter(policies))).table
    return {
        row["policy"]: {
            "reward": row["reward"],
            "lead": [row["difference_low"], row["difference_high"]],
        }
        for row in rows
    }


def main() -> None:
    found = {}
    for env_id, (names, other) in GAMES.items():
        policies = fit_baselines(make_game(env_id), names)
        found[env_id] = {
            shift: scores(env_id, policies, transform=change) for shift, change in SHIFTS.items()
        }
        found[env_id]["other classifier"] = scores(env_id, policies, classifier=other)
        print(env_id, "is done", flush=True)
    write_atomically(RESULTS, json.dumps({"version": __version__, "ids": found}, indent=1) + "\n")


if __name__ == "__main__":
    main()
