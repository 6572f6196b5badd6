"""Files of series give exactly their values, or an error that names the cause."""

import gzip

import numpy as np
import pytest

from revealgym import limits
from revealgym.data import load_dataset
from revealgym.errors import RevealError, RevealWarning

pytestmark = pytest.mark.filterwarnings("error::revealgym.errors.RevealWarning")

NAN = np.nan
VALUES = np.float32([[0.1, -2.5, 300, 4.5], [1.5, NAN, 0.25, 7.5], [2.5, 1e-7, NAN, NAN]] * 2)
LABELS = [1, 2, 1, 2, 1, 2]
HEAD = "@classLabel true 1 2\n@data\n"
STAMPED = "@timeStamps true\n" + HEAD


def table(row, mark=",", gap="NaN", head=""):
    cells = [mark.join(gap if np.isnan(x) else str(x) for x in each) for each in VALUES]
    return head + "".join(row.format(x=x, y=LABELS[i], i=i) + "\n" for i, x in enumerate(cells))


def load(folder, suffix, text, **options):
    for split in ("TRAIN", "TEST"):
        (folder / f"Toy_{split}{suffix}").write_text(text, "utf-8", newline="")
    return load_dataset(folder / f"Toy_TRAIN{suffix}", **{"kind": "series", **options})


def assert_is_toy(data, shape=(1, 4)):
    values, labels = data.split("test")
    np.testing.assert_array_equal(values, VALUES.reshape(-1, *shape), strict=True)
    assert [data.classes[label] for label in labels] == list(map(str, LABELS))
    assert len(data.fitting()[1]) == len(LABELS)


TS = table("{x}:{y}", gap="?", head=HEAD)
CLEAN = {
    "ts": (".ts", TS),
    "ts, unequal": (".ts", "\ufeff# a\r\n% b\r\n" + TS.replace(",?,?", "").upper()),
    "tsv": (".tsv", table("{y}\t{x}", "\t")),
    "txt": (".txt", table("   {y}.0000000e+00  {x} ", "   ")),
    "txt, commas": (".txt", table("{y},{x}")),
    "label first": (".csv", table("{y},{x}", gap="")),
    "label last": (".csv", table("{x},{y}")),
    "index": (".csv", table("{i},{x},{y}", gap="", head=",0,1,2,3,class\n")),
    "title": (".csv", table("{y},{x}", head="My data\n\nactivity,t1,t2,t3,t4\n")),
    "decimal commas": (".csv", table("{y};{x}", ";").replace(".", ",")),
}


@pytest.mark.parametrize(("suffix", "text"), CLEAN.values(), ids=CLEAN)
def test_each_format_gives_the_same_set(tmp_path, suffix, text):
    for data in (load(tmp_path, suffix, text), load_dataset(tmp_path, kind="series")):
        assert_is_toy(data)
        assert data.name == "Toy"


def test_ts_implies_the_kind_and_is_preferred(tmp_path):
    for name in ("Toy_TRAIN.tsv", "Toy_TEST.txt", "Toy.txt", "Toy_TRAIN.arff"):
        (tmp_path / name).write_text("unread")
    assert_is_toy(load(tmp_path, ".ts", TS, kind=None))
    assert_is_toy(load_dataset(tmp_path))
    with pytest.raises(RevealError, match="holds series, not images"):
        load_dataset(tmp_path / "Toy_TRAIN.ts", kind="images")


def test_a_test_file_may_have_another_format_and_its_lack_is_told(tmp_path):
    (tmp_path / "Toy_TRAIN.tsv").write_text(CLEAN["tsv"][1])
    with pytest.warns(RevealWarning, match="no test file"):
        load_dataset(tmp_path, kind="series")
    (tmp_path / "Toy_TEST.ts.gz").write_bytes(gzip.compress(TS.encode()))
    assert_is_toy(load_dataset(tmp_path / "Toy_TRAIN.tsv", kind="series"))


def test_a_folder_of_several_sets_is_refused(tmp_path):
    for name in ("A_TRAIN.ts", "B_TRAIN.ts"):
        (tmp_path / name).write_text(TS)
    with pytest.raises(RevealError, match="several data sets"):
        load_dataset(tmp_path)


def test_channels_and_even_time_stamps(tmp_path):
    text = STAMPED + "(0,1),(5,?):(0,3),(5,4):1\n(10,5):(10,6):2\n" * 2
    expected = [[[1, NAN], [3, 4]], [[5, NAN], [6, NAN]]] * 2
    np.testing.assert_array_equal(load(tmp_path, ".ts", text).split("test")[0], expected)


def test_shape_parts_flat_rows_into_channels(tmp_path):
    text = table("{y},{x}", head="label,x1,x2,y1,y2\n")
    assert_is_toy(load(tmp_path, ".csv", text, shape=(2, 2)), (2, 2))
    with pytest.raises(RevealError, match="several channels"):
        load(tmp_path, ".csv", text)
    with pytest.raises(RevealError, match="do not fit"):
        load(tmp_path, *CLEAN["tsv"], shape=(1, 3))


