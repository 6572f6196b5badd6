"""Rows of a table. A unit is a column, or a bundle of columns, at a price of its own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from gymnasium import Space
from gymnasium.spaces import Box

from revealgym import limits
from revealgym.errors import RevealError, check_number, some_of, warn
from revealgym.kinds.base import Kind
from revealgym.units import Units

LARGEST = float(np.finfo(np.float32).max)
MOST_PRICE = 1e12


@dataclass(frozen=True)
class Tables(Kind):
    """float32 (N, columns). A category is its position in `categories`, and NaN is missing."""

    columns: tuple[str, ...] = ()
    categories: tuple[tuple[str, ...], ...] = ()  # of each column; none for one of numbers
    prices: tuple[float, ...] = field(default=(), compare=False)  # if the data comes with any

    name = "table"
    one = "row"
    many = "rows"
    measure = "price"
    has_names = True
    own_methods = ("tree",)

    @classmethod
    def checked(cls, parts: Sequence[Any]) -> list[np.ndarray]:
        return cls.of(parts)[1]

    @classmethod
    def of(cls, parts: Sequence[Any]) -> tuple[Self, list[np.ndarray]]:
        """A column is a category if its type is not a number's. The first split names them."""
        first, *_ = frames = list(map(_as_frame, parts))
        names = tuple(str(name) for name in first.columns)
        limits.check_at_most(len(names), limits.MAX_TABLE_COLUMNS, "columns")
        if len(set(names)) < len(names):
            twice = {name for name in names if names.count(name) > 1}
            raise RevealError(f"several columns are named {some_of(twice)}")
        if len({frame.shape[1] for frame in frames}) > 1:
            raise RevealError("the splits do not have the same columns")
        kind = cls((len(names),), names, tuple(_categories(*each) for each in first.items()))
        return kind, [kind.coded(frame) for frame in frames]

    @classmethod
    def of_shape(cls, shape: Any) -> Self:
        """`shape` is the number of columns, or their names."""
        given = np.ravel(shape).tolist()
        names = tuple(map(str, range(given[0]) if isinstance(given[0], int) else given))
        return cls((len(names),), names, ((),) * len(names))

    def made_up(self, count: int) -> np.ndarray:
        return super().made_up(count).round()  # a category is a whole number

    def coded(self, frame: Any) -> np.ndarray:
        limits.check_array(frame.shape, 4)
        values = np.empty(frame.shape, np.float32)
        for column, (_, cells) in enumerate(frame.items()):
            if self.categories[column] or cells.dtype.kind not in "biuf":
                codes, distinct = cells.factorize()
                values[:, column] = np.append(self._codes(column, distinct), np.nan)[codes]
            else:
                values[:, column] = self._finite(column, cells.to_numpy(float, na_value=np.nan))
        return values

    def _codes(self, column: int, cells: Sequence[Any]) -> np.ndarray:
        """A category that the first split lacks gets the one code after the others."""
        name, known = self.columns[column], self.categories[column]
        is_missing = [cell is None or str(cell) in ("nan", "<NA>", "NaT") for cell in cells]
        cells = [np.nan if gap else cell for cell, gap in zip(cells, is_missing, strict=True)]
        if not known:
            try:
                return self._finite(column, np.array(cells, float))
            except (TypeError, ValueError) as error:
                raise RevealError(f"the column {name!r} holds numbers: {error}") from error
        places = {text: code for code, text in enumerate(known)}
        codes = np.where(is_missing, np.nan, [places.get(_text(c), len(known)) for c in cells])
        if new := [cell for cell, code in zip(cells, codes, strict=True) if code == len(known)]:
            warn(f"the column {name!r} holds {some_of(new)}, which the training data lacks")
        return codes

    def _finite(self, column: int, values: np.ndarray) -> np.ndarray:
        if (np.abs(values) > LARGEST).any():
            raise RevealError(f"{self.columns[column]!r} holds infinity, or too much for float32")
        return values

    def cut(self, unit: str, *, prices: Any = None, bundles: Any = None, **others: Any) -> Units:
        if others:
            raise RevealError(f"a table takes prices and bundles, and no {next(iter(others))}")
        bundles = self._bundles({} if bundles is None else bundles)
        owners = {column: name for name, members in bundles.items() for column in members}
        of_column = [owners.get(column, column) for column in self.columns]
        places = {name: unit for unit, name in enumerate(dict.fromkeys(of_column))}
        of_cell, names = np.array([places[name] for name in of_column]), tuple(places)
        usual = np.bincount(of_cell, self.prices) if self.prices else np.ones(len(names))
        priced = dict(zip(names, usual.tolist(), strict=True))
        for name, price in _by_name("prices", {} if prices is None else prices).items():
            if name not in priced:
                raise RevealError(
                    f"{name!r} comes with the bundle {owners[name]!r}: give that the price"
                    if name in owners
                    else f"prices names {name!r}, which is none of {some_of(names, 12)}"
                )
            priced[name] = check_number(f"the price of {name!r}", price, 0, MOST_PRICE)
        if not any(priced.values()):
            raise RevealError("every price is 0, so there is nothing to decide: raise one")
        keywords = {"prices": priced, "bundles": bundles}
        about = {"keywords": keywords, "signature": keywords | {"columns": list(self.columns)}}
        order, each = np.arange(len(names)), np.array([*priced.values()])
        return Units.to_pick(of_cell, each, order, names=names, masks_unaffordable=True, **about)

    def _bundles(self, given: Any) -> dict[str, list[str]]:
        bundles: dict[str, list[str]] = {}
        owners: dict[str, str] = {}
        for name, members in _by_name("bundles", given).items():
            if isinstance(members, str) or not hasattr(members, "__len__") or not len(members):
                raise RevealError(f"the bundle {name!r} must be a list of columns, not {members!r}")
            bundles[name] = list(dict.fromkeys(map(str, members)))
            if name in self.columns and name not in bundles[name]:
                raise RevealError(f"the bundle {name!r} has the name of another column")
            if unknown := set(bundles[name]) - set(self.columns):
                raise RevealError(
                    f"the bundle {name!r} names {min(unknown)!r}, which is none of the columns "
                    + some_of(self.columns, 12)
                )
            for column in bundles[name]:
                if owners.setdefault(column, name) != name:
                    raise RevealError(
                        f"the bundles {owners[column]!r} and {name!r} overlap in {column!r}"
                    )
        return bundles

    def picture(self, example: np.ndarray) -> np.ndarray:
        """Only which values are there. `texts` says what they are."""
        return np.where(np.isnan(example), 0, 255).astype(np.uint8)[None]

    def texts(self, example: np.ndarray) -> list[tuple[str, str]]:
        def text(value: float, known: tuple[str, ...]) -> str:
            if np.isnan(value):
                return "missing"
            return (*known, "(new)")[int(value)] if known else f"{value:.6g}"

        return list(zip(self.columns, map(text, example, self.categories), strict=True))

    def spaces(self) -> dict[str, Space[Any]]:
        flags = {name: Box(0, 1, self.shape, np.float32) for name in ("mask", "missing")}
        return {"input": Box(-LARGEST, LARGEST, self.shape, np.float32), **flags}

    def observe(
        self, examples: np.ndarray, shown: np.ndarray, fill: float
    ) -> dict[str, np.ndarray]:
        missing = shown & np.isnan(examples)
        values = {
            "input": np.where(shown & ~missing, examples, 0),
            "mask": ~shown,
            "missing": missing,
        }
        return {name: each.astype(np.float32) for name, each in values.items()}

    def fed(self, given: Any, cells: np.ndarray, scale: str) -> np.ndarray:
        """A mapping gives its values by column. Else they come in order, as text or as codes."""
        is_named = hasattr(given, "keys")
        if is_named:
            named = {str(name): value for name, value in given.items()}
            if lacking := [self.columns[c] for c in cells if self.columns[c] not in named]:
                raise RevealError(
                    f"the stream wants {some_of(lacking)}: feed None if it is missing"
                )
            given = [named[self.columns[column]] for column in cells]
        values = np.array(given, object).ravel()
        for at, column in enumerate(cells[: len(values)]):
            is_code = not is_named and isinstance(values[at], float | np.floating)
            kind = replace(self, categories=((),) * self.size) if is_code else self
            values[at] = kind._codes(column, [values[at]])[0]
            if (
                (count := len(self.categories[column]))
                and values[at] not in range(count + 1)
                and not np.isnan(values[at])
            ):
                raise RevealError(
                    f"{self.columns[column]!r} is one of {some_of(self.categories[column])}"
                )
        return values[:, None]

    def needs_images(self) -> RevealError:
        return RevealError("this needs images, and the data set holds a table")

    def __str__(self) -> str:
        words = [name for name, known in zip(self.columns, self.categories, strict=True) if known]
        return f"a table of {self.size} columns" + f", with categories in {some_of(words)}" * bool(
            words
        )


