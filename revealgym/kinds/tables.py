"""Rows of a table. A unit is a column, or a bundle of columns, at a price of its own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
from gymnasium import Space
from gymnasium.spaces import Box

from revealgym import limits
from revealgym.errors import RevealError, check_number, some_of, warn
from revealgym.kinds.base import Kind
from revealgym.kinds.column_types import LARGEST, column_for, needs_float64, values_in
from revealgym.kinds.columns import Column, Notation
from revealgym.units import Units

MOST_PRICE = 1e12


@dataclass(frozen=True)
class Tables(Kind):
    """float32 (N, columns). A category is its position in `categories`, and NaN is missing."""

    columns: tuple[str, ...] = ()
    categories: tuple[tuple[str, ...], ...] = ()  # of each column; none for one of numbers
    prices: tuple[float, ...] = field(default=(), compare=False)  # if the data comes with any
    notation: Notation = field(default=Notation(), compare=False)  # of the file that it came from
    is_precise: bool = field(default=False, compare=False)  # float64, where float32 loses values
    bundles: tuple[tuple[str, tuple[str, ...]], ...] = field(default=(), compare=False)  # its own

    name = "table"
    one = "row"
    many = "rows"
    measure = "price"
    has_names = True
    own_methods = ("fixed-panel", "tree")

    @classmethod
    def checked(cls, parts: Sequence[Any]) -> list[np.ndarray]:
        return cls.of(parts)[1]

    @classmethod
    def of(
        cls, parts: Sequence[Any], notation: Notation | None = None, declared: Sequence[str] = ()
    ) -> tuple[Self, list[np.ndarray]]:
        """The first split decides what each column holds. `declared` ones hold categories."""
        frames = [as_frame(part) for part in parts]
        first = frames[0]
        notation = notation or Notation()
        names = _names_of(first, declared)
        if len({frame.shape[1] for frame in frames}) > 1:
            raise RevealError("the splits do not have the same columns")
        for frame in frames:
            limits.check_array(frame.shape, 4)
        examples = [np.empty(frame.shape, order="F") for frame in frames]
        categories = []
        is_precise = False
        for place, name in enumerate(names):
            cells = [frame.iloc[:, place] for frame in frames]
            column = column_for(name, cells[0], notation, declared)
            categories.append(column.categories)
            values = [values_in(column, each, len(first)) for each in cells]
            is_precise = is_precise or needs_float64(values[0])
            for each, own in zip(examples, values, strict=True):
                each[:, place] = own
        kind = cls((len(names),), names, tuple(categories), (), notation, is_precise)
        return kind, [np.ascontiguousarray(each, kind.dtype) for each in examples]

    @property
    def dtype(self) -> type:  # type: ignore[override]
        return np.float64 if self.is_precise else np.float32

    @cached_property
    def readers(self) -> list[Column]:
        each = zip(self.columns, self.categories, strict=True)
        return [Column(name, known, self.notation) for name, known in each]

    def to_json(self) -> dict[str, Any]:
        """What a saved classifier or stream keeps of its columns."""
        return {
            "columns": self.columns,
            "categories": self.categories,
            "decimal": self.notation.decimal,
            "missing": self.notation.missing,
            "is_precise": self.is_precise,
        }

    @classmethod
    def from_json(cls, about: Mapping[str, Any]) -> Self:
        columns = tuple(about["columns"])
        categories = tuple(map(tuple, about["categories"]))
        notation = Notation(about.get("decimal", "."), tuple(about.get("missing", ())))
        return cls(
            (len(columns),), columns, categories, (), notation, bool(about.get("is_precise"))
        )

    @classmethod
    def of_shape(cls, shape: Any) -> Self:
        """`shape` is the number of columns, or their names."""
        given = np.ravel(shape).tolist()
        names = tuple(map(str, range(given[0]) if isinstance(given[0], int) else given))
        return cls((len(names),), names, ((),) * len(names))

    def may_repeat(self, examples: np.ndarray) -> bool:
        return True

    def as_changed(self, examples: np.ndarray, changed: np.ndarray) -> np.ndarray:
        for column, values in zip(self.readers, changed.T, strict=True):
            is_code = np.isin(values, range(column.unknown + 1)) | np.isnan(values)
            if column.categories and not is_code.all():
                raise RevealError(
                    f"the column {column.name!r} holds the positions of its categories, and the "
                    "transform made other numbers of them: leave such columns as they are"
                )
        return super().as_changed(examples, changed)

    def adopted(self, examples: np.ndarray, theirs: Kind) -> np.ndarray | None:
        """Their categories are numbered by what they hold, which may be fewer or other ones."""
        import pandas as pd  # slow to import

        if not isinstance(theirs, Tables) or theirs.columns != self.columns:
            return None
        values: np.ndarray = np.empty(examples.shape, self.dtype)
        for place, (column, known) in enumerate(zip(self.readers, theirs.categories, strict=True)):
            cells = pd.Series(examples[:, place])
            if known:
                cells = cells.map(dict(enumerate(known)))
            values[:, place] = values_in(column, cells, len(cells))
        return values

    def made_up(self, count: int) -> np.ndarray:
        return super().made_up(count).round()  # a category is a whole number

    def cut(self, unit: str, *, prices: Any = None, bundles: Any = None, **others: Any) -> Units:
        if others:
            raise RevealError(f"a table takes prices and bundles, and no {next(iter(others))}")
        bundles = self._bundles(dict(self.bundles) if bundles is None else bundles)
        owners = {column: name for name, members in bundles.items() for column in members}
        of_column = [owners.get(column, column) for column in self.columns]
        places = {name: unit for unit, name in enumerate(dict.fromkeys(of_column))}
        of_cell = np.array([places[name] for name in of_column])
        names = tuple(places)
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
        order = np.arange(len(names))
        each = np.array([*priced.values()])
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

    def fed(
        self, given: Any, cells: np.ndarray, scale: str, coded: bool | None = None
    ) -> np.ndarray:
        """A mapping gives its values by column. Else they come in the order of `cells`."""
        is_named = hasattr(given, "keys")
        if is_named:
            named = {str(name): value for name, value in given.items()}
            if lacking := [self.columns[c] for c in cells if self.columns[c] not in named]:
                raise RevealError(
                    f"the stream wants {some_of(lacking)}: feed None if it is missing"
                )
            given = [named[self.columns[column]] for column in cells]
        may_be_own_row = isinstance(given, np.ndarray | np.generic) and given.dtype == self.dtype
        values = np.array(given, object).ravel()
        for place, column in enumerate(cells[: len(values)]):
            reader = self.readers[column]
            cell = values[place]
            if coded is None and may_be_own_row and _has_numbers_out_of_place(reader):
                raise RevealError(
                    f"a number in {reader.name!r} may be one of its categories "
                    f"({some_of(reader.categories)}) or the position of one: feed a dict, or say "
                    "coded=False for your own values and coded=True for a row of Dataset.split"
                )
            is_code = coded
            if coded is None:
                is_code = not is_named and _can_only_be_a_code(reader, cell)
            values[place] = _as_code(reader, cell) if is_code else _as_value(reader, cell)
        return values[:, None]

    def needs_images(self) -> RevealError:
        return RevealError("this needs images, and the data set holds a table")

    def __str__(self) -> str:
        text = f"a table of {self.size} columns"
        categorical = [column.name for column in self.readers if column.categories]
        if categorical:
            text += f", with categories in {some_of(categorical)}"
        return text


def as_frame(given: Any) -> Any:
    import pandas as pd  # slow to import

    limits.check_array(getattr(given, "shape", ()), 4)  # before pandas copies it
    try:
        frame = given.to_pandas() if hasattr(given, "to_pandas") else pd.DataFrame(given)
    except (TypeError, ValueError, ImportError) as error:
        raise RevealError(
            f"a table is a pandas or Polars frame, or an array (rows, columns): {error}"
        ) from error
    if not frame.size:
        raise RevealError(f"the table is empty, with shape {frame.shape}")
    return frame.infer_objects()


def _names_of(frame: Any, declared: Sequence[str]) -> tuple[str, ...]:
    names = tuple(str(name) for name in frame.columns)
    limits.check_at_most(len(names), limits.MAX_TABLE_COLUMNS, "columns")
    if len(set(names)) < len(names):
        twice = {name for name in names if names.count(name) > 1}
        raise RevealError(f"several columns are named {some_of(twice)}")
    if unknown := [name for name in declared if name not in names]:
        raise RevealError(f"categories names {unknown[0]!r}, which is none of {some_of(names, 12)}")
    return names


def _can_only_be_a_code(column: Column, cell: object) -> bool:
    """A float that can be no other category is a position, as the data set's own rows hold it."""
    return isinstance(cell, float | np.floating) and not _has_numbers_out_of_place(column)


def _has_numbers_out_of_place(column: Column) -> bool:
    numbers = map(column.notation.number_in, column.categories)
    return any(number not in (None, place) for place, number in enumerate(numbers))


def _as_code(column: Column, cell: float) -> float:
    if not column.categories:
        return _as_value(column, cell)
    if not np.isnan(cell) and cell not in range(column.unknown + 1):
        raise RevealError(f"{column.name!r} is one of {some_of(column.categories)}")
    return cell


def _as_value(column: Column, cell: object) -> float:
    value = column.read([cell]).item()
    if abs(value) > LARGEST:
        raise RevealError(f"{column.name!r} holds infinity, or too much for float32")
    if column.categories and value == column.unknown:
        warn(
            f"the column {column.name!r} holds {cell!r}, which the training data lacks, and which "
            "is read as an unknown category"
        )
    return value


def _by_name(what: str, given: Any) -> dict[str, Any]:
    if not (isinstance(given, Mapping) or hasattr(given, "items")):
        raise RevealError(f"{what} must be a dict by name, not {given!r:.60}")
    return {str(name): value for name, value in given.items()}
