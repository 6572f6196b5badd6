"""Tell the columns of a table that only keep its books from those that are data."""

import re

import numpy as np
import pandas as pd

from revealgym.data.frames import FEWEST_TO_JUDGE, counts_rows
from revealgym.data.readers.guesses import INDEX_NAMES
from revealgym.data.readers.table import Table
from revealgym.data.roles import FILE_ORDER
from revealgym.errors import RevealError

TIME_NAMES = re.compile(r"t|(time|date|step|frame)\w*( ?[(\[].*)?")
SAY_TIME = f'give time= or --time, or time="{FILE_ORDER}" if the rows are in order as they stand'


def keeps_books(table: Table, column: int, roles: dict[str, int], stands_out: bool) -> bool:
    """Whether it counts the rows or repeats an id. It `stands_out` among numbered columns."""
    values = table.frame[column]
    if table.rows < FEWEST_TO_JUDGE or values.dtype.kind not in "iuf":
        return False
    numbers = values.to_numpy(float, na_value=np.nan)
    if (numbers != np.rint(numbers)).any():
        return False
    is_distinct = values.is_unique
    if is_distinct and (stands_out or counts_rows(numbers)):
        return True
    others = [c for role, c in roles.items() if role != "label"]
    others += [c for c, name in enumerate(table.names) if name.lower() in INDEX_NAMES]
    return any(_is_same(values, table.frame[other]) for other in others if other != column)


def _is_same(numbers: pd.Series, other: pd.Series) -> bool:
    """The other may hold the same numbers as text."""
    if other.dtype.kind not in "iuf" and str(numbers.iloc[0]) != str(other.iloc[0]):
        return False
    return bool((numbers == pd.to_numeric(other, errors="coerce")).all())


def real_channels(
    table: Table, data: list[int], roles: dict[str, int], has_order: bool
) -> list[int]:
    """Of a long table. One that never changes within a recording may give its label away."""
    ids = table.filled(roles["id"], "id")[0]
    order = ids.argsort(kind="stable")
    follows = np.diff(ids[order]) == 0  # whether each row continues a recording
    channels = []
    for column in data:
        values = table.numbers([column])[:, 0]
        changes = np.abs(np.diff(values[order])[follows])
        is_fixed = follows.any() and not (changes > 0).any()
        if not is_fixed and not _tells_time(table, column, roles, ids, has_order):
            channels.append(column)
    return channels


def _tells_time(
    table: Table, column: int, roles: dict[str, int], ids: np.ndarray, has_order: bool
) -> bool:
    values = table.frame[column]
    name = table.names[column]
    if "time" in roles:
        time = table.frame[roles["time"]]
        is_whole = values.dtype.kind in "iu"
        is_twin = is_whole and values.nunique() == time.nunique() == pairs(values, time)
        return is_twin or keeps_books(table, column, roles, False)
    if values.dtype.kind not in "iuf" or table.rows < FEWEST_TO_JUDGE:
        return False
    numbers = values.to_numpy(float, na_value=np.nan)
    order = np.lexsort((numbers, ids))
    follows = np.diff(ids[order]) == 0
    gaps = np.diff(numbers[order])[follows]
    if not (len(gaps) and gaps.min() > 0 and gaps.max() < 1.2 * gaps.min()):
        return False
    if not has_order and (np.diff(order)[follows] < 0).any():
        raise RevealError(
            f"the column {name!r} seems to order the rows, which are not in its order: {SAY_TIME}"
        )
    return True


def check_order(table: Table, roles: dict[str, int], free: list[int]) -> None:
    """With no time column, the rows of each recording must plainly be in order."""
    for column in free:
        if TIME_NAMES.fullmatch(table.names[column].lower()):
            raise RevealError(f"the column {table.names[column]!r} may order the rows: {SAY_TIME}")
    ids, names = table.filled(roles["id"], "id")
    if np.count_nonzero(np.diff(ids)) >= len(names):
        raise RevealError(
            f"the rows of a recording do not stand together, so their order is in doubt: {SAY_TIME}"
        )


def refuse_long(table: Table, data: list[int], label: int, unused: list[int]) -> None:
    """Recordings with one label each, whose rows differ in a time and outnumber the columns."""
    times = [c for c in unused if TIME_NAMES.fullmatch(table.names[c].lower())]
    for column in [c for c in unused if c not in times] if times else ():
        ids = table.frame[column]
        count = ids.nunique()
        has_one_label = count == pairs(ids, table.frame[label])
        is_timed = pairs(ids, table.frame[times[0]]) == table.rows
        if table.rows / len(data) > count and has_one_label and is_timed:
            name = table.names[column]
            time = table.names[times[0]]
            raise RevealError(
                f"it seems to have one row for each time point: give id={name!r} and "
                f"time={time!r}, or --id and --time. If a row is a series, give columns="
            )


def pairs(one: pd.Series, other: pd.Series) -> int:
    """How many distinct pairs of values two columns have."""
    return len(pd.DataFrame({0: one, 1: other}).drop_duplicates())
