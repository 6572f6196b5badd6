"""A saved stream holds nothing that the user did not mean to send."""

from pathlib import Path

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from revealgym.data import from_series, from_table
from revealgym.data.copies import fingerprints
from revealgym.errors import RevealError
from revealgym.policies import FixedK, Stream

PATIENTS = [f"Patient-{number // 3}" for number in range(60)]

LABELS = np.arange(60) % 2
VALUES = np.random.default_rng(0).normal(size=(60, 12)) + 3 * LABELS[:, None]


def everything_in(folder):
    return b"".join(path.read_bytes() for path in Path(folder).rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("env_id", "build"), [("SeriesReveal-v0", from_series), ("TableReveal-v0", from_table)]
)
@pytest.mark.slow
def test_a_stream_holds_no_example_hash_or_name(env_id, build):
    data = build(VALUES, LABELS, groups=PATIENTS)
    stream = Stream(FixedK(12), env_id, dataset=data)
    stream.save("stream")
    saved, examples = everything_in("stream"), data.fitting()[0]
    secrets = [b"Patient-", *map(np.ndarray.tobytes, examples)]
    secrets += [each.tobytes() for each in fingerprints(examples)]
    assert [secret for secret in secrets if secret in saved] == []
    assert Stream.load("stream").probabilities == pytest.approx(stream.probabilities)


def test_an_estimator_that_may_hold_the_examples_needs_trust():
    keywords = {"dataset": from_series(VALUES, LABELS), "steps": 2}
    stream = Stream(FixedK(12), "SeriesReveal-v0", classifier=KNeighborsClassifier(), **keywords)
    with pytest.raises(RevealError, match="may hold the training examples"):
        stream.save("stream")
    stream.save("stream", trust=True)
    assert Stream.load("stream", trust=True).feed(VALUES[1]) == 1
