"""Choose the reader for a path."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path

from revealgym.data.building import Source
from revealgym.data.readers import folders, idx, npz, parquet, tables
from revealgym.data.readers.listing import files_in, report_skipped, subfolders
from revealgym.errors import RevealError


def read_path(path: Path, shape: Sequence[int] | None) -> Source:
    root, below = (path, subfolders(path)) if path.is_dir() else (path.parent, [])
    files = files_in(root) if path.is_dir() or _is(".npy")(path) else [path]
    if len(below) > 1 and not any(map(idx.is_idx, files)):
        files = [
            file for folder in [root, *below] for file in files_in(folder) if _is(".parquet")(file)
        ]
        if all(
            file.parent == root for file in files
        ):  # a CSV beside folders of images only lists them
            return folders.read_image_folders(path)
    readers: list[tuple[Callable[[Path], bool], Callable[[list[Path]], Source]]] = [
        (lambda file: path.is_dir() and idx.is_idx(file), idx.read_idx_files),
        (
            tables.is_table,
            lambda found: tables.read_tables(found, math.prod(shape) if shape else None),
        ),
        (_is(".npz"), _read_one_npz),
        (_is(".npy"), lambda found: npz.read_npy_files(found, path)),
        (_is(".parquet"), lambda found: parquet.read_parquet(found, root)),
    ]
    if path.is_file():
        readers = [reader for reader in readers if reader[0](path)]
    for suits, read in readers:
        if found := list(filter(suits, files)):
            others = [f for f in files if f not in found and any(each(f) for each, _ in readers)]
            others += [folder for folder in below if all(file.parent != folder for file in found)]
            report_skipped(others, root, f"{found[0].name} and its like were read instead")
            return read(found)
    if path.is_file():
        raise RevealError("give an .npz file, an .npy, CSV or Parquet file, or a folder")
    # An unpacked archive, or torchvision's MNIST/raw, wraps the data in one more folder.
    if below and not below[0].is_symlink() and not folders.holds_images(below[0]):
        return read_path(below[0], shape)
    return folders.read_image_folders(path)


def _is(suffix: str) -> Callable[[Path], bool]:
    return lambda path: path.suffix.lower() == suffix


def _read_one_npz(found: list[Path]) -> Source:
    if len(found) > 1:
        raise RevealError("it has several .npz files: put all splits in one, and name that")
    return npz.read_npz(found[0])
