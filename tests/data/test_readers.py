"""Files as people save them give the same data set as clean arrays, or a clear error."""

import gzip
import io
import struct
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from torchvision.datasets import MNIST, ImageFolder
from torchvision.transforms import ToTensor

from revealgym import limits
from revealgym.data import from_arrays, from_traces, load_dataset
from revealgym.errors import RevealError, RevealWarning

IMAGES, LABELS = (part[:60] for part in load_dataset().split("val"))
TEST = IMAGES[40:], LABELS[40:]
ALL_SPLITS = ("fit", "train", "val", "test")


def assert_same(data, expected=None):
    expected = expected or from_arrays(IMAGES, LABELS)
    for split in ALL_SPLITS:
        for found, wanted in zip(data.split(split), expected.split(split), strict=True):
            np.testing.assert_array_equal(found, wanted, strict=True)


def with_test():
    return from_arrays(IMAGES[:40], LABELS[:40], test=TEST)


def idx(array):
    header = struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape)
    return header + array.astype(np.uint8).tobytes()


def write_idx(folder, pack=bytes, suffix=""):
    folder.mkdir(parents=True, exist_ok=True)
    for name, (images, labels) in {"train": (IMAGES[:40], LABELS[:40]), "t10k": TEST}.items():
        (folder / f"{name}-images-idx3-ubyte{suffix}").write_bytes(pack(idx(images)))
        (folder / f"{name}-labels-idx1-ubyte{suffix}").write_bytes(pack(idx(labels)))
    return folder


def table(images=IMAGES, labels=LABELS, *, header=True, index=False, last=False, unit=False):
    rows = [[f"{v / 255:.4f}" if unit else str(v) for v in image.ravel()] for image in images]
    names = [f"pixel{i + 1}" for i in range(images[0].size)]
    lines = []
    for number, (label, cells) in enumerate([("label", names), *zip(labels, rows, strict=True)]):
        cells = [*cells, str(label)] if last else [str(label), *cells]
        lines.append(",".join([str(number - 1) if number else ""] * index + cells))
    return "\n".join(lines[not header :]) + "\n"


def load_text(folder, text, name="data.csv", **keywords):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_dataset(folder / name, **keywords)


def write_folders(root, images, labels, suffix=".png", mode=None):
    for number, (image, label) in enumerate(zip(images, labels, strict=True)):
        (root / str(label)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).convert(mode).save(root / str(label) / f"img{number}{suffix}")


# Splits


@given(st.lists(st.integers(4, 40), min_size=2, max_size=6), st.randoms(use_true_random=False))
def test_carved_splits_are_disjoint_complete_and_stratified(sizes, random):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    random.shuffle(labels)
    data = from_arrays(np.arange(len(labels)).reshape(-1, 1, 1), labels)
    members = {split: data.split(split)[0].ravel() for split in ALL_SPLITS}
    assert sorted(np.concatenate(list(members.values()))) == list(range(len(labels)))
    for split, numbers in members.items():
        assert (labels[numbers] == data.split(split)[1]).all()
        assert set(labels[numbers]) == set(labels)
    assert np.bincount(labels[members["test"]]).tolist() == [round(size / 5) for size in sizes]


def test_the_carving_is_pinned_and_a_given_test_split_stays_whole():
    data = from_arrays(np.arange(40).reshape(-1, 1, 1), np.arange(40) % 2)
    assert data.split("val")[0].ravel().tolist() == [27, 26, 9, 34]
    assert [len(data.split(split)[1]) for split in ALL_SPLITS] == [20, 8, 4, 8]
    assert len(from_arrays(np.zeros((1000, 1, 1)), np.arange(1000) % 2).split("fit")[1]) == 540
    assert all(map(np.array_equal, with_test().split("test"), TEST))


# Arrays and archives


@given(
    shape=st.tuples(st.integers(4, 9), st.integers(4, 9)),
    rgb=st.booleans(),
    channels=st.sampled_from(["first", "last", "bare"]),
    scale=st.sampled_from([np.uint8, np.int64, np.float32, "unit"]),
    names=st.sampled_from(
        [("x", "y"), ("X_train", "Y_train"), ("images", "labels"), ("data", "target")]
    ),
    one_hot=st.booleans(),
)
def test_any_layout_of_an_npz_reads_the_same(tmp_path, shape, rgb, channels, scale, names, one_hot):
    images = np.random.default_rng(0).integers(
        256, size=(30, *shape, 3 if rgb else 1), dtype=np.uint8
    )
    clean, labels = images if rgb else images[..., 0], np.arange(30) % 3
    stored = {"first": np.moveaxis(images, 3, 1), "last": images, "bare": clean}[channels]
    stored = stored / 255 if scale == "unit" else stored.astype(scale)
    with (tmp_path / "DATA.NPZ").open("wb") as file:
        np.savez(file, **{names[0]: stored, names[1]: np.eye(3)[labels] if one_hot else labels})
    data = load_dataset(tmp_path / "DATA.NPZ")
    assert_same(data, from_arrays(clean, labels))
    assert data.kind.planes == (3 if rgb else 1, *shape)


