"""Decide once, from a data frame of training rows, what each column of a table holds."""

from collections import Counter
from collections.abc import Collection
from typing import Any

import numpy as np

from revealgym import limits
from revealgym._support.spelling import merged_spellings
from revealgym.errors import RevealError, some_of, warn
from revealgym.kinds.columns import Column, Notation, text_of

LARGEST = float(np.finfo(np.float32).max)
UNLIKELY = 1e-3
DECLARE = "name the column in categories= or --categories"


def column_for(name: str, cells: Any, notation: Notation, declared: Collection[str]) -> Column:
    """`cells` is a pandas Series, whose type is believed. `declared` columns hold categories."""
    is_declared = name in declared or cells.dtype.name == "category"
    if cells.dtype.kind in "biuf" and not is_declared:
        return Column(name, (), notation)
    counts = cells.value_counts(sort=False)  # a categorical also lists those that no row has
    texts: Counter[str] = Counter()
    for cell, count in zip(counts.index, counts.tolist(), strict=True):
        texts[text_of(cell)] += count
    if len(texts) > limits.MAX_CATEGORIES:
        raise RevealError(
            f"the column {name!r} has {len(texts):,} categories, over the limit of "
            f"{limits.MAX_CATEGORIES:,}: if it is an id or free text, name it in exclude="
        )
    known = set(texts)
    if not is_declared:
        known = set(merged_spellings(texts, f"in the column {name!r},", DECLARE).values())
    return Column(name, tuple(sorted(known)), notation)


def values_in(column: Column, cells: Any, training_rows: int) -> np.ndarray:
    """A Series of any split, as float64 numbers or codes."""
    if not column.categories and cells.dtype.kind in "biuf":
        values = cells.to_numpy(float, na_value=np.nan)
    else:
        codes, distinct = cells.factorize()
        read = column.read(distinct.tolist())
        values = np.append(read, np.nan)[codes]
        if column.categories and (is_new := read == column.unknown).any():
            counts = np.bincount(codes[codes >= 0], minlength=len(read))
            _check_new(column, distinct[is_new], counts[is_new], len(cells), training_rows)
    if (np.abs(values) > LARGEST).any():
        raise RevealError(f"{column.name!r} holds infinity, or too much for float32")
    return values


def _check_new(column: Column, new: Any, counts: np.ndarray, rows: int, training_rows: int) -> None:
    """A rare category may miss the training data by chance. A common one is spelt otherwise."""
    about = f"the column {column.name!r} holds {some_of(new)}, which the training data lacks"
    chance = (rows / (rows + training_rows)) ** counts.max()
    if chance < UNLIKELY / len(counts) or counts.sum() > max(rows / 2, 2):
        raise RevealError(
            f"{about}, as it has {some_of(column.categories)}: spell them alike in every split, "
            "or leave the column out"
        )
    warn(f"{about}, and which is read as an unknown category")


def needs_float64(values: np.ndarray) -> bool:
    """Whether float32 would lose the differences between these numbers, as of Unix times."""
    known = values[~np.isnan(values)]
    if not len(known) or (known.astype(np.float32) == known).all():
        return False
    step = np.spacing(np.float32(np.abs(known).max()))
    return bool(step > 1e-4 * known.std() > 0 or (step > 1 and (known % 1 == 0).all()))
