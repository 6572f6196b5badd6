"""The settings of a classifier's training run."""

import os
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, get_args

from revealgym.errors import (
    RevealError,
    check_choice,
    check_integer,
    check_number,
    with_python_numbers,
)

MaskKind = Literal["row-suffix", "pixel-suffix", "row-band", "block"]
Architecture = Literal["causal", "plain", "patch"]
LEAST_BATCHES = 8
LEAST_BATCH = 16
LEAST_UPDATES = 800
# A trained network needs far less than a new one, and its owner asked for masks alone.
FOR_OWN_MODULE = {"epochs": 2, "adam_rate": 0.002, "weight_decay": 0.01, "noise": 0.0}

if TYPE_CHECKING:
    Start = Any
else:  # a command can only be given a name
    Start = str | None


@dataclass(frozen=True)
class Masking:
    """Random masks for training a classifier.

    Args:
        probability: The chance that an image is masked. By default 1, or in a recipe 0 if the
            kind and the size are left as they are.
        kind: The last rows, the last pixels in raster order, a band of rows, or a block.
        size: The masked share of the image is uniform between these two.
        fill: The value of masked pixels, in raw units from 0 to 1. It becomes the classifier's own.
        least_visible: A mask shrinks until this many pixels show.
    """

    probability: float | None = None
    kind: MaskKind = "pixel-suffix"
    size: tuple[float, float] = (0.0, 1.0)
    fill: float = 0.0
    least_visible: int = 1

    def __post_init__(self) -> None:
        with_python_numbers(self)
        check_number("the masking probability", self.probability or 0, 0, 1)
        check_choice("mask kind", self.kind, get_args(MaskKind))
        check_number("the smallest mask size", self.size[0], 0, 1)
        check_number("the largest mask size", self.size[1], self.size[0], 1)
        check_number("fill", self.fill, 0, 1)
        check_integer("least_visible", self.least_visible, 0)

    def settled(self) -> "Masking":
        """With the probability that a recipe trains with."""
        if self.probability is not None:
            return self
        return replace(self, probability=float(replace(self, fill=0.0) != Masking()))


@dataclass(frozen=True)
class Recipe:
    """How to train a classifier of images.

    Args:
        architecture: causal reads pixels in raster order, patch any set of patches, and plain whole
            images.
        epochs: Passes over the fit split. Left at 48, small data gets enough for 800 updates.
        batch_size: Images in one update. Left at 128, small data gets batches of an eighth, or 16.
        muon_rate: The learning rate of the dense hidden layers, under Muon. It falls linearly to 0.
        adam_rate: The learning rate of all other weights, under AdamW. It falls linearly to 0.
        weight_decay: Decoupled weight decay, for both optimisers.
        mirror: The chance that an image is mirrored: 0 for plain, and 0.5 for the others, which are
            told.
        shift: causal, patch: the chance that an image moves by one pixel. They are told that too.
        brightness: causal, patch: the standard deviation of the logarithm of a random gain.
        whole_share: causal: the share of batches that use all rows, and not only those where
            policies stop.
        foresight: causal, patch: the weight of a second loss, for sketching the image from a part
            of it.
        masking: For plain, or your own module: the random masks. By default there are none.
        bfloat16: Train in bfloat16 on hardware that has it, which is about twice as fast.
        seed: Seeds the weights, the order of the images and the augmentation.
        patch: patch: the side of a patch.
        noise: The share of images that get Gaussian noise or an offset, of a few grey levels.
        local_noise: The share of those whose noise stays near bright pixels, and leaves the rest
            clean.
        start_from: The name or folder of a classifier whose weights the run starts from, instead of
            new ones. It may also be your own module, or what `load_classifier` made of it. A copy
            of that is then trained under `masking`, by default for 2 epochs at a rate of 0.002.
    """

    architecture: Architecture = "causal"
    epochs: int = 48
    batch_size: int = 128
    muon_rate: float = 0.02
    adam_rate: float = 0.01
    weight_decay: float = 0.12
    mirror: float | None = None
    shift: float = 0.4
    brightness: float = 0.15
    whole_share: float = 0.25
    foresight: float = 10.0
    masking: Masking = field(default_factory=Masking)
    bfloat16: bool = True
    seed: int = 0
    patch: int = 4
    noise: float = 0.4
    local_noise: float = 0.5
    start_from: Start = None

    def __post_init__(self) -> None:
        with_python_numbers(self)
        check_choice("architecture", self.architecture, get_args(Architecture))
        for name in ("epochs", "batch_size", "patch"):
            check_integer(name, getattr(self, name), 1)
        for name in (
            "muon_rate",
            "adam_rate",
            "weight_decay",
            "shift",
            "brightness",
            "whole_share",
            "noise",
            "local_noise",
        ):
            check_number(name, getattr(self, name), 0, 1)
        check_number("mirror", self.mirror or 0, 0, 1)
        check_number("foresight", self.foresight, 0)
        check_integer("seed", self.seed, 0, 2**32 - 1)
        is_plain = self.architecture == "plain" or self.has_own_module
        if not is_plain and self.masking.settled() != Masking(0.0):
            raise RevealError(
                f"a {self.architecture} network never reads masked pixels: mask with the plain one"
            )

    @property
    def has_own_module(self) -> bool:
        return not isinstance(self.start_from, str | os.PathLike | None)

    def for_own_module(self, images: int) -> "Recipe":
        """What was left at its default gets a value that suits a network that is trained."""
        changes: Any = {k: v for k, v in FOR_OWN_MODULE.items() if vars(self)[k] == vars(Recipe)[k]}
        if "epochs" in changes:
            batches = max(images // self.batch_size, 1)
            changes["epochs"] = max(changes["epochs"], -(-LEAST_UPDATES // 4 // batches))
        masking = self.masking
        if masking.probability is None:
            masking = replace(masking, probability=1.0)
        return replace(self, architecture="plain", masking=masking, start_from=None, **changes)

    def for_size(self, images: int) -> "Recipe":
        """The default schedule suits tens of thousands of images, and would hardly start on few."""
        batch_size = self.batch_size
        epochs = self.epochs
        if batch_size == Recipe.batch_size:
            batch_size = min(batch_size, max(images // LEAST_BATCHES, LEAST_BATCH))
        if epochs == Recipe.epochs:
            epochs = max(epochs, -(-LEAST_UPDATES // max(images // batch_size, 1)))
        return replace(self, batch_size=batch_size, epochs=epochs)
