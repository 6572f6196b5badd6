"""What the user declares is believed, and a guess changes only what is plainly no data."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image

from revealgym.benchmarks.cli import main
from revealgym.data import from_table, from_traces, load_dataset
from revealgym.errors import RevealError, RevealWarning

ROWS = 200
ILL = np.arange(ROWS) % 2
RANDOM = np.random.default_rng(0)
TABLE = {"kind": "table", "label": "outcome"}
LONG = {"kind": "series", "label": "state", "id": "run", "time": "step"}


def patients(seed=0, **more):
    random = np.random.default_rng(seed)
    measured = random.normal([70, 68], 9, (ROWS, 2)).round(2)
    frame = pd.DataFrame(measured + 8 * ILL[:, None], columns=["weight", "pulse"])
    return frame.assign(**more, outcome=np.array(["well", "ill"])[ILL])


def recordings(**more):
    frame = pd.DataFrame({"run": np.arange(ROWS) // 8, "step": np.arange(ROWS) % 8})
    speed = np.random.default_rng(0).normal(1500, 60, ROWS).round(2)
    return frame.assign(speed=speed, state=frame["run"] % 2, **more)


def size_of(data, splits=("train", "val", "test")):
    return sum(len(data.split(split)[1]) for split in splits)


def by_every_way_in(frame, **said):
    """Loaders for the file, for pandas' frame of it, and for that frame without its labels."""
    frame.to_csv("a.csv", index=False)
    read = pd.read_csv("a.csv")
    return [
        lambda: load_dataset("a.csv", **TABLE, **said),
        lambda: load_dataset(read, **TABLE, **said),
        lambda: from_table(read.drop(columns="outcome"), read["outcome"], **said),
    ]


KEPT = {
    "wealth rank": RANDOM.permutation(ROWS) + 1,
    "Index": RANDOM.normal(1.2, 0.3, ROWS).round(2),
    "Id": RANDOM.normal(1.2, 0.3, ROWS).round(2),
    "seconds": np.cumsum(RANDOM.integers(2, 9, ROWS)),
    "billed": [" " if row % 90 == 7 else f"{20 + 1.5 * row}" for row in range(ROWS)],
    "vessels": ["?" if row == 7 else f"{row % 3}.0" for row in range(ROWS)],
}


@pytest.mark.parametrize("name", KEPT)
def test_a_measurement_is_kept_as_numbers(name):
    for load in by_every_way_in(patients(**{name: KEPT[name]})):
        kind = load().kind
        assert (kind.columns[2], kind.categories[2]) == (name, ())


LEFT_OUT = {
    "serial": (np.delete(np.arange(ROWS + 3), [5, 50, 51]), "counts the rows"),
    "CustomerId": (RANDOM.permutation(10 * ROWS)[:ROWS], "names each row"),
    "name": ([f"P-{row}x" for row in range(ROWS)], "has a text of its own in each row"),
    "ticket": ([f"{'PC ' * (r % 4 == 0)}{r % 170}" for r in range(ROWS)], "has a text .* most"),
    "notes": (np.nan, "is empty"),
    "status": (2 + 2 * ILL, "is a code of the label"),
}


@pytest.mark.parametrize("name", LEFT_OUT)
def test_what_is_no_data_is_left_out_for_its_true_reason(name):
    cells, reason = LEFT_OUT[name]
    frame = patients(**{name: cells})
    for load in by_every_way_in(frame):
        with pytest.warns(RevealWarning, match=f"left out '{name}', which {reason}"):
            assert load().kind.columns == ("weight", "pulse")
    for load in by_every_way_in(frame, exclude=[name]):
        assert load().kind.columns == ("weight", "pulse")


def test_listed_columns_are_kept():
    for load in by_every_way_in(patients(serial=np.arange(ROWS)), columns=["serial", "pulse"]):
        assert load().kind.columns == ("serial", "pulse")


