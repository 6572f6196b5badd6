"""A command as its --help shows it: its own flags first, then those of the game and the data."""

from collections.abc import Collection
from dataclasses import field, fields, make_dataclass
from typing import Annotated, Any

from tyro.conf import OmitArgPrefixes, Suppress

ABOUT = {"game": "The id, and what to change in its game.", "data": "How to read your own data."}


def grouped(command: Any) -> Any:
    """Commands inherit the shared flags, which would therefore come first, and in one long list."""
    shared = {base.__name__: _names_of(base) for base in command.__mro__[:-1]}
    data = shared.get("DataFlags", set())
    game = shared.get("GameFlags", set()) - data
    groups = []
    for title, names in {"game": game, "data": data}.items():
        if names:
            group = _showing(command, names - set(command.unlisted), ABOUT[title])
            groups.append((title, Annotated[group, OmitArgPrefixes], field(default_factory=group)))
    return _showing(command, _names_of(command) - game - data, command.__doc__, groups)


def _names_of(flags: Any) -> set[str]:
    return {each.name for each in fields(flags)}


def _showing(command: Any, names: Collection[str], about: str, groups: Collection[Any] = ()) -> Any:
    others = [(name, Annotated[None, Suppress], None) for name in _names_of(command) - set(names)]
    return make_dataclass(
        command.__name__,
        [*others, *groups],
        bases=(command,),
        namespace={"__doc__": about},
        frozen=True,
        kw_only=True,
    )
