"""A cell is read once: a file, a frame and a stream agree on what it means."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from revealgym.data import from_table, load_dataset
from revealgym.errors import RevealError, RevealWarning

ROWS = 60
LABELS = np.arange(ROWS) % 2
NOISE = np.random.default_rng(0).normal(size=ROWS).round(4)


def loaded(cells, **said):
    """A text file whose column `a` repeats these cells."""
    lines = [f"{cells[i // 2 % len(cells)]};{NOISE[i]};{LABELS[i]}" for i in range(ROWS)]
    Path("a.csv").write_text("\n".join(["a;b;label", *lines]))
    return load_dataset("a.csv", kind="table", **said)


def in_source_order(data):
    splits = "train", "val", "test"
    order = np.concatenate([data.ids[split] for split in splits]).argsort()
    return np.concatenate([data.split(split)[0] for split in splits])[order]


@pytest.mark.parametrize("mark", ["", "?", "NA", "N/A", "#N/A", "NaN", "NULL", "null"])
def test_one_set_of_missing_marks_serves_numbers_and_words(mark):
    numbers, words = loaded(["1.5", mark, "-2"]), loaded(["red", mark, "blue"])
    assert (numbers.kind.categories[0], words.kind.categories[0]) == ((), ("blue", "red"))
    np.testing.assert_array_equal(in_source_order(numbers)[:6:2, 0], [1.5, np.nan, -2])
    np.testing.assert_array_equal(in_source_order(words)[:6:2, 0], [1, np.nan, 0])


def test_none_is_a_category():
    assert loaded(["None", "mild", "severe"]).kind.categories[0] == ("None", "mild", "severe")


MANY = [str(number) for number in range(2, 14)]


@pytest.mark.parametrize(
    "cells",
    [
        [*MANY, "3+"],
        [f"{number}%" for number in MANY],
        [*MANY, "1_000"],
        [*MANY, "−1.5"],
        [*MANY, "(3.5)"],
        [f"2:{number:0>2}:05" for number in MANY],
        ["1.234,5", "2.345,6"],
    ],
)
def test_a_column_in_doubt_is_refused_until_it_is_declared(cells):
    with pytest.raises(RevealError, match=r"categories=\['a'\].*exclude=\['a'\]"):
        loaded(cells)
    assert loaded(cells, categories=["a"]).kind.categories[0] == tuple(sorted(cells))
    assert loaded(cells, exclude=["a"]).kind.columns == ("b",)


def test_a_few_codes_are_categories_whatever_they_look_like():
    assert loaded(["1", "2", "3+"]).kind.categories[0] == ("1", "2", "3+")


def test_declared_codes_keep_their_zeros():
    assert loaded(["01", "1", "001"], categories=["a"]).kind.categories[0] == ("001", "01", "1")


def test_unix_times_keep_their_differences():
    times = 1_700_000_000 + 3 * np.random.default_rng(0).integers(30, size=ROWS)
    data = from_table(pd.DataFrame({"time": times, "b": NOISE}), LABELS)
    assert in_source_order(data)[:, 0].tolist() == times.tolist()


def test_labels_in_a_series_are_aligned_by_their_index():
    frame = pd.DataFrame({"a": LABELS + NOISE / 100})
    data = from_table(frame.sample(frac=1, random_state=0), pd.Series(LABELS))
    rows, labels = data.split("test")
    assert rows[:, 0].round().tolist() == labels.tolist()


def test_a_frames_types_are_believed():
    columns = {
        "text codes": pd.array(["1", "2", None] * 20, "string"),
        "coded": pd.Categorical([10, 20, 30] * 20),
        "nullable": pd.array([1, None, 3] * 20, "Int64"),
        "truths": [True, None, False] * 20,
        "b": NOISE,
    }
    data = from_table(pd.DataFrame(columns), LABELS)
    assert data.kind.categories == (("1", "2"), ("10", "20", "30"), (), (), ())
    expected = [[0, 0, 1, 1], [1, 1, np.nan, np.nan], [np.nan, 2, 3, 0]]
    np.testing.assert_array_equal(in_source_order(data)[:3, :4], expected)


def test_an_arff_files_header_decides_the_types():
    head = """% as Weka writes it
