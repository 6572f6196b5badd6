"""Images, whose units are pixels, rows or patches. A unit's price is its number of pixels."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from gymnasium import Space
from gymnasium.spaces import Box

from revealgym.errors import RevealError, check_integer
from revealgym.kinds import pixels
from revealgym.kinds.base import Kind, check_finite, stacked
from revealgym.kinds.orders import Order, make_order
from revealgym.kinds.saturating import Saturating
from revealgym.units import Units

Planes = tuple[int, int, int]  # channels, height and width, as networks take them
DEFAULT_PATCH = 4
BITS, FLOATS_TO_255 = "0 or 1", "floats to 255"  # scales; that of deep pixels is their white


@dataclass(frozen=True, eq=False)
class ImageUnits(Units):
    layout: Order = field(kw_only=True)

    @classmethod
    def of(
        cls, layout: Order, unit: str, size: int | None = None, steps: int | None = None
    ) -> Self:
        keywords: dict[str, Any] = {"order": layout.to_json(), "patch": None}
        signature: dict[str, Any] = {"order": layout.name}
        about = {
            "line": layout.line,
            "keywords": keywords,
            "signature": signature,
            "layout": layout,
        }
        if unit == "patch":
            keywords.update(patch=layout.unit[0], pixels_per_step=None, steps=None)
            signature["pixels_per_step"] = layout.sizes.item(0)
            return cls.to_pick(layout.unit_of, layout.sizes, layout.units, **about)
        size = layout.sizes.item(0) if size is None and steps is None else size
        units = cls.in_stretches(layout.rank, size, steps, **about)
        if not units.in_own_order:  # a random order of rows is not that of pixels
            signature["unit"] = unit
        return units

    @property
    def grid(self) -> tuple[int, int]:
        return self.layout.grid

    @property
    def side(self) -> int:
        return self.layout.unit[0] if self.may_pick else 0

    def place(self, unit: int) -> tuple[slice, slice]:
        return self.layout.window(unit)


class Images(Kind):
    """uint8 (N, H, W) or (N, H, W, 3)."""

    name = many = "images"
    one = "image"
    measure = "pixels"
    dtype = np.uint8
    has_fit_split = True

    @classmethod
    def checked(cls, parts: Sequence[Any]) -> list[np.ndarray]:
        parts = [stacked(part) for part in parts]
        unit_scale = pixels.has_unit_scale(parts)
        return [pixels.as_images(values, unit_scale) for values in parts]

    def for_changing(self, examples: np.ndarray) -> np.ndarray:
        return examples.copy().view(Saturating)

    def as_changed(self, examples: np.ndarray, changed: np.ndarray) -> np.ndarray:
        """Rounded and clipped, as a camera would."""
        check_finite(changed, "transformed pixels", self.one)
        if changed.dtype != np.uint8 and 0 < changed.max() < 2 <= examples.max():
            raise RevealError(
                f"the transform got pixels from 0 to 255, and returned none above "
                f"{changed.max():g}: keep them on the scale from 0 to 255"
            )
        some = slice(None, None, len(examples) // 256 + 1)
        meant = changed[some].astype(float).clip(0, 255)
        change = np.sqrt(np.square(meant - examples[some]).mean())
        if np.sqrt(np.square(meant - np.rint(meant)).mean()) > change / 2 > 1e-3:
            raise RevealError(
                f"the transform moves a pixel by only {change:.2g}, which rounding to whole levels "
                "wipes out: pixels run from 0 to 255 here, so multiply a change by 255 if it was "
                "meant for pixels from 0 to 1"
            )
        return np.ascontiguousarray(np.rint(changed).clip(0, 255), np.uint8)

    @classmethod
    def of_planes(cls, planes: Planes) -> Self:
        channels, *sides = planes
        return cls((*sides, channels) if channels > 1 else (*sides,))

    @classmethod
    def required(cls, kind: Kind) -> Self:
        """For work that only images allow."""
        if not isinstance(kind, cls):
            raise kind.needs_images()
        return kind

    @property
    def planes(self) -> Planes:
        return (*self.shape, 1)[2], self.shape[0], self.shape[1]

    @property
    def cells(self) -> tuple[int, ...]:
        return self.shape[:2]

    @property
    def board(self) -> tuple[int, ...]:
        return self.cells

    def cut(
        self,
        unit: str,
        *,
        order: Any = "raster",
        patch: int | None = None,
        pixels_per_step: int | None = None,
        steps: int | None = None,
    ) -> Units:
        height, width = self.cells
        if unit == "patch":
            if steps is not None or pixels_per_step is not None:
                raise RevealError(
                    "a step reveals one patch here: set patch, not pixels_per_step or steps"
                )
            side = check_integer("patch", DEFAULT_PATCH if patch is None else patch, 1)
            if side > max(height, width):
                raise RevealError(
                    f"a patch of side {side} is larger than the {height} × {width} image"
                )
            sides = side, side
        elif patch is not None:
            raise RevealError(f"patch is for PatchReveal-v0, and a game of {unit}s has no patches")
        elif unit == "row":
            sides = (height, 1) if isinstance(order, str) and order == "columns" else (1, width)
        else:
            sides = 1, 1
        layout = make_order(order, Order(height, width, sides))
        return ImageUnits.of(layout, unit, pixels_per_step, steps)

    def blank(self, examples: np.ndarray, shown: np.ndarray) -> np.ndarray:
        return examples * (shown[..., None] if self.shape[2:] else shown)

    def made_up(self, count: int) -> np.ndarray:
        return (255 * np.random.RandomState(0).rand(count, *self.shape)).astype(np.uint8)

    def picture(self, example: np.ndarray) -> np.ndarray:
        return example

    def spaces(self) -> dict[str, Space[Any]]:
        image = Box(0, 255, self.planes, np.uint8)
        mask = Box(0, 1, (1, *self.cells), np.float32)
        return {"image": image, "mask": mask}

    def observe(
        self, examples: np.ndarray, shown: np.ndarray, fill: float
    ) -> dict[str, np.ndarray]:
        shown = shown[..., None, :, :]
        image = np.where(shown, self._as_planes(examples), np.uint8(round(255 * fill)))
        return {"image": image, "mask": (~shown).astype(np.float32)}

    def values_of(self, examples: np.ndarray) -> np.ndarray:
        return super().values_of(self._as_planes(examples))

    def _as_planes(self, examples: np.ndarray) -> np.ndarray:
        return np.moveaxis(examples, -1, -3) if self.shape[2:] else examples[..., None, :, :]

    def by_cell(self, example: np.ndarray) -> np.ndarray:
        return example.reshape(self.size, -1)

    @classmethod
    def scale_of(cls, parts: Sequence[Any]) -> str:
        values = [stacked(part) for part in parts]
        is_unit = max(each.max() for each in values) <= 1
        is_float = values[0].dtype.kind == "f"
        return "" if is_unit == is_float else BITS if is_unit else FLOATS_TO_255

    def arriving(self, values: np.ndarray, scale: str = "") -> np.ndarray:
        channels = self.planes[0]
        if channels == 3 and values.ndim > 1 and values.shape[0] == 3 and values.shape[-1] != 3:
            values = np.moveaxis(values, 0, -1)  # channels first, as torch has them
        if values.dtype.kind not in "biuf" or values.size % channels:
            raise RevealError(f"pixels must be numbers, {channels} for each pixel")
        scaled = values
        white = 255 if scale == FLOATS_TO_255 else 1
        if values.dtype.kind == "f":
            scaled = np.rint(values * (255 // white))
        elif scale == BITS or values.dtype == bool:
            scaled = np.where(values == 1, 255, values)
        elif values.dtype == np.uint16 and scale.isdecimal():
            scaled = np.rint(values * (255 / int(scale)))
        if values.dtype != np.uint8 and not ((scaled >= 0) & (scaled <= 255)).all():
            raise RevealError(f"pixels must be integers from 0 to 255, or floats from 0 to {white}")
        return scaled.astype(np.uint8).reshape(-1, channels)
