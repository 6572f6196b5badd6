"""Read folders of images by class, with or without a folder for each split."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from revealgym import limits
from revealgym.data.found import Found
from revealgym.data.readers.files import entries, files_in, report_skipped, subfolders
from revealgym.data.readers.pictures import SUFFIXES, read_pictures
from revealgym.data.roles import Roles
from revealgym.data.splits import SPLIT_WORDS, split_named_in, words
from revealgym.errors import RevealError, some_of

BY_SUBFOLDER, NO_GROUPS = "subfolder", "none"  # what group= may say of a class's subfolders


class Listed(NamedTuple):
    path: Path
    label: str
    subfolder: str  # of its class, or "" for an image that lies in the class's own folder


def is_image(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def holds_images(folder: Path) -> bool:
    return any(map(is_image, files_in(folder)))


def images_below(folder: Path) -> list[Path]:
    return list(filter(is_image, _below(folder, ())))


def read_image_folders(root: Path, said: Roles) -> Found:
    if said.id or said.columns or said.exclude or said.group not in (None, BY_SUBFOLDER, NO_GROUPS):
        raise RevealError(
            f'folders of images have no columns: group= may be "{BY_SUBFOLDER}" or "{NO_GROUPS}"'
        )
    if said.label not in (None, "folder"):
        raise RevealError(f"no table lists its images, so it has no column {said.label!r}")
    skipped: list[Path] = []
    listed = {}
    for split, folders in _classes_by_split(root, skipped).items():
        listed[split] = _images_in(folders, root, skipped)
        if said.group is None:
            _refuse_subfolders(listed[split])
    report_skipped(skipped, root, "only the images in the folders of classes are read")

    paths = [each.path for own in listed.values() for each in own]
    images, scale = read_pictures(paths, paths)
    found = Found({}, scale=scale, has_columns=True)
    ends = np.cumsum([len(own) for own in listed.values()])
    for (split, own), pixels in zip(listed.items(), np.split(images, ends[:-1]), strict=True):
        found.ids[split] = np.array([each.path.relative_to(root).as_posix() for each in own])
        found.parts[split] = pixels, [each.label for each in own]
        if said.group == BY_SUBFOLDER:  # one patient may have a subfolder in several classes
            groups = [each.subfolder or str(each.path) for each in own]
            found.parts[split] += (groups,)
    return found


def _classes_by_split(root: Path, skipped: list[Path]) -> dict[str, list[tuple[str, Path]]]:
    """The name and the folder of each class. The splits may lie above the classes, or within."""
    by_split = {split: _classes_in(each, skipped) for split, each in _splits(root, skipped).items()}
    inner = [below for _, folder in by_split.get("train", []) for below in subfolders(folder)]
    are_splits = [each.name.lower() in SPLIT_WORDS for each in inner]
    if len(by_split) > 1 or not inner or not all(are_splits):
        return by_split
    within = defaultdict(list)
    for name, folder in by_split["train"]:
        skipped += filter(is_image, files_in(folder))
        for each in subfolders(folder):
            within[SPLIT_WORDS[each.name.lower()]].append((name, each))
    return within


def _splits(root: Path, skipped: list[Path]) -> dict[str, Path]:
    folders = subfolders(root)
    named = [folder for folder in folders if SPLIT_WORDS.keys() & words(folder.name)]
    with_classes = [folder for folder in named if subfolders(folder) and not holds_images(folder)]
    exact = [folder for folder in named if folder.name.lower() in SPLIT_WORDS]
    if not with_classes and not (len(exact) > 1 and any(map(subfolders, exact))):
        if named == folders and len({split_named_in(folder.name) for folder in named}) > 1:
            raise RevealError(
                f"{some_of(folder.name for folder in named)} are splits with no classes in them, "
                "so the images have no labels: give each a folder for each class"
            )
        return {"train": root}  # "train" may also be a class, beside "car" and "ship"
    by_split: dict[str, Path] = {}
    for folder in exact + named:
        by_split.setdefault(split_named_in(folder.name), folder)
    for folder in (folder for folder in folders if folder not in by_split.values()):
        if folder in named:
            rival = by_split[split_named_in(folder.name)]
            report_skipped([folder], root, f"{rival.name} has that split")
        else:
            skipped.append(folder)
    return by_split


def _classes_in(folder: Path, skipped: list[Path]) -> list[tuple[str, Path]]:
    classes = subfolders(folder)
    if len(classes) == 1 and classes[0].name == folder.name:  # as an archive unpacks
        return _classes_in(classes[0], skipped)
    limits.check_at_most(len(classes), limits.MAX_CLASSES, "classes")
    if not classes and holds_images(folder):
        raise RevealError(
            f"the images in {folder} have no labels: put them in a folder for each class, or list "
            "their names and labels in a CSV file beside them"
        )
    skipped += filter(is_image, files_in(folder))
    return [(each.name, each) for each in classes]


def _images_in(classes: list[tuple[str, Path]], root: Path, skipped: list[Path]) -> list[Listed]:
    found = []
    for name, folder in classes:
        paths = _below(folder, ())
        skipped += [path for path in paths if not is_image(path)] if paths else [folder]
        for path in filter(is_image, paths):
            parents = path.relative_to(folder).parts[:-1]
            found.append(Listed(path, name, parents[0] if parents else ""))
    if not found:
        raise RevealError(
            f"found no IDX, NumPy, Parquet or CSV file, and no images by class, in {root}"
        )
    return found


def _refuse_subfolders(listed: list[Listed]) -> None:
    """The images in one subfolder may be of one patient, and must then stay in one split."""
    homes = Counter((each.label, each.subfolder or each.path.name) for each in listed)
    homes_of = Counter(label for label, _ in homes)
    shared = [f"{label}/{name}" for (label, name), n in homes.items() if n > 1 < homes_of[label]]
    if shared:
        raise RevealError(
            f"its classes have subfolders ({some_of(shared, 3)}). If each is a patient or another "
            f'group, say group="{BY_SUBFOLDER}" or --group {BY_SUBFOLDER}, and it stays in one '
            f'split. If not, say group="{NO_GROUPS}"'
        )


def _below(folder: Path, above: tuple[Path, ...]) -> list[Path]:
    if folder.resolve() in above:  # a link that leads in a circle
        return []
    files = []
    for path in entries(folder):
        files += _below(path, (*above, folder.resolve())) if path.is_dir() else [path]
    return files
