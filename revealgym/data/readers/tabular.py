"""Turn the tables of a data set's splits into examples: a row each, or a row each time point."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from revealgym import limits
from revealgym.data.building import Found
from revealgym.data.readers import guesses
from revealgym.data.readers.cells import Clock, is_word
from revealgym.data.readers.files import parsed
from revealgym.data.readers.layouts import Layout, Reading
from revealgym.data.readers.opening import naming
from revealgym.data.readers.table import Table, TextTable, read_arff, read_parquet_table
from revealgym.data.roles import ENDS
from revealgym.errors import RevealError, some_of, warn
from revealgym.kinds.images import Images
from revealgym.kinds.series import padded

NO_CATEGORY = ["", "?", "NA", "NaN", "nan"]


class Tables:
    """Reads one data set's tables. The first, that of "train", decides the columns of the rest."""

    def __init__(self, reading: Reading, clock: Clock) -> None:
        self.reading, self.clock, self.note = reading, clock, ""
        self._first: tuple[Table, Layout] | None = None

    @property
    def channels(self) -> list[str]:
        if self._first is None or not self.reading.is_long:
            return []
        return [self._first[0].names[column] for column in self._first[1].data]

    def open(self, paths: Sequence[Path]) -> Table:
        suffix, kind = parsed(paths[0]).suffix, self.reading.kind
        if suffix in (".parquet", ".arff"):
            return read_arff(paths[0]) if suffix == ".arff" else read_parquet_table(paths)
        declared = set(self.reading.said.declared)
        is_headed = bool(declared - {*ENDS}) or (kind.has_names and not declared)
        heads = guesses.heads_pixels if kind is Images else guesses.heads_points
        return TextTable(
            paths[0],
            suffix,
            partial(guesses.starts, may_be_short=kind.is_temporal and not declared),
            lambda cells: is_headed or bool(declared & {*cells}) or heads(cells),
        )

    def read(self, table: Table, apart: Table | None = None) -> tuple[Any, ...]:
        """Examples, labels and any groups. `apart` holds the labels, if they have a file."""
        reading, has_label = self.reading, apart is None
        if not table.rows:
            what = reading.kind.many
            raise RevealError(
                f"it has a header and no {what}" if table.header else f"it has no {what}"
            )
        if not reading.is_long:
            self._check_size(table)
        if self._first is None:
            self._first = table, reading.layout(table, has_label)
            self.note = reading.account(*self._first)
        layout = self._first[1]
        if table is not self._first[0]:
            layout = reading.matched(table, has_label, *self._first)
            if table.header != self._first[0].header:
                reading.account(table, layout)
        roles, table_rows = layout.roles, np.arange(table.rows)
        table.require([*roles.values(), *layout.data])
        about = {"label": table.labels(roles["label"])} if has_label else {}
        if "group" in roles:
            about["group"] = table.filled(roles["group"], "group")
        if reading.is_long:
            examples, table_rows = self._long(table, layout, about)
        else:
            examples = self._wide(table, layout)
        found = {role: cells[codes[table_rows]] for role, (codes, cells) in about.items()}
        labels = found.pop("label") if apart is None else _labels_apart(apart, table, table_rows)
        may_have_header = reading.kind.is_temporal and table.header is None and has_label
        if may_have_header and guesses.may_head_points(examples, labels):
            doubt = f"{table.place(0)} may be a header or a series"
            advice = "if it is a header, give the label's cell in it as label= or --label"
            if not reading.said.label:
                raise RevealError(f"{doubt}: {advice}. If not, {guesses.SAY_END}")
            warn(f"{doubt}, and was read as a series: {advice}")
        return examples, labels, *found.values()

    def _check_size(self, table: Table) -> None:
        kind, shape = self.reading.kind, self.reading.shape
        values = len(self.reading.said.columns or ()) or table.width - 2  # a label and an index
        limits.check_at_most(table.rows, limits.MAX_IMAGES, kind.many)
        if kind is Images:
            limits.check_images((table.rows, int(np.prod(shape or values))))
        elif kind.has_names:
            limits.check_at_most(values, limits.MAX_TABLE_COLUMNS, "columns")
        elif kind.is_temporal:
            limits.check_series((table.rows, *(shape or [values])))

    def _wide(self, table: Table, layout: Layout) -> Any:
        kind, data = self.reading.kind, layout.data
        if kind.has_names:
            return self._named(table, data)
        if table.holds_lists(data[0]):
            return padded(table.frame[data])
        values = table.numbers(data)
        is_bad = np.isnan(values).any(1) if kind is Images else np.isnan(values).all(1)
        if is_bad.any():
            lack = "a pixel that is NaN, empty or not a number" if kind is Images else "no values"
            raise RevealError(f"{table.place(int(is_bad.argmax()))} has {lack}")
        if kind is Images and all(table.frame[c].dtype.kind in "iu" for c in data):
            return values.astype(np.int32)  # as they were written, which a Stream needs to know
        channels = self.reading.shape[0] if self.reading.shape else 1
        is_guessed = self._first and table is self._first[0] and not self.reading.said.columns
        if kind.is_temporal and is_guessed and len(data) % channels == 0:
            names = np.reshape([table.names[c] for c in data], (channels, -1))
            if not all(map(guesses.rises, names)):
                warn(
                    "the columns' numbers do not rise, and they were read as they stand: sort them "
                    "by time, and for several channels, put one after another and give shape="
                )
        return values

    def _named(self, table: Table, data: list[int]) -> pd.DataFrame:
        """The first table decides which columns hold numbers, and which categories."""
        first, known = self._first or (table, Layout({}, data))
        columns = {}
        for column, model in zip(data, known.data, strict=True):
            if first.frame[model].dtype.name != "category" and first.holds_numbers(model):
                columns[first.names[model]] = table.numbers([column])[:, 0]
            else:
                text = table.text(column)
                columns[first.names[model]] = pd.Categorical(
                    pd.Series(text).where(~np.isin(text, NO_CATEGORY))
                )
        if len(columns) < len(data):
            raise RevealError("two of its columns have one name")
        return pd.DataFrame(columns)

    def _long(
        self, table: Table, layout: Layout, about: Mapping[str, tuple[np.ndarray, np.ndarray]]
    ) -> tuple[np.ndarray, np.ndarray]:
        """The series, in the order in which their ids first appear, and a row of each."""
        ids, names = table.filled(layout.roles["id"], "id")
        lengths = np.bincount(ids)
        if lengths.max() == 1:
            raise RevealError(
                "with id=, a series has several rows, but no id repeats: leave id out"
            )
        limits.check_series((len(names), len(layout.data), lengths.max()))
        order = ids.argsort(kind="stable")
        if "time" in layout.roles:
            stamps = self._stamps(table, layout.roles["time"])
            order = np.lexsort((stamps, ids))
            later = np.flatnonzero(np.diff(ids[order]) == 0) + 1
            gaps = stamps[order[later]] - stamps[order[later - 1]]
            at = int(gaps.argmin()) if gaps.min() == 0 else self.clock.first_uneven(gaps)
            if at is not None:
                row, before = order[later[at]], order[later[at] - 1]
                raise RevealError(
                    f"the recording {str(names[ids[row]])!r} has "
                    f"{'uneven time stamps' if gaps[at] else 'a repeated time stamp'}, at "
                    f"{table.place(before)} and {table.place(row)}: all series must rise by one "
                    "even step, so give each its own id, and resample them with NaN in the gaps"
                )
        starts = lengths.cumsum() - lengths
        firsts = order[starts]
        for role, (codes, cells) in about.items():
            same = np.unique(cells, return_inverse=True)[1][codes]
            if (differs := same != same[firsts][ids]).any():
                row, first = int(differs.argmax()), firsts[ids[differs.argmax()]]
                raise RevealError(
                    f"the recording {str(names[ids[row]])!r} has two {role}s, at "
                    f"{table.place(first)} and {table.place(row)}: give each stretch its own id"
                )
        series = np.full((len(names), len(layout.data), lengths.max()), np.nan, np.float32)
        points = np.arange(table.rows) - starts[ids[order]]
        series[ids[order], :, points] = table.numbers(layout.data)[order]
        is_fixed = np.fmin.reduce(series, 2) == np.fmax.reduce(series, 2)
        fixed = [table.names[c] for c in np.compress(is_fixed.all(0), layout.data)]
        if fixed and not self.reading.said.columns:
            warn(
                f"the channels {some_of(fixed)} never change within a recording: if they describe "
                "it, and may give its label away, list the real channels in columns= or --columns"
            )
        return series, firsts

    def _stamps(self, table: Table, column: int) -> np.ndarray:
        codes, cells = pd.factorize(table.frame[column])
        if codes.min() < 0:
            raise RevealError(f"{table.place(int(codes.argmin()))} has no time stamp")
        is_read = cells.dtype.kind in "iuf"
        return (cells.to_numpy() if is_read else self.clock.stamps(cells.array))[codes]


