"""`load_dataset`: choose the reader for whatever the user gives."""

import csv
import math
import os
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from revealgym._support.files import user_path
from revealgym.data import fashion
from revealgym.data.building import Source, build, from_samples
from revealgym.data.dataset import Dataset
from revealgym.errors import RevealError


def load_dataset(source: object = fashion.NAME, *, shape: Sequence[int] | None = None) -> Dataset:
    """Load a data set, and carve out the splits that it lacks.

    Args:
        source: "fashion-mnist"; the path of an .npz, .npy, CSV or Parquet file, or of a folder
            of those, of IDX files or of images by class;
            a pair (images, labels); a torchvision data set; or a
            dict of pairs or torchvision data sets by split.
        shape: The shape of one image, for flat rows that are not square and grey: (H, W),
            (H, W, 3) or (3, H, W).
    """
    if isinstance(source, Dataset):
        return source
    if isinstance(source, str) and source == fashion.NAME:
        return fashion.load_packaged()
    if not isinstance(source, str | os.PathLike):
        given = source if isinstance(source, Mapping) else {"train": source}
        first = next(iter(given.values()), None)
        name = "arrays" if isinstance(first, tuple) else type(first).__name__
        return build(_shaped(from_samples(given), shape), name)

    path = user_path(source)
    if not path.exists():
        raise RevealError(f"the data set {str(source)!r} is neither {fashion.NAME!r} nor a path")
    from revealgym.data.readers.choice import read_path  # Pillow is slow to import

    try:
        dataset = build(_shaped(read_path(path, shape), shape), path.resolve().name)
    except EOFError as error:
        raise RevealError(f"cannot load {path}: it is truncated") from error
    except (ValueError, OSError, zlib.error, zipfile.BadZipFile, csv.Error) as error:
        raise RevealError(f"cannot load {path}: {error}") from error
    dataset.path = str(source)
    return dataset


def _shaped(source: Source, shape: Sequence[int] | None) -> Source:
    if shape is None:
        return source
    parts = {}
    for split, (images, labels) in source.parts.items():
        fits = np.shape(images)[1:] in (tuple(shape), (math.prod(shape),))
        if not fits or min(shape, default=0) < 1:
            raise RevealError(f"images of shape {np.shape(images)[1:]} do not fit {tuple(shape)}")
        parts[split] = np.reshape(images, (-1, *shape)), labels
    return replace(source, parts=parts)
