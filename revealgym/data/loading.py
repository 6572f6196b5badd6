"""`load_dataset`: choose the reader for whatever the user gives."""

import csv
import math
import os
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pkgutil import resolve_name
from typing import Any

import numpy as np

from revealgym._support.files import user_path
from revealgym.data import cbf, cube, diagnoses, fashion, frames
from revealgym.data.building import Found, build
from revealgym.data.dataset import Dataset
from revealgym.data.roles import Roles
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
        prefix_scaling: Whether classifiers get each prefix of a series scaled by itself. By
            default they do if every series was centred or scaled as a whole, because a prefix
            would then tell of later values. False reads such a file as published results do.
        categories: The columns of a table that hold categories, whatever they look like.
        classes: The names of all the classes, in the order in which a classifier answers. They
            settle labels that would be refused as doubtful.

    Returns:
        A data set for the keyword `dataset=`. Its `summary` says how it was read.
    """
    kinds = {each.name: each for each in (resolve_name(parts.kind) for parts in IDS.values())}
    if kind is not None:
        check_choice("kind", kind, kinds)
    listed = _listed(columns)
    if listed == ():
        raise RevealError("columns is empty: name the data columns, or leave it out")
    said = Roles(
        label=label,
        id=id,
        time=time,
        group=group,
        columns=listed,
        categories=_listed(categories),
        classes=_listed(classes),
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
    is_test_alone = isinstance(source, Mapping) and source.keys() == {"test"}
    if is_test_alone and isinstance(source["test"], str | os.PathLike):  # type: ignore[index]
        source = source["test"]  # type: ignore[index]
    if not isinstance(source, str | os.PathLike):
        found, name = _from_memory(source, chosen or Images, shape, said)
        return build(_declared(found, shape, said), name, fit).with_prefix_scaling(prefix_scaling)
    from revealgym.data.readers import choice  # Pillow is slow to import

    path = user_path(source)
    if not path.exists():
        raise RevealError(f"the data set {str(source)!r} is neither {fashion.NAME!r} nor a path")
    try:
        chosen = chosen or (Series if choice.holds_series(path) else Images)
        _check_shape(chosen, shape)
        found, name = choice.read_path(path, chosen, shape, said)
        if not found.has_columns:
            _refuse_roles(said, "it")
        if is_test_alone:
            found = _as_test(found)
        dataset = build(_declared(found, shape, said), name, fit)
    except EOFError as error:
        raise RevealError(f"cannot load {path}: it is truncated") from error
    except (ValueError, OSError, zlib.error, zipfile.BadZipFile, csv.Error) as error:
        raise RevealError(f"cannot load {path}: {error}") from error
    dataset.path = str(source)
    return dataset.with_prefix_scaling(prefix_scaling)


def dataset_for(env_id: str, source: object, **options: Any) -> Dataset:
    """An id's own data set, or else `source` read as the id's kind."""
    parts = parts_of(env_id)
    source = resolve_name(parts.dataset)() if source is None else source
    kind = resolve_name(parts.kind)
    return load_dataset(source, kind=None if kind is Images else kind.name, **options)


def _from_memory(
    source: Any, kind: type[Kind], shape: Sequence[int] | None, said: Roles
) -> tuple[Found, str]:
    given: dict[str, Any] = dict(source) if isinstance(source, Mapping) else {"train": source}
    first = next(iter(given.values()), None)
    name = "arrays" if isinstance(first, tuple) else type(first).__name__
    _check_shape(kind, shape)
    if not frames.is_frame(first):
        _refuse_roles(said, "the source")
        if kind is Images:
            return from_samples(given), name
        return Found(given, kind=kind, knows_axes=False), name
    from revealgym.data.readers import tabular

    return tabular.read_frames(given, tabular.Reading(kind, shape, said)), name


def _as_test(found: Found) -> Found:
    """A source's test split or, if it has one split, that one."""
    split = "test" if "test" in found.parts else next(iter(found.parts))
    if split != "test" and len(found.parts) > 1:
        raise RevealError(f"it has the splits {' and '.join(found.parts)}, and no test split")
    ids = {"test": found.ids[split]} if split in found.ids else {}
    return replace(found, parts={"test": found.parts[split]}, ids=ids)


def _listed(names: Sequence[str] | None) -> tuple[str, ...] | None:
    if names is None:
        return None
    return (names,) if isinstance(names, str) else tuple(map(str, names))


def _declared(found: Found, shape: Sequence[int] | None, said: Roles) -> Found:
    if said.categories and not found.kind.has_names:
        raise RevealError(f"only a table has categories, and this holds {found.kind.name}")
    return replace(
        _shaped(found, shape),
        classes=said.classes or found.classes,
        categories=said.categories or (),
        has_chosen_columns=found.has_chosen_columns or said.columns is not None,
    )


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
