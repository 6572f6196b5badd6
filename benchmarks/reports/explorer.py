"""Choose and pack the episodes that the report's explorer shows."""

import base64
import io
import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations, islice, zip_longest
from typing import NamedTuple

import numpy as np
from PIL import Image

from revealgym._support.formats import Json
from revealgym.actions import COMMIT, FIRST_UNIT
from revealgym.benchmarks.reports.pages import data_url
from revealgym.game import Game
from revealgym.policies.playing import Result
from revealgym.rendering.scene import MOST_CLASSES
from revealgym.state import path_of

BUDGET_BYTES = 3_400_000  # leaves room for the rest of a 5 MB page
MOST_EPISODES, MOST_STEPS, MOST_SIDE = 400, 1000, 128


def explorer_data(game: Game, results: Mapping[str, Result], unit: str) -> Json:
    rules, run, episodes = game.rules, _whole_run(results), []
    spent = min(len(json.dumps(run)), BUDGET_BYTES // 2)
    stride = 1 if rules.picks else -(-len(rules.revealed) // MOST_STEPS)
    paid = {*rules.revealed.tolist()}
    indices = list(islice(_by_interest(results), MOST_EPISODES))
    for index, tracks in zip(indices, _tracks(game, results, indices), strict=True):
        episodes.append(_episode(game, results, index, tracks, stride))
        paid.update(*(track.revealed or () for track in tracks))
        if (spent := spent + len(json.dumps(episodes[-1], separators=(",", ":")))) > BUDGET_BYTES:
            break
    return {
        "classes": game.dataset.classes,
        "policies": list(results),
        "unit": unit,
        "run": run,
        "isPlot": game.kind.is_temporal,
        "one": game.kind.one,
        "many": game.kind.many,
        "height": game.kind.board[0],
        "width": game.kind.board[1],
        "picks": bool(rules.picks),
        "side": rules.units.side,
        "unitOf": rules.units.of_cell.ravel().tolist(),
        "total": rules.total,
        "revealed": rules.revealed.tolist(),
        "stakes": [(seen, _short(rules.pay_if(True, seen))) for seen in sorted(paid)],
        "stride": stride,
        "episodes": sorted(episodes, key=lambda episode: episode["index"]),
    }


def _whole_run(results: Mapping[str, Result]) -> Json:
    """Enough of every image to count a filter's matches, in one letter for each policy.

    A letter's distance from "A" is twice the number of policies that earned more, plus 1 if wrong.
    """
    rewards = np.array([result.rewards for result in results.values()])
    codes = [2 * (rewards > r.rewards).sum(0) + ~r.correct for r in results.values()]
    return {
        "labels": next(iter(results.values())).labels.tolist(),
        "outcomes": ["".join(map(chr, ord("A") + row)) for row in codes],
    }


class _Track(NamedTuple):
    """One way through an image. With a fixed order, all policies share the one that there is."""

    probabilities: np.ndarray  # (steps, K)
    path: list[int] | None = None  # the units picked
    revealed: list[float] | None = None  # the price paid after each


def _tracks(
    game: Game, results: Mapping[str, Result], indices: list[int]
) -> Iterable[list[_Track]]:
    if not game.rules.picks:
        return ([_waiting(game, index)] for index in indices)
    paths = [result.taken[indices] for result in results.values() if result.taken is not None]
    return map(list, zip(*(_replay(game, indices, taken) for taken in paths), strict=True))


def _waiting(game: Game, index: int) -> _Track:
    probabilities = game.traces([index])[0, :, : game.rules.classes]
    if game.lengths is None:
        return _Track(probabilities)
    own = slice(game.lengths[index] + 1)
    return _Track(probabilities[own], None, game.rules.revealed[own].tolist())


def _replay(game: Game, indices: list[int], taken: np.ndarray) -> list[_Track]:
    episodes = game.episodes_on(indices)
    steps = [episodes.probs()[:, : game.rules.classes]]
    for step in range(1, taken.max() + 1):
        now = taken == step
        episodes.step(np.where(now.any(1), FIRST_UNIT + now.argmax(1), COMMIT))
        steps.append(episodes.probs()[:, : game.rules.classes])
    each = zip(np.stack(steps, 1), map(path_of, taken), strict=True)
    prices = game.rules.units.prices
    return [
        _Track(values[: len(path) + 1], path, [0, *prices[path].cumsum().tolist()])
        for values, path in each
    ]


def _short(value: float) -> float:
    return int(value) if value == int(value) else float(f"{value:.4g}")


def _by_interest(results: Mapping[str, Result]) -> Iterator[int]:
    """Half by class, with each policy's mistakes in it, and half by the widest gaps in reward."""
    labels = next(iter(results.values())).labels
    kinds = [np.ones(len(labels), bool), *(~result.correct for result in results.values())]
    by_class = [
        _in_turn(np.flatnonzero(kind & (labels == label)) for kind in kinds)
        for label in np.unique(labels)
    ]
    by_gap = [
        np.argsort(-np.abs(first.rewards - second.rewards), kind="stable")[:MOST_EPISODES]
        for first, second in combinations(results.values(), 2)
    ]
    return _in_turn([_in_turn(by_class), _in_turn(by_gap)])


def _in_turn(queues: Iterable[Iterable[int]]) -> Iterator[int]:
    """The first of each queue, then the second of each, and so on, with no repeats."""
    taken = set()
    for turn in zip_longest(*queues):
        for index in turn:
            if index is not None and index not in taken:
                taken.add(index)
                yield int(index)


def _episode(
    game: Game, results: Mapping[str, Result], index: int, tracks: list[_Track], stride: int
) -> Json:
    label = int(game.labels[index])
    peaks = np.concatenate([track.probabilities for track in tracks]).max(0)
    peaks[label] = 2
    shown = np.sort(np.argsort(-peaks, kind="stable")[:MOST_CLASSES])

    def packed(track: _Track) -> Json:
        as_bytes = np.rint(255 * track.probabilities[::stride, shown]).astype(np.uint8)
        return {
            "probabilities": base64.b64encode(as_bytes.tobytes()).decode(),
            "path": track.path,
            "revealed": track.revealed,
        }

    picture, png = Image.fromarray(game.kind.picture(game.examples[index])), io.BytesIO()
    if not game.kind.is_temporal:
        picture.thumbnail((MOST_SIDE, MOST_SIDE))
    picture.save(png, "png")
    return {
        "index": index,
        "label": label,
        "picture": data_url(png.getvalue()),
        "shown": shown.tolist(),
        "tracks": list(map(packed, tracks)),
        "stops": [
            [r.revealed.item(index), int(r.predictions[index]), _short(r.rewards[index])]
            for r in results.values()
        ],
    }
