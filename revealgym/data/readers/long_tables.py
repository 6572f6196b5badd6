"""Turn a long table, which has one row for each time point, into series."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from revealgym import limits
from revealgym.data.readers.cells import Clock
from revealgym.data.readers.layouts import Layout
from revealgym.data.readers.table import Table
from revealgym.errors import RevealError

Coded = tuple[np.ndarray, np.ndarray]  # each row's code, and the cell of each code


def series_in(
    table: Table, layout: Layout, about: Mapping[str, Coded], clock: Clock
) -> tuple[np.ndarray, np.ndarray]:
    """The series, in the order in which their ids first appear, and the first row of each."""
    ids, names = about["id"]
    lengths = np.bincount(ids)
    if lengths.max() == 1:
        raise RevealError("with id=, a series has several rows, but no id repeats: leave id out")
    limits.check_series((len(names), len(layout.data), lengths.max()))
    if "time" in layout.roles:
        order = _by_time(table, layout.roles["time"], about["id"], clock)
    else:
        order = ids.argsort(kind="stable")
    starts = lengths.cumsum() - lengths
    firsts = order[starts]

    for role, (codes, cells) in about.items():
        same = np.unique(cells, return_inverse=True)[1][codes]
        differs = same != same[firsts][ids]
        if differs.any():
            row = int(differs.argmax())
            raise RevealError(
                f"the recording {str(names[ids[row]])!r} has two {role}s, at "
                f"{table.place(firsts[ids[row]])} and {table.place(row)}: give each stretch its "
                "own id"
            )
    series = np.full((len(names), len(layout.data), lengths.max()), np.nan, np.float32)
    points = np.arange(table.rows) - starts[ids[order]]
    series[ids[order], :, points] = table.numbers(layout.data)[order]
    return series, firsts


def _by_time(table: Table, column: int, recordings: Coded, clock: Clock) -> np.ndarray:
    ids, names = recordings
    stamps = _stamps(table, column, clock)
    order = np.lexsort((stamps, ids))
    later = np.flatnonzero(np.diff(ids[order]) == 0) + 1
    gaps = stamps[order[later]] - stamps[order[later - 1]]
    at = int(gaps.argmin()) if gaps.min() == 0 else clock.first_uneven(gaps)
    if at is not None:
        row = order[later[at]]
        before = order[later[at] - 1]
        fault = "uneven time stamps" if gaps[at] else "a repeated time stamp"
        raise RevealError(
            f"the recording {str(names[ids[row]])!r} has {fault}, at {table.place(before)} and "
            f"{table.place(row)}: all series must rise by one even step, so give each its own id, "
            "and resample them with NaN in the gaps"
        )
    return order


def _stamps(table: Table, column: int, clock: Clock) -> np.ndarray:
    codes, cells = pd.factorize(table.frame[column])
    if codes.min() < 0:
        raise RevealError(f"{table.place(int(codes.argmin()))} has no time stamp")
    is_typed = cells.dtype.kind in "iuf"
    return (cells.to_numpy() if is_typed else clock.stamps(cells.array))[codes]
