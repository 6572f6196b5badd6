"""Read folders of images by class, with or without a folder for each split."""

from pathlib import Path

from revealgym import limits
from revealgym.data.building import Found
from revealgym.data.readers.files import entries, files_in, report_skipped, subfolders
from revealgym.data.readers.pictures import SUFFIXES, read_pictures
from revealgym.data.splits import SPLIT_WORDS, split_named_in, words
from revealgym.errors import RevealError, some_of, warn


def holds_images(folder: Path) -> bool:
    return any(path.suffix.lower() in SUFFIXES for path in files_in(folder))


def read_image_folders(root: Path) -> Found:
    skipped: list[Path] = []
    files = {
        split: _images_by_class(folder, skipped) for split, folder in _splits(root, skipped).items()
    }
    report_skipped(skipped, root, "only the images in the folders of classes are read")
    paths = [path for found in files.values() for path, _ in found]
    images, scale = read_pictures(paths, paths)
    parts, start = {}, 0
    for split, found in files.items():
        parts[split] = images[start : start + len(found)], [label for _, label in found]
        start += len(found)
    return Found(parts, scale=scale)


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
            report_skipped(
                [folder], root, f"{by_split[split_named_in(folder.name)].name} has that split"
            )
        else:
            skipped.append(folder)
    return by_split


def _images_by_class(folder: Path, skipped: list[Path]) -> list[tuple[Path, str]]:
    classes = subfolders(folder)
    if len(classes) == 1 and classes[0].name == folder.name:  # as an archive unpacks
        return _images_by_class(classes[0], skipped)
    limits.check_at_most(len(classes), limits.MAX_CLASSES, "classes")
    skipped += [path for path in files_in(folder) if path.suffix.lower() in SUFFIXES]
    below = [{inner.name for inner in subfolders(group)} for group in classes]
    if len(below) > 1 and len(shared := set.intersection(*below)) > 1:
        warn(
            f"{some_of(group.name for group in classes)} were read as classes, but each holds "
            f"{some_of(sorted(shared))}: if those are the classes, name the outer ones train and "
            "test, and if they are splits, put them above the classes"
        )
    found = []
    for group in classes:
        paths = _below(group, ())
        found += [(path, group.name) for path in paths if path.suffix.lower() in SUFFIXES]
        skipped += (
            [path for path in paths if path.suffix.lower() not in SUFFIXES] if paths else [group]
        )
    if not found and holds_images(folder):
        raise RevealError(
            f"the images in {folder} have no labels: put them in a folder for each class"
        )
    if not found:
        raise RevealError(
            f"found no IDX, NumPy, Parquet or CSV file, and no images by class, in {folder}"
        )
    return found


def _below(folder: Path, above: tuple[Path, ...]) -> list[Path]:
    if folder.resolve() in above:  # a link that leads in a circle
        return []
    return [
        file
        for path in entries(folder)
        for file in (_below(path, (*above, folder.resolve())) if path.is_dir() else [path])
    ]
