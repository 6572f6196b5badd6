"""Read ARFF, Weka's format, with the types that its header declares.

SciPy's reader lacks strings and UTF-8, and takes its quoting from the first row alone.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from revealgym import limits
from revealgym.data.readers.opening import lines_of, naming
from revealgym.data.readers.table import Table
from revealgym.errors import RevealError, some_of, warn

QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
ATTRIBUTE = re.compile(rf"@attribute\s+({QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
# A value, and the comma, tab or comment that ends it.
VALUE = re.compile(rf"[ \t]*({QUOTED}|[^,\t%]*?) *(?:\t*,|\t+(?=\S)|[ \t]*(%.*)?$())")
ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
NUMERIC = ("numeric", "real", "integer")
FORMS = (*NUMERIC, "string", "date", "relational")

Lines = Iterator[tuple[int, str]]


@dataclass(frozen=True)
class Attribute:
    name: str
    form: str  # one of FORMS, or "nominal"
    categories: tuple[str, ...] = ()


def read_arff(path: Path, label: str | None = None) -> Table:
    """Unless it is declared, the label is the attribute named class or the like, or the last."""
    lines = (
        (number, text)
        for number, line in enumerate(lines_of(path), 1)
        if (text := line.strip()) and not text.startswith("%")
    )
    attributes = _header(lines)
    numbers = []
    rows = []
    for number, text in lines:
        if text.startswith("{"):
            raise RevealError(f"line {number} is sparse: save the file as dense ARFF")
        rows.append(_values(text))
        numbers.append(number)
        if len(rows[-1]) != len(attributes):
            raise RevealError(
                f"line {number} has {len(rows[-1])} cells, and the file has {len(attributes)} "
                "attributes: it may be truncated"
            )
        limits.check_at_most(len(rows), limits.MAX_IMAGES, "rows")
    cells = np.array(rows, object).reshape(len(rows), len(attributes))
    columns = {at: _typed(cells[:, at], each, numbers) for at, each in enumerate(attributes)}
    names = [attribute.name for attribute in attributes]
    guessed = _label_among(attributes)
    frame = pd.DataFrame(columns)
    has_label = frame[names.index(label) if label in names else guessed].notna().to_numpy()
    if has_label.any() and not has_label.all():  # as Weka does, whose files often have a few
        warn(f"left out {(~has_label).sum():,} rows of {path.name} whose label is missing")
        frame = frame[has_label]
        numbers = np.array(numbers)[has_label].tolist()
    table = Table(frame, names, numbers)
    table.label = table.names[guessed]
    return table


def _label_among(attributes: list[Attribute]) -> int:
    """Beside a last attribute that is nominal, a numeric target is a measurement."""
    for name in "class", "label", "target":
        for place, attribute in enumerate(attributes):
            may_be_label = name == "class" or attribute.form in ("nominal", attributes[-1].form)
            if attribute.name.lower() == name and may_be_label:
                return place
    return len(attributes) - 1


def _header(lines: Lines) -> list[Attribute]:
    attributes: list[Attribute] = []
    is_nested = False  # a relational attribute lists its own, up to @end
    for number, text in lines:
        key = text.split()[0].lower()
        if key == "@data" and attributes:
            return attributes
        if key == "@end":
            is_nested = False
        elif key == "@attribute" and not is_nested:
            with naming(f"line {number}"):
                attributes.append(_attribute(text))
                limits.check_at_most(len(attributes), limits.MAX_COLUMNS, "columns")
            is_nested = attributes[-1].form == "relational"
        elif key not in ("@relation", "@attribute"):
            raise RevealError(f"line {number}: expected an ARFF header, not {text[:40]!r}")
    raise RevealError("it has no @data: it is truncated")


def _attribute(text: str) -> Attribute:
    parts = ATTRIBUTE.fullmatch(text)
    if parts is None:
        raise RevealError("an attribute needs a name and a type")
    name = _unquoted(parts[1])
    form = parts[2]
    if form.startswith("{") and "}" in form:
        listed = _values(form[1 : form.rindex("}")].strip())
        return Attribute(name, "nominal", tuple(dict.fromkeys(filter(None, listed))))
    form = re.split(r"\W", form)[0].lower()
    if form not in FORMS:
        raise RevealError(f"the attribute {name!r} has the unknown type {parts[2][:20]!r}")
    return Attribute(name, form)


def _values(text: str) -> list[str | None]:
    """None for a bare question mark, which is a missing value."""
    if not re.search("['\"\t%]", text):
        written = [cell.strip() for cell in text.split(",")]
    else:
        written = []
        for match in VALUE.finditer(text):
            written.append(match[1])
            if match[3] is not None:  # the line's end
                break
    if len(written) > 1 and not written[-1]:  # a comma at the line's end
        written.pop()
    return [None if cell == "?" else _unquoted(cell) for cell in written]


def _unquoted(cell: str) -> str:
    if not cell.startswith(("'", '"')):
        return cell
    return re.sub(r"\\(.)", lambda escape: ESCAPES.get(escape[1], escape[1]), cell[1:-1])


def _typed(cells: np.ndarray, attribute: Attribute, lines: list[int]) -> Any:
    given = pd.Series(cells, dtype=object)
    if attribute.form == "relational":
        return pd.Series([_channels(cell, line) for cell, line in zip(cells, lines, strict=True)])
    if attribute.form == "string":
        return given
    if attribute.form == "date":
        return pd.to_datetime(given, format="mixed", errors="coerce", utc=True)
    if attribute.form == "nominal":
        known = given.where(given.isin(attribute.categories))
        typed = known.astype(pd.CategoricalDtype(attribute.categories))
        expected = f"one of {some_of(attribute.categories)}"
    else:
        given = given.mask(given == "NaN")
        typed = pd.to_numeric(given, errors="coerce")
        expected = "a number"
    is_lost = (typed.isna() & given.notna()).to_numpy()
    if is_lost.any():
        row = int(is_lost.argmax())
        raise RevealError(
            f"line {lines[row]}: {cells[row]!r:.40} is not {expected}, in {attribute.name!r}"
        )
    return typed


def _channels(cell: str | None, line: int) -> np.ndarray:
    """A relational attribute holds one row for each channel."""
    try:
        rows = (cell or "").strip().replace("?", "nan").split("\n")
        return np.array([row.split(",") for row in rows], float)
    except ValueError as error:
        raise RevealError(f"line {line}: its channels must be numbers, of one length") from error
