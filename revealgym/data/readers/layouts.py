"""Give each column of a table a role."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from revealgym import limits
from revealgym.data.frames import by_number
from revealgym.data.readers import guesses, screening
from revealgym.data.readers.guesses import INDEX_NAMES, LABEL_NAMES, SAY_GROUP, SAY_LONG, Names
from revealgym.data.readers.table import Table
from revealgym.data.roles import Roles, column_named
from revealgym.errors import RevealError, some_of
from revealgym.kinds.base import Kind
from revealgym.kinds.images import Images

SPARE_CELLS = 100  # of a row, for its label and its bookkeeping


@dataclass
class Layout:
    roles: dict[str, int]  # label, id, time and group
    data: list[int]


@dataclass(frozen=True)
class Reading:
    """What the user said about a data set's tables."""

    kind: type[Kind]
    shape: Sequence[int] | None
    said: Roles

    @property
    def is_long(self) -> bool:
        return self.kind.is_temporal and self.said.id is not None

    @property
    def is_wide(self) -> bool:
        """Whether a row holds the pixels or the time points of one example."""
        return not (self.is_long or self.kind.has_names)

    def check_width(self, cells: int) -> None:
        """Refuse a row that is far too long at once, since parsing its columns takes seconds."""
        most, what = limits.MAX_TABLE_COLUMNS, "columns"
        if self.kind is Images:
            most, what = 3 * limits.MAX_PIXELS, "values an image"
        elif self.kind.is_temporal:
            most, what = limits.MAX_LENGTH, "time points"
        # A narrower file may come within its limit, once its empty columns are left out.
        widest = max(most, limits.MAX_LENGTH) + len(self.said.declared) + SPARE_CELLS
        if cells > widest and not (self.said.columns or self.shape):
            raise RevealError(f"a row of {cells:,} cells is over the limit of {most:,} {what}")

    def layout(self, table: Table, has_label: bool = True) -> Layout:
        said = ({"label": table.label} if table.label else {}) | self.said.roles
        said = {role: name for role, name in said.items() if has_label or role != "label"}
        roles = {role: column_named(name, table.names, role) for role, name in said.items()}
        data = [column_named(str(name), table.names, "columns") for name in self.said.columns or ()]
        taken = [*data, *{roles.get("id", -1), roles.get("group", -1)} - {-1}]
        taken += [roles[role] for role in ("label", "time") if role in roles]
        taken += self.excluded(table)
        if twice := [
            table.names[c]
            for c, count in zip(*np.unique(taken, return_counts=True), strict=True)
            if count > 1
        ]:
            raise RevealError(f"the column {some_of(twice)} is named twice: give it one role")
        used = set(taken)
        free = {c: name.lower() for c, name in enumerate(table.names) if c not in used}
        needs_label = has_label and "label" not in roles
        if not data and self.is_wide:
            find = self._pixels if self.kind is Images else self._points
            data = find(table, free, needs_label)
        if needs_label:
            others = {c: free[c] for c in free.keys() - set(data)}
            roles["label"] = max(others) if table.header is None else guesses.label_among(others)
        rest = [column for column in free if column != roles.get("label")]
        if not self.kind.is_temporal and "id" not in roles:
            for column in (c for c in rest if is_the_id(free[c], table.frame[c])):
                roles["id"] = column
        if not data:
            data = [column for column in rest if column != roles.get("id")]
            if self.is_wide:
                data = [c for c in data if free[c] not in INDEX_NAMES and table.holds_numbers(c)]
        if self.is_wide and self.said.columns is None:
            data = _without_counters(table, data)
        return Layout(roles, data)

    def excluded(self, table: Table) -> list[int]:
        names = {name.strip() for name in self.said.exclude or ()}
        return [column for column, name in enumerate(table.names) if name in names]

    def matched(self, table: Table, has_label: bool, first: Table, known: Layout) -> Layout:
        """A later split's layout, with the data columns of the first, by name."""
        wanted = [first.names[c] for c in known.data]
        places = {name: column for column, name in enumerate(table.names)}
        is_wide = self.kind.is_temporal and not self.is_long
        if table.header is None or first.header is None or table.header == first.header:
            is_same = table.header == first.header and table.width == first.width
            return known if is_same else self.layout(table, has_label)
        roles = {role: first.names[column] for role, column in known.roles.items()}
        if len(set(wanted)) == len(wanted) and {*wanted, *roles.values()} <= places.keys():
            names = {c: name.lower() for c, name in enumerate(table.names)}
            later = [c for c in guesses.numbered_alike(names) if table.names[c] not in first.names]
            data = [places[name] for name in wanted] + later * (is_wide and not self.said.columns)
            return Layout({role: places[name] for role, name in roles.items()}, data)
        own = self.layout(table, has_label)
        found = [table.names[c] for c in own.data]
        shorter = wanted[: len(found)] if is_wide else wanted
        if set(shorter) <= set(found):
            return Layout(own.roles, [places[name] for name in shorter])
        lacking = f"it lacks the column {some_of(name for name in wanted if name not in places)}"
        # Time points and pixels are ordered by their numbers, whatever stands before those.
        if set(found) & set(wanted) or self.kind.has_names or self.is_long:
            raise RevealError(f"{lacking}, which the training data has")
        return own

    def screened(self, table: Table, layout: Layout, labels: np.ndarray) -> screening.Findings:
        """What the undeclared columns are, in a table that has one example in each row."""
        if self.kind.has_names:
            return screening.screen_table(table, layout.data, labels, self.said)
        advice = f"{SAY_LONG}. {SAY_GROUP}" if self.kind.is_temporal else SAY_GROUP
        findings = screening.Findings(table, advice=advice)
        for column in self.unused(table, layout):
            table.settle_type(column, is_category=False)
            why_not = screening.why_no_cell(table.names[column], table.frame[column], labels)
            if why_not and table.header is None:
                why_not = screening.IS_AN_INDEX
            findings.note(column, why_not, f"is not numbered as the {self.kind.measure} are")
        return findings

    def unused(self, table: Table, layout: Layout) -> list[int]:
        """The columns that have no role, and that the user has not left out."""
        used = {*layout.roles.values(), *layout.data, *self.excluded(table)}
        return [] if self.said.columns else [c for c in range(table.width) if c not in used]

    def _pixels(self, table: Table, free: Names, needs_label: bool) -> list[int]:
        pixels = guesses.numbered_alike(free) if table.header else []
        others = [free[c] for c in sorted(free.keys() - set(pixels))] if pixels else []
        if pixels and (not needs_label or set(others) - INDEX_NAMES):
            return guesses.sorted_pixels({c: free[c] for c in pixels})
        if not needs_label:
            return []
        if others and guesses.square_side(len(pixels)):
            raise RevealError(
                f"it has {some_of(others)} beside the pixels, and no labels{guesses.UNLABELLED}"
            )
        columns = list(free)
        index = guesses.index_before_pixels(
            len(free), math.prod(self.shape) if self.shape else None
        )
        first = columns[index]
        last = columns[-1]
        is_first = free[first] in LABEL_NAMES
        if is_first == (free[last] in LABEL_NAMES):
            if index and table.holds_numbers(columns[0]) and not table.frame[columns[0]].is_unique:
                raise RevealError(
                    "it has two columns besides the pixels: add a header that names 'label'"
                )
            is_first = guesses.image_label_is_first(table.text(first), table.text(last))
        for column in columns[:index]:
            del free[column]
        return columns[index + 1 :] if is_first else columns[index:-1]

    def _points(self, table: Table, free: Names, needs_label: bool) -> list[int]:
        columns = list(free)
        if table.header is None:
            if not needs_label:
                return columns
            if len(columns) < 2:
                raise RevealError("it needs a label and values: the file may be truncated")
            first, second, last = (table.text(columns[at]) for at in (0, 1, -1))
            is_first = guesses.series_label_is_first(first, second, last, table.is_ucr)
            return columns[1:] if is_first else columns[:-1]
        if nested := [c for c in columns[:64] if table.holds_lists(c)]:
            return nested + [c for c in columns[64:] if table.holds_lists(c)]
        points = guesses.numbered_points(free)
        if not points:
            raise RevealError(
                f"its columns ({some_of(table.names)}) do not look like time points. For one "
                "series in each row, call them t1, t2 and so on, or list them in columns=. "
                + SAY_LONG
            )
        if unnamed := [c + 1 for c in range(points[0], points[-1]) if free.get(c) == ""]:
            raise RevealError(f"column {unnamed[0]} has no name: name or delete it")
        stands_out = points[0] not in guesses.numbered_alike(free)
        if stands_out and screening.is_serial(table.frame[points[0]]):
            points = points[1:]  # as R's "...1"
        return self._in_time_order(table, points)

    def _in_time_order(self, table: Table, points: list[int]) -> list[int]:
        """Several channels stand one after another, so each must rise by itself."""
        points = [points[at] for at in by_number([table.names[column] for column in points])]
        channels = self.shape[0] if self.shape else 1
        if len(points) % channels == 0:
            names = np.reshape([table.names[column] for column in points], (channels, -1))
            if not all(map(guesses.rises, names)):
                raise RevealError(
                    "the columns' numbers do not rise: list the time points in columns=, and for "
                    "several channels, put one after another and give shape="
                )
        return points


def is_the_id(name: str, cells: Any) -> bool:
    """A measurement may have that name too, as a transistor's drain current has."""
    return name.lower() == "id" and (cells.dtype.kind != "f" or screening.is_whole(cells))


def _without_counters(table: Table, data: list[int]) -> list[int]:
    """Less the row numbers that stand before or after the pixels or time points."""
    ends = {*data[:1], *data[-1:]}
    counters = {c for c in ends if screening.why_a_counter(table.names[c], table.frame[c])}
    return [column for column in data if column not in counters]


def described(table: Table, layout: Layout, left_out: Iterable[int]) -> str:
    """Which column has which role."""
    said = [f"{role} {table.names[column]!r}" for role, column in layout.roles.items()]
    data = [table.names[column] for column in layout.data]
    said.append(f"data {some_of(data)}" if len(data) < 6 else f"data {data[0]!r} to {data[-1]!r}")
    used = {*layout.roles.values(), *layout.data, *left_out}
    if unused := [name for column, name in enumerate(table.names) if column not in used]:
        said.append(f"not used {some_of(unused)}")
    return ", ".join(said)
