"""`load_dataset`: choose the reader for whatever the user gives."""

import csv
import math
import os
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

from revealgym._support.files import user_path
from revealgym.data import frames
from revealgym.data.building import build
from revealgym.data.builtin import cbf, cube, diagnoses, fashion
from revealgym.data.dataset import Dataset
from revealgym.data.found import Found
from revealgym.data.roles import Roles, listed
from revealgym.data.samples import from_samples
from revealgym.errors import RevealError, check_choice
from revealgym.ids import IDS, parts_of
from revealgym.kinds.base import Kind
from revealgym.kinds.images import Images
from revealgym.kinds.series import Series, padded

GIVEN = {fashion.NAME: fashion.load_packaged, cbf.NAME: cbf.load_cbf}


def load_dataset(
    source: object = fashion.NAME,
    *,
    shape: Sequence[int] | None = None,
    kind: str | None = None,
    label: str | None = None,
    id: str | None = None,
    time: str | None = None,
    group: str | None = None,
    columns: Sequence[str] | None = None,
    fit: bool = True,
    prefix_scaling: bool | None = None,
    categories: Sequence[str] | None = None,
    classes: Sequence[str] | None = None,
    exclude: Sequence[str] | None = None,
    copies: str = "find",
) -> Dataset:
    """Load a data set, and carve out the splits that it lacks.

    Args:
        source: "fashion-mnist", "diagnosis-0" or "cube-nm"; the path of a data file or of a folder;
            a data frame; a pair (examples, labels); a torchvision data set; or a dict of these
            by split. With {"test": ...} alone, a game with a shipped classifier takes the other
            splits from its id's own data set.
        shape: The shape of one image, for flat rows that are not square and grey: (H, W),
            (H, W, 3) or (3, H, W). For series, (channels, length).
        kind: "images", "series" or "table". By default images, unless it can only be series.
        label: A table's column of classes. In a file with no header, "first" or "last".
        id: The column that names the example. For series, each row is then one time point.
        time: The column that orders the rows of one id.
        group: The column of subjects or sites, whose examples stay in one split. For a folder of
            images, "subfolder" if each subfolder of a class is one, or else "none".
        columns: The columns that are data, if not all the others.
        fit: Whether to set images aside for fitting a classifier. A pretrained one needs none.
        prefix_scaling: By default, each prefix of a series gets the centring or scaling that
            every series got as a whole, because it would else tell of later values. True
            standardises each prefix, and False reads the file as published results do.
        categories: The columns of a table that hold categories, whatever they look like.
        classes: The names of all the classes, in the order in which a classifier answers. They
            settle labels that would be refused as doubtful.
        exclude: The columns to leave out.
        copies: "find" keeps copies of an example in one split, and "keep" looks for none.

    Returns:
        A data set for the keyword `dataset=`. Its `summary` says how it was read.
    """
    kinds = {each.name: each for each in (resolve_name(parts.kind) for parts in IDS.values())}
    if kind is not None:
        check_choice("kind", kind, kinds)
    if listed(columns) == ():
        raise RevealError("columns is empty: name the data columns, or leave it out")
    said = Roles(
        label=label,
        id=id,
        time=time,
        group=group,
        columns=listed(columns),
        exclude=listed(exclude),
        categories=listed(categories),
        classes=listed(classes),
    )
    chosen = kinds[kind] if kind else Series if time is not None else None
    if time is not None and (id is None or chosen is not Series):
        raise RevealError("time orders the rows of one series, so it needs series and id=")
    if isinstance(source, str) and source in GIVEN:
        source = GIVEN[source]()
    if isinstance(source, str) and (named := diagnoses.NAME.fullmatch(source)):
        source = diagnoses.diagnosis(*(int(number) for number in named.groups() if number))
    if isinstance(source, str) and (named := cube.NAME.fullmatch(source)):
        source = cube.cube_nm(*(int(number) for number in named.groups() if number))
    if isinstance(source, Dataset):
        _refuse_roles(said, source.name)
        if classes is not None and list(map(str, classes)) != source.classes:
            raise RevealError(f"{source.name} has its classes already: leave classes out")
        return source.with_prefix_scaling(prefix_scaling)
    in_files = _paths_in(source)
    try:
        if in_files:
            found, name = _from_files(source, in_files, chosen, shape, said)
        else:
            found, name = _from_memory(source, chosen or Images, shape, said)
        dataset = _built(found, name, shape, said, fit, copies)
    except (ValueError, OSError, EOFError, zlib.error, zipfile.BadZipFile, csv.Error) as error:
        if not in_files:
            raise
        paths = " and ".join(map(str, in_files.values()))
        cause = "it is truncated" if isinstance(error, EOFError) else error
        raise RevealError(f"cannot load {paths}: {cause}") from error
    if len(in_files) == 1:
        dataset.path = str(*in_files.values())
    return dataset.with_prefix_scaling(prefix_scaling)


