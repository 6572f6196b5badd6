"""Turn the tables of a data set's splits into examples, labels, groups and ids."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from revealgym import limits
from revealgym.data import frames
from revealgym.data.found import Found
from revealgym.data.readers import guesses, screening
from revealgym.data.readers.cells import Clock
from revealgym.data.readers.layouts import Layout, Reading, described
from revealgym.data.readers.long_tables import order_of_rows, screen_channels, series_in
from revealgym.data.readers.opening import naming
from revealgym.data.readers.table import Table
from revealgym.data.roles import column_named
from revealgym.errors import RevealError, some_of, warn
from revealgym.kinds.series import padded


class SplitReader:
    """Reads one data set's tables. The first, that of "train", decides the columns of the rest."""

    def __init__(self, found: Found, reading: Reading, clock: Clock) -> None:
        self._found = found
        self._reading = reading
        self._clock = clock
        self._first: tuple[Table, Layout] | None = None

    def add(self, split: str, table: Table, apart: Table | None = None) -> None:
        """Put a table's examples into `found`. `apart` holds the labels, if they have a file."""
        reading = self._reading
        if not table.rows:
            what = (
                f"a header and no {reading.kind.many}"
                if table.header
                else f"no {reading.kind.many}"
            )
            raise RevealError(f"it has {what}")
        layout = self._layout_of(table, has_label=apart is None)
        about = {}
        for role, column in layout.roles.items():
            if role == "label":
                about[role] = table.labels(column)
            elif role != "time":
                about[role] = table.filled(column, role)
        if reading.is_long:
            order = order_of_rows(table, layout, about["id"], reading.said, self._clock)
        if self._first is None:
            codes = _label_codes(table, about, None if reading.is_long else apart)
            if not reading.is_long:
                findings = reading.screened(table, layout, codes)
            else:
                undeclared = [] if reading.said.columns else layout.data
                findings = screen_channels(table, undeclared, about["id"][0], order, codes)
            layout = self._settled(table, layout, findings)
        if reading.is_long:
            examples, rows = series_in(table, layout.data, about, order)
        else:
            examples = self._examples_in(table, layout.data)
            rows = np.arange(table.rows)
        each = {role: cells[codes[rows]] for role, (codes, cells) in about.items()}
        labels = each["label"] if apart is None else _labels_apart(apart, table, rows)
        if reading.kind.is_temporal and table.header is None and apart is None:
            guesses.refuse_header_of_numbers(examples, labels, table.place(0), reading.said.label)

        groups = [each["group"]] if "group" in each else []
        self._found.parts[split] = examples, labels, *groups
        if "id" in each:
            self._found.ids[split] = each["id"]

    def lacks_labels(self, table: Table) -> bool:
        """Whether a later table is like the first but has no labels, as in a competition."""
        if self._first is None or not table.header or "label" not in self._first[1].roles:
            return False
        first, layout = self._first
        name = first.names[layout.roles["label"]]
        if name in table.names:
            return bool(table.rows and table.frame[table.names.index(name)].isna().all())
        return set(table.names) <= set(first.names)

    def _layout_of(self, table: Table, has_label: bool) -> Layout:
        reading = self._reading
        if self._first is None:
            for name in reading.said.exclude or ():
                column_named(name, list(dict.fromkeys(table.names)), "exclude")
            return reading.layout(table, has_label)
        first, known = self._first
        layout = reading.matched(table, has_label, first, known)
        unused = (table.names[column] for column in reading.unused(table, layout))
        if table.header and (new := [name for name in unused if name not in first.names]):
            warn(f"skipped the columns {some_of(new)}, which the training data lacks")
        return layout

    def _settled(self, table: Table, layout: Layout, findings: screening.Findings) -> Layout:
        """The first table's layout, which the others follow."""
        found = self._found
        note = findings.settle()
        layout = Layout(layout.roles, [c for c in layout.data if c not in findings.left_out])
        if not layout.data:
            raise RevealError(f"it has no column of data among {some_of(table.names, 12)}")
        self._first = table, layout
        found.notes += [described(table, layout, findings.left_out), note]
        found.has_columns = True
        found.notation = table.notation
        if self._reading.is_long:
            found.ids_may_restart = True
            found.channels = [table.names[column] for column in layout.data]
        return layout

    def _examples_in(self, table: Table, data: list[int]) -> Any:
        """For a table that has one example in each row."""
        kind = self._reading.kind
        shape = self._reading.shape
        limits.check_at_most(table.rows, limits.MAX_IMAGES, kind.many)
        if kind.has_names:
            return self._typed(table, data)
        if table.holds_lists(data[0]) and kind.is_temporal:
            return padded(table.frame[data])
        check_size = limits.check_series if kind.is_temporal else limits.check_images
        check_size((table.rows, *(shape or [len(data)])))
        is_one_cell = len(data) == 1 and shape is not None and np.prod(shape) > 1
        values = _unpacked(table, data[0]) if is_one_cell else table.numbers(data)
        is_missing = np.isnan(values)
        is_bad = is_missing.all(1) if kind.is_temporal else is_missing.any(1)
        if is_bad.any():
            lack = "no values" if kind.is_temporal else "a pixel that is NaN, empty or not a number"
            raise RevealError(f"{table.place(int(is_bad.argmax()))} has {lack}")
        if not kind.is_temporal and (values % 1 == 0).all():
            return values.astype(np.int32)  # as they were written, which a Stream needs to know
        return values

    def _typed(self, table: Table, data: list[int]) -> pd.DataFrame:
        """The first table decides which columns hold numbers, and which categories."""
        assert self._first is not None
        first, known = self._first
        limits.check_at_most(len(data), limits.MAX_TABLE_COLUMNS, "columns")
        columns = {}
        for column, model in zip(data, known.data, strict=True):
            name = first.names[model]
            holds_numbers = first.frame[model].dtype.kind in "biuf"
            if table is not first:
                table.settle_type(column, is_category=not holds_numbers)
            columns[name] = table.frame[column]
            if holds_numbers and columns[name].dtype.kind not in "biuf":
                columns[name] = pd.Series(table.numbers_in(column))
        if len(columns) < len(data):
            raise RevealError("two of its columns have one name")
        return pd.DataFrame(columns)


