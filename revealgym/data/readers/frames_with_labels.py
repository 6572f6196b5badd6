"""Choose the columns of frames whose labels come apart from them, as a file's are chosen."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from revealgym.data import frames
from revealgym.data.found import Found
from revealgym.data.readers import screening
from revealgym.data.readers.layouts import is_the_id
from revealgym.data.readers.table import Table
from revealgym.data.roles import Roles, column_named
from revealgym.errors import RevealError


def with_data_columns(found: Found, said: Roles) -> Found:
    """`found`, with only the columns that are data in each split's frame."""
    parts = dict(found.parts)
    first = "train" if "train" in parts else next(iter(parts))
    frame, labels, *about = frames.matched({first: parts[first]}, found.kind.has_names)[first]
    table = Table(frame, list(frame.columns))
    excluded = [column_named(name, table.names, "exclude") for name in said.exclude or ()]
    chosen = [column_named(name, table.names, "columns") for name in said.columns or ()]
    data = [column for column in chosen or range(table.width) if column not in excluded]
    codes = np.zeros(table.rows, np.int64)
    if np.shape(labels) == (table.rows,):  # any others are refused, or one-hot
        codes = pd.factorize(np.asarray(labels), use_na_sentinel=False)[0]

    id_column = None
    if found.kind.has_names:
        ids = [c for c in data if not chosen and is_the_id(table.names[c], table.frame[c])]
        id_column = next((frame.columns[column] for column in ids), None)
        data = [column for column in data if column not in ids]
        findings = screening.screen_table(table, data, codes, said)
    else:
        findings = screening.Findings(table)
        for column in (c for c in data if not re.search(r"\d", table.names[c])):
            table.settle_type(column, is_category=False)
            why_not = screening.why_no_data(table.names[column], table.frame[column], codes)
            findings.note(column, why_not)
    note = findings.settle()
    data = [column for column in data if column not in findings.left_out]
    if not data:
        raise RevealError(f"no column of data remains: {note or 'exclude fewer'}")

    kept = frame.columns[data]
    is_whole = data == list(range(table.width))
    named = {}
    for split, (examples, *others) in parts.items():
        examples = frames.as_pandas(examples)
        if not frames.is_frame(examples) and not is_whole:
            raise RevealError(f"some columns are left out, so give {split} as a data frame too")
        if id_column is not None and id_column in examples:
            named[split] = Table(examples[[id_column]], None).text(0)
        if not is_whole:
            examples = examples.drop(columns=frame.columns.difference(kept), errors="ignore")
        if chosen:
            examples = examples[kept.intersection(examples.columns, sort=False)]
        parts[split] = examples, *others
    typed = table.frame[data].set_axis(kept, axis=1).set_axis(frame.index)
    parts[first] = typed, labels, *about
    notes = [*found.notes, f"id {id_column!r}" if named else "", note]
    return replace(found, parts=parts, notes=notes, ids=named)