def test_one_error_lists_every_doubt_with_the_keyword_that_loads_the_file():
    frame = patients(
        saturation=[f"{70 + row % 30}%" for row in range(ROWS)],
        time=[f"2:{row // 60:02}:{row % 60:02}" for row in range(ROWS)],
        collected=ILL * 1000 + RANDOM.permutation(ROWS),
    )
    doubts = ["saturation", "time", "collected"]
    for load in by_every_way_in(frame):
        with pytest.raises(RevealError) as caught:
            load()
        assert f"exclude={doubts}" in str(caught.value)
    for load in by_every_way_in(frame, exclude=doubts):
        assert load().kind.columns == ("weight", "pulse")


def test_a_slip_in_exclude_is_refused():
    for load in by_every_way_in(patients(), exclude=["Pulse"]):
        with pytest.raises(RevealError, match="exclude= names 'Pulse'"):
            load()


def test_parquets_category_of_integers_is_believed():
    pytest.importorskip("pyarrow")
    patients(ward=pd.Categorical(np.arange(ROWS) % 3)).to_parquet("a.parquet")
    assert load_dataset("a.parquet", **TABLE).kind.categories[2] == ("0", "1", "2")


def test_an_arff_attribute_named_target_is_the_label_in_the_middle():
    head = "@relation r\n@attribute x real\n@attribute target {a,b}\n@attribute y {u,v,w}\n@data\n"
    rows = [f"{row / 7},{'ab'[row % 2]},{'uvw'[row % 3]}" for row in range(60)]
    Path("a.arff").write_text(head + "\n".join(rows))
    data = load_dataset("a.arff", kind="table")
    assert (data.classes, data.kind.columns) == (["a", "b"], ("x", "y"))


@pytest.mark.parametrize(
    ("cells", "doubt"),
    [
        ([f"{row % 90}%" for row in range(ROWS)], "is no channel of numbers"),
        (np.arange(ROWS) // 40, "never changes within a recording"),
    ],
)
def test_a_doubtful_channel_is_never_dropped(cells, doubt):
    with pytest.raises(RevealError, match=f"'more' {doubt}"):
        load_dataset(recordings(more=cells), **LONG)
    assert load_dataset(recordings(more=cells), **LONG, exclude=["more"]).channels == ["speed"]


@pytest.mark.parametrize("name", ["run", "id", "index"])
def test_a_long_table_with_no_id_is_not_read_as_a_series_for_each_row(name):
    channels = {f"acc{number}": RANDOM.normal(size=ROWS) for number in (1, 2, 3)}
    frame = recordings(**channels).drop(columns=["step", "speed"]).rename(columns={"run": name})
    with pytest.raises(RevealError, match=f"'{name}' is not numbered.*id= and time="):
        load_dataset(frame, kind="series", label="state")


def test_the_advice_on_uneven_stamps_loads_the_file():
    frame = recordings().replace({"step": {7: 20}})
    with pytest.raises(RevealError, match=r'time="file-order" and exclude=\[.step.\]'):
        load_dataset(frame, **LONG)
    data = load_dataset(frame, **LONG | {"time": "file-order"}, exclude=["step"])
    assert data.kind.shape == (1, 8)


def test_a_recording_named_by_two_columns_is_told_to_join_them():
    with pytest.raises(RevealError, match="id= names one column"):
        load_dataset(recordings(), **LONG | {"id": ["run", "state"]})


def passengers(count=1000):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"age": random.integers(80, size=count), "deck": random.integers(9, size=count)}
    )
    return frame.assign(outcome=random.integers(2, size=count))


def test_equal_rows_with_declared_ids_or_groups_are_different_examples():
    frame = passengers().assign(id=np.arange(1000), site=np.arange(1000) % 5)
    assert load_dataset(frame, **TABLE, exclude=["site"]).groups == {}
    groups = load_dataset(frame, **TABLE, group="site").groups
    assert sum(len(set(each)) for each in groups.values()) == 5


def test_a_given_test_split_that_repeats_rows_by_chance_stays_whole():
    frame = passengers()
    assert size_of(load_dataset({"train": frame[:700], "test": frame[700:]}, **TABLE)) == 1000


