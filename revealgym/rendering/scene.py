"""What a frame shows, whichever way it is drawn."""

from dataclasses import dataclass

import numpy as np

from revealgym.data import TraceDataset
from revealgym.game import Game
from revealgym.observations import probabilities_of
from revealgym.rules import predict

MOST_CLASSES = 10


@dataclass(frozen=True)
class Scene:
    picture: np.ndarray  # uint8 (H, W, 3)
    visible: np.ndarray  # bool (H, W)
    bars: list[tuple[str, float, bool]]  # class name, probability, whether it is the top class
    progress: str
    verdict: str


def scene_at(game: Game, index: int, step: int, ended: bool) -> Scene:
    rules, names = game.rules, [printable(name) for name in game.dataset.classes]
    probabilities = probabilities_of(game.traces([index])[0, step])
    top, label = predict(probabilities), game.labels[index]
    shown = np.sort(np.argsort(-probabilities, kind="stable")[:MOST_CLASSES])
    if not ended:
        verdict = f"at stake: {rules.reward(True, step)}"
    elif top == label:
        verdict = f"{names[top]}: right, reward {rules.reward(True, step)}"
    else:
        verdict = f"{names[top]}: wrong (truth: {names[label]}), reward 0"
    picture, visible = picture_of(game, index), rules.visible(step)
    return Scene(
        picture=np.broadcast_to(np.atleast_3d(picture), (*picture.shape[:2], 3)),
        visible=np.broadcast_to(visible, (rules.height, picture.shape[1])),
        bars=[(names[i], float(probabilities[i]), bool(i == top)) for i in shown],
        progress=f"{rules.revealed[step]} of {rules.pixels} pixels",
        verdict=verdict,
    )


def picture_of(game: Game, index: int) -> np.ndarray:
    """The image. Precomputed traces have none, so they show a row of probabilities a step."""
    if isinstance(game.dataset, TraceDataset):
        return np.rint(255 * game.images[index, 1:]).astype(np.uint8)
    return game.images[index]


def printable(name: str) -> str:
    """A user's name without the control characters that a terminal would obey."""
    return "".join(letter if letter.isprintable() else "?" for letter in name)
