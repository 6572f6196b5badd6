"""Find the files of one data set and their splits, and name the files that are left unread."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from revealgym.data.labels import natural_order
from revealgym.data.splits import split_in, words
from revealgym.errors import RevealError, some_of, warn

SYSTEM_FILES = (".", "__MACOSX", "~$", "Thumbs.db", "desktop.ini")
SUFFIXES = (
    ".ts",
    ".tsv",
    ".txt",
    ".csv",
    ".npz",
    ".parquet",
    ".arff",
    ".data",
    "",
)  # the best first
SHARD = re.compile(r"-\d+-of-\d+(-[0-9a-f]+)?")  # as Hugging Face names them
LABEL_WORDS = {"y", "label", "labels", "target", "targets"}
DATA_WORDS = {"x", "data", "features", "images", "series"}


@dataclass(frozen=True)
class File:
    path: Path
    name: str  # of its data set
    split: str | None
    suffix: str

    @property
    def key(self) -> tuple[str, str]:
        return self.name.lower(), self.split or "train"


def parsed(path: Path) -> File:
    plain = Path(re.sub(r"(?i)\.gz$", "", path.name))
    split, name = split_in(SHARD.sub("", plain.stem))
    suffix = plain.suffix.lower()
    if suffix == ".test":  # adult.test, beside the UCI repository's adult.data
        return File(path, name, "test", ".data")
    return File(path, name, split, suffix)


def entries(folder: Path) -> list[Path]:
    """In natural order, without what systems leave behind."""
    found = [path for path in folder.iterdir() if not path.name.startswith(SYSTEM_FILES)]
    return sorted(found, key=lambda path: natural_order(path.name))


def subfolders(folder: Path) -> list[Path]:
    return [path for path in entries(folder) if path.is_dir()]


def files_in(folder: Path) -> list[Path]:
    return [path for path in entries(folder) if path.is_file()]


def data_files(folder: Path) -> list[File]:
    """The archives describe a set in NAME.txt, and repeat its channels in NAMEDimension1."""
    files = [file for file in map(parsed, files_in(folder)) if file.suffix in SUFFIXES]
    wholes = {file.name + "Dimension" for file in files}
    files = [file for file in files if file.name.rstrip("0123456789") not in wholes]
    return [file for file in files if file.split or file.suffix not in (".txt", "")]


def sets_in(folder: Path) -> dict[str, Path]:
    """The data sets of an archive by name: its subfolders, and the files that train."""
    found = {path.name: path for path in subfolders(folder)}
    files = data_files(folder)
    labels = {labels_for(file, files) for file in files}
    for file in sorted(files, key=_rank):
        if file.key[1] == "train" and file not in labels:
            found.setdefault(file.name or file.path.stem, file.path)
    known = {name.lower() for name in found} | {
        file.key[0] for file in files if file.key[1] == "train"
    }
    strays = [
        file.path
        for file in map(parsed, files_in(folder))
        if file.suffix in SUFFIXES[:-1] and file.key[0] not in known
    ]
    report_skipped(strays, folder, "they belong to no training file")
    return dict(sorted(found.items(), key=lambda item: natural_order(item[0])))


def labels_for(file: File, files: Sequence[File]) -> File | None:
    """y_train for X_train, or train_labels for train."""
    own = set(words(file.name))
    for other in files:
        theirs = set(words(other.name))
        is_pair = theirs - own and theirs - own <= LABEL_WORDS and own - theirs <= DATA_WORDS
        if (
            is_pair
            and other.split == file.split
            and other.suffix in (".txt", ".csv", ".tsv", ".parquet")
        ):
            return other
    return None


def set_in(files: Sequence[File], title: str, by_split_alone: bool) -> dict[str, list[File]]:
    """The one data set among a folder's files."""
    labels = {labels_for(file, files) for file in files}
    files = [file for file in files if file not in labels]
    if by_split_alone and len({file.key[1] for file in files}) == len(files):
        return {"train": list(files)} if len(files) == 1 else by_split(files)
    likely = [file for file in files if file.suffix == ".ts"] or files
    names = {file.key[0]: file.name for file in [f for f in likely if f.split] or likely}
    if len(names) > 1 and title.lower() not in names:
        raise RevealError(
            f"it holds several data sets ({some_of(names.values())}): give one's _TRAIN file"
        )
    name = title.lower() if title.lower() in names else next(iter(names))
    return by_split([file for file in files if file.key[0] == name])


def by_split(files: Sequence[File], given: File | None = None) -> dict[str, list[File]]:
    """The given file, then those of its format, then those of the best format. Shards join."""
    chosen: dict[str, list[File]] = defaultdict(list)
    suffix = given and given.suffix
    for file in sorted(
        files, key=lambda f: (f != given, not f.split, f.suffix != suffix, _rank(f))
    ):
        first = next(iter(chosen[file.key[1]]), file)
        is_rival = (first.split, first.suffix) == (file.split, file.suffix)
        if first == file or (
            is_rival and file.suffix == ".parquet" and SHARD.search(file.path.name)
        ):
            chosen[file.key[1]].append(file)
        elif is_rival and first != given and file.path.name != f"{first.path.name}.gz":
            raise RevealError(f"{first.path.name} and {file.path.name} hold one split: keep one")
    if "train" not in chosen:
        raise RevealError(f"found no _TRAIN file beside {files[0].path.name}")
    order = [split for split in ("train", "fit", "val", "test") if split in chosen]
    return {split: sorted(chosen[split], key=lambda file: file.path) for split in order}


def report_unread(files: Sequence[File], read: Sequence[File], is_named: bool) -> None:
    """Beside a named file, only one that may be another split of its data set counts."""
    keys = {file.key for file in read}
    unread = [file for file in files if file.key not in keys]
    if is_named:
        own = set(words(read[0].name))
        others = [file for file in unread if read[0].split == "train" != file.key[1]]
        unread = [f for f in others if not f.name or (own and own <= set(words(f.name)))]
    report_skipped(
        [file.path for file in unread],
        read[0].path.parent,
        f"{read[0].path.name} was read instead. The files of one data set differ only in the words "
        "train, val and test, and a folder reads them all",
    )


def report_skipped(paths: Sequence[Path], root: Path, why: str) -> None:
    if paths:
        warn(f"skipped {some_of(path.relative_to(root) for path in paths)} in {root}: {why}")


def _rank(file: File) -> tuple[int, int]:
    return SUFFIXES.index(file.suffix), len(file.path.name)