def test_a_common_value_is_spread_and_true_copies_stay_together():
    rows = np.r_[np.tile(RANDOM.normal(size=(300, 3)), (2, 1)), np.zeros((400, 3))]
    data = from_table(rows, np.arange(1000) % 2)
    train, test = ({row.tobytes() for row in data.split(s)[0]} for s in ("train", "test"))
    assert train & test == {bytes(12)}
    assert 0.3 < (data.split("test")[0] == 0).all(1).mean() < 0.5


def test_no_copy_is_looked_for_on_request():
    frame = patients()
    given = {"train": pd.concat([frame, patients(1)[:20], frame[:30]]), "test": frame[:50]}
    assert size_of(load_dataset(given, **TABLE)) == 220
    kept = load_dataset(given, **TABLE, copies="keep")
    assert (size_of(kept), kept.groups) == (300, {})


def benchmarked(*flags):
    line = "benchmark --env TableReveal-v0 --dataset a.csv --test b.csv --label outcome"
    main([*line.split(), "--policies", "fixed-k", *flags])
    return json.loads(Path("out/benchmark/results.json").read_text())


def test_the_test_flag_takes_copies_out_of_the_training_data(capsys):
    frame = patients(ward=np.array(["a", "b", "c", "d"])[np.arange(ROWS) // 50])
    frame.to_csv("a.csv", index=False)
    frame[50:150].to_csv("b.csv", index=False)  # which lacks two of the categories
    assert benchmarked()["images"] == 100
    assert "of train that test repeats" in capsys.readouterr().out


def test_the_test_flag_refuses_a_group_that_pandas_wrote_as_a_float():
    patients(site=100 + np.arange(ROWS) // 10).to_csv("a.csv", index=False)
    patients(1, site=100.0 + np.arange(ROWS) // 10).to_csv("b.csv", index=False)
    with pytest.raises(SystemExit, match="share the groups '10"):
        benchmarked("--group", "site")


def test_files_that_need_no_refusal_and_no_warning():
    patients().to_csv("allergy_testing.csv", index=False)
    patients(1)[:60].to_csv("other_site.csv", index=False)
    patients().to_csv("from_r.csv", index_label=False)
    patients().to_csv("train.csv", index=False)
    patients(1).drop(columns="outcome").to_csv("test.csv", index=False)
    for name in "allergy_testing.csv", "from_r.csv", "train.csv":
        data = load_dataset(name, **TABLE)
        assert (size_of(data), data.kind.columns) == (ROWS, ("weight", "pulse"))
    assert "not read 'test.csv', which has no labels" in data.summary
    data = load_dataset({"test": "other_site.csv", "train": "allergy_testing.csv"}, **TABLE)
    assert (size_of(data), size_of(data, ["test"])) == (260, 60)
    with pytest.raises(RevealError, match=r"test\.csv has no labels"):
        load_dataset({"train": "train.csv", "test": "test.csv"}, **TABLE)


def test_a_dict_of_folders_whose_pngs_have_a_bad_exif_block():
    for folder, count in ("first", 40), ("second", 6):
        for number in range(count):
            file = io.BytesIO()
            image = Image.fromarray(RANDOM.integers(256, size=(6, 6), dtype=np.uint8))
            image.save(file, "PNG", exif=b"Exif\0\0no TIFF at all")
            Path(folder, "ab"[number % 2]).mkdir(parents=True, exist_ok=True)
            Path(folder, "ab"[number % 2], f"{number}.png").write_bytes(file.getvalue())
    data = load_dataset({"train": "first", "test": "second"}, fit=False)
    assert (size_of(data), size_of(data, ["test"])) == (46, 6)


def test_measurements_that_are_read_as_images_are_told_the_kind():
    with pytest.raises(RevealError, match='kind="table"'):
        load_dataset(patients(area=900.5, depth=0.5), label="outcome")


def test_traces_in_bfloat16():
    traces = torch.full((ROWS, 3, 2), 0.5).bfloat16()
    assert size_of(from_traces(traces, ILL)) == ROWS
