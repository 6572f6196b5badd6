"""Which undeclared columns are plainly no data, and which are in doubt. Each rule is one test.

Add no rule: a column that none of these names is data, and the user can declare otherwise.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real

import numpy as np
import pandas as pd

from revealgym import limits
from revealgym.data.readers.guesses import SEPARATED
from revealgym.data.readers.table import Table
from revealgym.data.roles import Roles
from revealgym.data.splits import words
from revealgym.errors import RevealError, warn
from revealgym.kinds.columns import text_of

FEWEST_TO_JUDGE = 8  # rows; in fewer, a column may count up or follow the label by chance
FEW_CODES = 10  # a column with no more distinct texts holds categories, whatever they look like
SAMPLE = 2000  # cells that show what a column looks like
SAVED_INDEX = {"", "unnamed: 0", "__index_level_0__", "rownames"}  # as pandas and R name it
IS_AN_INDEX = "numbers the rows"  # and is named so, which needs no warning
LIKE_A_NUMBER = re.compile(
    rf"{SEPARATED.pattern}"
    r"|[<>≤≥~$€£¥(]? ?[+−–-]?\d[\d.,\s]*[%+°$€£¥)-]?"  # with a sign
    r"|[+-]?\d[\d.,]* ?°?(?:[^\W\d_]|/){1,8}"  # with a unit
    r"|(\d+ days )?\d+(:\d\d)+([.,]\d+)?"  # a duration
)


@dataclass
class Findings:
    """What was found about a table's columns, by their positions."""

    table: Table
    left_out: dict[int, str] = field(default_factory=dict)
    doubts: dict[int, str] = field(default_factory=dict)
    advice: str = ""  # on any other keyword that may settle the doubts

    def note(self, column: int, why_not: str = "", doubt: str = "") -> None:
        if why_not:
            self.left_out[column] = why_not
        elif doubt:
            self.doubts[column] = doubt

    def settle(self) -> str:
        """Refuse all the doubts at once. Otherwise warn of what is left out, and return a note."""
        names = self.table.names
        if self.doubts:
            listed = "; ".join(f"{names[c]!r} {doubt}" for c, doubt in self.doubts.items())
            raise RevealError(
                f"some columns are in doubt: {listed}. {self.advice}To leave them out, give "
                f"exclude={[names[c] for c in self.doubts]} or --exclude, or list the data in "
                "columns= or --columns"
            )
        if surprises := {c: why for c, why in self.left_out.items() if why != IS_AN_INDEX}:
            warn(
                f"left out {_listed(surprises, names)}: to keep such a column, list the data in "
                "columns= or --columns, and to leave it out quietly, name it in exclude="
            )
        return f"left out {_listed(self.left_out, names)}" if self.left_out else ""


def _listed(reasons: Mapping[int, str], names: list[str]) -> str:
    shown = [f"{names[column]!r}, which {why}" for column, why in list(reasons.items())[:20]]
    return ", ".join(shown) + (f" and {len(reasons) - 20:,} more" if len(reasons) > 20 else "")


def screen_table(table: Table, data: Sequence[int], labels: np.ndarray, said: Roles) -> Findings:
    """For the columns of a table's game. `labels` has a number for each row's label."""
    findings = Findings(table)
    as_categories = []
    for column in data:
        name = table.names[column]
        is_category = name in (said.categories or ())
        table.settle_type(column, is_category)
        if is_category:
            continue
        cells = table.frame[column]
        if said.columns is None:
            findings.note(column, why_no_data(name, cells, labels), _doubt_as_serial(cells, labels))
        if column not in findings.left_out and (doubt := _doubt_as_text(table, column)):
            findings.note(column, doubt=doubt)
            as_categories += [name] * (cells.nunique() <= limits.MAX_CATEGORIES)
    if as_categories:
        findings.advice = f"For categories, give categories={as_categories} or --categories. "
    return findings


