"""A classifier of images from its folder."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from revealgym._support.files import ASSETS
from revealgym.classifiers import fingerprints
from revealgym.classifiers.base import Identity
from revealgym.classifiers.images.folders import read_folder
from revealgym.classifiers.images.frozen import Frozen, FrozenCausal, FrozenPlain
from revealgym.classifiers.images.patch_sums import FrozenPatch
from revealgym.data.builtin import fashion

ARCHITECTURES: dict[str, type[Frozen]] = {
    "causal": FrozenCausal,
    "plain": FrozenPlain,
    "patch": FrozenPatch,
}


def load_network_folder(folder: Path, name: str, device: Any) -> Frozen:
    saved = read_folder(folder)
    config = saved.config
    identity = Identity(
        name,
        config.sha256,
        cacheable=True,
        class_names=tuple(config.classes),
        dataset=config.dataset,
        fit_sha256=config.fit_sha256,
        fitted=_fingerprints_of(folder, config.fit_sha256),
    )
    return ARCHITECTURES[config.architecture](identity, saved, device)


def _fingerprints_of(folder: Path, fit_sha256: str) -> Callable[[], np.ndarray] | None:
    if (folder / fingerprints.FILE).exists():
        return fingerprints.read_fingerprints(folder / fingerprints.FILE).copy  # the folder may go
    if fit_sha256 == fashion.FIT_SHA256:
        return functools.partial(fingerprints.read_fingerprints, ASSETS / fingerprints.FILE)
    return None
