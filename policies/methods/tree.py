"""A decision tree that pays for its path. It says what to buy, and the classifier answers."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from revealgym._support.formats import Json
from revealgym._support.progress import progress_bar
from revealgym.actions import COMMIT, FIRST_PATCH
from revealgym.errors import RevealError
from revealgym.game import Game
from revealgym.kinds.column_types import LARGEST
from revealgym.kinds.tables import Tables
from revealgym.observations import free_units_of
from revealgym.policies.base import Method, Savable
from revealgym.policies.methods.calls import allowance
from revealgym.policies.playing import play
from revealgym.spec import GameSpec, Observations

LEAVES = (2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128)
DEEPEST, MOST_PLAYED = 12, 10_000  # levels; rows
MOST_ROWS, MOST_CATEGORIES = 20_000, 32  # the commonest of a column


@dataclass(eq=False)
class Tree(Savable):
    """Buy the columns on a decision tree's path. The classifier still gives the answer.

    Args:
        columns: The column that each node asks about, or −1 at a leaf.
        bounds: For each node, the lowest and the highest value that lead to its first child.
        children: For each node, the child within the bounds, outside them, and for a missing value.
        trained_on: The signature of the game that it was fitted to, which another game is checked
            against.
        reads_free: Whether it first takes every unit that is free of charge.
    """

    columns: np.ndarray
    bounds: np.ndarray
    children: np.ndarray
    trained_on: Json | None = None
    reads_free: bool = False

    kind = "tree"
    memoryless = True

    def __post_init__(self) -> None:
        nodes = len(self.columns)
        inner = np.flatnonzero(self.columns >= 0)
        is_shaped = (self.bounds.shape, self.children.shape) == ((nodes, 2), (nodes, 3))
        if (
            not is_shaped
            or ((self.children[inner] <= inner[:, None]) | (self.children[inner] >= nodes)).any()
        ):
            raise RevealError("these arrays make no tree")

    def observation_in(self, game: GameSpec) -> str:
        return "input"

    def __call__(self, observations: Observations) -> np.ndarray:
        """It commits at a leaf, or where the budget cannot pay for the next column."""
        if not isinstance(observations, dict):
            raise RevealError('a tree reads the values, so it needs observation="input"')
        rows = np.arange(len(observations["probs"]))
        nodes = np.zeros(len(rows), np.int64)
        while True:
            columns = self.columns[nodes]
            moves = (columns >= 0) & (observations["mask"][rows, columns] == 0)
            if not moves.any():
                break
            values = observations["input"][rows, columns]
            (low, high) = self.bounds[nodes].T
            branches = np.where(
                observations["missing"][rows, columns], 2, (values < low) | (values > high)
            )
            nodes = np.where(moves, self.children[nodes, branches], nodes)
        units = self.rules.units.of_cell[columns]
        available = free_units_of(observations["probs"], self.rules)
        actions = np.where((columns >= 0) & available[rows, units], FIRST_PATCH + units, COMMIT)
        if not self.reads_free:
            return actions
        free = available & (self.rules.units.prices == 0)
        return np.where(free.any(1), FIRST_PATCH + free.argmax(1), actions)


def fit_tree(game: Game, limit: int | None = None, *, max_calls: int | None = None) -> Tree:
    """Grow scikit-learn's trees in several sizes, and keep the one that earns most.

    Args:
        game: A game of TableReveal-v0, on the split to fit on.
        limit: Use only this many examples. By default, all of the split.
        max_calls: Caps the examples that the classifier reads. By default, they take minutes at
            most.

    Returns:
        The fitted policy.
    """
    from sklearn.tree import DecisionTreeClassifier  # slow to import

    if not isinstance(game.kind, Tables) or not game.rules.picks:
        raise RevealError(f"a tree buys columns, and {game.env_id} has none: use TableReveal-v0")
    count = min(game.count(limit), MOST_ROWS)
    rules = game.rules
    indices = game.sample(count)
    rows = game.examples[indices]
    labels = game.labels[indices]
    features = [
        (c, value)
        for c, known in enumerate(game.kind.categories)
        for value in _values(rows[:, c], known)
    ]
    inputs = np.transpose([_feature(rows[:, c], value) for c, value in features]).astype(np.float32)
    levels = [np.unique(column[~np.isnan(column)]) for column in rows.T]
    stakes = rules.stakes[labels]  # expensive mistakes weigh more
    leaf = np.array([-1]), np.zeros((1, 2)), np.zeros((1, 3), np.int64)
    trees = {"none": Tree(*leaf, game.signature, reads_free=True)}
    for leaves, rule in progress_bar("trees", list(product(LEAVES, ("gini", "entropy")))):
        model = DecisionTreeClassifier(
            criterion=rule,
            max_leaf_nodes=leaves,
            min_samples_leaf=5,
            max_depth=DEEPEST,
            random_state=0,
        )
        grown = model.fit(inputs, labels, stakes / stakes.mean()).tree_
        trees[f"{leaves} {rule}"] = _as_tree(grown, features, levels, game)
    each = len(trees) * min(rules.picks, DEEPEST)  # calls for one row
    results = play(
        trees, game, max(allowance(game, min(count, MOST_PLAYED) * each, max_calls) // each, 1)
    )
    return trees[max(results, key=lambda name: results[name].mean_reward)]


def _values(column: np.ndarray, categories: tuple[str, ...]) -> list[float]:
    """What a node may ask: a category, NaN for a cut, or inf for whether the value is known."""
    values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    commonest = values[(-counts).argsort(kind="stable")[:MOST_CATEGORIES]].tolist()
    questions = commonest if categories else [np.nan]
    if np.isnan(column).any():
        questions.append(np.inf)
    return questions


def _feature(column: np.ndarray, value: float) -> np.ndarray:
    if np.isnan(value):  # as ranks, since scikit-learn merges values closer than 1e-7
        return np.where(np.isnan(column), np.nan, np.unique(column).searchsorted(column))
    return np.isnan(column) if np.isinf(value) else column != value


def _as_tree(
    grown: Any, features: list[tuple[int, float]], levels: list[np.ndarray], game: Game
) -> Tree:
    columns, values = np.array(features)[grown.feature.clip(0)].T
    is_number = np.isnan(values)
    left = grown.children_left
    right = grown.children_right
    ranges = np.tile([-LARGEST, LARGEST], (len(left), 1))
    for node in np.flatnonzero(is_number & (left >= 0) & np.isfinite(grown.threshold)):
        distinct = levels[int(columns[node])]
        ranges[node, 1] = np.interp(grown.threshold[node], np.arange(len(distinct)), distinct)
    bounds = np.where(
        is_number[:, None],
        ranges,
        np.where(np.isinf(values)[:, None], [-LARGEST, LARGEST], values[:, None]),
    )
    children = np.c_[left, right, np.where(is_number & (grown.missing_go_to_left > 0), left, right)]
    return Tree(
        np.where(left < 0, -1, columns).astype(np.int64),
        bounds,
        children,
        game.signature,
        reads_free=True,
    )


METHODS = [Method("tree", Tree, fit_tree, picks=True, by_default=lambda game: False)]
