"""The packaged images, and the checked loader for the full set."""

import gzip
import shutil
import socket
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

from revealgym.data import SPLITS, load_dataset
from revealgym.data.builtin import fashion
from revealgym.errors import RevealError


@pytest.fixture
def only_a_mirror(monkeypatch, tmp_path, empty_cache):
    """Call it with a loopback port, which then is the only place to get the data from."""
    monkeypatch.setattr(fashion, "DEBIAN_FOLDER", tmp_path / "absent")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return lambda port: monkeypatch.setattr(fashion, "MIRROR", f"http://127.0.0.1:{port}/")


def test_the_packaged_splits():
    data = load_dataset("fashion-mnist")
    for split, count in zip(SPLITS, (8000, 2000, 10_000), strict=True):
        images, labels = data.split(split)
        assert (images.shape, images.dtype, labels.shape) == ((count, 28, 28), np.uint8, (count,))
        assert not images.flags.writeable
    assert [data.classes[label] for label in labels[:3]] == ["Ankle boot", "Pullover", "Trouser"]


@pytest.mark.slow
def test_the_packaged_images_are_the_official_ones(full_data):
    official = np.frombuffer(
        gzip.decompress((full_data / "train-images-idx3-ubyte.gz").read_bytes()), np.uint8
    )
    data, full = load_dataset(), fashion.load_full(full_data)
    joined = np.concatenate([data.split(split)[0] for split in ("fit", "train", "val")])
    assert (joined.ravel() == official[16:]).all()
    assert len(data.split("fit")[0]) == 50_000
    for split in SPLITS:
        assert all(map(np.array_equal, data.split(split), full.split(split)))


def test_a_changed_file_is_refused(full_data, tmp_path):
    folder = shutil.copytree(full_data, tmp_path / "data")
    labels = gzip.decompress((folder / "t10k-labels-idx1-ubyte.gz").read_bytes())
    (folder / "t10k-labels-idx1-ubyte").write_bytes(labels[:-1] + b"\x00")
    with pytest.raises(RevealError, match="SHA-256 differs"):
        fashion.load_full(folder)


def test_it_downloads_once_into_the_cache(full_data, only_a_mirror):
    handler = partial(SimpleHTTPRequestHandler, directory=full_data)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        only_a_mirror(server.server_port)
        downloaded = fashion.load_full()
        server.shutdown()
    assert (fashion.load_full().split("fit")[1] == downloaded.split("fit")[1]).all()


def test_a_download_that_is_cut_ends_in_the_same_error(only_a_mirror):
    class Cutting(SimpleHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nff\r\nab")

        do_HEAD = do_GET

    with HTTPServer(("127.0.0.1", 0), Cutting) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        only_a_mirror(server.server_port)
        with pytest.raises(RevealError, match=r"downloading it failed \(IncompleteRead"):
            fashion.load_full()
        server.shutdown()


def test_a_silent_server_ends_in_an_error_that_names_each_way(only_a_mirror, monkeypatch):
    monkeypatch.setattr(fashion, "TIMEOUT_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        only_a_mirror(silent.getsockname()[1])
        ways = r"timed out.*apt install dataset-fashion-mnist.*--data-dir.*put them in"
        with pytest.raises(RevealError, match=ways):
            fashion.load_full()
    assert socket.getdefaulttimeout() is None
