"""The classifier of a game in which the agent picks, and how often a fit may call it."""

import time

import numpy as np

from revealgym.classifiers import Classifier
from revealgym.errors import RevealError, check_integer, warn
from revealgym.game import Game

USUAL_SECONDS, FEWEST_WALKS = 240, 8  # of a fit; through whole examples


def shared_calls(
    game: Game, limit: int | None, search: int, max_calls: int | None
) -> tuple[int, int]:
    """The calls for a search and for tuning its threshold. Under a cap, each may take half."""
    tuning = game.count(limit) * (game.rules.picks + 1)
    allowed = allowance(game, search + tuning, max_calls)
    tuning = min(tuning, max(allowed // 2, allowed - search))
    return allowed - tuning, tuning


def allowance(game: Game, wanted: int, max_calls: int | None) -> int:
    """How many examples a fit may classify. Without a cap, a slow classifier is timed for one."""
    classifier = picking_classifier(game)
    if max_calls is not None:
        return min(wanted, check_integer("max_calls", max_calls, FEWEST_WALKS * game.rules.picks))
    if classifier.is_quick:
        return wanted
    seconds = 0.0
    count = 2
    while count <= 256 and seconds < 0.5:  # small batches would overrate the cost of a call
        examples = game.inputs[np.arange(2 * count) % len(game)]
        count = 2 * count
        started = time.perf_counter()
        classifier.classify(examples, np.ones((count, *game.kind.cells), bool))
        seconds = time.perf_counter() - started
    # A power of two, so that most runs on one machine agree.
    cap = max(2 ** int(np.log2(USUAL_SECONDS * count / seconds)), FEWEST_WALKS * game.rules.picks)
    if cap < wanted:
        warn(
            f"the classifier {classifier.identity.name} is slow, so this fit makes {cap:,} of its "
            f"usual {wanted:,} calls: give max_calls to fit better, or to repeat it exactly"
        )
    return min(cap, wanted)


def picking_classifier(game: Game) -> Classifier:
    """The classifier of a game in which the agent picks. Any other game is refused."""
    if not (game.rules.picks and isinstance(game.split_classifier, Classifier)):
        raise RevealError(
            f"this policy chooses patches or columns, and {game.env_id} has none: use "
            "PatchReveal-v0 or TableReveal-v0"
        )
    return game.split_classifier
