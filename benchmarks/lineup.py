"""The built-in policies by name, and how each is obtained for a game."""

from collections.abc import Callable, Sequence
from functools import partial

from revealgym import policies
from revealgym.errors import RevealError, check_choice
from revealgym.game import Game
from revealgym.policies import Policy

LEARNERS = ("direct", "dqn", "ppo")


def _tempered_threshold(train: Game, limit: int | None) -> Policy:
    return policies.calibrate_threshold(
        train, limit, temperature=policies.fit_temperature(train, limit)
    )


def _shipped(name: str, train: Game, limit: int | None) -> Policy | None:
    return policies.shipped_policy(name, train)


LINEUP: dict[str, Callable[[Game, int | None], Policy | None]] = {
    "fixed-k": policies.calibrate_fixed_k,
    "sliding-window-30-of-50": lambda train, limit: policies.SlidingWindow(50, 30),
    "sliding-window": policies.calibrate_sliding_window,
    "confidence-threshold": policies.calibrate_threshold,
    "tempered-threshold": _tempered_threshold,
    "risk-controlled": policies.calibrate_risk,
    "backward-induction": policies.fit_backward_induction,
    **{name: partial(_shipped, name) for name in LEARNERS},
}


def build_lineup(
    train: Game, names: Sequence[str] | None = None, limit: int | None = None
) -> dict[str, Policy]:
    """Fit or load the named policies. Without names: all that are shipped or quick to fit."""
    for name in names or ():
        check_choice("policy", name, LINEUP)
    lineup = {}
    for name in LINEUP if names is None else names:
        policy = LINEUP[name](train, limit)
        if policy is not None:
            lineup[name] = policy
        elif names and name == "direct":
            lineup[name] = policies.fit_direct(train, limit)
        elif names:
            raise RevealError(
                f"no {name} agent ships for this game: train one with `revealgym train-agent "
                f"--algo {name} --out DIR` and the same flags, then pass --policy DIR"
            )
    return lineup
