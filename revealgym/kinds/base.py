"""What a kind of input says about its examples. It knows nothing of rewards or policies."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from gymnasium import Space
from numpy.typing import ArrayLike

from revealgym.errors import RevealError, check_integer
from revealgym.units import Units

FEW_LEVELS = 16


@dataclass(frozen=True)
class Kind(ABC):
    """By default, an example's cells lie along its last axis, and appear from first to last."""

    shape: tuple[int, ...]  # of one example

    name: ClassVar[str]  # what a data set holds, as in "images"
    one: ClassVar[str] = "example"
    many: ClassVar[str] = "examples"
    measure: ClassVar[str]  # what prices count, as in "pixels"
    dtype: ClassVar[type] = np.float32
    own_methods: ClassVar[tuple[str, ...]] = ()  # that a benchmark runs unasked on this kind alone
    has_fit_split: ClassVar[bool] = False  # whether classifiers get examples of their own
    has_names: ClassVar[bool] = False  # whether its cells have names, and may be text
    is_temporal: ClassVar[bool] = False  # whether its cells are times, and its picture a plot

    @classmethod
    @abstractmethod
    def checked(cls, parts: Sequence[Any]) -> list[np.ndarray]:
        """The examples of each split, from the form that a user gave to this kind's one form."""

    @classmethod
    def of(cls, parts: Sequence[Any]) -> tuple[Self, list[np.ndarray]]:
        """The kind of these splits, of which "train" is the first, and their examples."""
        examples = cls.checked(parts)
        return cls(examples[0].shape[1:]), examples

    @classmethod
    def of_shape(cls, shape: Any) -> Self:
        """The kind of examples that a user describes to a `Stream` by their shape."""
        sizes = [check_integer("shape", size, 1, 2**16) for size in np.ravel(shape).tolist()]
        return cls.of([np.zeros((1, *sizes), np.uint8)])[0]

    def check_axes(self) -> None:  # noqa: B027, as most kinds have no axes to swap
        """Refuse an array whose axes were probably given in another order."""

    def for_changing(self, examples: np.ndarray) -> np.ndarray:
        """The copy that a user's transform is given."""
        return examples.copy()

    def as_changed(self, examples: np.ndarray, changed: np.ndarray) -> np.ndarray:
        """What a user's transform made of these examples, in this kind's form."""
        if np.isinf(changed).any():
            raise RevealError("the transform returned infinity")
        return np.ascontiguousarray(changed, examples.dtype)

    def to_json(self) -> dict[str, Any]:
        """What a saved stream keeps of this kind, beside its shape."""
        return {}

    def made_up(self, count: int) -> np.ndarray:
        """Some examples that hold no data, for probing a user's model."""
        return np.random.RandomState(0).rand(count, *self.shape).astype(self.dtype)

    def shortest(self, examples: np.ndarray) -> int:
        """The cells of the shortest of these examples, if the others pad theirs."""
        return self.size

    def may_repeat(self, examples: np.ndarray) -> bool:
        """Whether different examples can be equal by chance, as those of a few levels can."""
        return len(np.unique(examples[:64])) <= FEW_LEVELS

    def adopted(self, examples: np.ndarray, theirs: "Kind") -> np.ndarray | None:
        """Examples that were read by themselves, in this kind's form. None if they have none."""
        return examples if theirs == self else None

    def measure_of(self, units: Units) -> str:
        """What the prices of these units count."""
        return self.measure

    @abstractmethod
    def picture(self, example: np.ndarray) -> np.ndarray:
        """uint8 (H, W) or (H, W, 3), in which the cells lie evenly on the `board`."""

    def lengths(self, examples: np.ndarray) -> np.ndarray | None:
        """How many cells each example has, if its episode ends with them and some have fewer."""
        return None

    def class_names(
        self, labels: Sequence[ArrayLike], given: Sequence[str] | None
    ) -> Sequence[str] | None:
        """The classes, if anything but the labels decides them."""
        return given

    @property
    def cells(self) -> tuple[int, ...]:
        """The shape of one example's `shown`."""
        return self.shape[-1:]

    @property
    def size(self) -> int:
        return math.prod(self.cells)

    @property
    def own_order(self) -> np.ndarray:
        """The rank of each cell, when they appear as they are stored."""
        return np.arange(self.size).reshape(self.cells)

    @property
    def board(self) -> tuple[int, ...]:
        """The rows and columns of cells in the picture."""
        return 1, self.size

    def cut(
        self,
        unit: str,
        *,
        order: object = None,
        patch: int | None = None,
        pixels_per_step: int | None = None,
        steps: int | None = None,
    ) -> Units:
        """The units of a game, from its id's `unit` and those keywords that the user gave."""
        if unit == "patch" or order is not None or patch is not None:
            raise self.needs_images()
        about = {"keywords": {"order": "raster", "patch": None}, "signature": {"order": "raster"}}
        return Units.in_stretches(self.own_order, pixels_per_step, steps, **about)

    def blank(self, examples: np.ndarray, shown: np.ndarray) -> np.ndarray:
        """A batch with 0 in each hidden cell."""
        return np.where(np.expand_dims(shown, tuple(range(1, len(self.shape)))), examples, 0)

    def partly(self, example: np.ndarray, shown: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The picture of what shows, and which of its pixels that is."""
        picture = self.picture(self.blank(example[None], shown[None])[0])
        return picture, self.stretched(shown, picture)

    def texts(self, example: np.ndarray) -> list[tuple[str, str]]:
        """Each cell's name and value, if words show an example better than its picture does."""
        return []

    def stretched(self, shown: np.ndarray, picture: np.ndarray) -> np.ndarray:
        sides = zip(picture.shape, self.board, strict=False)
        cells = (((np.arange(side) + 0.5) * count / side).astype(int) for side, count in sides)
        return shown.reshape(self.board)[np.ix_(*cells)]

    def spaces(self) -> dict[str, Space[Any]]:
        """What observation="input" adds to the probabilities."""
        raise self.needs_images()

    def observe(
        self, examples: np.ndarray, shown: np.ndarray, fill: float
    ) -> dict[str, np.ndarray]:
        """The values of `spaces`, for one example or a batch."""
        raise self.needs_images()

    def values_of(self, examples: np.ndarray) -> np.ndarray:
        """A row for each example, which holds all the cells of one channel after another."""
        return examples.reshape(len(examples), math.prod(self.shape))

    def by_cell(self, example: np.ndarray) -> np.ndarray:
        """A view of an example with one row for each cell."""
        return example.reshape(-1, self.size).T

    @classmethod
    def scale_of(cls, parts: Sequence[Any]) -> str:
        """What `arriving` needs to know, to convert values as `checked` converted these."""
        return ""

    def fed(
        self, given: Any, cells: np.ndarray, scale: str, coded: bool | None = None
    ) -> np.ndarray:
        """What a `Stream` was fed for the next of these cells, as rows for `by_cell`."""
        return self.arriving(np.asarray(given), scale)

    def arriving(self, values: np.ndarray, scale: str = "") -> np.ndarray:
        return values.reshape(math.prod(self.shape[:-1]), -1).T

    def needs_images(self) -> RevealError:
        return RevealError(f"this needs images, and the data set holds {self.name}")

    def __str__(self) -> str:
        return f"{self.name} of {' × '.join(map(str, self.shape))}"


def spent(measure: str) -> str:
    """The words for what an episode has paid."""
    return "price paid" if measure == "price" else f"{measure} seen"


def check_finite(values: np.ndarray, what: str, one: str) -> None:
    if values.dtype.kind not in "biuf":
        raise RevealError(f"{what} must be numbers, not {values.dtype}")
    if values.size == 0:
        raise RevealError(f"the {what} are empty, with shape {values.shape}")
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        raise RevealError(
            f"the {what} of {one} {np.argwhere(~np.isfinite(values))[0][0]} hold NaN or infinity"
        )


def untracked(values: Any) -> Any:
    """A torch tensor that requires a gradient, or lies on a GPU, is no array as it stands."""
    if isinstance(values, list | tuple) and values and hasattr(values[0], "detach"):
        return [untracked(each) for each in values]
    if not hasattr(values, "detach"):
        return values
    if "bfloat16" in str(values.dtype):  # NumPy lacks that type
        values = values.float()
    return values.detach().cpu().numpy()


def stacked(values: Any, many: str = "images") -> np.ndarray:
    try:
        return np.asarray(untracked(values))
    except ValueError as error:
        raise RevealError(f"the {many} have mixed sizes: bring them to one size") from error
