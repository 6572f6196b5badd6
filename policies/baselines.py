"""Get the built-in policies for a game: shipped ones where they fit it, and fitted ones else."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from revealgym._support import caches
from revealgym._support.files import sha256
from revealgym.errors import RevealError, check_choice
from revealgym.game import Game, make_game
from revealgym.policies.base import Method, Policy
from revealgym.policies.loading import SHIPPED_FOLDER, shipped_policy
from revealgym.policies.methods import METHODS
from revealgym.policies.methods.window import SlidingWindow
from revealgym.policies.storage import read_policy, save_policy, suffix_of, weights_sha256

WORTH_KEEPING = 10**8  # bytes of traces


def default_names(game: Game) -> list[str]:
    """The methods that suit a game, and that ship or are quick to fit."""
    if game.classifier.is_blind:  # all the others read its probabilities
        return ["at-once"]
    return [
        name
        for name, method in METHODS.items()
        if (game.rules.picks or not method.picks) and (method.ships or method.is_usual_in(game))
    ]


def fit_baselines(
    train: Game,
    names: Sequence[str] | None = None,
    limit: int | None = None,
    transfer: bool = False,
) -> dict[str, Policy]:
    """Fit or load the named policies. Without names: all that are shipped or quick to fit.

    With `transfer`, an agent that ships only for the id's own classifier is moved to this game.
    """
    for name in names or ():
        check_choice("policy", name, METHODS)
    policies = {}
    for name in default_names(train) if names is None else names:
        method = METHODS[name]
        if method.ships and (shipped := shipped_policy(name, train)):
            policies[name] = shipped
        elif method.fit and (names or method.is_usual_in(train)):
            policies[name] = _fitted(method, train, limit)
        elif transfer and (moved := _shipped_for_its_id(name, train)):
            policies[name] = moved.transferred()
        elif names:
            raise RevealError(
                f"no {name} agent ships for this game: train one with `revealgym train-agent "
                f"--algo {name} --out DIR` and the same flags, then pass --policy DIR"
            )
    return policies


def _fitted(method: Method, game: Game, limit: int | None) -> Policy:
    assert method.fit
    fit = partial(method.fit, game, limit)
    if not _is_worth_keeping(game, limit):
        return fit()
    examples = game.store.key, sha256(game.labels, game.groups), game.may_be_known

    def save(policy: Policy, folder: Path) -> None:
        save_policy(policy, folder / f"policy{suffix_of(policy)}")

    return caches.kept((method.name, limit, game.provenance, examples), fit, save, read_policy)


def _is_worth_keeping(game: Game, limit: int | None) -> bool:
    """A fit on long traces takes seconds. It is kept if hashes cover all that it reads."""
    has_own_reward = bool(game.rules.reward_sha256)
    if game.rules.picks or has_own_reward or not game.store.key:
        return False
    return game.count(limit) * game.store.trace_bytes >= WORTH_KEEPING


def _shipped_for_its_id(name: str, game: Game) -> Policy | None:
    usual = make_game(game.env_id)
    return shipped_policy(name, usual) if usual.observation_size == game.observation_size else None


def is_shipped(name: str, policy: Policy) -> bool:
    paths = SHIPPED_FOLDER.glob(f"{name}-*.safetensors")
    return weights_sha256(policy) in {weights_sha256(read_policy(path)) for path in paths}


def cannot_apply(policy: Policy, game: Game) -> bool:
    return isinstance(policy, SlidingWindow) and policy.window > game.rules.last_step
