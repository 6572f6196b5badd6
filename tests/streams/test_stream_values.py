"""A stream refuses what it would misread."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from toys import clinic

from revealgym import policies
from revealgym.classifiers.training import train_classifier
from revealgym.data import from_series, from_table
from revealgym.errors import RevealError, RevealWarning
from revealgym.policies import FixedK, Stream

SERIES, TABLE = "SeriesReveal-v0", "TableReveal-v0"
SAMPLES = Path(__file__).parents[1] / "samples"
LABELS = np.arange(120) % 2
CELSIUS = np.random.default_rng(0).normal(37 + 2 * LABELS[:, None], 0.5, (120, 8))


@pytest.fixture(scope="module")
def ward():
    table = pd.DataFrame({"pain": 1 + np.arange(120) % 4, "fever": CELSIUS[:, 0]})
    return table, from_table(table, LABELS, categories=["pain"])


def test_kelvin_for_celsius_is_refused_by_every_way_in(tmp_path):
    data = from_series(CELSIUS, LABELS)
    folder = train_classifier(tmp_path / "rocket", dataset=data, report=len)
    Stream(FixedK(8), SERIES, dataset=data).save(tmp_path / "stream")
    for stream in Stream(FixedK(8), SERIES, classifier=folder), Stream.load(tmp_path / "stream"):
        with pytest.raises(RevealError, match=r"channel 0 is 310, .* usual range of 35.* to 4"):
            stream.feed([37, 310])
        assert stream.feed(CELSIUS[1]) == 1  # nothing of the refused values was kept
    assert Stream.load(tmp_path / "stream", out_of_range="clip").feed(np.full(8, 310)) == 1


@pytest.mark.slow
def test_a_fill_value_is_refused_with_its_column_or_clipped(ward):
    row = {"pain": 1, "fever": -9999}
    stream = Stream(FixedK(2), TABLE, dataset=ward[1])
    stream.feed(row)
    with pytest.raises(RevealError, match="'fever' is -9999"):
        stream.feed(row)
    assert stream.feed({"fever": 45}) in (0, 1)
    clipping = Stream(FixedK(2), TABLE, dataset=ward[1], out_of_range="clip")
    assert [clipping.feed(row), clipping.feed(row)] == ["wait", 0]


def test_a_bare_number_may_be_a_category_or_its_position(ward):
    stream = Stream(FixedK(1), TABLE, dataset=ward[1])
    with pytest.raises(RevealError, match="coded=False"):
        stream.feed(np.float32([2]))
    beliefs = []
    for cell, coded in ({"pain": 2}, None), (np.float32([2]), False), (np.float32([1]), True):
        stream.reset()
        stream.feed(cell, coded=coded)
        beliefs.append(stream.probabilities.tolist())
    assert beliefs[0] == beliefs[1] == beliefs[2]


def test_another_streams_policy_file_is_refused(tmp_path):
    for name, k in ("a", 1), ("b", 9):
        Stream(FixedK(k), TABLE).save(tmp_path / name)
    shutil.copy(tmp_path / "b/policy.json", tmp_path / "a")
    with pytest.raises(RevealError, match="not the policy that the stream was saved with"):
        Stream.load(tmp_path / "a")


@pytest.mark.parametrize("sample", ["stream-3", "set-3"])
def test_the_samples_know_their_ranges(sample):
    if sample == "stream-3":
        stream = Stream.load(SAMPLES / sample)
    else:
        stream = Stream(FixedK(1), TABLE, classifier=SAMPLES / sample)
    with pytest.raises(RevealError, match="'fever' is 310"):
        stream.feed({"fever": 310})
    assert stream.feed({"fever": 39.5}) == 1


@pytest.mark.slow
def test_a_stream_takes_values_by_name():
    stream = policies.Stream(
        policies.FixedOrder([2, 3, 0, 1], threshold=1), TABLE, **clinic(), deadline=11
    )
    assert stream.wanted_columns == ["cheap"]
    with pytest.warns(RevealWarning, match="'maybe', which the training data lacks"):
        assert stream.feed("maybe") == "wait"
    stream.reset()
    assert [stream.feed({"cheap": "yes", "lab": None}) for _ in range(2)] == ["wait", 1]
    assert stream.revealed == 11
