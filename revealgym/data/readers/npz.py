"""Read .npz archives and sets of .npy files, without unpickling."""

import math
import re
import zipfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import IO

import numpy as np

from revealgym import limits
from revealgym.data.found import Found, Pair
from revealgym.data.splits import SPLIT_WORDS, split_named_in, words
from revealgym.errors import RevealError, some_of, warn
from revealgym.kinds.images import Images
from revealgym.kinds.series import Series
from revealgym.kinds.traces import Traces

ROLES = {
    "images": {"x", "image", "images", "img", "imgs", "data", "features"},
    "traces": {"traces", "probs", "probabilities"},
    "labels": {"y", "label", "labels", "target", "targets"},
    "groups": {"group", "groups"},
    "classes": {"classes", "class names", "target names", "label names"},
}
GROUP_WORDS = {"group", "groups", "subject", "subjects", "patient", "patients"}
JOINED = re.compile(r"^([xy]?)(train|valid|val|test)([xy]?)$", re.IGNORECASE)  # Xtest, trainy
UNNAMED = {2: ["x", "y"], 4: ["x_train", "y_train", "x_test", "y_test"]}

Check = Callable[[Sequence[int], int], None]  # of a shape and the bytes of an item


def read_npz(path: Path, series: Check | None = None) -> Found:
    """With `series`, the inputs are series, and it checks their size."""
    if not zipfile.is_zipfile(path):
        raise RevealError("it is truncated, or is not an .npz archive")
    with zipfile.ZipFile(path) as archive:
        sizes = {member.filename: member.file_size for member in archive.infolist()}
        return _read_arrays(sizes, archive.open, series)


def read_npy_files(paths: list[Path], named: Path, series: Check | None = None) -> Found:
    """Files are named as the arrays of an .npz are, such as x_train.npy and y_train.npy."""
    sizes = {path.name: path.stat().st_size for path in paths}
    if named.is_file() and named.name not in _members_by_role(list(sizes)).values():
        raise RevealError("name it and its labels as in x_train.npy and y_train.npy")
    return _read_arrays(sizes, lambda name: (paths[0].parent / name).open("rb"), series)


def _read_arrays(
    sizes: Mapping[str, int], opened: Callable[[str], IO[bytes]], series: Check | None
) -> Found:
    members = _members_by_role(list(sizes))
    found = {}
    limits.check_at_most(sum(sizes[each] for each in members.values()), limits.MAX_BYTES, "bytes")
    for key, member in members.items():
        check = (series or limits.check_images) if key[1] == "images" else limits.check_array
        with opened(member) as file:
            found[key] = _read_member(file, member, sizes[member], check)
    names = ", ".join(name.removesuffix(".npy") for name in sizes)
    classes = found.pop(("train", "classes"), None)
    if classes is not None:
        classes = classes.ravel() if classes.size > 1 else None  # one value only counts them
    holds_traces = any(role == "traces" for _, role in found)
    if series and holds_traces:
        raise RevealError("it holds precomputed traces, not series")
    inputs = "traces" if holds_traces else "images"
    parts: dict[str, Pair] = {}
    for split in dict.fromkeys([split for split, _ in found] or ["train"]):
        for role in (inputs, "labels"):
            if (split, role) not in found:
                what = "series" if series and role == "images" else role
                raise RevealError(
                    f"found no {split} {what} among its arrays ({names}): "
                    "name them x_train, y_train, x_test and y_test"
                )
        parts[split] = found[split, inputs], found[split, "labels"]
        if (split, "groups") in found:
            parts[split] += (found[split, "groups"].ravel(),)
    kind = Traces if holds_traces else Series if series else Images
    return Found(
        parts, None if classes is None else list(classes.astype(str)), kind, knows_axes=False
    )


def _members_by_role(members: list[str]) -> dict[tuple[str, str], str]:
    names = [Path(member).stem for member in members]
    if names == [f"arr_{index}" for index in range(len(names))]:
        names = UNNAMED.get(len(names), names)
    found: dict[tuple[str, str], str] = {}
    for member, name in zip(members, names, strict=True):
        name = re.sub(JOINED, r"\1 \2 \3", name)
        subject = " ".join(word for word in words(name) if word not in SPLIT_WORDS)
        for role, spellings in ROLES.items():
            key = split_named_in(name), role
            # scikit-learn keeps flat "data" beside shaped "images".
            if subject in spellings and (key not in found or subject == "images"):
                found[key] = member
    for member, name in zip(members, names, strict=True):
        split = split_named_in(name)
        if split != "train" and all(split != known for known, _ in found):
            raise RevealError(f"cannot tell what {member} holds: name it x_{split} or y_{split}")
    data_words = set().union(*(ROLES[role] for role in ("images", "traces", "labels"))) - {"data"}
    for member in members:
        if member not in found.values() and GROUP_WORDS & set(words(Path(member).stem)):
            raise RevealError(
                f"{member} may say which examples belong together: name it groups, or remove it"
            )
    unread = [
        member
        for member in members
        if member not in found.values()
        and (data_words & set(words(Path(member).stem)) or re.match("[xyXY]", member))
    ]
    if unread and {role for _, role in found} >= {"labels"}:
        warn(f"skipped {some_of(unread)}: name arrays x_train, y_train, x_val, x_test and so on")
    return found


def _read_member(file: IO[bytes], member: str, size: int, check: Check) -> np.ndarray:
    formats = np.lib.format
    old = formats.read_magic(file) == (1, 0)
    shape, _, dtype = (formats.read_array_header_1_0 if old else formats.read_array_header_2_0)(
        file
    )
    if dtype.hasobject:
        raise RevealError(f"{member} holds pickled objects: save it as numbers or as text")
    check(shape, dtype.itemsize)
    if math.prod(shape) * dtype.itemsize > size:
        raise RevealError(f"{member} is truncated")
    file.seek(0)
    array = formats.read_array(file, allow_pickle=False)
    owner = array if array.base is None else array.base
    owner.flags.writeable = False  # so that it need not be copied
    return array
