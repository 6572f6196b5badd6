"""The names that speak of images still mean what they did when they were released."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from toys import by_hand, given

from revealgym.benchmarks import evaluate
from revealgym.classifiers import Classifier
from revealgym.errors import RevealError
from revealgym.game import make_game
from revealgym.policies import ConfidenceThreshold, Stream
from revealgym.rules import FIRST_PATCH, Rules


@pytest.mark.parametrize(
    ("env_id", "sizes", "shape"),
    [
        ("RowReveal-v0", (28, 28, 784, 28, 0, None), (1, 28, 28)),
        ("PatchReveal-v0", (28, 28, 784, 16, 49, None), (1, 28, 28)),
        ("SeriesReveal-v0", (128, 1, 128, 7, 0, 20), (1, 128, 1)),
    ],
)
def test_sizes(env_id, sizes, shape):
    game = make_game(env_id)
    names = "height", "width", "pixels", "pixels_per_step", "patches", "steps"
    assert tuple(getattr(game.rules, name) for name in names) == sizes
    assert game.dataset.image_shape == game.classifier.image_shape == shape
    assert game.rules.visible(1).shape == sizes[:2]
    assert game.rules.visible(np.arange(3)).sum((1, 2)).tolist() == game.rules.revealed[:3].tolist()
    assert game.images is game.dataset.split("train")[0]


def test_rules_from_sizes():
    assert Rules(28, 28, 10, 28) == make_game("RowReveal-v0").rules != Rules(28, 28, 10)
    assert Rules(28, 28, 10, patches=49).actions == FIRST_PATCH + 49
    assert replace(Rules(2, 3, 2, steps=4), deadline=5).revealed.tolist() == [0, 2, 3, 5]


def test_traces_still_say_what_stands_for_their_classifier():
    source = make_game(dataset=given([[1, 0]] * 3)).classifier
    assert (source.identity.name, source.image_shape, source.fill) == (
        "precomputed",
        (1, 2, 1),
        None,
    )


def test_a_classifier_that_writes_only_trace():
    @dataclass(eq=False)
    class SureAfter(Classifier):
        pixels: int

        def trace(self, images, revealed):
            beliefs = np.where(revealed[:, None] >= self.pixels, [0, 1], [0.6, 0.4])
            return np.tile(beliefs.astype(np.float32), (len(images), 1, 1))

    like = make_game(**by_hand()).classifier
    own = SureAfter(
        like.identity, image_shape=(1, 2, 3), classes=2, fill=None, device=like.device, pixels=4
    )
    policy, keywords = ConfidenceThreshold(0.9), by_hand() | {"classifier": own}
    assert evaluate(policy, **keywords).revealed.tolist() == [4, 4]
    assert [Stream(policy, classifier=own).feed([0] * count) for count in (3, 4)] == ["wait", 1]
    with pytest.raises(RevealError, match="raster order only"):
        make_game(order="random", **keywords)
