"""Choose the reader for a path."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from revealgym import limits
from revealgym.data.found import Found
from revealgym.data.readers import files, folders, idx, npz, parquet
from revealgym.data.readers.cells import Clock
from revealgym.data.readers.files import File, data_files, files_in, parsed, subfolders
from revealgym.data.readers.guesses import LABEL_NAMES, UNLABELLED
from revealgym.data.readers.opening import lines_of, naming
from revealgym.data.readers.ts import read_ts
from revealgym.data.roles import ENDS, Roles
from revealgym.errors import RevealError, warn
from revealgym.kinds.base import Kind
from revealgym.kinds.images import Images

Shape = Sequence[int] | None
FEWEST_PIXELS = 32
ONLY_SERIES = (".ts", ".arff")


def holds_series(path: Path) -> bool:
    found = data_files(_unwrapped(path)) if path.is_dir() else [parsed(path)]
    suffixes = {file.suffix for file in found}
    return ".ts" in suffixes or suffixes == {".arff"}


def read_path(path: Path, kind: type[Kind], shape: Shape, said: Roles) -> tuple[Found, str]:
    """The data set that a folder holds or a file belongs to, and its name."""
    given = None if path.is_dir() else parsed(path)
    folder = path.parent if given else _unwrapped(path)
    title = (path if kind is Images else folder).resolve().name
    found = data_files(folder)
    if kind is Images and (pictures := _pictures(path if given else folder, said)):
        return pictures, title
    arrays = [file for file in files_in(folder) if file.suffix.lower() == ".npy"]
    if given.suffix == ".npy" if given else arrays and not found:
        return _as(kind, npz.read_npy_files(arrays, path, _array_check(kind, shape))), title
    if given and given.suffix not in files.SUFFIXES:
        raise RevealError("give an .npz file, an .npy, CSV, Parquet, .ts or ARFF file, or a folder")
    if given and kind is Images and given.suffix in ONLY_SERIES:
        raise RevealError(f"a {given.suffix} file holds series, not images")
    if given:
        kin = [given, *(file for file in found if file.key[0] == given.key[0] and file != given)]
        is_alone = kind is Images or len(kin) == 1 or not (given.split or given.suffix == ".data")
        chosen = {"train": [given]} if is_alone else files.by_split(kin, given)
    elif found:
        chosen = files.set_in(found, folder.resolve().name, by_split_alone=not kind.is_temporal)
    else:
        raise RevealError(
            "found no .ts, _TRAIN.txt, .tsv, CSV or NumPy file in it: give one data set's folder"
        )
    result, read = _read(chosen, found, kind, shape, said)
    if not given:
        files.report_skipped(arrays, folder, f"{read[0].path.name} was read instead")
    files.report_unread(found, read, is_named=bool(given))
    if kind is not Images and read[0].split == "train" and "test" not in {*result.parts, *chosen}:
        warn(f"{read[0].path.name} has no test file beside it, so a part is held out")
    return result, title if kind is Images else read[0].name or title


def read_splits(
    paths: Mapping[str, Path], kind: type[Kind], shape: Shape, said: Roles
) -> tuple[Found, str]:
    """The splits that the user has named, whatever their files are called."""
    paths = dict(sorted(paths.items(), key=lambda item: item[0] != "train"))
    given = {split: parsed(path) for split, path in paths.items()}
    first = next(iter(given.values()))
    are_files = all(
        each.path.is_file() and each.suffix in files.SUFFIXES for each in given.values()
    )
    may_list_images = kind is Images and (
        parquet.has_images(first.path) or _names_files(first.path)
    )
    if are_files and not may_list_images and (len(given) > 1 or first.suffix != ".npz"):
        chosen = {split: [file] for split, file in given.items()}
        found, _ = _read(chosen, data_files(first.path.parent), kind, shape, said)
        if lacking := paths.keys() - found.parts.keys():
            raise RevealError(f"{paths[min(lacking)].name} has no labels{UNLABELLED}")
        return found, first.path.name if kind is Images else first.name or first.path.stem

    each = {split: read_path(path, kind, shape, said) for split, path in paths.items()}
    whole, name = next(iter(each.values()))
    joined = replace(whole, parts={}, ids={}, ids_may_restart=True)
    for split, (found, _) in each.items():
        own = split if split in found.parts else next(iter(found.parts))
        if own != split and len(found.parts) > 1:
            raise RevealError(
                f"it has the splits {' and '.join(found.parts)}, and no {split} split"
            )
        if (found.classes, found.scale) != (whole.classes, whole.scale):
            raise RevealError("its splits differ in their classes or in the depth of their pixels")
        joined.parts[split] = found.parts[own]
        if own in found.ids:
            joined.ids[split] = found.ids[own]
    return joined, name


def _unwrapped(folder: Path) -> Path:
    """An unpacked archive, or torchvision's MNIST/raw, wraps the data in more folders."""
    below = subfolders(folder)
    if len(below) != 1 or below[0].is_symlink() or folders.holds_images(below[0]):
        return folder
    has_arrays = any(idx.is_idx(file) or file.suffix.lower() == ".npy" for file in files_in(folder))
    return folder if has_arrays or data_files(folder) else _unwrapped(below[0])


