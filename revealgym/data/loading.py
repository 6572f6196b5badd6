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
from revealgym.data import cbf, fashion
from revealgym.data.building import Source, build, from_samples
from revealgym.data.dataset import Dataset
from revealgym.errors import RevealError, check_choice
from revealgym.ids import IDS, parts_of
from revealgym.kinds.images import Images
from revealgym.kinds.series import Series, padded


def load_dataset(
    source: object = fashion.NAME, *, shape: Sequence[int] | None = None, kind: str | None = None
) -> Dataset:
    """Load a data set, and carve out the splits that it lacks.

    Args:
        source: "fashion-mnist"; the path of an .npz, .npy, CSV or Parquet file, or of a folder
            of those, of IDX files or of images by class; for series, also a .ts, UCR .tsv or
            .txt file, where NAME_TRAIN brings NAME_TEST with it;
            a pair (images, labels); a torchvision data set; or a
            dict of pairs or torchvision data sets by split.
        shape: The shape of one image, for flat rows that are not square and grey: (H, W),
            (H, W, 3) or (3, H, W). For series, (channels, length).
        kind: "images" or "series". If not given, images, unless the file can only hold series.
    """
    kinds = {each.name: each for each in (resolve_name(parts.kind) for parts in IDS.values())}
    if kind is not None:
        check_choice("kind", kind, kinds)
    if isinstance(source, str) and source == cbf.NAME:
        return cbf.load_cbf()
    if isinstance(source, Dataset):
        return source
    if isinstance(source, str) and source == fashion.NAME:
        return fashion.load_packaged()
    if not isinstance(source, str | os.PathLike):
        given: Mapping[str, Any] = source if isinstance(source, Mapping) else {"train": source}
        first = next(iter(given.values()), None)
        name = "arrays" if isinstance(first, tuple) else type(first).__name__
        found = (
            from_samples(given) if kind in (None, Images.name) else Source(given, kind=kinds[kind])
        )
        return build(_shaped(found, shape), name)

    path = user_path(source)
    if not path.exists():
        raise RevealError(f"the data set {str(source)!r} is neither {fashion.NAME!r} nor a path")
    try:
        found, name = _read(path, shape, kind)
        dataset = build(_shaped(found, shape), name)
    except EOFError as error:
        raise RevealError(f"cannot load {path}: it is truncated") from error
    except (ValueError, OSError, zlib.error, zipfile.BadZipFile, csv.Error) as error:
        raise RevealError(f"cannot load {path}: {error}") from error
    dataset.path = str(source)
    return dataset


def dataset_for(env_id: str, source: object, **options: Any) -> Dataset:
    """An id's own data set, or else `source` read as the id's kind."""
    parts = parts_of(env_id)
    if source is None:
        return resolve_name(parts.dataset)()
    kind = resolve_name(parts.kind)
    return load_dataset(source, kind=None if kind is Images else kind.name, **options)


def _read(path: Path, shape: Sequence[int] | None, kind: str | None) -> tuple[Source, str]:
    from revealgym.data.readers import choice, series_choice  # Pillow is slow to import

    if kind == "series" or (kind is None and series_choice.holds_ts(path)):
        _check_series_shape(shape)
        return series_choice.read_series(path, shape)
    if path.is_file() and series_choice.holds_ts(path):
        raise RevealError("a .ts file holds series, not images")
    return choice.read_path(path, shape), path.resolve().name


def _check_series_shape(shape: Sequence[int] | None) -> None:
    if shape is not None and (len(shape) != 2 or min(shape) < 1):
        raise RevealError(f"the shape of a series is (channels, length), not {tuple(shape)}")


def _shaped_series(source: Source, shape: Sequence[int]) -> Source:
    """A flat row holds one whole channel after another."""
    _check_series_shape(shape)
    parts = {}
    for split, (values, labels) in source.parts.items():
        values = padded(values)
        if values.shape[1:] not in (tuple(shape), (1, math.prod(shape))):
            raise RevealError(f"series of shape {values.shape[1:]} do not fit {tuple(shape)}")
        parts[split] = values.reshape(-1, *shape), labels
    return replace(source, parts=parts)


def _shaped(source: Source, shape: Sequence[int] | None) -> Source:
    if shape is None:
        return source
    if source.kind is Series:
        return _shaped_series(source, shape)
    parts = {}
    for split, (images, labels) in source.parts.items():
        fits = np.shape(images)[1:] in (tuple(shape), (math.prod(shape),))
        if not fits or min(shape, default=0) < 1:
            raise RevealError(f"images of shape {np.shape(images)[1:]} do not fit {tuple(shape)}")
        parts[split] = np.reshape(images, (-1, *shape)), labels
    return replace(source, parts=parts)
