"""Choose and pack the episodes that the report's explorer shows."""

import base64
import io
import json
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, combinations, islice, zip_longest
from typing import NamedTuple

import numpy as np
from PIL import Image

from revealgym._support.formats import Json
from revealgym.actions import COMMIT, FIRST_PATCH
from revealgym.benchmarks.reports.pages import data_url
from revealgym.benchmarks.reports.style import class_titles
from revealgym.game import Game
from revealgym.kinds.base import spent as spent_words
from revealgym.policies.playing import Result
from revealgym.rendering.scene import MOST_CLASSES
from revealgym.rules import Rules
from revealgym.state import path_of

BUDGET_BYTES = 3_400_000  # leaves room for the rest of a 5 MB page
MOST_EPISODES = 400
MOST_STEPS = 1000
MOST_SIDE = 128
WIDEST = 10  # gaps of each two policies, in any class
MOST_CHANNELS = 12
MOST_POINTS = 600
MOST_LETTERS = 60


def explorer_data(game: Game, results: Mapping[str, Result], unit: str) -> Json:
    rules = game.rules
    run = _whole_run(results)
    episodes = []
    spent = min(len(json.dumps(run)), BUDGET_BYTES // 2)
    stride = 1 if rules.picks else -(-len(rules.revealed) // MOST_STEPS)
    stakes: dict[int, dict[float, list[float]]] = {}
    rows = list(islice(_by_interest(results), MOST_EPISODES))  # of the results
    for row, tracks in zip(rows, _tracks(game, results, rows), strict=True):
        episodes.append(_episode(game, results, row, tracks, stride))
        label = 0 if rules.reward.answers_top else episodes[-1]["label"]
        known = stakes.setdefault(label, {})
        paid = {seen for track in tracks for seen in track.revealed or rules.revealed.tolist()}
        new = _stakes(rules, label, sorted(paid - known.keys()))
        known |= new
        spent += len(json.dumps([episodes[-1], new], separators=(",", ":")))
        if spent > BUDGET_BYTES:
            break
    return {
        "classes": class_titles(game.dataset.classes),
        "policies": list(results),
        "unit": unit,
        "run": run,
        "isPlot": game.kind.is_temporal,
        "one": game.kind.one,
        "many": game.kind.many,
        "height": game.kind.board[0],
        "width": game.kind.board[1],
        "picks": bool(rules.picks),
        "agentAnswers": rules.agent_answers,
        "hasClassifier": not game.classifier.is_blind,
        "isOverruled": any(_overrules(result).any() for result in results.values()),
        "side": rules.units.side,
        "unitOf": rules.units.of_cell.ravel().tolist(),
        "total": rules.total,
        "revealed": rules.revealed.tolist(),
        "stakes": {
            label: [[seen, *pays] for seen, pays in each.items()] for label, each in stakes.items()
        },
        "hasOneStake": rules.reward.answers_top,
        "spent": spent_words(unit),
        "units": [*zip(rules.units.names, rules.units.prices.tolist(), strict=False)],
        "channels": _channels(game),
        "stride": stride,
        "episodes": sorted(episodes, key=lambda episode: episode["index"]),
    }


def _whole_run(results: Mapping[str, Result]) -> Json:
    """Enough of every image to count a filter's matches, in one letter for each policy.

    A letter's distance from "A" is four times the number of policies that earned more, plus 2 if
    the answer is not the top class, plus 1 if it is wrong.
    """
    rewards = np.array([result.rewards for result in results.values()])
    codes = [
        4 * (rewards > r.rewards).sum(0) + 2 * _overrules(r) + ~r.correct for r in results.values()
    ]
    return {
        "labels": next(iter(results.values())).labels.tolist(),
        "indices": _indices_of(results).tolist(),
        "widest": _widest(results),
        "outcomes": ["".join(map(chr, ord("A") + row)) for row in codes],
    }


def _overrules(result: Result) -> np.ndarray:
    return np.asarray(result.predictions != result.top)


class _Track(NamedTuple):
    """One way through an image. With a fixed order, all policies share the one that there is."""

    probabilities: np.ndarray  # (steps, K)
    path: list[int] | None = None  # the units picked
    revealed: list[float] | None = None  # the price paid after each


def _indices_of(results: Mapping[str, Result]) -> np.ndarray:
    """The place in the split of each example that was played."""
    return np.asarray(next(iter(results.values())).indices)


def _tracks(game: Game, results: Mapping[str, Result], rows: list[int]) -> Iterable[list[_Track]]:
    indices = _indices_of(results)[rows].tolist()
    if not game.rules.picks:
        return ([_waiting(game, index)] for index in indices)
    paths = [result.taken[rows] for result in results.values() if result.taken is not None]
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
        episodes.step(np.where(now.any(1), FIRST_PATCH + now.argmax(1), COMMIT))
        steps.append(episodes.probs()[:, : game.rules.classes])
    each = zip(np.stack(steps, 1), map(path_of, taken), strict=True)
    prices = game.rules.units.prices
    return [
        _Track(values[: len(path) + 1], path, [0, *prices[path].cumsum().tolist()])
        for values, path in each
    ]


def _stakes(rules: Rules, label: int, paid: list[float]) -> dict[float, list[float]]:
    """At each price paid: the pay of the right answer, and the least and most of a wrong one."""
    answers = np.arange(2 if rules.reward.answers_top else rules.classes)
    pays = np.broadcast_to(
        rules.pay(label, answers, np.array(paid)[:, None]), (len(paid), len(answers))
    )
    wrong = np.delete(pays, label, 1)
    each = zip(paid, pays[:, label], wrong.min(1), wrong.max(1), strict=True)
    return {seen: [float(f"{pay:.6g}") for pay in own] for seen, *own in each}


def _channels(game: Game) -> list[str]:
    count = game.kind.shape[0] if game.kind.is_temporal else 0
    return (game.dataset.channels or [f"channel {i + 1}" for i in range(count)])[:MOST_CHANNELS]


def _lane(values: np.ndarray) -> Json:
    """One channel as bytes, of which 255 is a gap. A long one keeps each stretch's two extremes."""
    if len(values) > MOST_POINTS:
        starts = np.linspace(0, len(values), MOST_POINTS // 2, endpoint=False).astype(int)
        values = np.c_[np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)].ravel()
    low, high = np.nan_to_num([np.fmin.reduce(values), np.fmax.reduce(values)]).tolist()
    heights = np.nan_to_num(
        np.rint(254 * ((values.astype(float) - low) / (high - low or 1))), nan=255
    )
    packed = base64.b64encode(heights.astype(np.uint8).tobytes()).decode()
    return {"low": f"{low:.3g}", "high": f"{high:.3g}", "heights": packed}


def _values(game: Game, index: int, bought: set[int]) -> list[str]:
    """The text of each unit of a table. What no policy bought stays off the page."""
    units = game.rules.units
    texts = game.kind.texts(game.examples[index])
    values = [""] * len(units.names)
    for unit in bought if values else ():
        text = ", ".join(texts[cell][1] for cell in units.place(unit))
        values[unit] = textwrap.shorten(text, MOST_LETTERS, placeholder="…")
    return values


def _widest(results: Mapping[str, Result]) -> dict[str, list[int]]:
    """For each two policies, the example with their widest gap in each class, or -1 if none."""
    labels = next(iter(results.values())).labels
    found = {}
    members = [np.flatnonzero(labels == label) for label in range(labels.max() + 1)]
    for (one, first), (other, second) in combinations(enumerate(results.values()), 2):
        gaps = np.abs(first.rewards - second.rewards)
        found[f"{one},{other}"] = [
            int(each[gaps[each].argmax()]) if gaps[each].any() else -1 for each in members
        ]
    return found


def _by_interest(results: Mapping[str, Result]) -> Iterator[int]:
    """The classes take turns, with each policy's first mistake and each two's widest gap first."""
    labels = next(iter(results.values())).labels
    widest = _widest(results).values()
    kinds = [~result.correct for result in results.values()]
    kinds += [*map(_overrules, results.values()), np.ones(len(labels), bool)]
    firsts = []
    others = []
    for label in np.unique(labels).tolist():
        queues = [np.flatnonzero(kind & (labels == label)).tolist() for kind in kinds]
        gaps = [each[label] for each in widest if each[label] >= 0]
        firsts.append(list(dict.fromkeys([*(queue[0] for queue in queues if queue), *gaps])))
        others.append(_in_turn(queues))
    by_gap = [
        np.argsort(-np.abs(first.rewards - second.rewards), kind="stable")[:WIDEST]
        for first, second in combinations(results.values(), 2)
    ]
    return _in_turn([chain(_in_turn(firsts), _in_turn([_in_turn(others), _in_turn(by_gap)]))])


def _in_turn(queues: Iterable[Iterable[int]]) -> Iterator[int]:
    """The first of each queue, then the second of each, and so on, with no repeats."""
    taken = set()
    for turn in zip_longest(*queues):
        for index in turn:
            if index is not None and index not in taken:
                taken.add(index)
                yield int(index)


def _episode(
    game: Game, results: Mapping[str, Result], row: int, tracks: list[_Track], stride: int
) -> Json:
    index = _indices_of(results).item(row)
    bought = {unit for track in tracks for unit in track.path or ()}
    label = int(game.labels[index])
    peaks = np.concatenate([track.probabilities for track in tracks]).max(0)
    peaks[[result.predictions[row] for result in results.values()]] = 2
    peaks[label] = 3
    shown = np.sort(np.argsort(-peaks, kind="stable")[:MOST_CLASSES])

    def packed(track: _Track) -> Json:
        as_bytes = np.rint(255 * track.probabilities[::stride, shown]).astype(np.uint8)
        paid = np.array(track.revealed or game.rules.revealed)
        answers = game.rules.answer(track.probabilities, paid)
        changes = np.flatnonzero(np.diff(answers, prepend=-1))
        return {
            "answers": np.c_[changes, answers[changes]].tolist(),  # from each of these steps on
            "probabilities": base64.b64encode(as_bytes.tobytes()).decode(),
            "path": track.path,
            "revealed": track.revealed,
        }

    example = game.examples[index]
    if game.rules.units.names:  # or its picture would tell which other values are missing
        example = np.where(np.isin(game.rules.units.of_cell, list(bought)), example, 0)
    picture = Image.fromarray(game.kind.picture(example))
    png = io.BytesIO()
    picture.thumbnail((MOST_SIDE // (1 + game.kind.is_temporal),) * 2)
    picture.save(png, "png")
    return {
        "index": index,
        "row": row,
        "label": label,
        "picture": data_url(png.getvalue()),
        "values": _values(game, index, bought),
        "lanes": [_lane(each) for each in game.examples[index][: len(_channels(game))]],
        "shown": shown.tolist(),
        "tracks": list(map(packed, tracks)),
        "stops": [
            [r.revealed.item(row), int(r.predictions[row]), r.rewards.item(row)]
            for r in results.values()
        ],
    }