def why_no_data(name: str, cells: pd.Series, labels: np.ndarray) -> str:
    """The reason to leave a column out, or ""."""
    if why := why_a_counter(name, cells):
        return why
    if np.ndim(cells.iloc[0]) or (
        cells.dtype.kind in "iuf" and cells.iloc[:SAMPLE].nunique() > labels.max() + 1
    ):
        return ""
    codes, distinct = cells.factorize()
    if not len(distinct):
        return "is empty"
    if len(cells) < FEWEST_TO_JUDGE:
        return ""
    is_varied = len(distinct) > max(np.count_nonzero(codes >= 0) / 2, FEW_CODES)
    if is_varied and cells.dtype.kind not in "biuf":
        if cells.dtype.name == "category":  # whose type is believed, unless nothing repeats
            return "names each row" if len(distinct) == len(cells) else ""
        which = "each row" if len(distinct) == len(cells) else "most rows"
        return "" if _share_like_numbers(distinct) > 0.9 else f"has a text of its own in {which}"
    values = len(distinct) + (codes.min() < 0)
    if 1 < values <= len(cells) / 4 and values == labels.max() + 1 == count_pairs(codes, labels):
        return "is a code of the label"
    return ""


def why_no_cell(name: str, cells: pd.Series, labels: np.ndarray) -> str:
    """`why_no_data`, for a column that cannot be a pixel, a time point or a channel anyway."""
    if why := why_no_data(name, cells, labels):
        return why
    if is_serial(cells):
        return "names each row"
    return "has one value" if not np.ndim(cells.iloc[0]) and cells.nunique() == 1 else ""


def why_a_counter(name: str, cells: pd.Series) -> str:
    """The reason to leave out a column that only numbers the rows, or ""."""
    if name.lower() in SAVED_INDEX and is_whole(cells):
        return IS_AN_INDEX
    if not is_serial(cells):
        return ""
    if words(name)[-1:] == ["id"]:
        return IS_AN_INDEX if name.lower() == "id" else "names each row"
    steps = np.diff(cells.to_numpy(float))
    # Some rows may have been taken out since they were counted.
    counts_up = (steps > 0).all() and 2 * np.count_nonzero(steps == 1) >= len(steps)
    return "counts the rows" if counts_up and len(cells) >= FEWEST_TO_JUDGE else ""


def is_whole(cells: pd.Series) -> bool:
    return cells.dtype.kind in "iuf" and not (cells.to_numpy(float, na_value=np.nan) % 1).any()


def is_serial(cells: pd.Series) -> bool:
    """Whether it has another whole number in each row."""
    return all(is_whole(each) and each.is_unique for each in (cells.iloc[:SAMPLE], cells))


def count_pairs(one: np.ndarray, other: np.ndarray) -> int:
    """How many distinct pairs two arrays of codes have."""
    return len(pd.unique(one.astype(np.int64) * (other.max() + 2) + other))


def _doubt_as_serial(cells: pd.Series, labels: np.ndarray) -> str:
    """A serial number gives the class away where the examples were collected class by class."""
    if not is_serial(cells):
        return ""
    changes = np.count_nonzero(np.diff(labels[cells.to_numpy().argsort()]))
    if 0 < changes == labels.max() < len(cells) / FEWEST_TO_JUDGE:
        return "differs in each row and sorts the classes, as a serial number may"
    return ""


def _doubt_as_text(table: Table, column: int) -> str:
    """Why a column that is not all numbers may hold no categories either, or ""."""
    cells = table.frame[column]
    if cells.dtype.kind in "biuf" or cells.dtype.name == "category" or np.ndim(cells.iloc[0]):
        return ""
    distinct = cells.factorize()[1]
    has_marks = table.is_text_file and all(SEPARATED.fullmatch(cell) for cell in distinct)
    is_mixed = any(isinstance(cell, Real) for cell in distinct)
    if has_marks or is_mixed or (len(distinct) > FEW_CODES and _share_like_numbers(distinct) > 0.5):
        cause = table.not_a_number(column) or "it holds numbers as text (see pandas.to_numeric)"
        return f"looks like numbers, but {cause}"
    if len(distinct) > limits.MAX_CATEGORIES:
        return f"has {len(distinct):,} categories, over the limit of {limits.MAX_CATEGORIES:,}"
    return ""


def _share_like_numbers(distinct: pd.Index) -> float:
    sample = distinct[:: len(distinct) // SAMPLE + 1]
    return float(np.mean([bool(LIKE_A_NUMBER.fullmatch(text_of(cell))) for cell in sample]))
