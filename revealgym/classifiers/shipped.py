"""The classifiers of FashionMNIST that come with the package."""

from pathlib import Path

import msgspec

from revealgym._support.files import ASSETS
from revealgym.classifiers.images.folders import read_config
from revealgym.classifiers.recipes import Recipe
from revealgym.errors import check_choice

SHIPPED = (
    "robust",
    "patch-robust",
    "causal",
    "patch",
    "plain",
    "masked",
    "masked-broad",
    "masked-narrow",
)
FOLDERS = {"masked": "masked-narrow"}  # where a name is not that of its folder


def shipped_folder(name: str) -> Path:
    return ASSETS / FOLDERS.get(name, name)


def shipped_name(digest: str) -> str | None:
    """The shipped classifier whose weights have this hash, if there is one."""
    for name in SHIPPED:
        if read_config(shipped_folder(name)).sha256 == digest:
            return name
    return None


def shipped_recipe(name: str) -> Recipe:
    check_choice("shipped classifier", name, SHIPPED)
    stored = read_config(shipped_folder(name)).recipe
    no_noise = {"noise": 0.0, "local_noise": 0.0}  # a recipe that names none had none
    return msgspec.convert(no_noise | stored, Recipe)
