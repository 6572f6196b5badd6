"""A stream of time points."""

from pathlib import Path

import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from toys import latest_and_mean, two_channels, z_normalised

from revealgym.benchmarks import evaluate
from revealgym.data import from_series
from revealgym.errors import RevealError
from revealgym.policies import ConfidenceThreshold, FixedK, Stream

NOISE = np.random.default_rng(0).normal(size=(300, 40))

LABELS = np.arange(300) % 2

SERIES = "SeriesReveal-v0"

CLASSIFIERS = ["rocket", latest_and_mean, LogisticRegression()]

TRAIN = two_channels(60, 0)

SAMPLES = Path(__file__).parents[1] / "samples"
DATA = from_series(*TRAIN, test=two_channels(30, 1))


@pytest.mark.parametrize("source", CLASSIFIERS)
@pytest.mark.filterwarnings("ignore:.*near chance")
@pytest.mark.slow
def test_a_stream_takes_values_as_they_arrive(source):
    keywords, policy = {"dataset": DATA, "classifier": source, "steps": 8}, ConfidenceThreshold(0.8)
    expected, stream = evaluate(policy, SERIES, **keywords), Stream(policy, SERIES, **keywords)
    for index, series in enumerate(DATA.split("test")[0][:10]):
        stream.reset()
        answers = [stream.feed(points) for points in (*series.T[:5], series[:, 5:])]
        assert (answers[-1], stream.revealed) == (
            expected.predictions[index],
            expected.revealed[index],
        )
    with pytest.raises(RevealError, match="feed one time point"):
        stream.feed(np.zeros((5, 2)))


def test_a_stream_refuses_what_float32_cannot_hold():
    with pytest.raises(RevealError, match="finite"):
        Stream(FixedK(32), SERIES, dataset=DATA).feed([1e39, 0])


LATE = NOISE + 6 * LABELS[:, None] * (np.arange(40) >= 30)  # the classes part at point 30


def last_value(prefixes):
    return torch.stack([1 - prefixes[:, 0, -1], prefixes[:, 0, -1] - 1], 1)


class Highest:
    def classify(self, examples, shown):
        second = np.where(shown[:, 34], examples[:, 0, 30:35].mean(1) > 1, 0.5)
        return np.c_[1 - second, second]


@pytest.mark.parametrize("classifier", ["rocket", LogisticRegression(), last_value, Highest()])
@pytest.mark.slow
def test_a_saved_stream_answers_alike_at_any_offset_and_gain(classifier, tmp_path):
    data = from_series(z_normalised(LATE), LABELS)
    keywords = {"dataset": data, "classifier": classifier, "steps": 8}
    policy = ConfidenceThreshold(0.8)
    ends = evaluate(policy, SERIES, limit=20, **keywords)
    Stream(policy, SERIES, **keywords).save(tmp_path, trust=True)
    streams = [Stream.load(tmp_path, trust=True)]
    if classifier is last_value or isinstance(classifier, Highest):
        streams.append(Stream.load(tmp_path, classifier=classifier))
    assert len(set(ends.predictions)) == 2
    for stream in streams:
        for index, series in enumerate(data.split("test")[0][:20]):
            stream.reset()
            stream.feed(1e7 + (0.5 + index) * series.astype(float))
            assert stream.finish() == ends.predictions[index]
            assert stream.revealed == ends.revealed[index]