def read_frames(frames: Mapping[str, pd.DataFrame], reading: Reading) -> Found:
    tables, parts = Tables(reading, Clock()), {}
    for split in sorted(frames, key=lambda split: split != "train"):
        with naming(f"the {split} frame"):
            if not isinstance(frames[split], pd.DataFrame):
                raise RevealError("give a data frame for each split")
            parts[split] = tables.read(Table(frames[split]))
    return Found(parts, kind=reading.kind, notes=[tables.note], channels=tables.channels)


def open_labels(path: Path, table: Table) -> Table | None:
    """A file of labels, unless it is too wide for one. Only its length may tell a header."""
    found = parsed(path)
    if found.suffix == ".parquet":
        return read_parquet_table([path])

    def is_header(cells: list[str]) -> bool:
        names = {cell.strip().lower() for cell in cells}
        return bool(names & ({*guesses.LABEL_NAMES, *map(str.lower, table.names)} - {"y"})) and (
            any(map(is_word, cells)) or "" in names
        )

    labels = TextTable(path, ".csv", lambda *row: True, is_header)
    if labels.header is None and labels.rows == table.rows + 1:
        headed = TextTable(path, ".csv", lambda *row: True, lambda cells: is_word(cells[-1]))
        labels = (
            headed
            if headed.header and headed.header[-1] not in headed.text(labels.width - 1)
            else labels
        )
    return labels if labels.width <= 2 and labels.text(0)[0].count(" ") < 4 else None


def _labels_apart(apart: Table, table: Table, rows: np.ndarray) -> np.ndarray:
    """Joined by a column that both files have, or else row by row."""
    codes, cells = apart.labels(apart.width - 1)
    if apart.width == 2 and apart.header and table.header and apart.names[0] in table.names:
        keys, wanted = pd.Index(apart.text(0)), table.text(table.names.index(apart.names[0]))[rows]
        if not keys.is_unique or (at := keys.get_indexer(wanted)).min() < 0:
            raise RevealError(f"its file of labels does not have each {apart.names[0]!r} once")
        return cells[codes[at]]
    if apart.rows != len(rows):
        raise RevealError(
            f"it has {len(rows):,} examples, but its file of labels has {apart.rows:,}: "
            "if that has a header, make it 'label'"
        )
    if apart.width == 2 and not apart.frame[0].is_monotonic_increasing:
        raise RevealError(
            "its file of labels has a first column that the table lacks: give both an id"
        )
    return cells[codes]
