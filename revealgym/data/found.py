"""What a reader hands on, before anything is checked or converted."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from revealgym.kinds.base import Kind
from revealgym.kinds.columns import Notation
from revealgym.kinds.images import Images

Pair = tuple[Any, ...]  # examples and labels, and perhaps their groups


@dataclass
class Found:
    """What a reader found: the examples of each split, as they were stored."""

    parts: dict[str, Pair]
    classes: Sequence[str] | None = None
    kind: type[Kind] = Images
    notes: list[str] = field(default_factory=list)  # for the line on what was loaded
    channels: list[str] = field(default_factory=list)
    has_columns: bool = False
    scale: str = ""  # if the reader has converted the values already
    knows_axes: bool = True  # or else channels and time may have been swapped
    ids: dict[str, np.ndarray] = field(default_factory=dict)  # by split, where they were declared
    ids_may_restart: bool = False  # whether one id in two splits may name two things
    notation: Notation = field(default_factory=Notation)
