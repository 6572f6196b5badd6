"""The built-in policies of a sweep, as they play at each of its settings."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from revealgym._support.progress import progress_bar
from revealgym.game import Game
from revealgym.policies import Policy, shipped_policy
from revealgym.policies.baselines import default_names, fit_baselines
from revealgym.policies.methods import METHODS
from revealgym.policies.methods.looking import Looker, price_weighings
from revealgym.policies.spending import Spending, takes_one_path
from revealgym.rewards import Cost, PixelsLeft, Reward

Change = dict[str, Any]  # the keywords of one setting

BLIND_TO_REWARD = ("at-once", "sliding-window-30-of-50", "risk-controlled")
CHOOSERS = ("random-order", "best-order", "greedy")
PLANNERS = ("best-order", "fixed-panel", "tree")  # where prices differ, each budget has its plan


def usual_names(game: Game, is_budget: bool) -> list[str]:
    if "train" not in game.dataset:
        return []
    if is_budget:  # rules that only stop are all alike once they spend everything
        return list(CHOOSERS) if game.rules.picks else ["fixed-k"]
    quick = [name for name in default_names(game) if name in CHOOSERS or not METHODS[name].ships]
    return [name for name in quick if name not in BLIND_TO_REWARD]


def with_change(game: Game, change: Change, split: str) -> Game:
    return Game(replace(game.config, split=split, **change))


def at_alphas(
    names: list[str], game: Game, costs: list[Change], limit: int | None
) -> list[dict[str, Policy]]:
    found: list[dict[str, Policy]] = [{} for _ in costs]
    has_one_order = len(price_weighings(game.rules)) == 1
    for name in progress_bar("baselines", names):
        # What a unit tells does not depend on α.
        if name == "greedy" or (name == "best-order" and has_one_order):
            policies = _tuned_for_each(_for_all(name, game, costs, limit), game, costs, limit)
        else:
            policies = [_fitted(name, game, cost, limit) for cost in costs]
        for at_one, policy in zip(found, policies, strict=True):
            at_one[name] = policy
    return found


def under_budgets(
    names: list[str], game: Game, deadlines: list[Change], limit: int | None
) -> list[dict[str, Policy]]:
    """Each of them spends all that it may."""
    found: list[dict[str, Policy]] = [{} for _ in deadlines]
    changes = [each | {"reward": _at_no_price(game.rules.reward)} for each in deadlines]
    prices_differ = game.rules.picks and not takes_one_path(game.rules)
    for name in progress_bar("baselines", names):
        if prices_differ and name in PLANNERS:
            policies = [_fitted(name, game, change, limit) for change in changes]
        elif prices_differ and name == "greedy":
            policies = _tuned_for_each(_for_all(name, game, changes, limit), game, changes, limit)
        else:
            policies = [_for_all(name, game, changes, limit)] * len(changes)
        for under_one, policy in zip(found, policies, strict=True):
            under_one[name] = Spending(policy)
    return found


def _fitted(name: str, game: Game, change: Change, limit: int | None) -> Policy:
    return fit_baselines(with_change(game, change, "train"), [name], limit)[name]


def _for_all(name: str, game: Game, changes: Sequence[Change], limit: int | None) -> Policy:
    """One that ships will do at any setting, since the sweep decides when it stops."""
    shipped = METHODS[name].ships and shipped_policy(name, game)
    return shipped or _fitted(name, game, changes[-1], limit)


def _tuned_for_each(
    policy: Policy, game: Game, changes: Sequence[Change], limit: int | None
) -> list[Policy]:
    assert isinstance(policy, Looker)
    return [policy.tuned(with_change(game, change, "train"), limit) for change in changes]


def _at_no_price(reward: Reward) -> Reward:
    """A policy that will spend its whole budget should not plan to save any of it."""
    if isinstance(reward, PixelsLeft):
        return replace(reward, time_weight=0)
    return replace(reward, alpha=1) if isinstance(reward, Cost) else reward
