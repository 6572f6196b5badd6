"""Read Parquet files in which Hugging Face data sets store images and their labels."""

import io
import json
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from revealgym import limits
from revealgym.data.building import Source
from revealgym.data.readers.columns import LABEL_NAMES
from revealgym.data.readers.pictures import read_pictures
from revealgym.data.splits import split_named_in
from revealgym.errors import RevealError, some_of, warn


def read_parquet(paths: list[Path], root: Path) -> Source:
    """Shards join the split that their path below `root` names."""
    try:
        from pyarrow import parquet
    except ImportError as error:
        raise RevealError("reading Parquet needs its package: pip install pyarrow") from error
    shards = {path: parquet.ParquetFile(path) for path in paths}
    headers = [shard.metadata for shard in shards.values()]
    limits.check_at_most(sum(header.num_rows for header in headers), limits.MAX_IMAGES, "images")
    sizes = [h.row_group(i).total_byte_size for h in headers for i in range(h.num_row_groups)]
    limits.check_at_most(sum(sizes), limits.MAX_BYTES, "bytes")

    files: list[io.BytesIO] = []
    titles: list[str] = []
    classes: dict[str, None] = {}
    rows, labels = defaultdict(list), defaultdict(list)
    series = defaultdict(set)
    for path, shard in shards.items():
        image, label, names = _columns(shard.schema_arrow, path)
        split = split_named_in(str(path.relative_to(root)))
        series[split].add(re.sub(r"\d+", "#", str(path.relative_to(root))))
        classes |= dict.fromkeys(names)
        for row, each in enumerate(shard.read([image, label]).to_pylist()):
            content = each[image]["bytes"] if isinstance(each[image], dict) else each[image]
            value = each[label]
            if not content:
                raise RevealError(f"row {row} of {path.name} holds no image, or only its path")
            is_index = bool(names) and not isinstance(value, str)
            if value is None or (is_index and value not in range(len(names))):
                raise RevealError(f"row {row} of {path.name} has no label: leave that file out")
            rows[split].append(len(files))
            labels[split].append(names[int(value)] if is_index else value)
            files.append(io.BytesIO(content))
            titles.append(f"row {row} of {path.name}")
    for split, patterns in series.items():
        if len(patterns) > 1:
            warn(f"{some_of(sorted(patterns))} were all read as {split}: is that right?")
    images = read_pictures(files, titles) if files else np.zeros(0)
    return Source({s: (images[rows[s]], labels[s]) for s in rows}, list(classes) or None)


def _columns(schema: Any, path: Path) -> tuple[str, str, list[str]]:
    """The column of images, the column of labels, and the class names if the file has them."""
    about = json.loads((schema.metadata or {}).get(b"huggingface", b"{}"))
    features = about.get("info", {}).get("features", {})
    images = [field.name for field in schema if "binary" in str(field.type)]
    labels = [name for name in schema.names if name.lower() in LABEL_NAMES]
    labels = labels or [name for name in schema.names if "names" in features.get(name, {})]
    if len(images) != 1 or len(labels) != 1:
        raise RevealError(
            f"{path.name} needs one column of encoded images and one named 'label', and has "
            + some_of(schema.names)
        )
    return images[0], labels[0], features.get(labels[0], {}).get("names", [])
