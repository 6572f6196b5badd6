"""Open a file as a `Table`, by the reader of its format."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from revealgym import limits
from revealgym.data.readers import guesses
from revealgym.data.readers.arff import read_arff
from revealgym.data.readers.cells import is_word
from revealgym.data.readers.files import parsed
from revealgym.data.readers.layouts import Reading
from revealgym.data.readers.parquet import open_shards
from revealgym.data.readers.table import Table
from revealgym.data.readers.text import Rows, read_text
from revealgym.data.roles import ENDS
from revealgym.errors import RevealError


def open_table(paths: Sequence[Path], reading: Reading, as_text: bool = False) -> Table:
    """Only Parquet comes in several files. With `as_text`, a text file's cells stay as written."""
    suffix = parsed(paths[0]).suffix
    most_rows = limits.MAX_BYTES if reading.is_long else limits.MAX_IMAGES
    if suffix == ".parquet":
        return _read_parquet(paths, most_rows)
    if suffix == ".arff":
        return read_arff(paths[0], reading.said.label)
    return read_text(
        paths[0],
        suffix,
        partial(_is_header, reading=reading),
        _all_columns if as_text else partial(_text_columns, reading=reading),
        most_rows,
        reading.said.classes or (),
        reading.check_width,
    )


def open_labels(path: Path, table: Table) -> Table | None:
    """A file of labels, unless it is too wide for one. Only its length may tell a header."""
    if parsed(path).suffix == ".parquet":
        return _read_parquet([path], limits.MAX_IMAGES)
    labels = read_text(path, ".csv", lambda _: False, _all_columns, limits.MAX_IMAGES + 1)
    if labels.width > 2 or not labels.rows or labels.text(0)[-1].count(" ") >= 4:
        return None
    first = [labels.text(column)[0] for column in range(labels.width)]
    names = {cell.lower() for cell in first}
    known = {*guesses.LABEL_NAMES, *map(str.lower, table.names)} - {"y"}
    is_named = names & known and (any(map(is_word, first)) or "" in names)
    is_extra = labels.rows == table.rows + 1 and is_word(first[-1])
    if is_named or (is_extra and first[-1] not in labels.text(labels.width - 1)[1:]):
        return Table(labels.frame[1:], first, range(2, labels.rows + 1), labels.notation)
    return labels


def _read_parquet(paths: Sequence[Path], most_rows: int) -> Table:
    shards = open_shards(paths).values()
    limits.check_at_most(sum(shard.metadata.num_rows for shard in shards), most_rows, "rows")
    frames = [shard.read().to_pandas() for shard in shards]
    if len({frozenset(frame.columns) for frame in frames}) > 1:
        raise RevealError("its shards do not have the same columns")
    frame = pd.concat(frames, ignore_index=not any(frames[0].index.names))
    # pyarrow restores only those categories that are text.
    for column in (next(iter(shards)).schema_arrow.pandas_metadata or {}).get("columns", []):
        if column["pandas_type"] == "categorical" and column["name"] in frame:
            frame[column["name"]] = frame[column["name"]].astype("category")
    return Table.of_frame(frame)


def _is_header(rows: Rows, reading: Reading) -> bool:
    """A header is declared by naming a column, and its lack by label="first" or "last"."""
    declared = reading.said.declared
    named = [
        name for name in declared if name not in ENDS and not re.fullmatch(r"column \d+", name)
    ]
    if named or set(declared) & set(rows[0]):
        return True
    if reading.kind.has_names:
        return not declared or guesses.heads_columns(rows)
    return (guesses.heads_points if reading.kind.is_temporal else guesses.heads_pixels)(rows[0])


def _text_columns(header: list[str] | None, width: int, reading: Reading) -> list[int]:
    """Those that hold names, or may turn out to be the label."""
    said = reading.said
    named = {said.label, said.id or "id", said.group, *(said.categories or ())}
    names = header or [f"column {column + 1}" for column in range(width)]
    columns = [
        column
        for column, name in enumerate(names)
        if name in named or name.lower() in (guesses.LABEL_NAMES if not said.label else ())
    ]
    if said.label in ENDS and said.label not in names:
        columns.append(ENDS[said.label] % len(names))
    return columns


def _all_columns(header: list[str] | None, width: int) -> range:
    return range(width)
