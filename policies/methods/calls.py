"""The classifier of a game in which the agent picks, and how often a fit may call it."""

import math
import time
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from revealgym.classifiers import Classifier
from revealgym.errors import RevealError, check_integer, warn
from revealgym.game import Game

FEWEST_WALKS = 8  # through whole examples
USUAL_VALUES = 2**30  # that a user's model reads in one fit
LONG_SECONDS = 600
NO_UNIT = -1  # adds nothing to what shows
HELD_VALUES = 2**22  # probabilities at a time
MANY_UNITS, SHORTLIST, SCREENED_ROWS = 64, 20, 128


def shared_calls(
    game: Game, limit: int | None, search: int, max_calls: int | None, walks: int = 1
) -> tuple[int, int]:
    """The calls for a search and for the `walks` that tune it. Under a cap, each may take half."""
    tuning = walks * game.count(limit) * (game.rules.picks + 1)
    allowed = allowance(game, search + tuning, max_calls)
    tuning = min(tuning, max(allowed // 2, allowed - search))
    return allowed - tuning, tuning


def allowance(game: Game, wanted: int, max_calls: int | None) -> int:
    """How many examples a fit may classify. It depends on their size, and never on the clock."""
    classifier = picking_classifier(game)
    fewest = FEWEST_WALKS * game.rules.picks
    if max_calls is not None:
        return min(wanted, check_integer("max_calls", max_calls, fewest))
    if classifier.is_quick:
        return wanted
    calls = min(wanted, max(USUAL_VALUES // math.prod(game.kind.shape), fewest))
    seconds = calls * _seconds_per_call(classifier, game)
    if seconds > LONG_SECONDS:
        warn(
            f"the classifier {classifier.identity.name} is slow, so the {calls:,} calls of this "
            f"fit take about {seconds / 60:,.0f} minutes: give max_calls for a rougher fit"
        )
    return calls


def _seconds_per_call(classifier: Classifier, game: Game) -> float:
    seconds = 0.0
    count = 2
    while count <= 256 and seconds < 0.5:  # small batches would overrate the cost of a call
        count = 2 * count
        examples = game.inputs[np.arange(count) % len(game)]
        started = time.perf_counter()
        classifier.classify(examples, np.ones((count, *game.kind.cells), bool))
        seconds = time.perf_counter() - started
    return seconds / count


def picking_classifier(game: Game) -> Classifier:
    """The classifier of a game in which the agent picks. Any other game is refused."""
    if not (game.rules.picks and isinstance(game.split_classifier, Classifier)):
        raise RevealError(
            f"this policy chooses patches or columns, and {game.env_id} has none: use "
            "PatchReveal-v0 or TableReveal-v0"
        )
    return game.split_classifier


def with_each_unit(
    game: Game, rows: np.ndarray, taken: Sequence[int], units: Sequence[int]
) -> Iterator[np.ndarray]:
    """For each of `units`, the probabilities (rows, K) once it shows beside the `taken` ones."""
    classifier = picking_classifier(game)
    of_cell = game.rules.units.of_cell
    examples = game.inputs[rows]
    shown = np.isin(of_cell, taken)
    size = max(HELD_VALUES // (len(rows) * game.rules.classes), 1)
    for start in range(0, len(units), size):
        additions = np.equal.outer(units[start : start + size], of_cell)
        yield from classifier.classify_with_each(examples, shown, additions)


def shortlist(
    units: list[int], rows: np.ndarray, merit: Callable[[np.ndarray], np.ndarray]
) -> list[int]:
    """Of many units, those that do best on a few of the rows. Only they are then tried on all."""
    if len(units) <= MANY_UNITS or len(rows) <= 2 * SCREENED_ROWS:
        return units
    few = rows[np.linspace(0, len(rows) - 1, SCREENED_ROWS).astype(int)]
    return [units[place] for place in np.sort((-merit(few)).argsort(kind="stable")[:SHORTLIST])]
