"""Read .ts files, the format of aeon and sktime: headers, then one series in each line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from revealgym import limits
from revealgym.data.readers.cells import Clock, is_word, number_in
from revealgym.data.readers.opening import lines_of, naming
from revealgym.errors import RevealError, some_of
from revealgym.kinds.columns import MISSING_IN_ANY_CASE
from revealgym.kinds.series import padded

STAMPED = re.compile(r"\(([^(),]*),([^(),]*)\)")
OUTER_COLON = re.compile(r":(?![^()]{0,64}\))")  # a time of day has colons of its own


@dataclass
class Header:
    """What the file promises. The first series settles what it leaves open."""

    classes: str | None = None  # with a space round each, as a class may have spaces of its own
    channels: int | None = None
    length: int | None = None
    is_equal: bool = False
    is_stamped: bool = False


def read_ts(path: Path, clock: Clock) -> tuple[np.ndarray, np.ndarray]:
    lines = (
        (number, text)
        for number, line in enumerate(lines_of(path), 1)
        if (text := line.strip()) and not text.startswith(("#", "%"))
    )
    cases: list[np.ndarray] = []
    header = _header(lines)
    labels = []
    longest = 0
    for number, text in lines:
        with naming(f"line {number}"):
            case, label = _case(text, header, clock)
            longest = max(longest, case.shape[1])
            limits.check_series((len(cases) + 1, len(case), longest))
        cases.append(case)
        labels.append(label)
    if not cases:
        raise RevealError("it has no series after @data: it is truncated")
    return padded(cases), np.array(labels)


def _header(lines: Iterator[tuple[int, str]]) -> Header:
    header = Header()
    number = 0
    for number, text in lines:
        key, *values = text.split()
        with naming(f"line {number}"):
            if not key.startswith("@"):
                raise RevealError(f"expected a header or @data, not {text[:40]!r}")
            if key.lower() != "@data":
                _note(header, key.lower(), values)
            elif header.classes is None:
                raise RevealError("no '@classLabel true' comes before @data, so it has no labels")
            else:
                return header
    raise RevealError(f"it ends at line {number} with no @data: it is truncated")


def _note(header: Header, key: str, values: list[str]) -> None:
    first = values[0].lower() if values else ""
    if key in ("@dimension", "@dimensions", "@serieslength"):
        if not re.fullmatch(r"-?\d{1,18}", first):
            raise RevealError(f"{key} must be a whole number, not {first!r}")
        count = int(first) if int(first) > 0 else None  # sktime writes -1 for "varies"
        if key == "@serieslength":
            header.length = count
        else:
            header.channels = count
        limits.check_series((1, header.channels or 1, header.length or 1))
    elif key in ("@targetlabel", "@classlabel", "@timestamps", "@equallength", "@univariate"):
        if first not in ("true", "false"):
            raise RevealError(f"{key} must be true or false, not {first!r}")
        if first == "false":
            return
        if key == "@targetlabel":
            raise RevealError("@targetLabel marks a regression file, and classes are needed")
        if key == "@classlabel":
            header.classes = f" {' '.join(values[1:])} ".casefold()
        if key == "@univariate":
            header.channels = header.channels or 1
        header.is_stamped |= key == "@timestamps"
        header.is_equal |= key == "@equallength"


def _case(text: str, header: Header, clock: Clock) -> tuple[np.ndarray, str]:
    *fields, label = map(str.strip, OUTER_COLON.split(text) if "(" in text else text.split(":"))
    is_declared = bool(label) and f" {' '.join(label.split())} ".casefold() in (
        header.classes or ""
    )
    if not fields or (not is_declared and ("," in label or label.lower() in MISSING_IN_ANY_CASE)):
        raise RevealError("it has no label after a colon: the file may be truncated")
    header.channels = header.channels or len(fields)
    if len(fields) != header.channels:
        raise RevealError(
            f"it has {len(fields)} channels, not {header.channels}: the file may be truncated"
        )
    declared = (header.classes or "").split()
    if declared and not is_declared:
        raise RevealError(
            f"the label {label[:40]!r} is not among those of @classLabel "
            f"({some_of(declared)}): the file may be truncated"
        )
    limits.check_at_most(len(fields), limits.MAX_CHANNELS, "channels")
    cells = _unstamped(fields, clock) if header.is_stamped else [f.split(",") for f in fields]
    lengths = sorted(set(map(len, cells)))
    if len(lengths) > 1:
        raise RevealError(
            f"its channels are ragged, with {lengths[0]} to {lengths[-1]} points: "
            "pad the short ones with ?"
        )
    header.length = header.length or lengths[0]
    if header.is_equal and lengths[0] != header.length:
        raise RevealError(
            f"it has {lengths[0]} points, but @equalLength promises {header.length} in each series"
        )
    values = np.stack([_points(channel) for channel in cells])
    if np.isnan(values).all():
        raise RevealError("it has no values")
    return values, label


def _points(cells: list[str]) -> np.ndarray:
    with np.errstate(over="ignore"):
        try:
            values = np.array(cells, np.float32)
        except ValueError:
            for cell in filter(is_word, cells):
                raise RevealError(f"{cell.strip()[:40]!r} is neither a number nor NaN") from None
            values = np.array([*map(number_in, cells)], np.float32)
    infinite = np.isinf(values)
    if infinite.any():
        raise RevealError(f"{cells[int(infinite.argmax())].strip()!r} is too large for float32")
    return values


def _unstamped(fields: list[str], clock: Clock) -> list[list[str]]:
    channels = []
    starts = set()
    for field in fields:
        pairs = STAMPED.findall(field)
        if not pairs or STAMPED.sub("", field).strip(", \t"):
            raise RevealError("with @timeStamps true, each point must be written (time,value)")
        times = clock.stamps([time.strip() for time, _ in pairs])
        starts.add(times[0])
        if clock.first_uneven(np.diff(times)) is not None:
            raise RevealError(
                "its time stamps do not rise by the one even step that all series must share: "
                "resample them, with ? for a missing value"
            )
        channels.append([value for _, value in pairs])
    if len(starts) > 1:
        raise RevealError("the time stamps of its channels start at different times: align them")
    return channels
