"""Orders, and the game in which the agent picks patches, by hand."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from toys import brightness, by_hand, given, play_episode

from revealgym.benchmarks import evaluate
from revealgym.benchmarks.speed.baselines import trace_per_prefix
from revealgym.classifiers.images.passes import as_tensor
from revealgym.classifiers.images.patch import PatchNetwork
from revealgym.classifiers.images.storage import load_network, save_network
from revealgym.classifiers.shipped import shipped_folder
from revealgym.data import load_dataset
from revealgym.errors import RevealError
from revealgym.game import make_game
from revealgym.kinds.orders import Order, make_order
from revealgym.observations import FRACTION, HELD, probabilities_of
from revealgym.policies import (
    ConfidenceThreshold,
    FixedK,
    FixedOrder,
    NetworkPolicy,
    SlidingWindow,
    StepTemperature,
    Stream,
    fit_best_order,
    fit_greedy,
    load_policy,
    save_policy,
)
from revealgym.policies.methods.looking import Looker

PATCHES = "PatchReveal-v0"


def steps(actions, **keywords):
    """The 2 × 3 image has a patch of four pixels that sum to 1, and one of two that sum to 2."""
    env = gym.make(PATCHES, patch=2, **by_hand() | keywords)
    first = env.reset(options={"index": 0})
    return env, [(first[0], 0, False, False, first[1]), *map(env.step, actions)]


def test_an_edge_patch_is_smaller_and_pays_by_its_pixels():
    env, (first, second, last) = steps([3, 1])
    assert (first[0][2:4].tolist(), second[0][2:4].tolist()) == ([1, 1], [1, 0])
    assert second[0][1] == pytest.approx(1 / (1 + np.exp(-1)))
    assert (second[4]["revealed"], last[1], last[2]) == (2, 4, True)
    assert first[4]["action_mask"].tolist() == [1, 1, 1, 1]
    assert second[4]["action_mask"].dtype == np.int8
    assert second[4]["action_mask"].tolist() == env.action_masks().tolist() == [1, 1, 1, 0]


@pytest.mark.parametrize(
    ("actions", "order", "seen"),
    [([0, 0], "raster", [4, 6]), ([0, 0], [1, 0], [2, 6]), ([3, 3], "raster", [2, 6])],
)
def test_a_wait_or_a_patch_that_shows_takes_the_first_masked_patch(actions, order, seen):
    _, (_, *later) = steps(actions, order=order)
    assert [(step[4]["revealed"], step[2]) for step in later] == [(seen[0], False), (6, True)]


@pytest.mark.parametrize(
    ("name", "units"),
    [
        ("columns", [0, 3, 6, 1, 4, 7, 2, 5, 8]),
        ("centre-out", [4, 1, 3, 5, 7, 0, 2, 6, 8]),
        ("random", [7, 2, 1, 4, 8, 6, 3, 0, 5]),
    ],
)
def test_the_named_orders(name, units):
    assert make_order(name, Order(3, 3)).units.tolist() == units


@pytest.mark.parametrize(
    ("env_id", "order", "mask"),
    [
        ("PixelReveal-v0", [5, 0, 1, 2, 3, 4], [[1, 1, 1], [1, 1, 0]]),
        ("RowReveal-v0", [1, 0], [[1, 1, 1], [0, 0, 0]]),
        ("RowReveal-v0", "columns", [[0, 1, 1], [0, 1, 1]]),
    ],
)
def test_an_order_is_over_the_ids_own_units(env_id, order, mask):
    env = gym.make(env_id, order=order, observation="image", **by_hand())
    env.reset(options={"index": 0})
    assert env.step(0)[0]["mask"][0].tolist() == mask


@pytest.mark.parametrize("env_id", ["PixelReveal-v0", "RowReveal-v0", PATCHES])
@pytest.mark.slow
def test_traces_in_any_order_equal_one_pass_a_prefix(env_id, few):
    network = load_network(shipped_folder("masked"))[0]
    for order in ("centre-out", "random"):  # the second must not read the first one's cache
        for source in ("masked", network):
            game = make_game(env_id, dataset=few, classifier=source, order=order)
            rules = game.rules
            expected = trace_per_prefix(
                network, game.examples[:1], rules.revealed, 0, rules.units.rank
            )
            np.testing.assert_allclose(game.traces([0])[..., :10], expected, atol=2e-5)


@pytest.mark.parametrize(
    ("env_id", "keywords", "message"),
    [
        (PATCHES, {"order": [0] * 49}, "permutation of 0 to 48, and it lacks 1"),
        ("RowReveal-v0", {"order": [1, 0]}, "permutation of 0 to 27, and it has 2 entries"),
        (PATCHES, {"order": [0.5] * 49}, "not a flat list of integers"),
        (PATCHES, {"order": "spiral"}, "unknown order 'spiral'"),
        (PATCHES, {"patch": 29}, "larger than the 28 × 28 image"),
        (PATCHES, {"patch": 7}, "reads patches of side 4"),
        (PATCHES, {"pixels_per_step": 16}, "set patch"),
        (PATCHES, {"classifier": "causal"}, "raster order only.*masked"),
        ("PixelReveal-v0", {"order": "random"}, "raster order only.*masked"),
        ("PixelReveal-v0", {"classifier": "patch"}, "use PatchReveal-v0"),
        ("PixelReveal-v0", {"patch": 4}, "has no patches"),
        (PATCHES, {"dataset": given([[1, 0]] * 3)}, "needs images"),
    ],
)
def test_bad_keywords_name_their_cause(env_id, keywords, message):
    with pytest.raises(RevealError, match=message):
        gym.make(env_id, **keywords)


def test_an_action_out_of_range_is_an_error():
    with pytest.raises(RevealError, match=r"2 to 3 \(reveal a unit, or name a class\), not 4"):
        steps([4])


def test_the_running_sums_equal_the_network_on_odd_colour_images(colour, tmp_path):
    torch.manual_seed(0)
    network = PatchNetwork((3, 5, 7), 3, side=3)
    for weights in network.parameters():
        weights.data += 0.05 * torch.randn_like(weights)
    config = {
        "architecture": "patch",
        "image_shape": (3, 5, 7),
        "classes": list("abc"),
        "fill": None,
    }
    save_network(tmp_path, network, config | {"recipe": {"patch": 3}})
    game = make_game(PATCHES, dataset=colour, classifier=tmp_path, order="columns")
    episodes, random = game.episodes_on(range(12)), np.random.default_rng(0)
    for _ in range(6):
        episodes.step(random.integers(2, 8, 12))
        shown = torch.tensor(episodes.state.taken[:, None] > 0).float()
        logits, _ = load_network(tmp_path)[0](
            as_tensor(game.examples[:12]), shown, torch.zeros(12, 3)
        )
        expected = logits[:, 0].softmax(1).numpy()
        afresh = game.classifier.classify(game.examples[:12], episodes.state.shown(slice(None)))
        for found in (episodes.probs()[:, :3], afresh):
            np.testing.assert_allclose(found, expected, atol=1e-5)
    np.testing.assert_allclose(game.traces(range(12))[:, -1, :3], expected, atol=1e-5)


def test_waits_give_the_observations_of_the_trace(few):
    env = gym.make(PATCHES, dataset=few, order="centre-out")
    seen = np.array([env.reset(options={"index": 3})[0], *(env.step(0)[0] for _ in range(49))])
    trace = env.game.traces([3])[0]
    np.testing.assert_allclose(np.delete(seen, range(10, 59), 1), trace, atol=1e-5)
    assert trace[:, HELD].max() > 0.1
    assert all((probabilities_of(row) == row[:10]).all() for row in seen[:-1])


@pytest.mark.parametrize(
    "policy",
    [
        FixedK(100),
        SlidingWindow(4, 3, floor=0.6, hysteresis=0.1),
        ConfidenceThreshold(0.7, temperature=StepTemperature([0], [2])),
    ],
)
def test_a_policy_that_waits_and_commits_plays_as_on_the_same_pixels(policy, few):
    keywords = {"dataset": few, "classifier": "masked"}
    order = make_game(PATCHES, **keywords).rules.units.cells
    on_pixels = evaluate(policy, order=order, pixels_per_step=16, limit=12, **keywords)
    assert (evaluate(policy, PATCHES, limit=12, **keywords).rewards == on_pixels.rewards).all()


def test_the_harness_the_environment_and_a_stream_give_the_same_episodes(few):
    policy = FixedOrder(np.random.default_rng(0).permutation(49), threshold=0.8)
    expected, env = (
        evaluate(policy, PATCHES, dataset=few),
        gym.make(PATCHES, dataset=few, split="test"),
    )
    assert [play_episode(env, policy, index)[0] for index in range(48)] == expected.rewards.tolist()
    stream = Stream(policy, PATCHES)
    for index, image in enumerate(env.game.examples):
        answer = stream.reset()
        while answer == "wait":
            answer = stream.feed(image[stream.wanted])
        assert (answer, stream.revealed) == (expected.predictions[index], expected.revealed[index])
    stream.reset()
    with pytest.raises(RevealError, match="wanted patch has 16 pixels"):
        stream.feed(image)


@pytest.mark.parametrize(("choice", "action"), [("top", 2), ("masked", 1), ("pooled", 0)])
def test_how_a_network_reads_its_scores(choice, action):
    policy = NetworkPolicy(
        [np.zeros((1, 10, 4))], [np.array([[[1, 1.2, 5, 0.9]]])], "relu", choice=choice
    )
    assert policy(np.array([[0.5, 0.5, 0, 1, *[0] * 6]])).tolist() == [action]


@pytest.mark.parametrize("fit", [fit_best_order, lambda game: fit_greedy(game, updates=150)])
def test_a_search_finds_the_one_patch_that_tells_and_can_be_saved(fit, tmp_path):
    labels, images = np.arange(40) % 2, np.zeros((40, 4, 4), np.uint8)
    images[:, 2:, :2] = 255 * labels[:, None, None]
    data = load_dataset(dict.fromkeys(("fit", "train", "val", "test"), (images, labels)))
    keywords = {"dataset": data, "classifier": brightness, "patch": 2}
    policy = fit(make_game(PATCHES, **keywords))
    assert isinstance(policy, Looker)
    save_policy(policy, tmp_path / "a.safetensors")
    result = evaluate(load_policy(tmp_path / "a.safetensors"), PATCHES, **keywords)
    assert (result.taken[:, 2] == 1).all()
    assert result.rewards[labels == 1].tolist() == [12] * 20


def test_frames_show_the_patches_in_the_order_taken():
    assert (
        steps([3, 2], render_mode="ansi")[0].render().splitlines()[-2] == "patches taken: 1,2 1,1"
    )
    frames = [steps(actions, render_mode="rgb_array")[0].render() for actions in ([3, 2], [2, 3])]
    assert (frames[0][:300, :300] != frames[1][:300, :300]).any()


def test_probabilities_are_told_from_marks_or_else_the_rules_are_asked_for(few):
    env = gym.make(PATCHES, dataset=few)
    seen = np.array([env.reset(options={"index": 3})[0], *(env.step(0)[0] for _ in range(49))])
    assert {probabilities_of(rows).shape[-1] for rows in (*seen, seen, seen[-1:])} == {10}
    sure = np.float32([1, 0, 0, 0, 1, 1, 1, 0, 0, 0])  # of two, three or four classes
    with pytest.raises(RevealError, match="pass the game's rules"):
        probabilities_of(sure)
    sure[FRACTION] = 0.5  # a hidden patch would have its mark
    assert probabilities_of(sure).shape == (4,)
