"""Images as people have them: labels in a table, clear grounds, odd tags and joined data sets."""

import struct
from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from torchvision.datasets import ImageFolder

from revealgym.data import from_traces, load_dataset
from revealgym.errors import RevealError


def save(path, pixels, dtype=np.uint8, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.asarray(pixels, dtype)).save(path, **options)


def whole(data):
    parts = [data.split(split) for split in ("fit", "train", "val", "test")]
    return [np.concatenate(each) for each in zip(*parts, strict=True)]


def classes_by_shade(data):
    """The class of each image, by its grey level rounded down to 50."""
    pairs = zip(*whole(data), strict=True)
    return {(int(image.flat[0]) // 50 * 50, data.classes[label]) for image, label in pairs}


@pytest.mark.parametrize("name", ["leaf{}", "leaf{}.png"])
def test_labels_in_a_table_beside_folders_of_batches(name):
    for number in range(40):
        save(
            f"set/batch{number // 20}/leaf{number}.png",
            np.full((8, 8), 100 * (number % 2) + number),
        )
    table = {"image": [name.format(n) for n in range(40)], "label": ["sound", "rust"] * 20}
    pd.DataFrame(table)[::-1].to_csv("set/labels.csv", index=False)
    assert classes_by_shade(load_dataset("set")) == {(0, "sound"), (100, "rust")}


def test_all_pixels_in_one_cell():
    cells = [" ".join([str(100 * (i % 2) + i)] * 64) for i in range(40)]
    pd.DataFrame({"mood": ["calm", "glad"] * 20, "pixels": cells}).to_csv("a.csv", index=False)
    data = load_dataset("a.csv", label="mood", columns=["pixels"], shape=(8, 8))
    assert classes_by_shade(data) == {(0, "calm"), (100, "glad")}


def test_joined_image_folders_are_matched_by_name_and_keep_their_depth():
    shades = {"may/ash": 0, "may/elm": 100, "june/elm": 120, "june/oak": 230}
    for folder, shade in shades.items():
        for number in range(10):
            save(f"{folder}/{number}.png", np.full((8, 8), 257 * (shade + number)), np.uint16)
    data = load_dataset(ImageFolder("may") + ImageFolder("june"))
    assert classes_by_shade(data) == {(0, "ash"), (100, "elm"), (200, "oak")}


@pytest.mark.parametrize("ink", [0, 255])
def test_strokes_on_a_clear_ground_stay_visible(ink):
    for number in range(20):
        drawing = np.zeros((8, 8, 4))
        drawing[4] = ink, ink, ink, 255
        drawing[number // 8, number % 8] = 200, 0, 0, 255
        save(f"set/{number % 2}/{number}.png", drawing)
    images = whole(load_dataset("set"))[0].astype(int)
    assert np.abs(images[:, 4] - images[:, 7]).min() > 100


def test_a_photo_with_an_odd_tag_stands_upright():
    tags = struct.pack("<HHI4s", 274, 3, 1, b"\6") + struct.pack("<HHI4s", 282, 2, 3, b"72")
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + tags + bytes(4)
    for number in range(20):
        save(f"set/{number % 2}/{number}.jpg", np.full((8, 16), 10 * number), exif=exif)
    assert load_dataset("set").kind.shape == (16, 8)


def test_a_tiff_of_several_frames_is_refused():
    for number in range(20):
        more = {"save_all": True, "append_images": [Image.new("L", (8, 8))]}
        save(f"set/{number % 2}/{number}.tif", np.full((8, 8), number), **more)
    with pytest.raises(RevealError, match="several frames"):
        load_dataset("set")


@pytest.mark.filterwarnings("ignore:.*near chance")
def test_a_frame_tells_accented_letters_apart():
    def frame(name):
        data = from_traces(np.full((20, 3, 2), 0.5), np.arange(20) % 2, classes=[name, "other"])
        env = gym.make("PixelReveal-v0", dataset=data, render_mode="rgb_array")
        env.reset(options={"index": 0})
        return env.render()

    assert (frame("Bär") != frame("Bür")).any()
