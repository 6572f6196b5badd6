"""`benchmark`: from policies in memory to a table, in one call."""

from collections.abc import Mapping, Sequence
from typing import Any

from revealgym.benchmarks.benchmarking.run import Run
from revealgym.benchmarks.evaluation import game_for, policies_in, prepared
from revealgym.benchmarks.scoring.records import RISK
from revealgym.benchmarks.scoring.side_by_side import run_benchmark
from revealgym.data.shifts import Transform
from revealgym.errors import RevealError, check_integer, some_of
from revealgym.game import Game
from revealgym.policies import Policy, calibrate_accuracy
from revealgym.policies.baselines import cannot_apply, fit_baselines, is_shipped
from revealgym.policies.foreign.adapters import is_plain_callable
from revealgym.policies.foreign.wrapped import Wrapper


def benchmark(
    env_id: str | Game = "PixelReveal-v0",
    policies: Mapping[str, object] | None = None,
    *,
    baselines: Sequence[str] | None = None,
    split: str | None = None,
    limit: int | None = None,
    wrappers: Sequence[Wrapper] | Mapping[str, Sequence[Wrapper]] = (),
    sample: bool = False,
    seed: int = 0,
    transform: Transform | None = None,
    transfer: bool = False,
    accuracy: float | None = None,
    delta: float = 0.05,
    **keywords: Any,
) -> Run:
    """Score your policies beside the built-in ones, on the same examples.

    Args:
        env_id: The environment's id, or a `Game`.
        policies: For each row of the table, a name and anything that `evaluate` takes. A list
            holds the seeds of one method.
        baselines: The names of the built-in policies, which are fitted on "train". By default,
            all that suit the game and are shipped or quick to fit.
        split: The split to score. By default "test", or the split of a `Game`.
        limit: Fit the baselines on this many examples, and score as many.
        wrappers: As in `evaluate`, or a dict of such lists by the name of the row.
        sample: Draw your agents' actions from their distributions, in place of the likeliest.
        seed: Seeds the bootstrap intervals, and those draws.
        transform: A function from the scored examples to changed ones. Nothing is fitted on those.
        transfer: Play policies that were learnt or certified in another game. The table marks them.
        accuracy: Add the earliest threshold that is provably right this often, such as 0.9.
        delta: The chance that this guarantee fails.
        **keywords: Those of the environment, which `Game` lists.

    Returns:
        The run, with its table, its episodes, a plot, LaTeX and `save`.
    """
    check_integer("seed", seed, 0)
    rows = _own_rows(policies, bool(keywords.get("trust")))
    by_row = _wrappers_by_row(wrappers, rows)
    own = {
        name: [
            prepared(
                policy, by_row.get(name, ()), seed + number if sample else None, transfer, keywords
            )
            for number, policy in enumerate(seeds)
        ]
        for name, seeds in rows.items()
    }
    clean = game_for(env_id, split, keywords, benchmark)
    clean.sample(limit)  # it refuses what cannot be scored, before anything is fitted
    game = clean if transform is None else clean.transformed(transform)

    built_in = _built_in(clean, baselines, limit, transfer)
    left_out = [name for name, policy in built_in.items() if cannot_apply(policy, game)]
    if baselines is not None:
        left_out = []
    built_in = {name: policy for name, policy in built_in.items() if name not in left_out}
    if accuracy is not None:
        rule = calibrate_accuracy(clean.on("train"), accuracy, delta, limit=limit)
        built_in[f"accuracy-{accuracy:g}"] = rule
    everyone: dict[str, Policy | Sequence[Policy]] = dict(built_in)
    for name, seeds in own.items():
        everyone[f"./{name}" if name in built_in else name] = seeds
    if not everyone:
        raise RevealError("there is no policy to score: name a built-in one, or give your own")

    scored = run_benchmark(everyone, game, limit, seed, clean)
    scored.record.left_out = left_out + [RISK] * (
        baselines is None and scored.record.may_know_train
    )
    if transform is not None:
        scored.record.transform = getattr(transform, "__name__", type(transform).__name__)
    if built_in and limit is not None and limit < len(clean.dataset.split("train")[1]):
        for row in scored.record.policies:
            policy = built_in.get(row.name)
            if policy and policy.trained_on and not is_shipped(row.name, policy):
                row.fitted_on = limit
    return Run(scored, built_in, everyone)


def _built_in(
    game: Game, names: Sequence[str] | None, limit: int | None, transfer: bool
) -> dict[str, Policy]:
    if isinstance(names, str):
        names = [names]
    has_nothing_to_fit_on = names is None and "train" not in game.dataset
    if has_nothing_to_fit_on or (names is not None and not len(names)):
        return {}
    return fit_baselines(game.on("train"), names, limit, transfer)


def _own_rows(policies: Mapping[str, object] | None, trust: bool) -> dict[str, list[Policy]]:
    if not isinstance(policies, Mapping | None):
        raise RevealError('policies is a dict from names to policies, such as {"mine": agent}')
    rows = {}
    for name, given in (policies or {}).items():
        sources = given if isinstance(given, list | tuple) else [given]
        if not sources:
            raise RevealError(f"the row {name!r} has no policy")
        rows[str(name)] = [policy for each in sources for policy in policies_in(each, trust)]
    return rows


def _wrappers_by_row(
    wrappers: Sequence[Wrapper] | Mapping[str, Sequence[Wrapper]], rows: dict[str, list[Policy]]
) -> Mapping[str, Sequence[Wrapper]]:
    if isinstance(wrappers, Mapping):
        if unknown := wrappers.keys() - rows.keys():
            raise RevealError(f"wrappers names {min(unknown)!r}, which is none of {some_of(rows)}")
        return wrappers
    is_trained = any(not is_plain_callable(each) for seeds in rows.values() for each in seeds)
    if wrappers and len(rows) > 1 and is_trained:
        raise RevealError(
            "wrappers belong to one policy, and there are several: give wrappers={NAME: [...]}, or "
            "--wrapper NAME=package.module:name"
        )
    return dict.fromkeys(rows, wrappers)
