"""The default classifiers of images do not rest on anything that a person cannot see."""

from functools import partial

import pytest

from revealgym.benchmarks import evaluate
from revealgym.benchmarks.scoring import corruptions
from revealgym.errors import RevealError
from revealgym.game import make_game
from revealgym.policies import ConfidenceThreshold, fit_backward_induction, shipped_policy

CHANGES = [
    partial(corruptions.with_noise, deviation=8),
    partial(corruptions.lifted, levels=8),
    partial(corruptions.as_jpeg, quality=75),
]


@pytest.mark.parametrize("env_id", ["RowReveal-v0", "PatchReveal-v0"])
@pytest.mark.slow
def test_a_threshold_keeps_95_percent_of_its_reward(env_id):
    game = make_game(env_id, split="val")
    policy = shipped_policy("best-order", game) or ConfidenceThreshold(0.86, 0.6)
    clean = evaluate(policy, game).mean_reward
    shares = [evaluate(policy, game, transform=change).mean_reward / clean for change in CHANGES]
    assert min(shares) >= 0.95


def test_a_policy_of_the_classifier_without_noise_is_told_its_keyword():
    policy = fit_backward_induction(make_game("RowReveal-v0", classifier="causal"), 100)
    with pytest.raises(RevealError, match='it needs classifier="causal"'):
        evaluate(policy, "RowReveal-v0")
