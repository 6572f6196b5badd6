"""Our readers agree with aeon's on the data in its wheel. `make aeon` runs this."""

from pathlib import Path

import aeon
import numpy as np
import pytest

from revealgym.data import load_dataset
from revealgym.errors import RevealError

DATA = Path(aeon.__file__).parent / "datasets" / "data"
REFUSED = {
    "CardanoSentiment_TRAIN.ts": "regression",
    "Covid3Month_TRAIN.ts": "regression",
    "UnitTestTimeStamps_TRAIN.ts": "time stamp",
}
FILES = sorted([*DATA.glob("*/*_TRAIN.ts"), *DATA.glob("*/*_TRAIN.tsv")])


def theirs(path):
    from aeon.datasets import load_from_ts_file, load_from_tsv_file

    return (load_from_ts_file if path.suffix == ".ts" else load_from_tsv_file)(str(path))


def comparable(cases, labels, length):
    """aeon lowers the case of labels, and does not pad."""
    wide = [np.pad(c, ((0, 0), (0, length - c.shape[1])), constant_values=np.nan) for c in cases]
    return [
        (str(label).lower(), case.shape, case.astype(np.float32).tobytes())
        for case, label in zip(wide, labels, strict=True)
    ]


@pytest.mark.parametrize("path", [f for f in FILES if f.name not in REFUSED], ids=lambda f: f.name)
def test_values_and_labels_are_aeons(path):
    data = load_dataset(path, kind="series")
    assert data.name == path.stem.removesuffix("_TRAIN")
    names, length = np.array(data.classes), data.split("test")[0].shape[2]
    test, train = (comparable(x, names[y], length) for x, y in (data.split("test"), data.fitting()))
    assert test == comparable(*theirs(path.with_name(f"{data.name}_TEST.ts")), length)
    assert sorted(train) == sorted(comparable(*theirs(path), length))


@pytest.mark.parametrize(("name", "cause"), REFUSED.items())
def test_the_other_files_are_refused(name, cause):
    with pytest.raises(RevealError, match=rf"line \d+: .*{cause}"):
        load_dataset(next(DATA.glob(f"*/{name}")))


@pytest.mark.filterwarnings("error::revealgym.errors.RevealWarning")
def test_a_folder_of_several_formats_needs_no_kind():
    data = load_dataset(DATA / "GunPoint")
    assert (data.name, data.split("test")[0].shape) == ("GunPoint", (150, 1, 150))
