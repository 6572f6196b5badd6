import gc
import os
import shutil
import tempfile

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from revealgym.classifiers.keeping import forget_fits
from revealgym.data import from_arrays, load_dataset
from revealgym.data.builtin import fashion
from revealgym.predictions.store import forget_stores

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that would skip")


def pytest_configure(config):
    if hasattr(config, "workerinput"):  # the workers share their parent's cache
        return
    folder = tempfile.mkdtemp(prefix="revealgym-tests-")
    config.add_cleanup(lambda: shutil.rmtree(folder, ignore_errors=True))
    os.environ |= {"REVEALGYM_CACHE": folder, "MPLBACKEND": "Agg"}
    os.environ.pop("REVEALGYM_CACHE_GB", None)


def pytest_collection_finish():
    gc.freeze()  # or every full collection would walk through all of torch


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"skipped under --no-skips: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("REVEALGYM_CACHE", str(tmp_path / "cache"))
    forget_stores()
    forget_fits()
    return tmp_path / "cache" / "traces"


@pytest.fixture(scope="session")
def few():
    """Real images, in splits small enough to play whole."""
    images, labels = load_dataset().split("train")
    parts = {
        name: slice(48 * i, 48 * i + 48) for i, name in enumerate(("fit", "train", "val", "test"))
    }
    data = load_dataset({name: (images[part], labels[part]) for name, part in parts.items()})
    assert len(data.classes) == 10
    return data


@pytest.fixture(scope="session")
def full_data():
    if not fashion.DEBIAN_FOLDER.is_dir():
        pytest.skip("needs the full FashionMNIST: apt install dataset-fashion-mnist")
    return fashion.DEBIAN_FOLDER


@pytest.fixture(scope="session")
def digits(tmp_path_factory):
    """scikit-learn's 1,797 handwritten digits, as an .npz file."""
    from sklearn.datasets import load_digits

    path, data = tmp_path_factory.mktemp("digits") / "digits.npz", load_digits()
    np.savez(path, x=data.images / 16, y=data.target)
    return path


@pytest.fixture(scope="session")
def colour():
    """Random 5 × 7 RGB images in three classes."""
    random = np.random.default_rng(0)
    return from_arrays(random.integers(256, size=(90, 5, 7, 3)), np.arange(90) % 3)
