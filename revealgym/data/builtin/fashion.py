"""FashionMNIST: the 20,000 packaged images, and the checked loader for the full set."""

import contextlib
import functools
import io
import socket
import tempfile
import zlib
from http.client import HTTPException
from pathlib import Path

import numpy as np

from revealgym._support.files import (
    ASSETS,
    PathLike,
    cache_folder,
    sha256,
    user_path,
    write_atomically,
)
from revealgym.data.dataset import SPLITS, Dataset, Labelled
from revealgym.data.readers.idx import read_idx
from revealgym.errors import RevealError

NAME = "fashion-mnist"
SHAPE = (28, 28)
CLASSES = [
    "T-shirt/top", "Trouser", "Pullover", "Dress", "Coat",
    "Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot",
]  # fmt: skip
PACKAGED = ASSETS / "fashion-mnist.npz"
DEBIAN_FOLDER = Path("/usr/share/datasets/fashion-mnist")
MIRROR = "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/"
TIMEOUT_SECONDS = 20
# Of the decompressed bytes, because Debian's .gz files have other gzip headers than the originals.
SHA256 = {
    "train-images-idx3-ubyte": "c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888",
    "train-labels-idx1-ubyte": "bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9",
    "t10k-images-idx3-ubyte": "5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b",
    "t10k-labels-idx1-ubyte": "0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34",
}
FIT_SHA256 = "0a8ba65008484d4904cd260c7f0385a17a7468ab1df51c36368300fa206ac2c8"  # of its images
OFFICIAL_TRAIN = {"fit": slice(50_000), "train": slice(50_000, 58_000), "val": slice(58_000, None)}


class FashionMNIST(Dataset):
    """The packaged splits. The "fit" split comes from the full set, when first asked for."""

    def split(self, name: str) -> Labelled:
        if name == "fit" and name not in self._splits:
            self._splits[name] = load_full().split(name)
        return super().split(name)


@functools.cache
def load_packaged() -> Dataset:
    with np.load(PACKAGED) as arrays:
        splits = {s: (arrays[f"x_{s}"], arrays[f"y_{s}"].astype(np.int64)) for s in SPLITS}
    return FashionMNIST(NAME, CLASSES, splits)


def load_full(folder: PathLike | None = None) -> Dataset:
    """All 70,000 images: from `folder`, or else the cache, Debian's package or a download."""
    if folder is not None:
        return _read_full(user_path(folder))
    cache = cache_folder()
    for place in ([cache / NAME] if cache else []) + [DEBIAN_FOLDER]:
        if all(_find(place, name) for name in SHA256):
            return _read_full(place)
    with tempfile.TemporaryDirectory() as scratch:
        try:
            _download(Path(scratch))
            dataset = _read_full(Path(scratch))
        except (OSError, HTTPException, EOFError, RuntimeError, RevealError) as error:
            raise RevealError(
                f"the full FashionMNIST is needed, and downloading it failed ({error}). Install "
                "Debian's package (apt install dataset-fashion-mnist), or fetch the four .gz files "
                f"from {MIRROR} and name their folder with --data-dir"
                + (f", or put them in {cache / NAME}" if cache else "")
            ) from error
        if cache:
            with contextlib.suppress(OSError):  # an unwritable cache only costs another download
                for path in Path(scratch).iterdir():
                    write_atomically(cache / NAME / path.name, path.read_bytes())
    return dataset


def holds_official_training_images(data: Dataset) -> bool:
    """Whether it is the packaged data set, or the official files as a user loaded them."""
    if data.is_from_test or "train" not in data:
        return False
    if isinstance(data, FashionMNIST):
        return True
    images = data.split("test")[0]
    return images.shape == (10_000, *SHAPE) and np.array_equal(
        images, load_packaged().split("test")[0]
    )


def pack(full: Dataset) -> bytes:
    """The content of the packaged file."""
    arrays: dict[str, np.ndarray] = {}
    for name in SPLITS:
        images, labels = full.split(name)
        arrays |= {f"x_{name}": images, f"y_{name}": labels.astype(np.uint8)}
    buffer = io.BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def _find(folder: Path, name: str) -> Path | None:
    places = [folder, folder / "raw", folder / "FashionMNIST" / "raw"]
    paths = [place / f"{name}{suffix}" for place in places for suffix in ("", ".gz")]
    return next((path for path in paths if path.is_file()), None)


def _read_full(folder: Path) -> Dataset:
    images, labels, test_images, test_labels = (_read_checked(folder, name) for name in SHA256)
    splits = {name: (images[s], labels[s].astype(np.int64)) for name, s in OFFICIAL_TRAIN.items()}
    return Dataset(NAME, CLASSES, splits | {"test": (test_images, test_labels.astype(np.int64))})


def _read_checked(folder: Path, name: str) -> np.ndarray:
    path = _find(folder, name)
    if path is None:
        raise RevealError(f"found no {name} or {name}.gz in {folder}")
    try:
        array = read_idx(path)
    except (OSError, zlib.error) as error:
        raise RevealError(f"cannot read {path}: {error}") from error
    header = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes()
    if sha256(header, array) != SHA256[name]:
        raise RevealError(f"{path} is not FashionMNIST's {name}: its SHA-256 differs")
    return array


def _download(folder: Path) -> None:
    from torchvision.datasets.utils import download_url

    previous = socket.getdefaulttimeout()
    socket.setdefaulttimeout(TIMEOUT_SECONDS)  # torchvision takes no timeout of its own
    try:
        for name in SHA256:
            download_url(f"{MIRROR}{name}.gz", folder)
    finally:
        socket.setdefaulttimeout(previous)