@pytest.mark.parametrize(
    "names",
    ["x_train y_train x_test y_test", "train_images train_labels test_images test_labels",
     "trainX trainY testX testY", "arr_0 arr_1 arr_2 arr_3", "X y Xtest ytest"],
)  # fmt: skip
def test_npz_with_a_test_split(names, tmp_path):
    arrays = IMAGES[:40].reshape(40, -1), LABELS[:40, None], *TEST
    np.savez_compressed(tmp_path / "a.npz", **dict(zip(names.split(), arrays, strict=True)))
    assert_same(load_dataset(tmp_path / "a.npz"), with_test())


def test_traces_load_from_an_npz(tmp_path):
    traces = np.random.default_rng(0).dirichlet([1, 1, 1], (30, 5))
    np.savez(tmp_path / "a.npz", traces=traces, labels=np.arange(30) % 3, classes=["x", "y", "z"])
    data, expected = load_dataset(tmp_path / "a.npz"), from_traces(traces, np.arange(30) % 3)
    assert (data.split("test")[0] == expected.split("test")[0]).all()
    assert data.classes == ["x", "y", "z"]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"x": IMAGES, "y": LABELS[1:]}, "60 images but 59 labels"),
        ({"x": np.where(IMAGES == 255, np.nan, IMAGES), "y": LABELS}, "image 0 hold NaN"),
        ({"x": IMAGES / 127.5 - 1, "y": LABELS}, "undo any normalisation"),
        ({"x": IMAGES, "y": LABELS, "x_test": IMAGES / 255, "y_test": LABELS}, "use one scale"),
        ({"x": IMAGES, "y": LABELS, "x_test": IMAGES[:, 1:], "y_test": LABELS}, "mixed sizes"),
        ({"x": IMAGES.astype(object), "y": LABELS}, "pickled objects"),
        ({"x": IMAGES, "y": LABELS / 3}, "whole numbers or text"),
        ({"x": IMAGES, "y": 0 * LABELS}, "two or more distinct classes"),
        ({"x": np.zeros((60, 4, 5, 4)), "y": LABELS}, "grey or RGB"),
        ({"x": np.zeros((60, 12)), "y": LABELS}, "--shape"),
        ({"x": np.zeros((1001, 1, 1)), "y": np.arange(1001)}, "1,001 classes is over the limit"),
        ({"x": IMAGES[:2], "y": [0, 1]}, "too few images"),
        ({"x": IMAGES, "y": LABELS, "test_set": IMAGES}, "cannot tell what test_set"),
        ({"pictures": IMAGES, "y": LABELS}, r"no train images among its arrays \(pictures, y\)"),
        ({"traces": np.ones((60, 4, 10)), "y": LABELS}, "apply a softmax"),
        ({"traces": np.full((60, 4, 2), 0.5), "y": LABELS}, "not one of the 2 classes"),
    ],
)
def test_a_bad_npz_names_its_cause(arrays, message, tmp_path):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(RevealError, match=message):
        load_dataset(tmp_path / "a.npz")


@pytest.mark.parametrize("shape", [(10, 9999, 9999), (10**9, 2, 2), (10**6, 200, 200)])
def test_sizes_past_a_limit_are_refused_from_the_header_alone(shape, tmp_path):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "|u1", "fortran_order": False, "shape": shape}
    )
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive:
        archive.writestr("x.npy", header.getvalue())
    images = write_idx(tmp_path / "idx") / "train-images-idx3-ubyte"
    images.write_bytes(struct.pack(">HBB3I", 0, 8, 3, *shape))
    for path in (tmp_path / "a.npz", images.parent):
        with pytest.raises(RevealError, match="over the limit"):
            load_dataset(path)


@given(st.sampled_from(["a.npz", "a.csv.gz", "t10k-images-idx3-ubyte.gz"]), st.floats(0, 0.99))
@pytest.mark.filterwarnings("ignore:skipped")
@pytest.mark.slow
def test_a_file_cut_anywhere_is_a_clear_error(tmp_path_factory, name, share):
    folder = write_idx(tmp_path_factory.mktemp("cut"), gzip.compress, ".gz")
    np.savez_compressed(folder / "a.npz", x=IMAGES, y=LABELS)
    (folder / "a.csv.gz").write_bytes(gzip.compress(table().encode()))
    content = (folder / name).read_bytes()
    (folder / name).write_bytes(content[: 4 + int(share * (len(content) - 4))])
    with pytest.raises(RevealError, match="truncated"):
        load_dataset(folder if "idx" in name else folder / name)


