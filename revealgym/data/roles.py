"""What a user declares about the columns of a table."""

from collections.abc import Sequence
from dataclasses import dataclass

from revealgym.errors import RevealError, some_of

ENDS = {"first": 0, "last": -1}  # for a label in a file with no header
FILE_ORDER = "file-order"  # as the time of a long table that has no such column


@dataclass(frozen=True, kw_only=True)
class Roles:
    label: str | None = None
    """A table's column of classes. In a file with no header, say first or last."""
    id: str | None = None
    """A table's column that names the example. For series, each row is then one time point."""
    time: str | None = None
    """The column that orders the rows of one id: numbers or dates. Or say file-order."""
    group: str | None = None
    """The column of subjects or sites, whose examples stay in one split. For a folder of images:
    subfolder if each subfolder of a class is one, or else none."""
    columns: tuple[str, ...] | None = None
    """The columns that are data, if not all the others."""
    exclude: tuple[str, ...] | None = None
    """The columns to leave out."""
    categories: tuple[str, ...] | None = None
    """The columns of a table that hold categories, whatever they look like."""
    classes: tuple[str, ...] | None = None
    """The names of all the classes, in the order in which a classifier answers."""

    @property
    def roles(self) -> dict[str, str]:
        """The declared columns that are not data."""
        given = {"label": self.label, "id": self.id, "time": self.time, "group": self.group}
        if self.time == FILE_ORDER:
            del given["time"]
        for role, name in given.items():
            if isinstance(name, list | tuple):
                raise RevealError(
                    f"{role}= names one column, and not {len(name)}: join them into one first, as "
                    f'frame["{role}"] = frame.groupby({list(name)}).ngroup() does'
                )
        return {role: str(name) for role, name in given.items() if name is not None}

    @property
    def declared(self) -> list[str]:
        return [*self.roles.values(), *(self.columns or ()), *(self.exclude or ())]


def column_named(name: str, names: Sequence[str], role: str) -> int:
    found = [column for column, each in enumerate(names) if each == name.strip()]
    if not found and role == "label" and name in ENDS:
        return ENDS[name] % len(names)
    if len(found) != 1:
        raise RevealError(
            f"{role}= names {name!r}, and {len(found) or 'none'} of its columns have that name: "
            f"it has {some_of(names, 12)}"
        )
    return found[0]


def listed(names: Sequence[object] | None) -> tuple[str, ...] | None:
    """One name or several, as text."""
    if names is None:
        return None
    return (names,) if isinstance(names, str) else tuple(map(str, names))
