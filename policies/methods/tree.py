"""A decision tree that pays for its path. It says what to buy, and the classifier answers."""

from dataclasses import dataclass
from functools import cache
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
from revealgym.policies.methods.looking import for_the_price
from revealgym.policies.playing import play
from revealgym.rules import Rules
from revealgym.spec import GameSpec, Observations, View

LEAVES = (2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128, 256, 512)
TRIAL_LEAVES = (4, 32)  # of the trees that compare sets of columns
SET_SIZES = (1, 2, 3, 4, 6, 8, 12, 16, 32)  # units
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

    def observation_in(self, game: GameSpec) -> View:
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

    Those trees know no prices. So it first finds which units they should choose from: all, the
    cheaper ones, or those that tell most for their price.

    Args:
        game: A game of TableReveal-v0, on the split to fit on.
        limit: Use only this many examples. By default, all of the split.
        max_calls: Caps the examples that the classifier reads. By default, large examples
            get fewer.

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
    of_feature = rules.units.of_cell[[column for column, _ in features]]

    @cache
    def grown(units: tuple[int, ...], leaves: int, criterion: str) -> tuple[Any, np.ndarray]:
        chosen = np.flatnonzero(np.isin(of_feature, units))
        model = DecisionTreeClassifier(
            criterion=criterion,
            max_leaf_nodes=leaves,
            min_samples_leaf=5,
            max_depth=DEEPEST,
            random_state=0,
        )
        return model.fit(inputs[:, chosen], labels, stakes / stakes.mean()).tree_, chosen

    def tree_on(units: np.ndarray, leaves: int, most: int, criterion: str = "entropy") -> Tree:
        """A tree grows its best leaf first, so each is the start of the one with `most` leaves."""
        nodes, chosen = grown(tuple(units), most, criterion)
        return _as_tree(nodes, leaves, [features[each] for each in chosen], levels, game)

    usable = np.unique(of_feature)
    sets = [usable]
    if np.ptp(rules.units.prices[usable]):
        gains = np.zeros(rules.picks)
        for unit in usable:
            gains[unit] = _information_in(grown((unit,), TRIAL_LEAVES[0], "entropy")[0])
        sets += _cheaper_sets(usable, gains, rules)
    sizes = list(product([n for n in LEAVES if n <= max(count // 4, 4)], ("gini", "entropy")))
    calls_per_row = (len(sets[1:]) * len(TRIAL_LEAVES) + len(sizes) + 3) * min(rules.picks, DEEPEST)
    calls = allowance(game, min(count, MOST_PLAYED) * calls_per_row, max_calls)

    def place_of_best(trees: list[Tree]) -> int:
        results = play(dict(enumerate(trees)), game, max(calls // calls_per_row, 1))
        return max(results, key=lambda place: results[place].mean_reward)

    leaf = np.array([-1]), np.zeros((1, 2)), np.zeros((1, 3), np.int64)
    trees = [Tree(*leaf, game.provenance, reads_free=True)]
    units = usable
    if len(sets) > 1:
        trials = [tree_on(each, size, TRIAL_LEAVES[-1]) for each in sets for size in TRIAL_LEAVES]
        place = place_of_best(trials)
        units = sets[place // len(TRIAL_LEAVES)]
        trees.append(trials[place])
    for leaves, criterion in progress_bar("trees", sizes):
        trees.append(tree_on(units, leaves, sizes[-1][0], criterion))
    return trees[place_of_best(trees)]


def _information_in(nodes: Any) -> float:
    """The entropy that a tree takes away."""
    entropies = nodes.impurity * nodes.weighted_n_node_samples
    return float(entropies[0] - entropies[nodes.children_left < 0].sum())


def _cheaper_sets(usable: np.ndarray, gains: np.ndarray, rules: Rules) -> list[np.ndarray]:
    prices = rules.units.prices[usable]
    ranked = usable[(-for_the_price(gains, rules)[usable]).argsort(kind="stable")]
    sets = [usable[prices <= cap] for cap in np.quantile(prices, [0.25, 0.5, 0.75, 0.9])]
    sets += [np.sort(ranked[:size]) for size in SET_SIZES]
    return list({each.tobytes(): each for each in sets if len(each) < len(usable)}.values())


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
    grown: Any, leaves: int, features: list[tuple[int, float]], levels: list[np.ndarray], game: Game
) -> Tree:
    """What a tree of scikit-learn was when it had so many leaves. Its nodes are in order of age."""
    count = 2 * leaves - 1
    is_split = grown.children_left[:count] < count
    left = np.where(is_split, grown.children_left[:count], -1)
    right = np.where(is_split, grown.children_right[:count], -1)
    cuts = grown.threshold[:count]
    columns, values = np.array(features)[np.where(left < 0, 0, grown.feature[:count])].T
    is_number = np.isnan(values)
    ranges = np.tile([-LARGEST, LARGEST], (len(left), 1))
    for node in np.flatnonzero(is_number & (left >= 0) & np.isfinite(cuts)):
        distinct = levels[int(columns[node])]
        ranges[node, 1] = np.interp(cuts[node], np.arange(len(distinct)), distinct)
    bounds = np.where(
        is_number[:, None],
        ranges,
        np.where(np.isinf(values)[:, None], [-LARGEST, LARGEST], values[:, None]),
    )
    misses_left = is_number & (grown.missing_go_to_left[:count] > 0)
    children = np.c_[left, right, np.where(misses_left, left, right)]
    return Tree(
        np.where(left < 0, -1, columns).astype(np.int64),
        bounds,
        children,
        game.provenance,
        reads_free=True,
    )


METHODS = [
    Method(
        "tree",
        "buys the columns on a decision tree's path",
        Tree,
        fit_tree,
        picks=True,
        by_default=lambda game: False,
    )
]
