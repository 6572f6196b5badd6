"""Read IDX files, the format of MNIST and its relatives, gzipped or not."""

import math
import re
import struct
from pathlib import Path

import numpy as np

from revealgym import limits
from revealgym.data.found import Found
from revealgym.data.readers.opening import naming, open_bytes
from revealgym.data.splits import split_named_in, words
from revealgym.errors import RevealError

DTYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def is_idx(path: Path) -> bool:
    return re.search(r"idx\d|ubyte|\.idx(\.gz)?$", path.name.lower()) is not None


def read_idx(path: Path) -> np.ndarray:
    with naming(path.name), open_bytes(path) as file:
        try:
            zero, code, dimensions = struct.unpack(">HBB", file.read(4))
            if zero or code not in DTYPES or not 1 <= dimensions <= 4:
                raise RevealError("it is not an IDX file")
            shape = struct.unpack(f">{dimensions}I", file.read(4 * dimensions))
            dtype = np.dtype(DTYPES[code])
            limits.check_images(shape, dtype.itemsize)
            size = math.prod(shape) * dtype.itemsize
            content = file.read(size)
            surplus = file.read(1)
        except (struct.error, EOFError) as error:
            raise RevealError("it is truncated") from error
    if len(content) < size or surplus:
        problem = "holds more than that" if surplus else f"is truncated at {len(content):,}"
        raise RevealError(f"the header of {path.name} promises {size:,} bytes, but it {problem}")
    return np.frombuffer(content, dtype).reshape(shape)


def read_idx_files(paths: list[Path]) -> Found:
    found: dict[tuple[str, str], Path] = {}
    for path in paths:
        role = "labels" if {"labels", "label", "idx1"} & set(words(path.name)) else "images"
        first = found.setdefault((split_named_in(path.name), role), path)
        # torchvision keeps each file both packed and unpacked.
        if path.name.lower().removesuffix(".gz") != first.name.lower().removesuffix(".gz"):
            raise RevealError(f"{first.name} and {path.name} hold the same split: keep one")
    parts = {}
    for split in dict.fromkeys(split for split, _ in found):
        for role in ("images", "labels"):
            if (split, role) not in found:
                raise RevealError(f"found no IDX file of {split} {role}")
        parts[split] = read_idx(found[split, "images"]), read_idx(found[split, "labels"])
    return Found(parts)
