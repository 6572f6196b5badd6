"""Measure the test rewards that count as a score of 0 and of 1, beside those that are frozen."""

import revealgym as rg
from revealgym.tasks import MARKS

# The policy that does not adapt, and the candidates for the best one.
POLICIES = {
    "RowReveal-v0": ["fixed-k", "direct", "ppo"],
    "PixelReveal-v0": ["fixed-k", "direct", "ppo"],
    "PixelReveal-Plain-v0": ["fixed-k", "direct", "ppo"],
    "RowReveal-Costs-v0": ["fixed-k", "direct", "backward-induction", "confidence-threshold"],
    "PatchReveal-v0": ["fixed-panel", "greedy", "ppo"],
    "TableReveal-v0": ["fixed-panel", "optimal"],
    "TableReveal-Cube-v0": ["fixed-panel", "greedy", "ppo"],
}
BEHIND_A_CLASSIFIER = {"RowReveal-Raw-v0": "RowReveal-v0", "PatchReveal-Raw-v0": "PatchReveal-v0"}


def first_patches_reward(task: str) -> float:
    """The first few patches of the shipped best order, which had a wider search than a panel."""
    train = rg.make_game(task)
    order = rg.policies.shipped_policy("best-order", train).order
    panels = [rg.policies.FixedPanel(order[:size]) for size in range(3, 9)]
    best = max(panels, key=lambda panel: rg.evaluate(panel, train).mean_reward)
    return rg.evaluate(best, task).mean_reward


if __name__ == "__main__":
    ones = {}
    for task, frozen in MARKS.items():
        names = POLICIES.get(task, ["at-once"])
        rewards = rg.benchmark(task, baselines=names).table["mean_reward"][names].to_dict()
        if task == "PatchReveal-v0":
            rewards["fixed-panel"] = max(rewards["fixed-panel"], first_patches_reward(task))
        if task in BEHIND_A_CLASSIFIER:
            rewards["the best behind a classifier"] = ones[BEHIND_A_CLASSIFIER[task]]
        best = max(rewards, key=rewards.get)
        ones[task] = rewards[best]
        print(
            f"{task}: 0 is {rewards[names[0]]:.4g} ({names[0]}), and 1 is {ones[task]:.4g} "
            f"({best}). They are frozen at {frozen.zero:g} and {frozen.one:g}."
        )
