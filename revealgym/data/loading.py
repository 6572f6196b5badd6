"""`load_dataset`: choose the reader for whatever the user gives."""

import csv
import math
import os
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from revealgym._support.files import user_path
from revealgym.data import fashion
from revealgym.data.building import Source, build, unpack
from revealgym.data.dataset import Dataset
from revealgym.data.readers import folders, idx, npz, tables
from revealgym.errors import RevealError


def load_dataset(source: object = fashion.NAME, *, shape: Sequence[int] | None = None) -> Dataset:
    """Load a data set, and carve out the splits that it lacks.

    Args:
        source: "fashion-mnist"; the path of an .npz file, a CSV file, or a folder of IDX files,
            CSV files or images by class; a pair (images, labels); a torchvision data set; or a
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
        parts = {split: unpack(samples) for split, samples in given.items()}
        name = "arrays" if isinstance(first, tuple) else type(first).__name__
        return build(_shaped(Source(parts, getattr(first, "classes", None)), shape), name)

    path = user_path(source)
    if not path.exists():
        raise RevealError(f"the data set {str(source)!r} is neither {fashion.NAME!r} nor a path")
    try:
        dataset = build(_shaped(_read(path, shape), shape), path.resolve().name)
    except EOFError as error:
        raise RevealError(f"cannot load {path}: it is truncated") from error
    except (ValueError, OSError, zlib.error, zipfile.BadZipFile, csv.Error) as error:
        raise RevealError(f"cannot load {path}: {error}") from error
    dataset.path = str(source)
    return dataset


def _read(path: Path, shape: Sequence[int] | None) -> Source:
    files = [file for file in folders.entries(path) if file.is_file()] if path.is_dir() else [path]
    subfolders = folders.subfolders(path) if path.is_dir() else []
    if path.is_dir() and (found := [file for file in files if idx.is_idx(file)]):
        return idx.read_idx_files(found)
    if len(subfolders) > 1:  # a CSV beside folders of images only lists them
        return folders.read_image_folders(path)
    if found := [file for file in files if tables.is_table(file)]:
        return tables.read_tables(found, math.prod(shape) if shape else None)
    if found := [file for file in files if file.suffix.lower() == ".npz"]:
        if len(found) > 1:
            raise RevealError("it has several .npz files: put all splits in one, and name that")
        return npz.read_npz(found[0])
    if path.is_file():
        raise RevealError("give an .npz file, a CSV file, or a folder of IDX files or of images")
    # An unpacked archive, or torchvision's MNIST/raw, wraps the data in one more folder.
    if subfolders and not subfolders[0].is_symlink() and not _holds_images(subfolders[0]):
        return _read(subfolders[0], shape)
    return folders.read_image_folders(path)


def _holds_images(folder: Path) -> bool:
    return any(path.suffix.lower() in folders.SUFFIXES for path in folders.entries(folder))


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
