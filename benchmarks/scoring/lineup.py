"""Get the built-in policies for a game: shipped ones where they fit it, and fitted ones else."""

from collections.abc import Sequence

from revealgym.errors import RevealError, check_choice
from revealgym.game import Game
from revealgym.policies import Policy, shipped_policy
from revealgym.policies.methods import METHODS


def default_names(game: Game) -> list[str]:
    """The methods that suit a game, and that ship or are quick to fit."""
    return [
        name
        for name, method in METHODS.items()
        if (game.rules.picks or not method.picks) and (method.ships or method.by_default(game))
    ]


def build_lineup(
    train: Game, names: Sequence[str] | None = None, limit: int | None = None
) -> dict[str, Policy]:
    """Fit or load the named policies. Without names: all that are shipped or quick to fit."""
    for name in names or ():
        check_choice("policy", name, METHODS)
    lineup = {}
    for name in default_names(train) if names is None else names:
        method = METHODS[name]
        if method.ships and (shipped := shipped_policy(name, train)):
            lineup[name] = shipped
        elif method.fit and (names or method.by_default(train)):
            lineup[name] = method.fit(train, limit)
        elif names:
            raise RevealError(
                f"no {name} agent ships for this game: train one with `revealgym train-agent "
                f"--algo {name} --out DIR` and the same flags, then pass --policy DIR"
            )
    return lineup
