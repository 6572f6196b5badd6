"""`sweep`: play one game under many budgets, or at many prices of time."""

import inspect
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from revealgym._support.progress import progress_bar
from revealgym.benchmarks.evaluation import game_for, policies_in, prepared
from revealgym.benchmarks.scoring.records import REFERENCES
from revealgym.benchmarks.scoring.side_by_side import play_rows, run_benchmark
from revealgym.benchmarks.sweeping import records
from revealgym.benchmarks.sweeping.baselines import (
    at_alphas,
    under_budgets,
    usual_names,
    with_change,
)
from revealgym.benchmarks.sweeping.curves import Sweep
from revealgym.benchmarks.sweeping.metrics import stakes_of
from revealgym.errors import RevealError, check_choice, check_integer, check_number
from revealgym.game import Game
from revealgym.policies import Policy
from revealgym.policies.base import PLAYABLE
from revealgym.policies.methods import METHODS
from revealgym.policies.spending import spend, takes_one_path
from revealgym.rewards import Cost, PixelsLeft

ALPHAS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
MOST_SETTINGS = 1000


def sweep(
    env_id: str | Game = "PixelReveal-v0",
    policies: Mapping[str, object] | None = None,
    *,
    budgets: Iterable[float] | None = None,
    alphas: Iterable[float] | None = None,
    baselines: Sequence[str] | None = None,
    split: str | None = None,
    limit: int | None = None,
    seed: int = 0,
    **keywords: Any,
) -> Sweep:
    """Score policies under each of several budgets, or at each of several prices of time.

    Args:
        env_id: The environment's id, or a `Game`.
        policies: For each curve, a name and anything that `evaluate` takes. A function whose first
            argument is named `game` fits a policy instead: it gets the "train" game of each budget
            or α. A list holds the seeds of one method.
        budgets: The deadlines, in pixels, time points or price. Each baseline is fitted for
            the largest, and then spends all that it may. Where prices differ, best-order,
            fixed-panel and tree are fitted for each, and greedy is tuned for each.
        alphas: The weights of errors against time in a `Cost`. Each baseline is tuned for each.
            With neither these nor budgets, they run from 0.1 to 0.9.
        baselines: The names of the built-in policies. By default, those that are quick to fit and
            that the setting makes a difference to.
        split: The split to score. By default "test", or the split of a `Game`.
        limit: Fit the baselines on this many examples, and score as many.
        seed: Seeds the bootstrap intervals.
        **keywords: Those of the environment, which `Game` lists.

    Returns:
        The curves, with their table, their means, a plot, LaTeX and `save`.
    """
    check_integer("seed", seed, 0)
    if budgets is not None and alphas is not None:
        raise RevealError("a sweep runs over budgets or over alphas: give one of the two")
    if not isinstance(policies, Mapping | None):
        raise RevealError('policies is a dict from names to policies, such as {"mine": agent}')
    is_budget = budgets is not None
    settings = _rising("budgets", budgets) if is_budget else _rising("alphas", alphas)
    base = game_for(env_id, split, keywords, sweep)
    labels = base.labels[base.sample(limit)]
    if len(set(labels.tolist())) < 2:
        raise RevealError("the scored examples are all of one class, so they have no AUROC")
    changes = _deadlines(base, settings) if is_budget else _costs(base, settings)
    names = [baselines] if isinstance(baselines, str) else baselines
    names = usual_names(base, is_budget) if names is None else list(names)
    for name in names:
        check_choice("policy", name, METHODS)
    if not (names or policies):
        raise RevealError("there is no policy to score: name a built-in one, or give your own")

    built_in = (under_budgets if is_budget else at_alphas)(names, base, changes, limit)
    walked = {}
    if is_budget and takes_one_path(base.rules):
        stops = [replace(base.rules, **change).last_step for change in changes]
        game = with_change(base, changes[-1], base.split)
        walked = {name: spend(policy, game, stops, limit) for name, policy in built_in[-1].items()}
    runs = []
    values = []
    for place, change in enumerate(progress_bar("budgets" if is_budget else "alphas", changes)):
        game = with_change(base, change, base.split)
        everyone: dict[str, Policy | Sequence[Policy]] = dict(built_in[place])
        for name, given in (policies or {}).items():
            everyone[f"./{name}" if name in names else str(name)] = _own(given, game, keywords)
        played = {name: [results[place]] for name, results in walked.items()}
        others = {name: each for name, each in everyone.items() if name not in played}
        played |= play_rows(others, game, limit, with_probabilities=True)
        run = run_benchmark(everyone, game, limit, seed, played=played)
        run.record.curves = {}
        runs.append(run.record)
        values.append(records.values_of(run))

    reference = next(name for name in (*REFERENCES, *values[0]) if name in values[0])
    groups = base.groups[base.sample(limit)]
    stakes = stakes_of(labels, groups)
    *points, summary = (
        records.figures_of(each, run.policies, reference, stakes, groups, seed)
        for each, run in zip([*values, records.mean_of(values)], [*runs, runs[-1]], strict=True)
    )
    alphas, budgets = ([], settings) if is_budget else (settings, [])
    return Sweep(records.SweepRecord(alphas, runs, budgets, reference, points, summary))


def _rising(what: str, given: Iterable[float] | None) -> list[float]:
    if not isinstance(given, Iterable | None) or isinstance(given, str):
        raise RevealError(f"{what} is a list of numbers, not {given!r}")
    found = set()
    for each in ALPHAS if given is None else given:
        found.add(check_number(what[:-1], each, 0, 1 if what == "alphas" else 1e18))
        if len(found) > MOST_SETTINGS:
            raise RevealError(f"a sweep takes at most {MOST_SETTINGS:,} {what}")
    if not found:
        raise RevealError(f"{what} is empty: give some, or leave it out")
    return sorted(found)


def _deadlines(game: Game, budgets: list[float]) -> list[dict[str, Any]]:
    if game.rules.deadline is not None:
        raise RevealError("each budget is a deadline, so leave deadline out")
    deadlines = [int(budget) if budget.is_integer() else budget for budget in budgets]
    for deadline in deadlines:  # refuse a bad one before anything is fitted
        try:
            replace(game.rules, deadline=deadline)
        except RevealError as error:
            raise RevealError(f"the budget {deadline} is a deadline, and {error}") from error
    return [{"deadline": deadline} for deadline in deadlines]


def _costs(game: Game, alphas: list[float]) -> list[dict[str, Any]]:
    """The game's `Cost` keeps its errors and its delay."""
    cost = Cost() if game.rules.reward == PixelsLeft() else game.rules.reward
    if not isinstance(cost, Cost):
        raise RevealError('a sweep over alphas needs a reward of the kind "cost"')
    return [{"reward": replace(cost, alpha=alpha)} for alpha in alphas]


def _own(given: Any, game: Game, keywords: Mapping[str, Any]) -> list[Policy]:
    seeds = []
    for each in given if isinstance(given, list | tuple) else [given]:
        source = each(game.on("train")) if _fits_a_policy(each) else each
        for policy in policies_in(source, bool(keywords.get("trust"))):
            # Another budget or α is the point of a sweep, so that needs no warning.
            is_expected = policy.differences(game).keys() <= PLAYABLE
            moves = is_expected and policy.fitting != "certified"
            seeds.append(prepared(policy, (), None, moves, keywords))
    if not seeds:
        raise RevealError("a curve has no policy")
    return seeds


def _fits_a_policy(given: Any) -> bool:
    is_function = inspect.isroutine(given) or hasattr(given, "func")  # or a partial one
    return is_function and next(iter(inspect.signature(given).parameters), "") == "game"
