"""The incremental Stream follows the traces, and a warm environment needs no torch."""

import subprocess
import sys

import numpy as np
import pytest

from revealgym.classifiers import load_classifier
from revealgym.classifiers.images.storage import build_network, save_network
from revealgym.errors import RevealError
from revealgym.game import Game, make_game
from revealgym.policies import Policy, Stream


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
