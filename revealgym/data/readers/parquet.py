"""Read Parquet files in which Hugging Face data sets store images and their labels."""

import io
import json
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from revealgym import limits
from revealgym.data.found import Found
from revealgym.data.readers.files import SHARD
from revealgym.data.readers.guesses import LABEL_NAMES
from revealgym.data.readers.pictures import read_pictures
from revealgym.data.roles import Roles, column_named
from revealgym.data.splits import split_named_in
from revealgym.errors import RevealError, some_of, warn


def open_shards(paths: Sequence[Path]) -> dict[Path, Any]:
    try:
        from pyarrow import parquet
    except ImportError as error:
        raise RevealError("reading Parquet needs its package: pip install pyarrow") from error
    shards = {path: parquet.ParquetFile(path) for path in paths}
    headers = [shard.metadata for shard in shards.values()]
    sizes = [h.row_group(i).total_byte_size for h in headers for i in range(h.num_row_groups)]
    cells = sum(header.num_rows * header.num_columns for header in headers)
    limits.check_at_most(max(sum(sizes), 4 * cells), limits.MAX_BYTES, "bytes")
    return shards


def has_images(path: Path) -> bool:
    is_parquet = path.suffix.lower() == ".parquet"
    return is_parquet and "binary" in str(open_shards([path])[path].schema_arrow.types)


def read_images(paths: list[Path], root: Path, said: Roles) -> Found:
    """Shards join the split that their path below `root` names."""
    shards = open_shards(paths)
    limits.check_at_most(
        sum(s.metadata.num_rows for s in shards.values()), limits.MAX_IMAGES, "images"
    )
    files: list[io.BytesIO] = []
    titles: list[str] = []
    classes: dict[str, None] = {}
    rows = defaultdict(list)
    labels = defaultdict(list)
    groups = defaultdict(list)
    series = defaultdict(set)
    for path, shard in shards.items():
        roles, names = _columns(shard.schema_arrow, path, said)
        image = roles["data"]
        label = roles["label"]
        split = split_named_in(str(path.relative_to(root)))
        series[split].add(re.sub(r"\d+", "#", SHARD.sub("", str(path.relative_to(root)))))
        classes |= dict.fromkeys(names)
        for row, each in enumerate(shard.read([*{*roles.values()}]).to_pylist()):
            content = each[image]["bytes"] if isinstance(each[image], dict) else each[image]
            value = each[label]
            if not content:
                raise RevealError(f"row {row} of {path.name} holds no image, or only its path")
            is_index = bool(names) and not isinstance(value, str)
            if value is None or (is_index and value not in range(len(names))):
                raise RevealError(f"row {row} of {path.name} has no label: leave that file out")
            rows[split].append(len(files))
            labels[split].append(names[int(value)] if is_index else value)
            groups[split].append(each.get(roles.get("group")))
            files.append(io.BytesIO(content))
            titles.append(f"row {row} of {path.name}")
    for split, patterns in series.items():
        if len(patterns) > 1:
            raise RevealError(
                f"{some_of(sorted(patterns))} would all be read as {split}: name each file after "
                "its split, and move the others away"
            )
    images, scale = read_pictures(files, titles) if files else (np.zeros(0), "")
    parts: dict[str, tuple[object, ...]] = {s: (images[rows[s]], labels[s]) for s in rows}
    if said.group:
        parts = {split: (*part, groups[split]) for split, part in parts.items()}
    unused = [
        name
        for name in shard.schema_arrow.names
        if name not in (*roles.values(), *(said.exclude or ()))
    ]
    if unused and said.columns is None:
        warn(f"skipped the columns {some_of(unused)}: label= and columns= choose what is read")
    note = ", ".join(f"{role} {name!r}" for role, name in roles.items())
    return Found(parts, list(classes) or None, notes=[note], has_columns=True, scale=scale)


def _columns(schema: Any, path: Path, said: Roles) -> tuple[dict[str, str], list[str]]:
    """The column of each role, and the class names if the file has them."""
    about = json.loads((schema.metadata or {}).get(b"huggingface", b"{}"))
    features = about.get("info", {}).get("features", {})
    names = schema.names
    roles = {role: names[column_named(name, names, role)] for role, name in said.roles.items()}
    images = [names[column_named(name, names, "columns")] for name in said.columns or ()]
    images = images or [field.name for field in schema if "binary" in str(field.type)]
    labels = [roles["label"]] if said.label else [n for n in names if n.lower() in LABEL_NAMES]
    labels = labels or [name for name in names if "names" in features.get(name, {})]
    if len(images) != 1 or len(labels) != 1:
        raise RevealError(
            f"{path.name} needs one column of encoded images and one of labels, and has "
            f"{some_of(names)}: choose with label= and columns=, or --label and --columns"
        )
    return roles | {"label": labels[0], "data": images[0]}, features.get(labels[0], {}).get(
        "names", []
    )