def dataset_for(env_id: str, source: object, **options: Any) -> Dataset:
    """An id's own data set, or else `source` read as the id's kind."""
    parts = parts_of(env_id)
    source = resolve_name(parts.dataset)() if source is None else source
    kind = resolve_name(parts.kind)
    return load_dataset(source, kind=None if kind is Images else kind.name, **options)


def _paths_in(source: object) -> dict[str, Path]:
    """By split, or nothing if the source is in memory."""
    given = source if isinstance(source, Mapping) else {"train": source}
    paths = {s: user_path(each) for s, each in given.items() if isinstance(each, str | os.PathLike)}
    if paths and len(paths) < len(given):
        raise RevealError("give every split as a path, or none")
    for split, path in paths.items():
        if not path.exists():
            name = str(given[split])
            raise RevealError(f"the data set {name!r} is neither {fashion.NAME!r} nor a path")
    return paths


def _from_files(
    source: object,
    paths: dict[str, Path],
    kind: type[Kind] | None,
    shape: Sequence[int] | None,
    said: Roles,
) -> tuple[Found, str]:
    from revealgym.data.readers import choice  # Pillow is slow to import

    first = next(iter(paths.values()))
    kind = kind or (Series if choice.holds_series(first) else Images)
    _check_shape(kind, shape)
    if isinstance(source, Mapping):
        found, name = choice.read_splits(paths, kind, shape, said)
    else:
        found, name = choice.read_path(first, kind, shape, said)
    if not found.has_columns:
        _refuse_roles(said, "it")
    return found, name


def _from_memory(
    source: Any, kind: type[Kind], shape: Sequence[int] | None, said: Roles
) -> tuple[Found, str]:
    given: dict[str, Any] = dict(source) if isinstance(source, Mapping) else {"train": source}
    first = next(iter(given.values()), None)
    name = "arrays" if isinstance(first, tuple) else type(first).__name__
    _check_shape(kind, shape)
    if not frames.is_frame(first):
        if not kind.has_names:
            _refuse_roles(said, "the source")
        elif said.roles:
            raise RevealError(f"the labels come apart here, so leave {min(said.roles)}= out")
        if kind is Images:
            return from_samples(given), name
        return Found(given, kind=kind, knows_axes=False), name
    from revealgym.data.readers import tabular

    return tabular.read_frames(given, tabular.Reading(kind, shape, said)), name


def _built(
    found: Found, name: str, shape: Sequence[int] | None, said: Roles, fit: bool, copies: str
) -> Dataset:
    if said.categories and not found.kind.has_names:
        raise RevealError(f"only a table has categories, and this holds {found.kind.name}")
    found = replace(_shaped(found, shape), classes=said.classes or found.classes)
    return build(found, name, said, fit=fit, copies=copies)


def _refuse_roles(said: Roles, name: str) -> None:
    if said.declared:
        raise RevealError(f"{name} is not a table, so it has no column {said.declared[0]!r}")


def _check_shape(kind: type[Kind], shape: Sequence[int] | None) -> None:
    if kind is Series and shape is not None and (len(shape) != 2 or min(shape) < 1):
        raise RevealError(f"the shape of a series is (channels, length), not {tuple(shape)}")


def _shaped(found: Found, shape: Sequence[int] | None) -> Found:
    """A flat row of a series holds one whole channel after another."""
    if shape is None:
        return found
    parts = {}
    flat = (1, math.prod(shape)) if found.kind is Series else (math.prod(shape),)
    for split, (values, *about) in frames.matched(found.parts, named=False).items():
        values = padded(values) if found.kind is Series else np.asarray(values)
        if values.shape[1:] not in (tuple(shape), flat) or min(shape, default=0) < 1:
            raise RevealError(
                f"{found.kind.many} of shape {values.shape[1:]} do not fit {tuple(shape)}"
            )
        parts[split] = values.reshape(-1, *shape), *about
    return replace(found, parts=parts, knows_axes=True)
