"""Users say what their columns are, and every column and file is used or named."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier

from revealgym.benchmarks import evaluate
from revealgym.benchmarks.cli import main
from revealgym.classifiers.series.ridge import _left_out
from revealgym.data import from_arrays, from_series, load_dataset
from revealgym.errors import RevealError, RevealWarning
from revealgym.policies import FixedK

LONG = {"kind": "series", "label": "state", "id": "run", "time": "t"}
Y = np.arange(40) % 2
X = (np.random.default_rng(0).normal(0, 0.3, (40, 2, 12)) + 2 * Y[:, None, None]).round(3)


def long_table():
    rows = [(f"r{i}", t, *X[i, :, t], "ab"[Y[i]]) for i in range(40) for t in range(12)]
    return pd.DataFrame(rows, columns=["run", "t", "speed", "angle", "state"])


def wide_table():
    return pd.DataFrame(X[:, 0], columns=[f"t{t}" for t in range(12)]).assign(label=Y)


def shifted(frame):
    """Other examples in the same layout, since a test split may not repeat the training data."""
    return frame.apply(lambda column: column + 50 if column.dtype == float else column)


def saved(frame, test=None, suffix="csv", **said):
    for split, each in ("train", shifted(frame)), ("test", frame if test is None else test):
        getattr(each, f"to_{suffix}")(f"a_{split}.{suffix}", index=False)
    return load_dataset(f"a_train.{suffix}", **{"kind": "series"} | said)


def holds(data, series, labels=Y):
    found, numbers = data.split("test")
    return found == pytest.approx(series, abs=1e-5, nan_ok=True) and (numbers == labels).all()


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("dated", [False, True])
def test_a_long_table_in_any_row_order_with_unequal_lengths(suffix, dated):
    frame, expected = long_table().drop(index=[10, 11]), X.copy()
    expected[0, :, 10:] = np.nan
    frame = frame.sort_values("t", ascending=False, kind="stable")
    if dated:
        frame["t"] = pd.Timestamp("2024-01-31 23:59") + pd.to_timedelta(frame["t"] * 10, "s")
    data, first_seen = saved(frame, suffix=suffix, **LONG), np.roll(np.arange(40), -1)
    assert holds(data, expected[first_seen], Y[first_seen])
    assert "label 'state', id 'run', time 't', data 'speed', 'angle'" in data.summary


def test_a_frame_gives_what_its_file_gives_and_columns_sets_the_order():
    frames = {"train": shifted(long_table()), "test": long_table()}
    assert holds(load_dataset(frames, **LONG, columns=["angle", "speed"]), X[:, ::-1])


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("t", 2, "'r0' has a repeated time stamp, at line 4 and line 5"),
        ("t", 40, "'r0' has uneven time stamps"),
        ("state", "b", "'r0' has two labels, at line 2 and line 5"),
        ("speed", "fast", "line 5: 'fast' is neither a number nor NaN"),
        ("run", None, "line 5 has no id"),
    ],
)
def test_a_slip_in_a_long_table_is_located(column, value, message):
    frame = long_table().astype(object)
    frame.loc[3, column] = value
    with pytest.raises(RevealError, match=message):
        saved(frame, **LONG)


def test_an_undeclared_long_table_names_the_keywords():
    frame = long_table().rename(columns={"speed": "ch1", "angle": "ch2", "state": "label"})
    with pytest.raises(RevealError, match="id= and time="):
        saved(frame)
    with pytest.raises(RevealError, match=r"'run' is not numbered.*'t' is not.*id= and time="):
        saved(frame.assign(ch3=0.5))
    with pytest.raises(RevealError, match="time= or --time"):
        saved(frame, id="run")
    with pytest.raises(RevealError, match=r"label= names 'State'.* it has 'run', 't'"):
        saved(frame, **LONG | {"label": "State"})


def test_splits_are_matched_by_column_name():
    assert holds(saved(long_table(), long_table().iloc[:, ::-1], **LONG), X)
    assert holds(saved(wide_table(), wide_table().iloc[:, ::-1]), X[:, :1])
    with pytest.raises(RevealError, match="lacks the column 'angle'"):
        saved(long_table(), long_table().drop(columns="angle"), **LONG)


def test_a_column_that_counts_rows_is_named_and_left_out():
    wide, long = wide_table(), long_table()
    wide.insert(0, "...1", range(1, 41))
    with pytest.warns(RevealWarning, match=r"left out '\.\.\.1', which counts the rows"):
        assert holds(saved(wide), X[:, :1])
    with pytest.warns(
        RevealWarning, match="'number', which counts the rows, 'note', which has one"
    ):
        assert holds(saved(long.assign(number=np.arange(480), note="ok"), **LONG), X)


def test_the_flags_declare_the_same(capsys):
    long_table().assign(who=np.arange(480) // 48, extra=0.5).to_csv("all.csv", index=False)
    flags = "--label state --id run --time t --group who --columns speed,angle --policies fixed-k"
    main(f"benchmark --env SeriesReveal-v0 --dataset all.csv {flags}".split())
    assert "group 'who', data 'speed', 'angle', not used 'extra'" in capsys.readouterr().out


@pytest.mark.parametrize("name", ["Leaf_{}", "leaf{}.csv", "Leaf_{}.arff", "X_{}.txt"])
def test_the_fields_own_files(name):
    head = [f"@attribute a{t} numeric" for t in range(12)] + ["@attribute c {0,1}", "@data"]
    for split, series in ("Train", X[:, 1]), ("Test", X[:, 0]):
        table, header = np.c_[Y, series], ""
        if "arff" in name:
            table, header = np.c_[series, Y], "\n".join(["@relation Leaf", *head])
        if "X_" in name:
            table = series
            np.savetxt(f"y_{split}.txt", Y, "%d")
        np.savetxt(name.format(split), table, "%g", ",", header=header, comments="")
    assert holds(load_dataset(name.format("Train"), kind="series"), X[:, :1])
    assert holds(load_dataset(".", kind="series"), X[:, :1])


def test_arff_with_several_channels():
    points = "".join(f"@attribute a{t} numeric\n" for t in range(12))
    head = f"@relation r\n@attribute s relational\n{points}@end s\n@attribute c {{0,1}}\n@data\n"
    for split, values in ("TRAIN", -X), ("TEST", X):
        cells = ["\\n".join(",".join(map(str, channel)) for channel in each) for each in values]
        Path(f"a_{split}.arff").write_text(
            head + "".join(f"'{cell}',{label}\n" for cell, label in zip(cells, Y, strict=True))
        )
    assert holds(load_dataset("a_TRAIN.arff"), X)


def test_ts_with_spaces_in_labels_dates_and_more_channels_than_points():
    channel = "(2024-01-01 10:00:00,{0}),(2024-01-02 10:00:00,2)"
    lines = [":".join([*[channel.format(y)] * 3, ("sat down", "walks")[y]]) for y in Y]
    for split in "TRAIN", "TEST":
        head = "@timeStamps true\n@classLabel true sat down walks\n@data\n"
        Path(f"a_{split}.ts").write_text(head + "\n".join(lines))
    data = load_dataset("a_TRAIN.ts")
    assert data.classes == ["sat down", "walks"]
    assert holds(data, np.array([[[y, 2]] * 3 for y in Y]))


def test_a_nested_frame():
    frame = pd.DataFrame({c: [pd.Series(series[c]) for series in X] for c in range(2)})
    assert holds(from_series(-frame, Y, test=(frame, Y)), X)


def test_one_training_series_for_each_class():
    series, labels = np.random.default_rng(0).normal(size=(6, 30)), np.arange(6)
    with pytest.warns(RevealWarning):
        data = from_series(series, labels, test=(series + 0.01, labels))
    assert evaluate(FixedK(30), "SeriesReveal-v0", dataset=data).accuracy == 1


@pytest.mark.parametrize("classifier", ["rocket", KNeighborsClassifier(1)])
def test_a_group_leaves_splits_and_cross_validation_together(classifier):
    """Each person has a signature and a random label, so only a leak can beat chance."""
    random, people = np.random.default_rng(0), np.arange(300) // 5
    series = random.normal(size=(60, 16))[people] + random.normal(0, 0.05, (300, 16))
    labels = people % 2

    def accuracy(data):
        game = {"dataset": data, "classifier": classifier, "steps": 1}
        return evaluate(FixedK(16), "SeriesReveal-v0", "train", **game).accuracy

    grouped = from_series(series, labels, groups=people)
    assert sum(len(set(each)) for each in grouped.groups.values()) == 60
    assert accuracy(grouped) < 0.7 < 0.95 < accuracy(from_series(series, labels))


def test_leaving_a_group_out_in_closed_form_equals_refitting():
    random = np.random.default_rng(0)
    inputs, targets = random.normal(size=(20, 4)), random.normal(size=(20, 2))
    groups = np.repeat(np.arange(4), [2, 3, 7, 8])
    basis, values, _ = np.linalg.svd(inputs, full_matrices=False)
    kept = values**2 / (values**2 + 3)
    errors = _left_out(targets - basis * kept @ basis.T @ targets, basis, kept, groups)
    for apart in groups == np.arange(4)[:, None]:
        rest = inputs[~apart]
        weights = np.linalg.solve(rest.T @ rest + 3 * np.eye(4), rest.T @ targets[~apart])
        assert errors[apart] == pytest.approx(targets[apart] - inputs[apart] @ weights)


def test_given_splits_that_share_a_group_are_refused():
    with pytest.raises(RevealError, match="train and test share the groups '0'"):
        from_series(X, Y, groups=np.arange(40) // 4, test=(X[:2], Y[:2], [0, 99]))


def test_without_a_fit_split_the_policies_get_its_images():
    images, labels = np.random.default_rng(0).integers(256, size=(200, 4, 4)), np.arange(200) % 2
    usual, whole = from_arrays(images, labels), from_arrays(images, labels, fit=False)
    assert [len(data.split("train")[1]) for data in (usual, whole)] == [36, 144]
    assert (usual.split("test")[0] == whole.split("test")[0]).all()


def test_measurements_that_eight_bits_wipe_out():
    with pytest.raises(RevealError, match="8 bits"):
        from_arrays(np.random.default_rng(0).random((40, 1, 4)) * [0.3, 0.3, 0.3, 200], Y)


def test_a_thousands_comma_is_not_a_decimal_one():
    Path("a.csv").write_text("label,p1,p2,p3,p4\n" + "".join(f'{y},"1,234",5,6,7\n' for y in Y))
    with pytest.raises(RevealError, match="'1,234' may mark decimals or thousands"):
        load_dataset("a.csv")


def test_frames_beside_their_labels_keep_their_names():
    frame = wide_table().drop(columns="label")
    assert holds(from_series(-frame, Y, test=(frame.iloc[:, ::-1], Y)), X[:, :1])


@pytest.mark.parametrize(
    "change",
    [lambda frame: frame[::-1], lambda frame: frame.sort_index(axis=1)],
    ids=["rows in another order than the labels", "t10 before t2"],
)
def test_a_frame_is_aligned_by_its_index_and_ordered_by_its_numbers(change):
    frame = wide_table().drop(columns="label")
    data = from_series(change(-frame), pd.Series(Y), test=(change(frame), pd.Series(Y)))
    rows = change(frame).index
    assert holds(data, X[rows, :1], Y[rows])


@pytest.mark.parametrize(
    ("more", "reason"), [(np.arange(40), "counts the rows"), (Y * 5, "is a code of the label")]
)
def test_a_frames_column_that_gives_the_label_away_is_left_out(more, reason):
    frame = wide_table().drop(columns="label")
    test = frame.assign(more=more), Y
    with pytest.warns(RevealWarning, match=f"left out 'more', which {reason}"):
        data = from_series((-frame).assign(more=more), Y, test=test)
    assert holds(data, X[:, :1])


def test_a_channel_that_only_describes_its_recording_is_left_out():
    with pytest.warns(RevealWarning, match="left out 'code', which is a code of the label"):
        assert holds(saved(long_table().assign(code=Y.repeat(12)), **LONG), X)


def test_a_header_of_numbers_and_a_comma_at_each_lines_end():
    for split, series in ("train", X[:, 1]), ("test", X[:, 0]):
        text = pd.DataFrame(np.c_[Y, series]).to_csv(index=False, float_format="%g")
        Path(f"a_{split}.csv").write_text(text.replace("\n", ",\n"))
    assert holds(load_dataset(".", kind="series", label="0"), X[:, :1])
    with pytest.raises(RevealError, match="may be a header"):
        load_dataset(".", kind="series", label="first")
