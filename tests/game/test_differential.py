"""Seeded random games agree between every way of playing them, and with rewards worked by hand."""

from dataclasses import dataclass
from functools import cache

import gymnasium as gym
import numpy as np
import pytest
import torch
from sklearn.naive_bayes import GaussianNB

import revealgym
from revealgym.benchmarks import evaluate
from revealgym.data import (
    diagnosis,
    from_arrays,
    from_series,
    from_table,
    from_traces,
    load_dataset,
)
from revealgym.game import make_game
from revealgym.policies import Stream
from revealgym.sb3 import make_vec_env

GAMES, TABLES, PLAYED = 120, 16, 4  # examples in each
PIXELS, ROWS, PATCHES, SERIES, TABLE, *_ = revealgym.ENV_IDS

pytestmark = pytest.mark.filterwarnings("ignore:.*(near chance|numbered otherwise)")


@dataclass
class Drawn:
    env_id: str
    keywords: dict
    total: int
    classes: int
    prices: list  # of each patch, or else of each wait in turn
    threshold: float = 1.0
    liking: np.ndarray = None  # the policy takes the masked patch that it likes most

    def __call__(self, observations):
        """The policy. It stops once it is sure, which takes less as time goes on."""
        sure = observations[:, -5] + 0.4 * observations[:, -6] >= self.threshold
        if self.liking is None:
            return sure.astype(int)
        return np.where(sure, 1, 2 + (observations[:, self.classes : -6] * self.liking).argmax(1))


@cache
def fashion():
    images, labels = load_dataset().split("val")
    return from_arrays(
        images[:60], labels[:60], test=(images[60:64], labels[60:64]), classes=range(10)
    )


def linear(random, size, classes):
    weights = torch.tensor(random.normal(0, 3 / size**0.5, (size, classes)), dtype=torch.float32)
    return lambda images: images.flatten(1) @ weights


def labelled(make, examples, classes):
    labels = np.arange(len(examples)) % classes
    return make(examples[PLAYED:], labels[PLAYED:], test=(examples[:PLAYED], labels[:PLAYED]))