# IDX


@pytest.mark.parametrize(("pack", "suffix"), [(bytes, ""), (gzip.compress, ".GZ")])
def test_idx_folders(pack, suffix, tmp_path):
    write_idx(tmp_path, pack, suffix)
    (tmp_path / "._train-images-idx3-ubyte").write_text("a hidden file")
    assert_same(load_dataset(tmp_path), with_test())


def test_torchvision_data_sets_and_their_folders(tmp_path):
    write_idx(write_idx(tmp_path / "MNIST" / "raw"), gzip.compress, ".gz")
    assert_same(load_dataset(tmp_path), with_test())
    data = load_dataset(
        {"train": MNIST(tmp_path, True, ToTensor()), "test": MNIST(tmp_path, False)}
    )
    assert_same(data, with_test())
    assert data.classes == MNIST.classes


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"<!DOCTYPE html><title>404</title>", "not an IDX file"),
        (idx(LABELS[:19]), "20 images but 19 labels"),
        (idx(LABELS[:20])[:-3], "promises 20 bytes, but it is truncated at 17"),
        (idx(LABELS[:20]) + b"!", "promises 20 bytes, but it holds more"),
        (b"PK\x03\x04 and more", "not an IDX file"),
        (None, "no IDX file of test labels"),
    ],
)
def test_a_bad_idx_file_names_its_cause(content, message, tmp_path):
    path = write_idx(tmp_path) / "t10k-labels-idx1-ubyte"
    path.write_bytes(content) if content else path.unlink()
    with pytest.raises(RevealError, match=message):
        load_dataset(tmp_path)


# CSV


@given(
    layout=st.fixed_dictionaries({k: st.booleans() for k in ("header", "index", "last", "unit")}),
    mark=st.sampled_from(",;\t"),
    newline=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    start=st.sampled_from(["", "\ufeff", "Shop photos, 2024\n\n", "Export" + "," * 784 + "\n"]),
    as_text=st.booleans(),
)
@pytest.mark.slow
def test_any_layout_of_a_csv_reads_the_same(tmp_path, layout, mark, newline, start, as_text):
    labels = [f"kind {label}" for label in LABELS] if as_text else LABELS
    text = (start + table(labels=labels, **layout)).replace(",", mark).replace("\n", newline)
    data = load_text(tmp_path, text.replace(".", ",") if mark == ";" else text, "DATA.CSV")
    assert_same(data)
    assert data.classes[9] == ("kind 9" if as_text else "9")


def test_kaggles_pair_of_files(tmp_path):
    (tmp_path / "fashion-mnist_train.csv").write_text(table(IMAGES[:40], LABELS[:40]))
    (tmp_path / "fashion-mnist_test.csv").write_text(table(*TEST))
    assert_same(load_dataset(tmp_path), with_test())


def test_named_columns_may_come_in_any_order_beside_others(tmp_path):
    rows = np.array([[*line.split(","), "note"] for line in table().splitlines()])
    shuffled = rows[:, np.random.default_rng(0).permutation(786)]
    with pytest.warns(RevealWarning, match="left out 'note', which has one value"):
        assert_same(load_text(tmp_path, "\n".join(map(",".join, shuffled))))


def test_a_rare_corner_pixel_is_never_taken_for_the_label(tmp_path):
    images = np.zeros((60, 3, 3), int)
    images[0, -1, -1] = 1
    with pytest.raises(RevealError, match="first or the last column"):
        load_text(tmp_path, table(images, [3, 8] * 30, header=False))


def test_a_shape_never_scrambles_images_that_have_one():
    with pytest.raises(RevealError, match="do not fit"):
        load_dataset((np.zeros((60, 3, 8, 8)), LABELS), shape=(8, 8, 3))


def test_columns_that_pandas_numbered(tmp_path):
    assert_same(load_text(tmp_path, ",".join(map(str, range(785))) + "\n" + table(header=False)))


