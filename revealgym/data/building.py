"""Build checked data sets from arrays, traces and torchvision data sets."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from revealgym.data import frames, independence, splits
from revealgym.data.dataset import Dataset, SeriesDataset, TraceDataset
from revealgym.data.found import Found, Pair
from revealgym.data.labels import as_groups, as_labels, as_names
from revealgym.data.normalisation import scaling_for
from revealgym.data.roles import Roles, listed
from revealgym.data.splits import Part
from revealgym.errors import RevealError, check_choice
from revealgym.kinds.base import Kind, untracked
from revealgym.kinds.series import Series
from revealgym.kinds.tables import Tables, as_frame
from revealgym.kinds.traces import Traces


def from_arrays(
    images: Any,
    labels: Any,
    *,
    test: Pair | None = None,
    val: Pair | None = None,
    classes: Sequence[str] | None = None,
    name: str = "arrays",
    groups: Any = None,
    fit: bool = True,
    copies: str = "find",
) -> Dataset:
    """A data set from images in memory.

    Args:
        images: An array (N, H, W), or with 1 or 3 channels first or last, from 0 to 1 or to 255.
        labels: The class of each example, as numbers or text.
        test: A test split, as (examples, labels) or (examples, labels, groups). By default, 20% of
            the examples are drawn.
        val: A validation split, likewise. By default, 10% of the rest are drawn.
        classes: The names of all the classes, in the order in which a classifier answers.
        name: What results call the data set.
        groups: The subject or site of each example. Those of one group stay in one split.
        fit: Whether to set images aside for fitting a classifier. A pretrained one needs none.
        copies: "find" keeps copies of an example in one split, and "keep" looks for none.

    Returns:
        A data set for the keyword `dataset=`.
    """
    found = Found(_parts((images, labels), val, test, groups), classes)
    return build(found, name, fit=fit, copies=copies)


def from_traces(
    traces: Any,
    labels: Any,
    *,
    test: Pair | None = None,
    val: Pair | None = None,
    classes: Sequence[str] | None = None,
    name: str = "traces",
    groups: Any = None,
    copies: str = "find",
) -> Dataset:
    """A data set from a model's probabilities at each step, for any early classification task.

    Args:
        traces: An array (examples, steps, classes), in which `traces[:, 0]` comes before any input.
            Traces of unequal length come as a list.
        labels: The class of each example, as numbers or text.
        test: A test split, as (examples, labels) or (examples, labels, groups). By default, 20% of
            the examples are drawn.
        val: A validation split, likewise. By default, 10% of the rest are drawn.
        classes: The names of all the classes, in the order in which a classifier answers.
        name: What results call the data set.
        groups: The subject or site of each example. Those of one group stay in one split.
        copies: "find" keeps copies of an example in one split, and "keep" looks for none.

    Returns:
        A data set for the keyword `dataset=`.
    """
    found = Found(_parts((traces, labels), val, test, groups), classes, Traces)
    return build(found, name, copies=copies)


def from_series(
    series: Any,
    labels: Any,
    *,
    test: Pair | None = None,
    val: Pair | None = None,
    classes: Sequence[str] | None = None,
    name: str = "series",
    groups: Any = None,
    prefix_scaling: bool | None = None,
    copies: str = "find",
) -> Dataset:
    """A data set from time series in memory.

    Args:
        series: An array (N, length) or (N, channels, length), a list of series of any lengths, or a
            data frame.
        labels: The class of each example, as numbers or text.
        test: A test split, as (examples, labels) or (examples, labels, groups). By default, 20% of
            the examples are drawn.
        val: A validation split, likewise. By default, 10% of the rest are drawn.
        classes: The names of all the classes, in the order in which a classifier answers.
        name: What results call the data set.
        groups: The subject or site of each example. Those of one group stay in one split.
        prefix_scaling: True standardises each prefix by itself, and False none. By default, a
            prefix gets the steps that every series got as a whole.
        copies: "find" keeps copies of an example in one split, and "keep" looks for none.

    Returns:
        A data set for the keyword `dataset=`.
    """
    parts = _parts((series, labels), val, test, groups)
    found = Found(parts, classes, Series, knows_axes=hasattr(series, "columns"))
    return build(found, name, copies=copies).with_prefix_scaling(prefix_scaling)


def from_table(
    table: Any,
    labels: Any,
    *,
    test: Pair | None = None,
    val: Pair | None = None,
    classes: Sequence[str] | None = None,
    name: str = "table",
    groups: Any = None,
    categories: Sequence[str] = (),
    columns: Sequence[str] | None = None,
    exclude: Sequence[str] = (),
    copies: str = "find",
) -> Dataset:
    """A data set from a table in memory.

    Args:
        table: A pandas or Polars frame, or an array (rows, columns), whose columns are then named
            "0", "1" and so on. NaN and None are missing values.
        labels: The class of each example, as numbers or text.
        test: A test split, as (examples, labels) or (examples, labels, groups). By default, 20% of
            the examples are drawn.
        val: A validation split, likewise. By default, 10% of the rest are drawn.
        classes: The names of all the classes, in the order in which a classifier answers.
        name: What results call the data set.
        groups: The subject or site of each example. Those of one group stay in one split.
        categories: Columns that hold categories, beside those whose type is not a number's.
        columns: The columns that are data, if not all.
        exclude: The columns to leave out.
        copies: "find" keeps copies of an example in one split, and "keep" looks for none.

    Returns:
        A data set for the keyword `dataset=`.
    """
    found = Found(_parts((table, labels), val, test, groups), classes, Tables)
    said = Roles(columns=listed(columns), exclude=listed(exclude), categories=listed(categories))
    return build(found, name, said, copies=copies)


def build(
    found: Found, name: str, said: Roles | None = None, *, fit: bool = True, copies: str = "find"
) -> Dataset:
    """The one point that all data passes."""
    said = said or Roles()
    check_choice("copies", copies, ("find", "keep"))
    for split in found.parts:
        check_choice("split", split, dict.fromkeys(splits.SPLIT_WORDS.values()))
    if not found.parts:
        raise RevealError(f"found no {found.kind.many}")
    found = _with_data_columns(found, said)
    raw = frames.matched(found.parts, found.kind.has_names)
    kind, classes, given = _converted(found, raw, said.categories or ())
    finds_copies = copies == "find"
    given, on_copies = independence.separated(given, kind, finds_copies)
    given = {split: given[split] for split in raw if split in given}
    parts = splits.complete(given, kind, needs_fit=kind.has_fit_split and fit)

    holder = next((h for h in (SeriesDataset, TraceDataset) if h.holds is found.kind), Dataset)
    data = holder(name, classes, {}, kind).with_parts(parts)
    data.val_is_carved = "val" in parts and "val" not in given
    data.finds_copies = finds_copies
    data.scale = found.scale or found.kind.scale_of([part[0] for part in raw.values()])
    data.channels = found.channels
    if kind.is_temporal:
        data.scaling = scaling_for(data.split(data.first_split)[0])
    data.notes = [note for note in (*found.notes, *on_copies) if note]
    return data


def _with_data_columns(found: Found, said: Roles) -> Found:
    """A reader of tables has chosen its columns already."""
    parts = {split: tuple(map(untracked, part)) for split, part in found.parts.items()}
    if found.kind.has_names:
        parts = {split: (as_frame(rows), *about) for split, (rows, *about) in parts.items()}
    found = replace(found, parts=parts)
    examples = parts.get("train", next(iter(parts.values())))[0]
    if found.has_columns or not frames.is_frame(examples):
        return found
    from revealgym.data.readers.frames_with_labels import with_data_columns  # it needs pandas

    return with_data_columns(found, said)


def _converted(
    found: Found, raw: dict[str, Pair], categories: Sequence[str]
) -> tuple[Kind, list[str], dict[str, Part]]:
    """The kind, the names of the classes, and each split in the one form that the game reads."""
    train_first = sorted(raw, key=lambda split: split != "train")
    given = [raw[split][0] for split in train_first]
    kind: Kind
    if issubclass(found.kind, Tables):
        kind, checked = found.kind.of(given, found.notation, categories)
    else:
        kind, checked = found.kind.of(given)
    examples = dict(zip(train_first, checked, strict=True))
    if not found.knows_axes:
        kind.check_axes()
    labelled = {split: part[1] for split, part in raw.items()}
    labels, classes = as_labels(labelled, kind.class_names([*labelled.values()], found.classes))

    parts = {}
    for (split, (_, _, *declared)), numbers in zip(raw.items(), labels, strict=True):
        count = len(examples[split])
        groups = as_groups(declared[0]) if declared else None
        for what, each in ("labels", numbers), ("groups", groups):
            if each is not None and len(each) != count:
                raise RevealError(f"{split} has {count:,} {kind.many} but {len(each):,} {what}")
        ids = as_names(found.ids[split]) if split in found.ids else np.arange(count)
        has_ids = split in found.ids and not found.ids_may_restart
        parts[split] = Part(examples[split], numbers, ids, has_ids, groups)
    if len({values.shape[1:] for values in checked}) > 1:
        shapes = ", ".join(f"{split} {examples[split].shape[1:]}" for split in raw)
        raise RevealError(f"the splits have mixed sizes: {shapes}")
    return kind, classes, parts


def _parts(train: Pair, val: Pair | None, test: Pair | None, groups: Any) -> dict[str, Pair]:
    parts = {"train": train if groups is None else (*train, groups), "val": val, "test": test}
    for split, pair in parts.items():
        if pair is not None and not (isinstance(pair, tuple | list) and len(pair) in (2, 3)):
            raise RevealError(f"{split} must be a pair (examples, labels)")
    return {split: pair for split, pair in parts.items() if pair is not None}
