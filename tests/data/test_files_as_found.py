"""No file is dropped or bent in silence."""

import io
import json

import numpy as np
import pyarrow as pa
import pytest
from PIL import Image
from pyarrow import parquet
from torchvision.datasets import ImageFolder
from toys import small_images, write_images

from revealgym.data import from_arrays, load_dataset
from revealgym.errors import RevealError

IMAGES, LABELS = small_images(60), np.arange(60) // 20


def by_class(number):
    return str(number // 20)


def assert_is_the_clean_data(data, tolerance=0):
    for split in ("fit", "train", "val", "test"):
        (images, labels), clean = data.split(split), from_arrays(IMAGES, LABELS).split(split)
        assert np.abs(images.astype(int) - clean[0]).max() <= tolerance
        assert (labels == clean[1]).all()


def reversed_palette(image):
    picture = Image.fromarray(255 - image).convert("P")
    picture.putpalette([255 - grey for grey in range(256) for _ in "rgb"])
    return picture


@pytest.mark.parametrize(
    ("picture", "suffix"),
    [
        (lambda image: Image.fromarray(image.astype(np.uint16) * 257), ".png"),
        (lambda image: Image.fromarray(image.astype(np.uint16) * 16), ".png"),
        (lambda image: Image.fromarray(image.astype(np.int32) * 257), ".pgm"),
        (lambda image: Image.fromarray(image.astype(np.float32) / 255), ".tif"),
        (lambda image: Image.fromarray(image).convert("CMYK"), ".tif"),
        (reversed_palette, ".png"),
        (Image.fromarray, ".tga"),
    ],
)
@pytest.mark.filterwarnings("ignore:no pixel is above 4080, so the images were read as having 12")
def test_every_mode_and_depth_gives_the_true_greys(picture, suffix, tmp_path):
    assert_is_the_clean_data(load_dataset(write_images(tmp_path, by_class, picture, suffix)), 1)


def test_so_does_a_palette_in_a_torchvision_data_set(tmp_path):
    write_images(tmp_path, lambda i: f"{by_class(i)}/{i:02}", reversed_palette)
    assert_is_the_clean_data(load_dataset(ImageFolder(tmp_path, loader=Image.open)))


def test_subfolders_of_a_class_are_read(tmp_path):
    write_images(tmp_path, lambda i: by_class(i) + "/more/still" * (i % 20 > 9))
    with pytest.raises(RevealError, match='group="subfolder"'):
        load_dataset(tmp_path)
    assert_is_the_clean_data(load_dataset(tmp_path, group="none"))


def test_a_subfolder_that_is_a_group_stays_in_one_split(tmp_path):
    write_images(tmp_path, lambda i: f"{i % 2}/patient{i % 20}")
    data = load_dataset(tmp_path, group="subfolder")
    sizes = np.concatenate(
        [np.unique(each, return_counts=True)[1] for each in data.groups.values()]
    )
    assert sizes.tolist() == [3] * 20


@pytest.mark.parametrize("names", [("train", "test_set"), ("seg_train/seg_train", "Test-Data")])
def test_splits_with_longer_names(names, tmp_path):
    data = load_dataset(write_images(tmp_path, lambda i: f"{names[i >= 45]}/{i % 3}"))
    assert (data.classes, len(data.split("test")[1])) == (["0", "1", "2"], 15)


@pytest.mark.parametrize(
    "stray", ["holdout/0/a.png", "train/0/a.heic", "train/loose.png", "test_old/0/a.png"]
)
def test_what_is_not_read_is_reported(stray, tmp_path):
    write_images(tmp_path, lambda i: f"{'train' if i < 45 else 'test'}/{i % 3}")
    (tmp_path / stray).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / stray).touch()
    with pytest.warns(UserWarning, match=f"skipped '{stray.split('/')[0]}"):
        load_dataset(tmp_path)


def test_flat_train_and_test_folders_are_not_two_classes(tmp_path):
    with pytest.raises(RevealError, match="splits with no classes"):
        load_dataset(write_images(tmp_path, lambda i: "train" if i < 45 else "test"))


@pytest.mark.parametrize("header", ["", ",".join(f"pixel{i}" for i in range(64))])
def test_a_table_without_labels(header, tmp_path):
    np.savetxt(tmp_path / "a.csv", IMAGES.reshape(60, -1), "%d", ",", header=header, comments="")
    with pytest.raises(RevealError, match="no labels"):
        load_dataset(tmp_path / "a.csv")


def test_flat_colour_rows_name_both_layouts():
    with pytest.raises(RevealError, match=r"--shape 32 32 3 if .*--shape 3 32 32 if"):
        from_arrays(np.zeros((60, 3072)), LABELS)


def test_a_pair_of_npy_files(tmp_path):
    np.save(tmp_path / "images.npy", IMAGES)
    np.save(tmp_path / "labels.npy", LABELS)
    for path in (tmp_path, tmp_path / "images.npy"):
        assert_is_the_clean_data(load_dataset(path))


def test_an_array_that_is_not_read_is_reported(tmp_path):
    np.savez(tmp_path / "a.npz", x=IMAGES, y=LABELS, x_holdout=IMAGES, y_holdout=LABELS)
    with pytest.warns(UserWarning, match="skipped 'x_holdout"):
        load_dataset(tmp_path / "a.npz")


def test_parquet_shards_as_hugging_face_stores_them(tmp_path):
    def write(name, rows, labels):
        files = [io.BytesIO() for _ in rows]
        for file, row in zip(files, rows, strict=True):
            Image.fromarray(IMAGES[row]).save(file, "png")
        images = [{"bytes": file.getvalue(), "path": None} for file in files]
        about = {"info": {"features": {"label": {"names": ["z", "y", "x"], "_type": "ClassLabel"}}}}
        table = pa.table(
            {"image": images, "label": labels}, metadata={"huggingface": json.dumps(about)}
        )
        parquet.write_table(table, tmp_path / "data" / f"{name}.parquet")

    (tmp_path / "data").mkdir()
    write("train-00000-of-00002", range(30), LABELS[:30])
    write("train-00001-of-00002", range(30, 60), LABELS[30:])
    data = load_dataset(tmp_path)
    assert_is_the_clean_data(data)
    assert data.summary.endswith(
        "3 classes ('z', 'y', 'x'); label 'label', data 'image'; images of 8 × 8"
    )
    write("test-00000-of-00001", range(2), [-1, -1])
    with pytest.raises(RevealError, match=r"row 0 of test-.* has no label"):
        load_dataset(tmp_path)


def test_the_splits_may_lie_within_the_classes(tmp_path):
    write_images(tmp_path, lambda i: f"{i % 3}/{'train' if i < 45 else 'test'}")
    data = load_dataset(tmp_path)
    assert (data.classes, len(data.split("test")[1])) == (["0", "1", "2"], 15)
