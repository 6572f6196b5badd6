"""Read .npz archives of images or traces, without unpickling."""

import math
import re
import zipfile
from pathlib import Path

import numpy as np

from revealgym.data import limits
from revealgym.data.building import Source
from revealgym.data.dataset import Dataset, TraceDataset
from revealgym.data.splits import SPLIT_WORDS, split_named_in, words
from revealgym.errors import RevealError

ROLES = {
    "images": {"x", "image", "images", "img", "imgs", "data", "features"},
    "traces": {"traces", "probs", "probabilities"},
    "labels": {"y", "label", "labels", "target", "targets"},
    "classes": {"classes", "class names", "target names", "label names"},
}
JOINED = re.compile(r"^([xy]?)(train|valid|val|test)([xy]?)$", re.IGNORECASE)  # Xtest, trainy
UNNAMED = {2: ["x", "y"], 4: ["x_train", "y_train", "x_test", "y_test"]}


def read_npz(path: Path) -> Source:
    if not zipfile.is_zipfile(path):
        raise RevealError("it is truncated, or is not an .npz archive")
    with zipfile.ZipFile(path) as archive:
        members = _members_by_role(archive)
        total = sum(archive.getinfo(member).file_size for member in members.values())
        limits.check_at_most(total, limits.MAX_BYTES, "bytes")
        found = {key: _read_member(archive, member, key[1]) for key, member in members.items()}
        names = ", ".join(name.removesuffix(".npy") for name in archive.namelist())
    classes = found.pop(("train", "classes"), None)
    if classes is not None and classes.ndim != 1:
        classes = None  # a count of the classes, and not their names
    holds_traces = any(role == "traces" for _, role in found)
    inputs = "traces" if holds_traces else "images"
    parts = {}
    for split in dict.fromkeys([split for split, _ in found] or ["train"]):
        for role in (inputs, "labels"):
            if (split, role) not in found:
                raise RevealError(
                    f"found no {split} {role} among its arrays ({names}): "
                    "name them x_train, y_train, x_test and y_test"
                )
        parts[split] = found[split, inputs], found[split, "labels"]
    holder = TraceDataset if holds_traces else Dataset
    return Source(parts, None if classes is None else list(classes.astype(str)), holder)


def _members_by_role(archive: zipfile.ZipFile) -> dict[tuple[str, str], str]:
    members = archive.namelist()
    names = [member.removesuffix(".npy") for member in members]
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
    return found


def _read_member(archive: zipfile.ZipFile, member: str, role: str) -> np.ndarray:
    formats = np.lib.format
    with archive.open(member) as file:
        old = formats.read_magic(file) == (1, 0)
        shape, _, dtype = (formats.read_array_header_1_0 if old else formats.read_array_header_2_0)(
            file
        )
        if dtype.hasobject:
            raise RevealError(f"{member} holds pickled objects: save it as numbers or as text")
        (limits.check_images if role == "images" else limits.check_array)(shape, dtype.itemsize)
        if math.prod(shape) * dtype.itemsize > archive.getinfo(member).file_size:
            raise RevealError(f"{member} is truncated")
        file.seek(0)
        return formats.read_array(file, allow_pickle=False)
