"""A stream pickles the user's own objects alone, and still opens the pickles of 0.3.0."""

import json
from pathlib import Path

import numpy as np
import pytest

from revealgym.policies import Stream

SAMPLES = Path(__file__).parents[1] / "samples" / "stream-1-pickles"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text())

pytestmark = pytest.mark.filterwarnings("ignore:Trying to unpickle estimator")


def played(stream, feeds):
    probabilities = [stream.probabilities.tolist()]
    for values in feeds:
        stream.feed(values)
        probabilities.append(stream.probabilities.tolist())
    return probabilities, stream.finish()


@pytest.mark.parametrize("name", EXPECTED)
def test_a_stream_answers_as_it_did_and_again_once_it_is_saved_anew(name, tmp_path):
    if "estimator" in name:  # scikit-learn's own pickles do not open in its earlier versions
        pytest.importorskip("sklearn", minversion="1.9")
    expected = EXPECTED[name]
    old = Stream.load(SAMPLES / name, trust=True)
    old.save(tmp_path, trust=True)
    for stream in old, Stream.load(tmp_path, trust=True):
        probabilities, answer = played(stream, expected["feeds"])
        np.testing.assert_allclose(probabilities, expected["probabilities"], atol=1e-6)
        assert answer == expected["answer"]
    assert [path for path in tmp_path.glob("*.pickle") if b"revealgym" in path.read_bytes()] == []
