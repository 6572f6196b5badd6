"""Type the columns of a text file that pandas left as text: numbers, categories, or in doubt."""

import re

import numpy as np
import pandas as pd

from revealgym.data.readers.guesses import SEPARATED
from revealgym.data.readers.table import Table
from revealgym.kinds.column_types import DECLARE, FEW_CODES
from revealgym.kinds.columns import TRUTHS

WITH_SYMBOL = re.compile(r"[<>≤≥~$€£¥(]? ?[+−–-]?\d[\d.,\s]*[%+°$€£¥)-]?")
WITH_UNIT = re.compile(r"[+-]?\d[\d.,]* ?[^\W\d_][\w/]{0,7}")


def typed_column(table: Table, column: int, may_be_numbers: bool) -> pd.Series:
    """A column as `from_table` takes it. If most of it looks like numbers, all of it must be."""
    cells = table.frame[column]
    if cells.dtype.kind in "biuf" or not table.is_text_file:
        return cells
    codes, texts = table.distinct(column)
    if may_be_numbers and _looks_like_numbers(texts, np.bincount(codes[codes >= 0])):
        advice = f". Leave numbers and missing marks alone in it or, for categories, {DECLARE}"
        return pd.Series(table.numbers_in(column, advice))
    if set(texts) == set(cells.dropna().unique()):  # nothing was tidied, so spare the copy
        return cells
    return pd.Series(np.append(texts, np.array([None]))[codes], dtype=object)


def _looks_like_numbers(texts: np.ndarray, counts: np.ndarray) -> bool:
    if all(text.lower() in TRUTHS for text in texts):
        return True
    patterns = [WITH_SYMBOL, SEPARATED]
    if len(texts) > FEW_CODES:  # a few such as 1st and 2nd are names
        patterns.append(WITH_UNIT)
    is_number = np.array([any(each.fullmatch(text) for each in patterns) for text in texts])
    return bool(is_number.mean() > 0.5 or counts[is_number].sum() > counts.sum() / 2)
