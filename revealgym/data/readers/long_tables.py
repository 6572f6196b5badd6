"""Turn a long table, which has one row for each time point, into series."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from revealgym import limits
from revealgym.data.readers import screening
from revealgym.data.readers.cells import Clock
from revealgym.data.readers.guesses import SAY_GROUP
from revealgym.data.readers.layouts import Layout
from revealgym.data.readers.table import Table
from revealgym.data.roles import FILE_ORDER, Roles
from revealgym.errors import RevealError

Coded = tuple[np.ndarray, np.ndarray]  # each row's code, and the cell of each code

TIME_NAMES = re.compile(r"t|(time|date|step|frame)\w*( ?[(\[].*)?")
SAY_TIME = f'give time= or --time, or time="{FILE_ORDER}" if the rows are in order as they stand'
EVEN = 1.2  # a clock's longest step, as a multiple of its shortest


def order_of_rows(
    table: Table, layout: Layout, recordings: Coded, said: Roles, clock: Clock
) -> np.ndarray:
    """The rows by recording, and within each by time."""
    ids, names = recordings
    if len(names) == table.rows:
        raise RevealError("with id=, a series has several rows, but no id repeats: leave id out")
    if "time" in layout.roles:
        return _by_time(table, layout.roles["time"], recordings, clock)
    if said.time is None:
        _check_order(table, [] if said.columns else layout.data, ids)
    return ids.argsort(kind="stable")


def screen_channels(
    table: Table, data: list[int], ids: np.ndarray, order: np.ndarray, labels: np.ndarray
) -> screening.Findings:
    """What the undeclared columns of a long table are."""
    findings = screening.Findings(table, advice=SAY_GROUP)
    follows = np.diff(ids[order]) == 0  # whether each row continues a recording
    for column in data:
        table.settle_type(column, is_category=False)
        cells = table.frame[column]
        is_text = cells.dtype.kind not in "biuf" and table.not_a_number(column)
        why = screening.why_no_cell if is_text else screening.why_no_data
        if why_not := why(table.names[column], cells, labels):
            findings.note(column, why_not)
            continue
        values = cells.factorize()[0] if is_text else table.numbers([column], float)[:, 0]
        steps = np.diff(values[order])[follows]
        if not (np.abs(steps) > 0).any() and np.nanmin(values) < np.nanmax(values):
            findings.note(column, doubt="never changes within a recording")
        elif is_text:
            findings.note(column, doubt=f"is no channel of numbers, as {is_text}")
        elif _is_even(steps):
            why_not = "counts the rows of each recording" if np.allclose(steps, steps[0]) else ""
            findings.note(column, why_not, "rises evenly, as a clock does")
    return findings


def series_in(
    table: Table, data: list[int], about: Mapping[str, Coded], order: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The series, in the order in which their ids first appear, and the first row of each."""
    ids, names = about["id"]
    lengths = np.bincount(ids)
    limits.check_series((len(names), len(data), lengths.max()))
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
    series = np.full((len(names), len(data), lengths.max()), np.nan, np.float32)
    points = np.arange(table.rows) - starts[ids[order]]
    series[ids[order], :, points] = table.numbers(data)[order]
    return series, firsts


def _is_even(steps: np.ndarray) -> bool:
    is_long_enough = len(steps) >= screening.FEWEST_TO_JUDGE
    return bool(is_long_enough and steps.min() > 0 and steps.max() < EVEN * steps.min())


def _check_order(table: Table, undeclared: list[int], ids: np.ndarray) -> None:
    """With no time column, the rows of each recording must plainly be in order."""
    for column in undeclared:
        name = table.names[column]
        may_order = bool(TIME_NAMES.fullmatch(name.lower()))
        if table.frame[column].dtype.kind in "iuf":
            values = table.numbers([column], float)[:, 0]
            order = np.lexsort((values, ids))
            follows = np.diff(ids[order]) == 0
            is_shuffled = (np.diff(order)[follows] < 0).any()
            may_order |= is_shuffled and _is_even(np.diff(values[order])[follows])
        if may_order:
            raise RevealError(f"the column {name!r} may order the rows: {SAY_TIME}")
    if np.count_nonzero(np.diff(ids)) > ids.max():
        raise RevealError(
            f"the rows of a recording do not stand together, so their order is in doubt: {SAY_TIME}"
        )


def _by_time(table: Table, column: int, recordings: Coded, clock: Clock) -> np.ndarray:
    ids, names = recordings
    in_file_order = (
        f'If the rows are in order as they stand, say time="{FILE_ORDER}" and '
        f"exclude={[table.names[column]]}"
    )
    try:
        stamps = _stamps(table, column, clock)
    except RevealError as error:
        raise RevealError(f"{error}. {in_file_order}") from error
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
            f"and resample them with NaN in the gaps. {in_file_order}"
        )
    return order


def _stamps(table: Table, column: int, clock: Clock) -> np.ndarray:
    codes, cells = pd.factorize(table.frame[column])
    if codes.min() < 0:
        raise RevealError(f"{table.place(int(codes.argmin()))} has no time stamp")
    is_typed = cells.dtype.kind in "iuf"
    return (cells.to_numpy() if is_typed else clock.stamps(cells.array))[codes]
