"""Choose and pack the episodes that the report's explorer shows."""

import base64
import io
import json
from collections.abc import Iterator, Mapping
from itertools import combinations, zip_longest

import numpy as np
from PIL import Image

from revealgym._support.formats import Json
from revealgym.benchmarks.reports.pages import data_url
from revealgym.game import Game
from revealgym.observations import probabilities_of
from revealgym.policies.playing import Result
from revealgym.rendering.scene import MOST_CLASSES

BUDGET_BYTES = 3_400_000  # leaves room for the rest of a 5 MB page
MOST_EPISODES, MOST_STEPS, MOST_SIDE = 400, 1000, 128


def explorer_data(game: Game, results: Mapping[str, Result]) -> Json:
    stride = -(-len(game.rules.revealed) // MOST_STEPS)
    episodes: dict[int, Json] = {}
    spent = 0
    for index in _by_interest(results):
        if index not in episodes:
            episodes[index] = _episode(game, results, index, stride)
            spent += len(json.dumps(episodes[index]))
            if spent > BUDGET_BYTES or len(episodes) == MOST_EPISODES:
                break
    return {
        "classes": game.dataset.classes,
        "policies": list(results),
        "height": game.rules.height,
        "width": game.rules.width,
        "rank": game.rules.order.rank.ravel().tolist(),
        "revealed": game.rules.revealed.tolist(),
        "stakes": game.rules.reward(True, np.arange(game.rules.last_step + 1)).tolist(),
        "stride": stride,
        "episodes": [episodes[index] for index in sorted(episodes)],
    }


def _by_interest(results: Mapping[str, Result]) -> Iterator[int]:
    """In turn: the next image of each class, and the next widest gap of each pair of policies."""
    labels = next(iter(results.values())).labels
    queues = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    for first, second in combinations(results.values(), 2):
        gaps = np.abs(first.rewards - second.rewards)
        queues.insert(0, np.argsort(-gaps, kind="stable")[:MOST_EPISODES])
    for turn in zip_longest(*queues):
        yield from (int(index) for index in turn if index is not None)


def _episode(game: Game, results: Mapping[str, Result], index: int, stride: int) -> Json:
    probabilities, label = probabilities_of(game.traces([index])[0]), int(game.labels[index])
    peaks = probabilities.max(0) + (np.arange(game.rules.classes) == label)
    shown = np.sort(np.argsort(-peaks, kind="stable")[:MOST_CLASSES])
    as_bytes = np.rint(255 * probabilities[::stride, shown]).astype(np.uint8)

    picture, png = Image.fromarray(game.dataset.kind.picture(game.images[index])), io.BytesIO()
    picture.thumbnail((MOST_SIDE, MOST_SIDE))
    picture.save(png, "png")
    return {
        "index": index,
        "label": label,
        "picture": data_url(png.getvalue()),
        "shown": shown.tolist(),
        "probabilities": base64.b64encode(as_bytes.tobytes()).decode(),
        "stops": [
            [int(r.revealed[index]), int(r.predictions[index]), int(r.rewards[index])]
            for r in results.values()
        ],
    }
