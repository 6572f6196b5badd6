"""Read a folder of images whose labels are in a table beside them, as on Kaggle."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from revealgym.data.found import Found
from revealgym.data.readers import guesses
from revealgym.data.readers.files import File, report_skipped
from revealgym.data.readers.folders import images_below
from revealgym.data.readers.layouts import Reading
from revealgym.data.readers.opening import naming
from revealgym.data.readers.pictures import read_pictures
from revealgym.data.readers.sources import open_table
from revealgym.data.readers.table import Table
from revealgym.data.roles import Roles, column_named
from revealgym.data.splits import split_named_in, words
from revealgym.errors import RevealError, some_of
from revealgym.kinds.tables import Tables

BY_FOLDER = "folder"  # as the label, where a table beside the folders is not to be read

Index = dict[str, list[Path]]  # the images that each name may stand for


def read_listed_images(root: Path, tables: list[File], said: Roles) -> Found | None:
    """None if none of the tables lists the images below `root`."""
    images = images_below(root)
    if not images or said.label == BY_FOLDER:
        return None
    index = _index_of(images, root)
    listings = {}
    for file in tables:
        is_example = "submission" in words(file.path.stem)  # its labels are placeholders
        if not is_example and (listing := _listing_in(file.path, index, said)):
            listings[file] = listing
    if not listings:
        return None

    found = Found({}, has_columns=True)
    paths: dict[str, list[Path]] = {}
    for file, (table, names) in listings.items():
        split = file.split or "train"
        with naming(file.path.name):
            if split in paths:
                raise RevealError("another table lists the images too: name one as the data set")
            if split != "train" and _label_in(table, names, said, may_lack=True) is None:
                continue
            paths[split] = _add(found, split, table, names, index, said)
    read = [path for each in paths.values() for path in each]
    report_skipped(sorted(set(images) - set(read)), root, "no table gives their labels")
    pixels, found.scale = read_pictures(read, read)
    ends = np.cumsum([len(each) for each in paths.values()])
    for split, own in zip(paths, np.split(pixels, ends[:-1]), strict=True):
        found.parts[split] = own, *found.parts[split]
    return found


def _index_of(images: list[Path], root: Path) -> Index:
    """An image is named by any end of its path, with or without its extension."""
    index: Index = defaultdict(list)
    for path in images:
        parts = path.relative_to(root).parts
        for start in range(len(parts)):
            name = "/".join(parts[start:])
            index[name].append(path)
            index[name.removesuffix(path.suffix)].append(path)
    return index


def _key(cell: str) -> str:
    return cell.replace("\\", "/").removeprefix("./")


def _listing_in(path: Path, index: Index, said: Roles) -> tuple[Table, int] | None:
    """The table, and its column that names the most images."""
    with naming(path.name):
        table = open_table([path], Reading(Tables, None, Roles()), as_text=True)
    if not table.rows or guesses.numbered_alike(dict(enumerate(table.names))):
        return None
    columns = [column_named(said.id, table.names, "id")] if said.id else range(table.width)
    named = {c: len({_key(cell) for cell in table.text(c)} & index.keys()) for c in columns}
    best = max(named, key=named.__getitem__)
    return (table, best) if named[best] > table.rows / 2 else None


def _label_in(table: Table, names: int, said: Roles, may_lack: bool) -> int | None:
    others = {c: name.lower() for c, name in enumerate(table.names) if c != names}
    others = {c: name for c, name in others.items() if table.names[c] != said.group}
    try:
        if said.label:
            return column_named(said.label, table.names, "label")
        return guesses.label_among(others)
    except RevealError as error:
        if may_lack:
            return None
        raise RevealError(
            f'{error}. If the folders of the images are their classes, say label="{BY_FOLDER}"'
        ) from error


def _add(
    found: Found, split: str, table: Table, names: int, index: Index, said: Roles
) -> list[Path]:
    """Put a split's labels and groups into `found`, and return its images."""
    label = _label_in(table, names, said, may_lack=False)
    assert label is not None
    codes, cells = table.labels(label)
    found.parts[split] = (cells[codes],)
    if said.group:
        codes, cells = table.filled(column_named(said.group, table.names, "group"), "group")
        found.parts[split] += (cells[codes],)
    found.ids[split] = table.text(names).astype(str)
    found.ids_may_restart = True
    found.notes = [f"label {table.names[label]!r}, id {table.names[names]!r}"]

    paths = []
    for row, name in enumerate(found.ids[split].tolist()):
        matches = index.get(_key(name), [])
        if len(matches) > 1:  # train/1.png and test/1.png
            matches = [p for p in matches if split_named_in(p.parent.name) == split] or matches
        if len(matches) != 1:
            which = f"may be any of {some_of(matches)}" if matches else "is not there"
            raise RevealError(f"{table.place(row)}: the image {name!r} {which}")
        paths += matches
    return paths
