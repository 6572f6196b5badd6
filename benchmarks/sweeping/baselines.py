"""The built-in policies of a sweep, as they play at each of its settings."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, cast

from revealgym._support.progress import progress_bar
from revealgym.game import Game
from revealgym.policies import Policy, shipped_policy
from revealgym.policies.baselines import default_names, fit_baselines
from revealgym.policies.methods import METHODS
from revealgym.policies.methods.looking import Looker, price_weighings
from revealgym.policies.spending import Spending, takes_one_path
from revealgym.rewards import Cost, PixelsLeft, Reward

Change = dict[str, Any]  # the keywords of one setting
Lineup = dict[str, Policy]  # by name, at one setting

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


def at_alphas(names: list[str], game: Game, costs: list[Change], limit: int | None) -> list[Lineup]:
    # What a unit tells does not depend on α.
    has_one_order = len(price_weighings(game.rules)) == 1
    retuned = {"greedy", "best-order"} if has_one_order else {"greedy"}
    return _lineups(names, game, costs, limit, refitted=set(names) - retuned, retuned=retuned)


def under_budgets(
    names: list[str], game: Game, deadlines: list[Change], limit: int | None
) -> list[Lineup]:
    """Each of them spends all that it may."""
    changes = [each | {"reward": _at_no_price(game.rules.reward)} for each in deadlines]
    prices_differ = game.rules.picks and not takes_one_path(game.rules)
    refitted, retuned = (PLANNERS, ["greedy"]) if prices_differ else ((), [])
    lineups = _lineups(names, game, changes, limit, refitted, retuned)
    return [{name: Spending(policy) for name, policy in each.items()} for each in lineups]


def _lineups(
    names: list[str],
    game: Game,
    changes: list[Change],
    limit: int | None,
    refitted: Collection[str],
    retuned: Collection[str],
) -> list[Lineup]:
    """A policy that is not `refitted` at each setting is fitted once, and perhaps `retuned`."""
    once = {
        name: _for_all(name, game, changes[-1], limit) for name in names if name not in refitted
    }
    if not any(name in refitted or name in retuned for name in names):
        return [once] * len(changes)
    lineups = []
    for change in progress_bar("baselines", changes):
        train = with_change(game, change, "train")
        found = once | fit_baselines(train, [name for name in names if name in refitted], limit)
        for name in once.keys() & retuned:
            found[name] = cast(Looker, once[name]).tuned(train, limit)
        lineups.append({name: found[name] for name in names})
    return lineups


def _for_all(name: str, game: Game, change: Change, limit: int | None) -> Policy:
    """One that ships will do at any setting, since the sweep decides when it stops."""
    shipped = METHODS[name].ships and shipped_policy(name, game)
    return shipped or fit_baselines(with_change(game, change, "train"), [name], limit)[name]


def _at_no_price(reward: Reward) -> Reward:
    """A policy that will spend its whole budget should not plan to save any of it."""
    if isinstance(reward, PixelsLeft):
        return replace(reward, time_weight=0)
    return replace(reward, alpha=1) if isinstance(reward, Cost) else reward
