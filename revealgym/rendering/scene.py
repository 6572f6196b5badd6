"""What a frame shows, whichever way it is drawn."""

import unicodedata
from dataclasses import dataclass

import numpy as np
from gymnasium.error import ResetNeeded

from revealgym.episodes import Episodes
from revealgym.game import Game
from revealgym.state import path_of

MOST_CLASSES = 10


@dataclass(frozen=True)
class Scene:
    picture: np.ndarray  # uint8 (H, W, 3)
    visible: np.ndarray  # bool (H, W)
    bars: list[tuple[str, float, bool]]  # class name, probability, whether it is the answer
    progress: str
    verdict: str
    side: int  # of a patch, or 0 if the game has none
    path: list[tuple[int, int]]  # the row and column of each patch, in the order taken
    lines: list[
        tuple[str, str | None]
    ]  # in place of the picture: each unit, and its values if shown


@dataclass(frozen=True)
class Moment:
    """Where one episode stands."""

    index: int
    observation: np.ndarray
    seen: float
    shown: np.ndarray
    taken: np.ndarray  # as in `State`
    ended: bool
    answer: int


def scene_in(game: Game, episodes: Episodes, slot: int = 0) -> Scene:
    if not episodes.started:
        raise ResetNeeded("call reset() before render()")
    state = episodes.state
    slots = np.array([slot])
    observation = episodes.predictions.observe(state, slots)[0]
    shown = state.shown(slots)[0]
    moment = Moment(
        state.index[slot],
        observation,
        state.seen[slot],
        shown,
        state.taken[slot],
        state.ended[slot],
        episodes.answers(slots).item(),
    )
    return scene_of(game, moment)


def scene_of(game: Game, moment: Moment) -> Scene:
    rules = game.rules
    names = [printable(name) for name in game.dataset.classes]
    probabilities = moment.observation[: rules.classes]
    seen = moment.seen
    answer = moment.answer
    label = game.labels[moment.index]
    ranked = np.lexsort((-probabilities, np.arange(rules.classes) != answer))
    shown = np.sort(ranked[:MOST_CLASSES])
    if not moment.ended:
        verdict = f"at stake: {rules.pay(answer, answer, seen):.5g}"
    else:
        outcome = "right" if answer == label else f"wrong (truth: {names[label]})"
        verdict = f"{names[answer]}: {outcome}, reward {rules.pay(label, answer, seen):.5g}"
    picture, visible = game.kind.partly(game.examples[moment.index], moment.shown)
    return Scene(
        picture=np.broadcast_to(np.atleast_3d(picture), (*picture.shape[:2], 3)),
        visible=visible,
        bars=[(names[i], float(probabilities[i]), bool(i == answer)) for i in shown],
        progress=progress_of(seen, rules.total, game.measure),
        verdict=verdict,
        side=rules.units.side,
        lines=_lines(game, moment),
        path=[divmod(unit, rules.units.grid[1]) for unit in path_of(moment.taken)],
    )


def progress_of(seen: float, total: float, measure: str) -> str:
    return f"{seen:g} of {total:g} {'paid' if measure == 'price' else measure}"


def _lines(game: Game, moment: Moment) -> list[tuple[str, str | None]]:
    units = game.rules.units
    texts = game.kind.texts(game.examples[moment.index])
    lines = []
    for unit, name in enumerate(units.names):
        cells = [texts[cell] for cell in units.place(unit)]
        values = ", ".join(value if own == name else f"{own} {value}" for own, value in cells)
        title = f"{unit + 1}. {printable(name)} ({units.prices[unit]:g})"
        lines.append((title, printable(values) if moment.taken[unit] else None))
    return lines


def printable(name: str) -> str:
    """A user's name without the control characters that a terminal would obey."""
    spaced = (" " if unicodedata.category(letter) == "Zs" else letter for letter in name)
    return "".join(letter if letter.isprintable() else "?" for letter in spaced)
