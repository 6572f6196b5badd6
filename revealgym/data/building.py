"""Build checked data sets from arrays, traces and torchvision data sets."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from revealgym.data import frames, independence, splits
from revealgym.data.dataset import Dataset, SeriesDataset, TraceDataset
from revealgym.data.labels import as_groups, as_labels
from revealgym.data.splits import Part
from revealgym.errors import RevealError, check_choice
from revealgym.kinds.base import Kind, untracked
from revealgym.kinds.columns import Notation
from revealgym.kinds.images import Images
from revealgym.kinds.series import Series
from revealgym.kinds.tables import Tables, as_frame
from revealgym.kinds.traces import Traces

Pair = tuple[Any, ...]  # examples and labels, and perhaps their groups


@dataclass
class Found:
    """What a reader found: the examples of each split, as they were stored."""

    parts: dict[str, Pair]
    classes: Sequence[str] | None = None
    kind: type[Kind] = Images
    notes: list[str] = field(default_factory=list)  # for the line on what was loaded
    channels: list[str] = field(default_factory=list)
    has_columns: bool = False
    scale: str = ""  # if the reader has converted the values already
    knows_axes: bool = True  # or else channels and time may have been swapped
    ids: dict[str, np.ndarray] = field(default_factory=dict)  # by split, where they were declared
    ids_may_restart: bool = False  # whether one id in two splits may name two things
    has_chosen_columns: bool = False  # whether the user said which columns are data
    categories: Sequence[str] = ()  # the columns of a table that were declared to hold them
    notation: Notation = field(default_factory=Notation)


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

    Returns:
        A data set for the keyword `dataset=`.
    """
    return build(Found(_parts((images, labels), val, test, groups), classes), name, fit)


def from_traces(
    traces: Any,
    labels: Any,
    *,
    test: Pair | None = None,
    val: Pair | None = None,
    classes: Sequence[str] | None = None,
    name: str = "traces",
    groups: Any = None,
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

    Returns:
        A data set for the keyword `dataset=`.
    """
    return build(Found(_parts((traces, labels), val, test, groups), classes, Traces), name)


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
        prefix_scaling: Whether classifiers get each prefix scaled by itself. By default they do if
            every series was centred or scaled as a whole.

    Returns:
        A data set for the keyword `dataset=`.
    """
    parts = _parts((series, labels), val, test, groups)
    found = Found(parts, classes, Series, knows_axes=hasattr(series, "columns"))
    return build(found, name).with_prefix_scaling(prefix_scaling)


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

    Returns:
        A data set for the keyword `dataset=`.
    """
    parts = _parts((table, labels), val, test, groups)
    named = {split: (as_frame(rows), *about) for split, (rows, *about) in parts.items()}
    return build(Found(named, classes, Tables, categories=categories), name)


def build(found: Found, name: str, fit: bool = True) -> Dataset:
    """The one point that all data passes."""
    for split in found.parts:
        check_choice("split", split, dict.fromkeys(splits.SPLIT_WORDS.values()))
    if not found.parts:
        raise RevealError(f"found no {found.kind.many}")
    arrays = {split: tuple(map(untracked, part)) for split, part in found.parts.items()}
    raw = frames.matched(arrays, found.kind.has_names)
    notes = list(found.notes)
    if not found.has_chosen_columns:
        raw, note = frames.without_giveaways(raw, found.kind.has_names, found.categories)
        notes.append(note)
    kind, classes, given = _converted(found, raw)
    given, on_copies = independence.separated(given, found.ids_may_restart)
    parts = splits.complete(given, kind, needs_fit=kind.has_fit_split and fit)

    holder = next((h for h in (SeriesDataset, TraceDataset) if h.holds is found.kind), Dataset)
    labelled = {split: (part.examples, part.labels) for split, part in parts.items()}
    data = holder(name, classes, labelled, kind)
    data.groups = {split: part.groups for split, part in parts.items() if part.groups is not None}
    data.ids = {split: part.ids for split, part in parts.items()}
    data.val_is_carved = "val" in parts and "val" not in given
    data.scale = found.scale or found.kind.scale_of([part[0] for part in raw.values()])
    data.channels = found.channels
    data.prefix_scaling = kind.was_normalised(data.split(data.first_split)[0])
    data.notes = [note for note in (*notes, *on_copies) if note]
    return data


def _converted(found: Found, raw: dict[str, Pair]) -> tuple[Kind, list[str], dict[str, Part]]:
    """The kind, the names of the classes, and each split in the one form that the game reads."""
    train_first = sorted(raw, key=lambda split: split != "train")
    given = [raw[split][0] for split in train_first]
    kind: Kind
    if issubclass(found.kind, Tables):
        kind, checked = found.kind.of(given, found.notation, found.categories)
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
        ids = found.ids.get(split, np.arange(count))
        parts[split] = Part(examples[split], numbers, ids, groups)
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
