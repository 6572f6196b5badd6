"""Released names that speak of images, as aliases of today's. Nothing else here uses them.

Programs that were written against a release keep working, so none of these may go.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from revealgym.actions import FIRST_UNIT
from revealgym.errors import RevealError
from revealgym.kinds.base import Kind
from revealgym.kinds.images import Images, ImageUnits, Planes
from revealgym.kinds.orders import Order
from revealgym.rewards import PixelsLeft
from revealgym.units import Units

Class = TypeVar("Class", bound=type)

FIRST_PATCH = FIRST_UNIT


def _image_shape(kind: Kind) -> Planes:
    """Other kinds passed for an image one pixel wide."""
    if isinstance(kind, Images):
        return kind.planes
    return kind.shape[0] if kind.is_temporal else 1, kind.size, 1


class RulesAliases:
    pixels = property(lambda self: self.total)
    patches = property(lambda self: self.picks)
    height = property(lambda self: self.units.rank.shape[0])
    width = property(lambda self: self.units.rank.size // self.height)
    pixels_per_step = property(lambda self: self.units.signature["pixels_per_step"])
    steps = property(lambda self: self.units.signature.get("steps"))
    order = property(lambda self: getattr(self.units, "layout", Order(self.height, self.width)))

    def visible(self: Any, step: Any) -> np.ndarray:
        """Which pixels show after `step` waits, shape (..., height, width)."""
        return self.order.rank < np.asarray(self.revealed[step])[..., None, None]


def also_from_sizes(rules: Class) -> Class:
    """Let `Rules` be made from the size of an image, as well as from `units=`."""
    from_units = rules.__init__  # type: ignore[misc]

    def from_either(
        self: Any,
        height: int = 0,
        width: int = 0,
        classes: int = 0,
        pixels_per_step: int = 1,
        *,
        order: Order | None = None,
        scoring: Any = PixelsLeft(),  # noqa: B008, as it is frozen
        patches: int = 0,
        deadline: int | None = None,
        steps: int | None = None,
        units: Units | None = None,
    ) -> None:
        if units is None:
            grids = (Order(height, width, (side, side)) for side in range(1, height * width + 1))
            order = order or next((grid for grid in grids if patches in (0, len(grid.units))), None)
            if order is None:
                raise RevealError(f"no {patches} square patches make {height} × {width} pixels")
            size = None if steps else min(pixels_per_step, height * width)
            units = ImageUnits.of(order, "patch" if patches else "pixel", size, steps)
        from_units(self, units=units, classes=classes, scoring=scoring, deadline=deadline)

    rules.__init__ = from_either  # type: ignore[misc]
    return rules


class DatasetAliases:
    image_shape = property(lambda self: _image_shape(self.kind))

    def images(self: Any, name: str) -> tuple[np.ndarray, np.ndarray]:
        """`split`, which fails on another kind."""
        Images.required(self.kind)
        return self.split(name)


class GameAliases:
    images = property(lambda self: self.examples)


@dataclass(eq=False, repr=False)
class ClassifierAliases:
    """A subclass could be made from these five, and could write `trace` in place of `classify`."""

    identity: Any
    image_shape: Planes
    classes: int
    fill: float | None
    device: Any

    def __init_subclass__(cls: Any) -> None:
        lacks_classify = getattr(getattr(cls, "classify", None), "__isabstractmethod__", False)
        if lacks_classify and "trace" in vars(cls) and "classify" not in vars(cls):
            cls.classify, cls.any_order = _classify_by_trace, False

    if not TYPE_CHECKING:  # or else every name would pass the type check

        def __getattr__(self, name: str) -> Any:
            given = vars(self)
            if name == "image_shape" and "kind" in given:
                return _image_shape(given["kind"])
            if name == "kind" and "image_shape" in given:
                return Images.of_planes(given["image_shape"])
            return super().__getattribute__(name)


def _classify_by_trace(self: Any, examples: np.ndarray, shown: np.ndarray) -> np.ndarray:
    each = zip(examples, shown, strict=True)
    return np.stack([self.trace(one[None], mask.sum()[None])[0, 0] for one, mask in each])


def algorithm_of(activation: str) -> str:
    """A network did not say what made it. Only PPO's had tanh."""
    return "ppo" if activation == "tanh" else "unknown"