def _pictures(path: Path, said: Roles) -> Found | None:
    """The forms that only images come in."""
    if path.is_file():
        if parquet.has_images(path):
            return parquet.read_images([path], path.parent, said)
        return _listed_images(path.parent, [parsed(path)], said) if _names_files(path) else None
    below = subfolders(path)
    beside = files_in(path)
    tables = [file.path for file in data_files(path)]
    shards = [f for each in [path, *below] for f in files_in(each) if parquet.has_images(f)]
    arrays = [file for file in beside if file.suffix.lower() == ".npy"]
    read = list(filter(idx.is_idx, beside))
    if not read:
        if listed := _listed_images(path, data_files(path), said):
            return listed
        if len(below) > 1 and all(file.parent == path for file in shards):
            return folders.read_image_folders(path, said)
        read = shards
        if not read:
            files.report_skipped(
                below * bool(tables or arrays), path, "its files were read instead"
            )
            return None if tables or arrays else folders.read_image_folders(path, said)
    unread = [
        each for each in tables + arrays + below if each not in {*read, *(f.parent for f in read)}
    ]
    files.report_skipped(unread, path, f"{read[0].name} and its like were read instead")
    return parquet.read_images(read, path, said) if read is shards else idx.read_idx_files(read)


def _listed_images(root: Path, beside: list[File], said: Roles) -> Found | None:
    tables = [file for file in beside if file.suffix in (".csv", ".tsv")]
    if not tables or not (subfolders(root) or folders.holds_images(root)):
        return None
    from revealgym.data.readers import listed_images  # pandas is slow to import

    return listed_images.read_listed_images(root, tables, said)


def _names_files(path: Path) -> bool:
    """Whether a table is too narrow to hold pixels itself."""
    if parsed(path).suffix not in (".csv", ".tsv"):
        return False
    with naming(path.name):
        return len(re.findall("[,;\t]", next(lines_of(path), ""))) < FEWEST_PIXELS


def _read(
    chosen: dict[str, list[File]], beside: list[File], kind: type[Kind], shape: Shape, said: Roles
) -> tuple[Found, list[File]]:
    read = [file for shards in chosen.values() for file in shards]
    limits.check_at_most(sum(file.path.stat().st_size for file in read), limits.MAX_BYTES, "bytes")
    found = Found({}, kind=kind)
    clock = Clock()
    classes = set()
    reader: Any = None
    for split, (file, *shards) in chosen.items():
        with naming(file.path.name):
            names = None
            if file.suffix == ".ts":
                found.parts[split] = read_ts(file.path, clock)
            elif file.suffix == ".npz":
                whole = _as(kind, npz.read_npz(file.path, _array_check(kind, shape)))
                if len(chosen) == 1:
                    return whole, read
                if len(whole.parts) > 1:
                    raise RevealError("it holds several splits: take the split out of its name")
                (found.parts[split],) = whole.parts.values()
                names = whole.classes
                found.kind = whole.kind
                found.knows_axes = whole.knows_axes
            else:
                from revealgym.data.readers import sources, tabular  # pandas is slow to import

                reading = tabular.Reading(kind, shape, said)
                reader = reader or tabular.SplitReader(found, reading, clock)
                table = sources.open_table([f.path for f in (file, *shards)], reading)
                labels = files.labels_for(file, beside)
                apart = None
                if labels and not _has_label(table.names, said):
                    apart = sources.open_labels(labels.path, table)
                if labels and apart:
                    read.append(labels)
                    found.notes.append(f"labels from {labels.path.name!r}")
                if not apart and reader.lacks_labels(table):
                    found.notes.append(f"not read {file.path.name!r}, which has no labels")
                    continue
                reader.add(split, table, apart)
            classes.add(tuple(names or ()))
    if len(classes) > 1:
        raise RevealError("its files do not name the same classes in the same order")
    found.classes = classes.pop() or None
    return found, read


def _has_label(columns: list[str], said: Roles) -> bool:
    wanted = {said.label.lower()} if said.label else LABEL_NAMES - {"y"}
    return said.label in ENDS or any(name.lower() in wanted for name in columns)


def _as(kind: type[Kind], found: Found) -> Found:
    """Arrays may turn out to be traces, which stand for images."""
    return found if kind is Images else replace(found, kind=kind)


def _array_check(kind: type[Kind], shape: Shape) -> npz.Check | None:
    """Flat rows of several channels are longer than their series."""
    if kind is Images:
        return None
    return lambda found, item_bytes: limits.check_series(
        (*found[:1], *shape) if shape and len(found) == 2 else found, item_bytes
    )
