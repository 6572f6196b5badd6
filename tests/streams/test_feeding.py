"""A stream sees and decides as the environment does, and starts without torch."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from toys import by_hand

from revealgym import policies
from revealgym.benchmarks import evaluate
from revealgym.classifiers import load_classifier
from revealgym.classifiers.images.storage import build_network, load_network, save_network
from revealgym.classifiers.shipped import shipped_folder
from revealgym.data import from_arrays
from revealgym.errors import RevealError
from revealgym.game import Game, make_game
from revealgym.policies import (
    FixedK,
    Policy,
    SlidingWindow,
    Stream,
)


class Watcher(Policy):
    """Never commits, and keeps what it is shown."""

    def __init__(self):
        self.shown = []

    def __deepcopy__(self, memo):
        return self

    def __call__(self, observations):
        self.shown.append(observations[0])
        return np.zeros(1, int)


def assert_follows_the_traces(env_id, **keywords):
    game, watcher = make_game(env_id, split="test", **keywords), Watcher()
    stream, classes = Stream(watcher, env_id, incremental=True, **keywords), game.rules.classes
    for index in range(3):  # each example must leave nothing behind for the next
        watcher.shown.clear()
        stream.reset()
        stream.feed(game.examples[index])
        expected = game.traces([index])[0, :-1, :classes]
        np.testing.assert_allclose(np.array(watcher.shown)[:, :classes], expected, 0, 1e-5)


@pytest.mark.parametrize(
    ("env_id", "keywords"),
    [
        ("PixelReveal-v0", {}),
        ("PixelReveal-v0", {"pixels_per_step": 45}),
        ("RowReveal-v0", {}),
        ("RowReveal-v0", {"classifier": "masked", "fill": 0.2}),
        ("SeriesReveal-v0", {}),
    ],
)
@pytest.mark.slow
def test_incremental_probabilities_are_those_of_the_trace(env_id, keywords):
    assert_follows_the_traces(env_id, **keywords)


@pytest.mark.filterwarnings("ignore:.*near chance")
def test_an_incremental_stream_reads_colour(colour, tmp_path):
    config = {"architecture": "causal", "image_shape": (3, 5, 7), "classes": colour.classes}
    save_network(tmp_path, build_network("causal", (3, 5, 7), 3, 0), config | {"fill": None})
    assert_follows_the_traces("PixelReveal-v0", dataset=colour, classifier=tmp_path)


def test_a_game_keeps_the_weights_that_it_found(few, tmp_path):
    network, about = load_classifier("plain").network, {"architecture": "plain", "fill": 0.0}
    save_network(tmp_path, network, about | {"image_shape": (1, 28, 28), "classes": few.classes})
    deferred, whole = Game(classifier=tmp_path, dataset=few).classifier, np.array([784])
    (tmp_path / "weights.safetensors").unlink()
    images = few.split("val")[0]
    assert (deferred.trace(images, whole) == load_classifier("plain").trace(images, whole)).all()


@pytest.mark.slow
def test_torch_is_imported_only_for_a_missing_trace(empty_cache):
    script = (
        "import sys, gymnasium\n"
        "env = gymnasium.make('revealgym:PixelReveal-v0')\n"
        "env.reset(seed=0)\n"
        "print(env.step(0)[0].tolist(), 'torch' in sys.modules)"
    )
    cold, warm = (subprocess.check_output([sys.executable, "-c", script], text=True) for _ in "12")
    assert cold.endswith("True\n")
    assert warm == cold.replace("True", "False")


def test_a_loaded_module_streams_with_the_names_of_the_default_data():
    classifier = load_classifier(load_classifier("plain").network)
    assert Stream(Watcher(), classifier=classifier).classes[1] == "Trouser"


@pytest.mark.parametrize(
    ("then", "now"),
    [
        ({"pixels_per_step": 2}, {"steps": 700}),
        ({"unit": "row", "order": "random"}, {"pixels_per_step": 28, "order": "random"}),
    ],
)
def test_games_with_equal_steps_of_other_pixels_are_told_apart(then, now):
    policy = Watcher()
    policy.trained_on = Game(classifier="plain", **then).signature
    with pytest.raises(RevealError, match="another game"):
        policy.check(Game(classifier="plain", **now))


@pytest.mark.parametrize("white", [np.uint8(1), np.True_, 1.0, 255.0, np.uint8(255)])
def test_a_stream_scales_as_the_data_was_scaled(white):
    labels = np.arange(200) % 2
    images = (np.arange(4) < 2) == labels[:, None, None].repeat(4, 1)

    def halves(image):
        return torch.stack([image[..., 2:].sum((1, 2, 3)), image[..., :2].sum((1, 2, 3)) - 3], 1)

    data = from_arrays(images * white, labels)
    stream = policies.Stream(policies.FixedK(8), dataset=data, classifier=halves)
    assert stream.feed(images[1] * white) == 1


@pytest.mark.parametrize("env_id", ["PixelReveal-v0", "RowReveal-v0"])
@pytest.mark.parametrize("classifier", ["robust", "masked", "module"])
@pytest.mark.slow
def test_a_stream_sees_and_decides_exactly_as_the_environment(env_id, classifier, few):
    if classifier == "module":
        classifier = load_network(shipped_folder("masked"))[0]
    keywords, window, seen = (
        {"dataset": few, "classifier": classifier},
        SlidingWindow(4, 3, floor=0.6),
        [],
    )

    def recording(observations):
        seen.append(observations[0])
        return window(observations)

    expected, game = (
        evaluate(window, env_id, **keywords),
        make_game(env_id, split="test", **keywords),
    )
    stream = Stream(recording, env_id, **keywords)
    for index, pieces in enumerate([784, 50, 1]):
        seen.clear()
        stream.reset()
        answers = [
            stream.feed(piece) for piece in np.array_split(game.examples[index].ravel(), pieces)
        ]
        assert (answers[-1], stream.revealed) == (
            expected.predictions[index],
            expected.revealed[index],
        )
        assert (np.array(seen) == game.traces([index])[0, : len(seen)]).all()


def test_a_stream_by_hand():
    stream = Stream(FixedK(99), **by_hand())
    assert [stream.feed(pixels) for pixels in (0, [1.0, 1.0], [0, 0], 255)] == ["wait"] * 3 + [1]
    with pytest.raises(RevealError, match="has 6 pixels"):
        stream.feed(0)
    stream.reset()
    for bad in (256, 1.5, np.nan, "dark"):
        with pytest.raises(RevealError, match="pixels must be"):
            stream.feed(bad)
    assert Stream(FixedK(0), **by_hand()).answer == 0


def test_a_stream_takes_channels_first(colour):
    seen = []
    stream = Stream(
        lambda o: seen.append(o["image"]) or [0],
        observation="image",
        dataset=colour,
        classifier=lambda x: x.mean((2, 3)) - 1,
    )
    image = colour.split("test")[0][0].transpose(2, 0, 1)
    stream.feed(image)
    assert (seen[-1][0, :, :4] == image[:, :4]).all()