def read_frames(given: Mapping[str, Any], reading: Reading) -> Found:
    found = Found({}, kind=reading.kind)
    reader = SplitReader(found, reading, Clock())
    for split in sorted(given, key=lambda split: split != "train"):
        with naming(f"the {split} frame"):
            if not frames.is_frame(given[split]):
                raise RevealError("give a data frame for each split")
            reader.add(split, Table.of_frame(frames.as_pandas(given[split])))
    return found


def _label_codes(table: Table, about: Mapping[str, Any], apart: Table | None) -> np.ndarray:
    if "label" in about:
        return about["label"][0]
    if apart is None:
        return np.zeros(table.rows, np.int64)
    return pd.factorize(_labels_apart(apart, table, np.arange(table.rows)))[0]


def _unpacked(table: Table, column: int) -> np.ndarray:
    """Each cell holds all of an example: as a list, or as numbers with spaces, as in FER2013."""
    rows = []
    for row, cell in enumerate(table.frame[column]):
        try:
            rows.append(
                np.array(cell.split() if isinstance(cell, str) else cell, np.float32).ravel()
            )
        except ValueError as error:
            raise RevealError(f"{table.place(row)}: {error}") from error
        if len(rows[-1]) != len(rows[0]):
            raise RevealError(
                f"{table.place(row)} has {len(rows[-1])} values, and {table.place(0)} has "
                f"{len(rows[0])}"
            )
    return np.stack(rows)


def _labels_apart(apart: Table, table: Table, rows: np.ndarray) -> np.ndarray:
    """Joined by a column that both files have, or else row by row."""
    codes, cells = apart.labels(apart.width - 1)
    if apart.width == 2 and apart.header and table.header and apart.names[0] in table.names:
        keys = pd.Index(apart.text(0))
        wanted = table.text(table.names.index(apart.names[0]))[rows]
        if not keys.is_unique or (at := keys.get_indexer(wanted)).min() < 0:
            raise RevealError(f"its file of labels does not have each {apart.names[0]!r} once")
        return cells[codes[at]]
    if apart.rows != len(rows):
        raise RevealError(
            f"it has {len(rows):,} examples, but its file of labels has {apart.rows:,}: "
            "if that has a header, make it 'label'"
        )
    if apart.width == 2 and not pd.to_numeric(apart.frame[0], "coerce").is_monotonic_increasing:
        raise RevealError(
            "its file of labels has a first column that the table lacks: give both an id"
        )
    return cells[codes]