@relation 'a b'
@attribute grade {1, 2, 3}
@attribute 'the place' {home, 'at work', NA}
@attribute size real
@attribute class {no, yes}
@data
"""
    places = "home", "'at work'", "NA", "?"
    rows = [
        f"{i % 3 + 1},{places[i // 2 % 4]},{NOISE[i]},{('no', 'yes')[i % 2]}" for i in range(ROWS)
    ]
    Path("a.arff").write_text(head + "\n".join(rows))
    data = load_dataset("a.arff", kind="table")
    assert data.kind.columns == ("grade", "the place", "size")
    assert data.kind.categories == (("1", "2", "3"), ("NA", "at work", "home"), ())
    np.testing.assert_array_equal(in_source_order(data)[:8:2, 1], [2, 1, 0, np.nan])


def test_an_arff_files_unlabelled_rows_are_counted_and_left_out():
    rows = [f"{NOISE[i]},{'ab?'[i % 3]}" for i in range(ROWS)]
    head = "@relation r\n@attribute x real\n@attribute class {a,b}\n@data\n"
    Path("a.arff").write_text(head + "\n".join(rows))
    with pytest.warns(RevealWarning, match="left out 20 rows"):
        data = load_dataset("a.arff", kind="table")
    assert in_source_order(data)[:, 0] == pytest.approx(np.delete(NOISE, np.s_[2::3]))


def test_a_file_with_no_header_as_uci_has_them():
    rows = [f"{NOISE[i]}, {('red', 'blue', '?')[i % 3]}, {'ab'[i % 2]}" for i in range(ROWS)]
    Path("a.data").write_text("\n".join(rows) + "\n\n")
    data = load_dataset("a.data", kind="table", label="last")
    assert (data.kind.categories, len(in_source_order(data))) == (((), ("blue", "red")), ROWS)


COLUMNS = st.sampled_from(
    [
        [0, 1, 7, -3],
        [0.5, -1e-3, 250.25, None],
        ["red", "dark blue", "Größe", None],
        ["a;b", "a,b", 'say "no"'],
        [True, False],
        [1_700_000_001, 1_700_000_002, 1_700_000_005, None],
    ]
)


@given(
    values=st.lists(COLUMNS, min_size=1, max_size=4),
    marks=st.sampled_from([(",", "."), (";", ","), ("\t", ".")]),
    missing=st.sampled_from(["", "NA", "NULL", "?"]),
    seed=st.integers(0, 99),
)
def test_a_file_a_frame_and_a_stream_read_the_same(values, marks, missing, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"noise": NOISE})
    for number, cells in enumerate(values):
        frame[f"c{number}"] = [cells[at % len(cells)] for at in random.permutation(ROWS)]
    separator, decimal = marks
    frame.assign(label=LABELS).to_csv(
        "a.csv", index=False, sep=separator, decimal=decimal, na_rep=missing
    )
    from_file, from_frame = load_dataset("a.csv", kind="table"), from_table(frame, LABELS)
    expected = in_source_order(from_frame)
    assert from_file.kind == from_frame.kind
    np.testing.assert_array_equal(in_source_order(from_file), expected)

    as_written = pd.read_csv("a.csv", sep=separator, dtype=str, keep_default_na=False)
    cells = np.arange(frame.shape[1])
    for data, source in (from_file, as_written), (from_file, frame), (from_frame, frame):
        fed = [data.kind.fed(row, cells, "")[:, 0] for row in source.to_dict("records")]
        np.testing.assert_array_equal(np.array(fed, expected.dtype), expected)