def draw_waits(random, game, usual, sizes):
    """`sizes` are the step sizes to choose from, and `usual` the prices without any."""
    size = int(random.choice(sizes))
    steps = -(-game.total // size)
    choice = random.choice(["usual", "pixels_per_step", "steps"][usual is None :])
    if choice == "usual":
        game.prices = usual
    elif choice == "steps":
        game.keywords["steps"] = steps
        game.prices = np.diff([-(-i * game.total // steps) for i in range(steps + 1)]).tolist()
    else:
        game.keywords["pixels_per_step"] = size
        game.prices = [min(size, game.total - start) for start in range(0, game.total, size)]


def draw_images(random, env_id):
    is_shipped, side = random.random() < 0.25, int(random.integers(1, 4))
    if is_shipped:
        name = random.choice(["masked", "patch" if env_id == PATCHES else "causal"])
        keywords = {"dataset": fashion(), "classifier": str(name)}
        height, width, classes, side = 28, 28, 10, 4 if name == "patch" else 9
    else:
        height, width, classes = random.integers(4, 7, 3).tolist()
        images = random.integers(256, size=(60, height, width, random.choice([1, 3])))
        keywords = {
            "dataset": labelled(from_arrays, images, classes),
            "fill": random.choice([0, 0.4]),
        }
        keywords["classifier"] = linear(random, images[0].size, classes)
    game = Drawn(env_id, keywords, height * width, classes, [])
    patches = [
        min(side, height - top) * min(side, width - left)
        for top in range(0, height, side)
        for left in range(0, width, side)
    ]
    count = {PIXELS: height * width, ROWS: height, PATCHES: len(patches)}[env_id]
    orders = ["raster", "columns", "centre-out", "random", random.permutation(count).tolist()]
    order = keywords["order"] = orders[
        0 if keywords["classifier"] == "causal" else random.integers(5)
    ]
    if env_id == PATCHES:
        keywords["patch"], game.prices, game.liking = side, patches, 1 + random.permutation(count)
    elif env_id == ROWS:
        usual = [height] * width if order == "columns" else [width] * height
        draw_waits(random, game, usual, [90, 200] if is_shipped else [2, 5, 7])
    else:
        usual = None if is_shipped else [1] * game.total
        draw_waits(random, game, usual, [90, 200] if is_shipped else [2, 5, 7])
    return game


def draw_series(random):
    channels, length, classes = (int(random.integers(*ends)) for ends in ((1, 3), (9, 20), (2, 5)))
    series = random.normal(size=(40, channels, length))
    series[random.random(series.shape) < 0.05] = np.nan
    read = linear(random, channels, classes)
    classifier = ["rocket", GaussianNB(), lambda prefixes: read(prefixes.mean(2))][
        random.integers(3)
    ]
    if not callable(classifier):  # a random function would tell the classes apart, misnumbered
        series += (np.arange(40) % classes)[:, None, None]
    keywords = {"dataset": labelled(from_series, series, classes), "classifier": classifier}
    game = Drawn(SERIES, keywords, length, classes, [])
    draw_waits(random, game, [1] * length, [2, 3, 4])
    return game


def draw_traces(random):
    steps, classes = random.integers(3, 9, 2).tolist()
    data = labelled(from_traces, random.dirichlet([0.5] * classes, (60, steps + 1)), classes)
    game = Drawn(PIXELS, {"dataset": data}, steps, classes, [])
    draw_waits(random, game, [1] * steps, [2, 3])
    return game


def draw_table(random, seed):
    columns, classes = random.integers(3, 7, 2).tolist()
    rows = random.normal(size=(60, columns)) + (np.arange(60) % classes)[:, None]
    rows[random.random(rows.shape) < 0.1] = np.nan
    data = labelled(from_table, rows, classes) if seed % 2 else diagnosis(seed, columns, classes)
    names, bundled = data.kind.columns, int(random.integers(1, 3))
    prices = [*random.choice([0, 0.5, 2.25, 7], columns - bundled).tolist(), 1]
    keywords = {"dataset": data, "bundles": {"last": names[-bundled:]}}
    keywords["prices"] = dict(zip([*names[:-bundled], "last"], prices, strict=True))
    keywords["classifier"] = ["set", GaussianNB()][seed // 2 % 2] if seed % 2 else None
    return Drawn(
        TABLE, keywords, sum(prices), classes, prices, liking=1 + random.permutation(len(prices))
    )


def draw(seed):
    random, kind = np.random.default_rng(seed), seed % 8
    if seed >= GAMES:
        game = draw_table(random, seed)
    elif kind < 5:
        game = draw_images(random, [PIXELS, ROWS, PATCHES][seed // 8 % 3])
    else:
        game = draw_series(random) if kind < 7 else draw_traces(random)
    matrix = random.integers(1, 9, (game.classes, game.classes))
    game.keywords["reward"] = [
        {"kind": "pixels-left", "time_weight": 1, "wrong": 0},
        {"kind": "pixels-left", "time_weight": 0.5, "wrong": (-matrix).tolist()},
        {"kind": "cost", "alpha": 0.7, "errors": 2, "delay": "exponential"},
        {"kind": "cost", "alpha": 0.4, "errors": matrix.tolist(), "delay": "linear"},
    ][random.integers(4)]
    if random.random() < 0.5:
        game.keywords["deadline"] = int(
            random.integers(1 if seed >= GAMES else max(game.prices), game.total + 1)
        )
    game.threshold = random.uniform(0.6, 1.4)
    return game


def pay_by_hand(game, label, answer, seen):
    reward = game.keywords["reward"]
    given = reward.get("wrong", reward.get("errors"))
    mistake = given[label][answer] if isinstance(given, list) else given
    if reward["kind"] == "pixels-left":
        return game.total - reward["time_weight"] * seen if label == answer else mistake
    delay = seen / game.total if reward["delay"] == "linear" else 100 ** (seen / game.total)
    return -(1 - reward["alpha"]) * delay - reward["alpha"] * mistake * (label != answer)


def answer_by_hand(game, probabilities, seen):
    reward, classes = game.keywords["reward"], range(game.classes)
    if not isinstance(reward.get("wrong", reward.get("errors")), list):
        return probabilities.argmax()
    expected = [
        sum(
            float(probabilities[label]) * pay_by_hand(game, label, answer, seen)
            for label in classes
        )
        for answer in classes
    ]
    return max(classes, key=lambda answer: (round(expected[answer], 7), probabilities[answer]))


def on_the_single_environment(game, labels):
    """Each step's price, its answer, the ending and its pay are also worked by hand."""
    env, outcomes = gym.make(game.env_id, split="test", **game.keywords), []
    for index, label in enumerate(labels):
        observation, info = env.reset(options={"index": index})
        left, seen, ended = dict(enumerate(game.prices)), 0, False
        while not ended:
            action = game(observation[None])[0]
            observation, reward, ended, _, info = env.step(action)
            room = game.keywords.get("deadline", game.total) - seen
            if game.env_id == TABLE and action != 1 and left[action - 2] > room:
                action = 2 + min(unit for unit, price in left.items() if price <= room)
            if action != 1:
                seen += left.pop(action - 2 if action else min(left))
            ahead = list(left.values())[: None if game.env_id == PATCHES else 1]
            ahead = [min(left.values(), default=0)] if game.env_id == TABLE else ahead
            is_late = not left or seen + max(ahead) > game.keywords.get("deadline", game.total)
            answer = answer_by_hand(game, observation[: game.classes], seen)
            assert (info["revealed"], info["prediction"]) == (seen, answer)
            assert ended == (action == 1 or is_late)
            assert reward == pytest.approx(pay_by_hand(game, label, answer, seen) * ended)
        outcomes.append((seen, answer, reward))
    return outcomes


def on_the_vector_environment(game):
    envs, outcomes = gym.make_vec(game.env_id, PLAYED, split="test", **game.keywords), {}
    observations, _ = envs.reset(seed=0, options={"index": np.arange(PLAYED)})
    while len(outcomes) < PLAYED:
        observations, rewards, ended, _, info = envs.step(game(observations))
        for i in np.flatnonzero(ended):
            outcomes.setdefault(i, (info["revealed"][i], info["prediction"][i], rewards[i]))
    return [outcomes[i] for i in range(PLAYED)]


def on_the_vec_env(game):
    venv, outcomes = make_vec_env(game.env_id, PLAYED, 0, split="test", **game.keywords), {}
    venv.set_options([{"index": index} for index in range(PLAYED)])
    observations = venv.reset()
    while len(outcomes) < PLAYED:
        observations, rewards, ended, infos = venv.step(game(observations))
        for i in np.flatnonzero(ended):
            outcomes.setdefault(i, (infos[i]["revealed"], infos[i]["prediction"], rewards[i]))
    return [outcomes[i] for i in range(PLAYED)]


def on_a_stream(game, examples, incremental):
    stream, outcomes = Stream(game, game.env_id, incremental=incremental, **game.keywords), []
    order = make_game(game.env_id, **game.keywords).rules.units.cells
    for example in examples:
        stream.reset()
        while stream.answer == "wait":
            if game.liking is not None:
                stream.feed(example[stream.wanted])
            else:
                stream.feed(
                    example if game.env_id == SERIES else example.reshape(game.total, -1)[order]
                )
        outcomes.append((stream.revealed, stream.answer))
    return outcomes


@pytest.mark.parametrize("seed", range(GAMES + TABLES))
@pytest.mark.slow
def test_every_way_of_playing_gives_the_same_episodes(seed):
    game = draw(seed)
    data = game.keywords["dataset"]
    examples, labels = (each[:PLAYED] for each in data.split("test"))
    expected = np.array(on_the_single_environment(game, labels))
    if "classifier" in game.keywords:  # so that it is fitted only once more
        game.keywords["classifier"] = make_game(game.env_id, **game.keywords).classifier
        for incremental in (False, True):
            np.testing.assert_array_equal(on_a_stream(game, examples, incremental), expected[:, :2])
    result = evaluate(game, game.env_id, limit=PLAYED, **game.keywords)
    np.testing.assert_allclose(np.c_[result.revealed, result.predictions, result.rewards], expected)
    np.testing.assert_allclose(on_the_vector_environment(game), expected)
    np.testing.assert_allclose(on_the_vec_env(game), expected, 1e-6)
