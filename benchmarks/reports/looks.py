"""Maps of where each policy looks, by class."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from revealgym.benchmarks.reports.style import class_titles, shortened, to_png
from revealgym.benchmarks.reports.tables import Cell, TextTable
from revealgym.game import Game
from revealgym.policies.playing import Result

MOST_CLASSES = 12

Maps = dict[str, np.ndarray]  # by policy: (classes, rows, columns)


def shares_taken(game: Game, results: Mapping[str, Result]) -> Maps:
    """Policies that only follow the game's order look alike, so the best stands for them all."""
    units = game.rules.units
    maps = {}
    followers = []
    for name, result in results.items():
        if result.taken is not None:
            shown = result.taken > 0
            classes = range(min(game.rules.classes, MOST_CLASSES))
            members = np.array([result.labels == label for label in classes], float)
            shares = members @ shown / np.maximum(members.sum(1, keepdims=True), 1)
            maps[name] = shares.reshape(-1, *units.grid)
            if (result.taken == shown * (units.order.argsort() + 1)).all():
                followers.append(name)
    followers.sort(key=lambda name: -results[name].mean_reward)
    return {name: shares for name, shares in maps.items() if name not in followers[1:]}


def looks_png(game: Game, results: Mapping[str, Result]) -> bytes | None:
    maps = shares_taken(game, results) if game.rules.units.side else {}
    size = (11, 0.5 + 0.95 * len(maps))
    return to_png(_draw, maps, game, size=size) if maps else None


def bought_table(game: Game, results: Mapping[str, Result]) -> TextTable | None:
    """Each unit's price, and the share of rows in which each policy that chooses bought it."""
    units = game.rules.units
    if not units.names:
        return None
    taken = {name: results[name].taken for name in shares_taken(game, results)}
    shares = np.array([(each > 0).mean(0) for each in taken.values() if each is not None])
    rows = [
        [name, f"{price:g}", *(Cell.of(f"{share:.0%}", share) for share in own)]
        for name, price, own in zip(units.names, units.prices, shares.T, strict=True)
    ]
    return TextTable(["column or bundle", "price", *taken], rows)


def _draw(figure: Figure, maps: Maps, game: Game) -> None:
    """The line in each panel is the outline of the class's mean image."""
    side = game.rules.units.side
    outlines = []
    for label in range(min(game.rules.classes, MOST_CLASSES)):
        members = game.examples[np.flatnonzero(game.labels == label)[:256]]
        outlines.append(np.atleast_3d(members.sum(0)).mean(2))
    panels = figure.subplots(len(maps), len(next(iter(maps.values()))), squeeze=False)
    for row, name, by_class in zip(panels, shortened(list(maps)), maps.values(), strict=True):
        for axes, shares, outline in zip(row, by_class, outlines, strict=True):
            edges = -0.5, shares.shape[1] * side - 0.5, shares.shape[0] * side - 0.5, -0.5
            image = axes.imshow(shares, cmap="viridis", vmin=0, vmax=1, extent=edges)
            if np.ptp(outline) and min(outline.shape) > 1:
                axes.contour(
                    outline, [outline.min() + 0.4 * np.ptp(outline)], colors="white", linewidths=0.8
                )
            axes.set(xticks=[], yticks=[])
        row[0].set_ylabel(name, rotation=0, ha="right", va="center")
    for axes, name in zip(panels[0], class_titles(game.dataset.classes), strict=False):
        axes.set_title(name[:12], size=9)
    figure.colorbar(image, ax=panels, label="share", fraction=0.02)
