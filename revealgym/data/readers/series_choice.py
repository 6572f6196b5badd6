"""Find the files of one set of series, such as GunPoint_TRAIN and GunPoint_TEST, and read them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from revealgym import limits
from revealgym.data.building import Source
from revealgym.data.readers import npz
from revealgym.data.readers.listing import files_in, report_skipped, subfolders
from revealgym.data.readers.points import naming
from revealgym.data.readers.series_tables import read_series_table
from revealgym.data.readers.ts import read_ts
from revealgym.data.splits import SPLIT_WORDS
from revealgym.errors import RevealError, some_of, warn
from revealgym.kinds.series import Series

SUFFIXES = (".ts", ".tsv", ".txt", ".csv", ".npz")  # the best first
SPLIT = re.compile(rf"(?:^|[-_. ])({'|'.join(SPLIT_WORDS.keys() - {'fit'})})(?=$|[-_. ])", re.I)


@dataclass(frozen=True)
class File:
    path: Path
    name: str  # of the set
    split: str | None
    suffix: str


def holds_ts(path: Path) -> bool:
    """Only series come in .ts files, so those need no `kind`."""
    files = files_in(_unwrapped(path)) if path.is_dir() else [path]
    return any(_parsed(file).suffix == ".ts" for file in files)


def sets_in(folder: Path) -> dict[str, Path]:
    """The data sets of an archive by name: its subfolders, training files and whole .npz files."""
    found = {path.name: path for path in subfolders(folder)}
    for file in map(_parsed, files_in(folder)):
        if _is_data(file) and (
            file.split == "train" or (file.suffix, file.split) == (".npz", None)
        ):
            found.setdefault(file.name or file.path.stem, file.path)
    return found


def read_series(path: Path, shape: Sequence[int] | None) -> tuple[Source, str]:
    """The set that a folder holds or a file belongs to, and its name."""
    given = None if path.is_dir() else _parsed(path)
    folder = path.parent if given else _unwrapped(path)
    title = folder.resolve().name
    if given and given.suffix not in (*SUFFIXES, ".npy"):
        raise RevealError("give a .ts, .tsv, .txt, CSV, .npz or .npy file, or a folder of them")
    beside = [] if given and given.suffix != ".npy" and not given.split else files_in(folder)
    files = [file for file in map(_parsed, beside) if _is_data(file)]
    arrays = [file for file in beside if file.suffix.lower() == ".npy"]
    if arrays and (given.suffix == ".npy" if given else not files):
        return npz.read_npy_files(arrays, path, _array_check(shape)), title
    if not given and not files:
        raise RevealError(
            "found no .ts, _TRAIN.txt, .tsv, CSV or NumPy file in it: give one data set's folder"
        )
    name = given.name if given else _chosen_name(files, title)
    own = [file for file in files if file.name.lower() == name.lower()]
    chosen = _by_split(own, given)
    if not given:
        read = {(file.name.lower(), file.split) for file in chosen.values()}
        others = [file.path for file in files if (file.name.lower(), file.split) not in read]
        report_skipped(others + arrays, folder, f"{chosen['train'].path.name} was read instead")
    source = _read(chosen, shape)
    if chosen["train"].split and "test" not in source.parts:
        warn(f"{chosen['train'].path.name} has no test file beside it, so a part is held out")
    return source, name or title


def _parsed(path: Path) -> File:
    plain = Path(re.sub(r"(?i)\.gz$", "", path.name))
    for found in list(SPLIT.finditer(plain.stem))[-1:]:
        name = (plain.stem[: found.start()] + plain.stem[found.end() :]).strip("-_. ")
        return File(path, name, SPLIT_WORDS[found[1].lower()], plain.suffix.lower())
    return File(path, plain.stem, None, plain.suffix.lower())


def _is_data(file: File) -> bool:
    """The archives describe a set in NAME.txt, beside NAME_TRAIN.txt."""
    return file.suffix in SUFFIXES and (file.suffix != ".txt" or file.split is not None)


def _unwrapped(folder: Path) -> Path:
    """An unpacked archive wraps the data in one more folder."""
    below = subfolders(folder)
    if len(below) != 1 or below[0].is_symlink():
        return folder
    has_data = any(_is_data(f) or f.suffix == ".npy" for f in map(_parsed, files_in(folder)))
    return folder if has_data else _unwrapped(below[0])


def _chosen_name(files: list[File], title: str) -> str:
    files = [file for file in files if file.suffix == ".ts"] or files
    files = [file for file in files if file.split] or files
    names = {file.name.lower(): file.name for file in files}
    if len(names) > 1 and title.lower() not in names:
        raise RevealError(
            f"it holds several data sets ({some_of(names.values())}): give one's _TRAIN file"
        )
    return names.get(title.lower(), files[0].name)


def _by_split(files: list[File], given: File | None) -> dict[str, File]:
    """The given file, then those of its format, then those of the best format."""
    chosen = {given.split or "train": given} if given else {}
    order = [given.suffix, *SUFFIXES] if given else SUFFIXES
    for file in sorted(files, key=lambda file: (not file.split, order.index(file.suffix))):
        first = chosen.setdefault(file.split or "train", file)
        differs = (
            first.path.stem != file.path.name and file.path.stem != first.path.name
        )  # but for .gz
        is_rival = first != file and (first.split, first.suffix) == (file.split, file.suffix)
        if is_rival and differs and first != given:
            raise RevealError(f"{first.path.name} and {file.path.name} hold one split: keep one")
    if "train" not in chosen:
        raise RevealError(f"found no _TRAIN file beside {next(iter(chosen.values())).path.name}")
    return {split: chosen[split] for split in ("train", "val", "test") if split in chosen}


def _read(files: dict[str, File], shape: Sequence[int] | None) -> Source:
    total = sum(file.path.stat().st_size for file in files.values())
    limits.check_at_most(total, limits.MAX_BYTES, "bytes")
    parts, classes = {}, set()
    clock: dict[str, int] = {}
    for split, file in files.items():
        with naming(file.path.name):
            names = None
            if file.suffix == ".ts":
                parts[split] = read_ts(file.path, clock)
            elif file.suffix != ".npz":
                parts[split] = read_series_table(file.path, file.suffix, shape)
            else:
                source = npz.read_npz(file.path, _array_check(shape))
                if len(files) == 1:
                    return source
                if len(source.parts) > 1:
                    raise RevealError("it holds several splits: take the split out of its name")
                (parts[split],), names = source.parts.values(), source.classes
            classes.add(tuple(names or ()))
    if len(classes) > 1:
        raise RevealError("its files do not name the same classes in the same order")
    return Source(parts, classes.pop() or None, Series)


def _array_check(shape: Sequence[int] | None) -> npz.Check:
    """Flat rows of several channels are longer than their series."""
    return lambda found, item_bytes: limits.check_series(
        (*found[:1], *shape) if shape and len(found) == 2 else found, item_bytes
    )