def test_numpy_files(tmp_path):
    arrays = {"x_train": VALUES, "y_train": LABELS, "x_test": VALUES, "y_test": LABELS}
    for name, array in arrays.items():
        np.save(tmp_path / name, array)
    assert_is_toy(load_dataset(tmp_path, kind="series"))
    np.savez(tmp_path / "all.npz", **arrays)
    assert_is_toy(load_dataset(tmp_path / "all.npz", kind="series", shape=(2, 2)), (2, 2))
    for split in ("TRAIN", "TEST"):
        np.savez(tmp_path / f"Toy_{split}.npz", X=VALUES, y=LABELS)
    assert_is_toy(load_dataset(tmp_path / "Toy_TRAIN.npz", kind="series"))
    np.savez(tmp_path / "Toy_TEST_v2.npz", X=VALUES, y=LABELS)
    with pytest.warns(RevealWarning, match="skipped 'Toy_TEST_v2.npz'"):
        assert_is_toy(load_dataset(tmp_path / "Toy_TRAIN.npz", kind="series"))
    np.savez(tmp_path / "long.npz", x=np.zeros((2, limits.MAX_LENGTH + 1), bool), y=[0, 1])
    with pytest.raises(RevealError, match="time points is over the limit"):
        load_dataset(tmp_path / "long.npz", kind="series")


REFUSED = [
    (".ts", "@targetLabel true\n@data\n1,2:0.5\n", "line 1: .*regression"),
    (".ts", "@classLabel false\n@data\n1,2\n", "line 2: .*no labels"),
    (".ts", "@classLabel true 1 2\n", "line 1 .*truncated"),
    (".ts", HEAD + "1,2:1\n1,2", "line 4: .*truncated"),
    (".ts", HEAD + "1,2:3,4:1\n1,2:1", "line 4: .*1 channels, not 2"),
    (".ts", HEAD + "1,2:3:1\n", "line 3: .*ragged"),
    (".ts", HEAD + "1,2:3\n", "line 3: the label '3'"),
    (".ts", HEAD + "1,x:1\n", "line 3: 'x' is neither"),
    (".ts", HEAD + "1,1e39:1\n", "line 3: '1e39' is too large"),
    (".ts", "@equalLength true\n" + HEAD + "1,2:1\n1:2\n", "line 5: .*promises 2"),
    (".ts", STAMPED + "(0,1),(1,2),(3,2):1\n", "line 4: .*even step"),
    (".ts", STAMPED + "(0,1),(1,2):1\n(0,1),(2,2):2\n", "line 5: .*even step"),
    (".ts", STAMPED + "(0,1),(1,2):(1,1),(2,2):1\n", "line 4: .*different times"),
    (".ts", STAMPED + "(noon,1):1\n", "line 4: .*numbers, or dates"),
    (".ts", "@seriesLength 70000\n", "line 1: .*over the limit"),
    (".ts", "@dimensions 3000\n", "line 1: .*over the limit"),
    (".tsv", "1" + "\t0" * 70_000, "70,001 cells is over the limit of 65,536 time points"),
    (".tsv", CLEAN["tsv"][1][:-9], "line 6 has 3 cells.*truncated"),
    (".tsv", table("{i}\t{y}\t{x}", "\t"), "may be an index"),
    (".tsv", "1\t1,234\t5\n2\t7\t2,500\n" * 2, "line 1: the comma in '1,234'"),
    (".tsv", "1\t9\t3\t0\n5\t2\t8\t1\n9\t4\t4\t0\n" * 2, "first or the last"),
    (".csv", "1,5,3,2\n2,6,4,1\n" * 2, "first or the last"),
    (".csv", table("{i},{x},{y}"), "may be an index"),
    (".csv", table("{y},{x}", head="0,1,2,3,4\n"), "line 1 may be a header"),
    (".csv", table("{x},c{y}", head="0,0.5,1,1.5,kind\n"), "line 1 may be a header"),
    (".csv", table("{x},0.{y}", head="t1,t2,t3,t4,y\n"), "line 2 .*regression"),
    (".csv", table("{x}", head="t1,t2,t3,t4\n"), "no one label column"),
    (".csv", "time,value,label\n0,0.5,1\n", "one series in each row"),
    (".csv", "label,t1,t2\n1,0,5,1,5\n", "line 2 has 5 cells"),
    (".csv", "label,t1,t2\n,0.5,1\n", "line 2 has no label"),
]


@pytest.mark.parametrize(("suffix", "text", "cause"), REFUSED, ids=[each[2] for each in REFUSED])
@pytest.mark.slow
def test_an_error_names_the_file_and_the_cause(tmp_path, suffix, text, cause):
    with pytest.raises(RevealError, match=f"Toy_TRAIN{suffix}: .*{cause}"):
        load(tmp_path, suffix, text)


@pytest.mark.parametrize("stray", ["upp", "Total"])
def test_a_stray_label_is_reported(stray, tmp_path):
    rows = [f"{label},{i % 5},0.5" for i, label in enumerate(["up", "down"] * 6 + [stray])]
    (tmp_path / "a.csv").write_text("\n".join(["label,t1,t2", *rows]))
    with pytest.warns(RevealWarning, match=f"only one example has the label '{stray}'"):
        load_dataset(tmp_path / "a.csv", kind="series")


def test_odd_numbers_in_the_first_row_do_not_make_it_a_header(tmp_path):
    (tmp_path / "a.tsv").write_text("1\t(0.5)\t(1.5)\t(2.5)\n2\t0.5\t1.5\t2.5\n")
    with pytest.raises(RevealError, match=r"line 1: '\(0.5\)' is neither a number"):
        load_dataset(tmp_path / "a.tsv", kind="series")