def _as_frame(given: Any) -> Any:
    import pandas as pd  # slow to import

    try:
        frame = pd.DataFrame(given).infer_objects()
    except (TypeError, ValueError) as error:
        raise RevealError(
            f"a table is a data frame or an array (rows, columns): {error}"
        ) from error
    if not frame.size:
        raise RevealError(f"the table is empty, with shape {frame.shape}")
    return frame


def _categories(name: object, cells: Any) -> tuple[str, ...]:
    if cells.dtype.kind in "biuf":
        return ()
    known = sorted({_text(cell) for cell in cells.dropna().unique()})
    advice = "if it is an id or free text, leave it out, and if it holds numbers, convert it"
    if len(known) > limits.MAX_CATEGORIES:
        raise RevealError(
            f"the column {str(name)!r} has {len(known):,} categories, over the limit of "
            f"{limits.MAX_CATEGORIES:,}: {advice}"
        )
    numbers = [text for text in known if text.lstrip("-").replace(".", "", 1).isdecimal()]
    is_text_of_numbers = cells.dtype.name != "category" and len(numbers) > max(len(known) / 2, 10)
    if is_text_of_numbers or len(known) > max(len(cells) / 2, 10):
        warn(f"the column {str(name)!r} was read as {len(known)} categories: {advice}")
    return tuple(known)


def _text(cell: object) -> str:
    """pandas turns whole numbers into floats beside a missing one."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()


def _by_name(what: str, given: Any) -> dict[str, Any]:
    if not (isinstance(given, Mapping) or hasattr(given, "items")):
        raise RevealError(f"{what} must be a dict by name, not {given!r:.60}")
    return {str(name): value for name, value in given.items()}