@pytest.mark.parametrize("channels_first", [False, True])
def test_a_shape_reads_colour_rows(channels_first, colour, tmp_path):
    images, labels = colour.split("fit")
    stored = np.moveaxis(images, 3, 1) if channels_first else images
    data = load_text(tmp_path, table(stored, labels), shape=stored.shape[1:])
    assert_same(data, from_arrays(images, labels))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (table()[:-400], "line 61 has .* cells, but the table has 785"),
        (table().replace(",0,", ",NaN,", 1), "line 2 has a pixel that is NaN"),
        (table().replace(",0,", ",,", 1), "line 2 has a pixel that is NaN, empty"),
        (table(labels=["", *LABELS[1:]]), "line 2 has no label"),
        (table().replace("label", "id"), "'id' beside the pixels, and no labels"),
        (table(IMAGES[:, 1:]), "756 values in a row make no square grey image"),
        (table(IMAGES[:, 1:], header=False), "757 columns are not a label"),
        (table(labels=["#DIV/0!", *LABELS[1:]]), "line 2 has the label .* among numbers"),
        (
            table(np.arange(540).reshape(60, 3, 3) // 9 % 4, header=False),
            "first or the last column",
        ),
        (table().splitlines()[0], "a header and no images"),
        ("", "it has no images"),
        ("<html><body>Sign in</body></html>", "is a web page"),
        (table().encode("utf-16"), "save it as UTF-8, or as CSV UTF-8"),
        ("0," * (limits.MAX_COLUMNS + 1) + "0", "over the limit"),
    ],
    ids=range(14),
)
@pytest.mark.slow
def test_a_bad_csv_names_its_cause(text, message, tmp_path):
    with pytest.raises(RevealError, match=message):
        load_text(tmp_path, text)


# Folders of images


@pytest.mark.parametrize(("suffix", "mode"), [(".png", None), (".PNG", "RGBA"), (".BMP", "RGB")])
def test_class_folders_in_numeric_order(suffix, mode, tmp_path):
    labels = np.arange(60) // 5
    write_folders(tmp_path, IMAGES, labels, suffix, mode)
    (tmp_path / ".ipynb_checkpoints").mkdir()
    for stray in (".DS_Store", "3/._img15.png", "3/Thumbs.db", "labels.csv", "class_to_idx.json"):
        (tmp_path / stray).write_text("stray")
    data = load_dataset(tmp_path)
    assert_same(data, from_arrays(IMAGES, labels))
    assert data.classes == [str(label) for label in range(12)]


def test_split_folders_of_colour_images(colour, tmp_path):
    images, labels = colour.split("fit")[0][:9], np.array(["car", "ship", "train"]).repeat(3)
    for split in ("Train", "validation", "test"):
        write_folders(tmp_path / "photos" / split, images, labels)
    data = load_dataset(tmp_path)
    assert (data.split("test")[0] == images).all()
    assert (data.split("val")[0] == images).all()
    one_split = tmp_path / "photos" / "test"
    write_folders(one_split, images[::-1], labels, ".bmp")
    assert (
        load_dataset(one_split).classes
        == load_dataset(ImageFolder(one_split)).classes
        == data.classes
    )


@pytest.mark.parametrize("problem", ["mixed sizes", "not a whole image", "over the limit"])
def test_a_bad_image_is_named(problem, tmp_path):
    write_folders(tmp_path, IMAGES, LABELS)
    path = tmp_path / "5" / "odd.png"
    Image.fromarray(np.resize(IMAGES, (300, 300) if "limit" in problem else (28, 27))).save(path)
    if "whole" in problem:
        path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(RevealError, match=problem):
        load_dataset(tmp_path)


def test_drawings_on_a_transparent_ground(tmp_path):
    labels = np.arange(60) // 30
    write_folders(tmp_path, np.stack([0 * IMAGES] * 3 + [IMAGES], axis=3), labels, mode="RGBA")
    assert_same(load_dataset(tmp_path), from_arrays(IMAGES, labels))


def test_a_folder_with_no_data(tmp_path):
    with pytest.raises(RevealError, match="found no IDX"):
        load_dataset(tmp_path)


def test_a_photograph_is_turned_as_its_camera_noted(tmp_path):
    labels, note = np.arange(60) // 30, Image.Exif()
    note[0x0112] = 3  # upside down
    for number, (image, label) in enumerate(zip(IMAGES, labels, strict=True)):
        (tmp_path / str(label)).mkdir(exist_ok=True)
        Image.fromarray(image[::-1, ::-1]).save(tmp_path / f"{label}/{number}.png", exif=note)
    assert_same(load_dataset(tmp_path), from_arrays(IMAGES, labels))


@pytest.mark.parametrize(
    ("kind", "limit"),
    [("images", "196,608 values an image"), ("series", "65,536 time"), ("table", "4,096 columns")],
)
def test_a_row_that_is_far_too_long_is_refused_before_it_is_parsed(kind, limit, monkeypatch):
    Path("wide.csv").write_text("1" + ",0" * 200_000)
    monkeypatch.delattr("pandas.read_csv")
    with pytest.raises(RevealError, match=f"200,001 cells is over the limit of {limit}"):
        load_dataset("wide.csv", kind=kind)
