"""Maps of where each policy looks, by class."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from revealgym.benchmarks.reports.style import short, to_png
from revealgym.game import Game
from revealgym.policies.playing import Result

MOST_CLASSES = 12

Maps = dict[str, np.ndarray]  # by policy: (classes, rows, columns)


def shares_taken(game: Game, results: Mapping[str, Result]) -> Maps:
    """Policies that only follow the game's order look alike, so the best stands for them all."""
    units, maps, followers = game.rules.units, {}, []
    for name, result in results.items():
        if result.taken is not None:
            shown, classes = result.taken > 0, range(min(game.rules.classes, MOST_CLASSES))
            members = np.array([result.labels == label for label in classes], float)
            shares = members @ shown / np.maximum(members.sum(1, keepdims=True), 1)
            maps[name] = shares.reshape(-1, *units.grid)
            if (result.taken == shown * (units.order.argsort() + 1)).all():
                followers.append(name)
    followers.sort(key=lambda name: -results[name].mean_reward)
    return {name: shares for name, shares in maps.items() if name not in followers[1:]}


def looks_png(game: Game, results: Mapping[str, Result]) -> bytes | None:
    maps = shares_taken(game, results)
    size = (11, 0.5 + 0.95 * len(maps))
    return to_png(_draw, maps, game.dataset.classes, size=size) if maps else None


def _draw(figure: Figure, maps: Maps, classes: list[str]) -> None:
    panels = figure.subplots(len(maps), len(next(iter(maps.values()))), squeeze=False)
    for row, (name, by_class) in zip(panels, maps.items(), strict=True):
        for axes, shares in zip(row, by_class, strict=True):
            image = axes.imshow(shares, cmap="viridis", vmin=0, vmax=1)
            axes.set(xticks=[], yticks=[])
        row[0].set_ylabel(short(name), rotation=0, ha="right", va="center")
    for axes, name in zip(panels[0], classes, strict=False):
        axes.set_title(name[:12], size=9)
    figure.colorbar(image, ax=panels, label="share", fraction=0.02)
