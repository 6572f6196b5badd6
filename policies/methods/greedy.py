"""Take the unit with the most expected information for its price.

The expectation is amortised, as in DIME (Gadgil, Covert and Lee, 2024): a network predicts, for
each unit, the divergence between the probabilities after and before seeing it. `set` has learnt
such a head already, which reads the values that show. Behind any other classifier, a new network
learns it from the observations.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from revealgym._support.formats import Json
from revealgym.classifiers.tables.network import SetNetworks
from revealgym.classifiers.tables.trunk import Trunk, through
from revealgym.errors import RevealError, check_integer
from revealgym.game import Game
from revealgym.policies.base import Method, Policy
from revealgym.policies.interfaces import Interface
from revealgym.policies.methods.calls import picking_classifier
from revealgym.policies.methods.looking import Looker, for_the_price, price_weighings
from revealgym.policies.methods.network import NetworkPolicy
from revealgym.policies.methods.values import values_in
from revealgym.spec import GameSpec, Observations, View

TRUNK = "trunk/"  # before the names of its arrays


@dataclass(eq=False)
class Greedy(Looker):
    """Reveal the unit with the most expected information for its price, until certain enough.

    Args:
        weights: As in `NetworkPolicy`, with one output for each unit.
        biases: Likewise.
        trained_on: The signature of the game that it was fitted to, which another game is checked
            against.
        threshold: It commits once its certainty reaches `threshold - slope * fraction paid`.
        slope: How far that level falls over a whole example.
        knows_costs: Whether the certainty weighs what mistakes cost, and free units come first.
            Otherwise it is the top probability.
        trunk: The lower layers of `set`. With them it reads the values that show, and its outputs
            are the logs of the gains.
        weighs_prices: Whether a unit's information is divided by its price.
    """

    weights: list[np.ndarray]
    biases: list[np.ndarray]
    trained_on: Json | None = None
    trunk: Trunk | None = field(default=None, kw_only=True)
    weighs_prices: bool = field(default=True, kw_only=True)
    kind = "greedy"

    def __post_init__(self) -> None:
        super().__post_init__()
        self.reads_images = self.trunk is not None
        if self.trunk is None:
            self._network = NetworkPolicy(self.weights, self.biases, "relu")

    def observation_in(self, game: GameSpec) -> View:
        return "probs" if self.trunk is None else "input"

    def check(self, game: GameSpec, given: Interface | None = None) -> None:
        super().check(game)
        outputs = self.weights[-1].shape[2]
        if outputs != game.rules.picks:
            raise RevealError(
                f"the policy ranks {outputs} units, and the game has {game.rules.picks}"
            )

    def appeal(self, observations: Observations) -> np.ndarray:
        gains = self._gains(observations)
        return for_the_price(gains, self.rules) if self.weighs_prices else gains

    def _gains(self, observations: Observations) -> np.ndarray:
        trunk = self.trunk
        if trunk is None:
            return self._network.outputs(observations)
        if not isinstance(observations, dict):
            raise RevealError(
                'this policy reads the values, so it needs observation="input". For one that does '
                "not, give fit_greedy reads_values=False"
            )
        values, shown = values_in(observations)
        layers = list(zip(self.weights, self.biases, strict=True))
        logs = [
            through(layers, trunk.features(values[block], shown[block])).mean(0)
            for block in trunk.blocks(len(values))
        ]
        return np.exp(np.concatenate(logs))

    def ways_in(self, game: Game) -> list[Self]:
        weighings = price_weighings(game.rules)
        return [replace(self, trained_on=game.provenance, weighs_prices=each) for each in weighings]

    def out_of_fold(self, game: GameSpec, examples: np.ndarray) -> list[tuple[Policy, np.ndarray]]:
        """A network that knows a row would choose the columns that confirm its label."""
        networks = self._networks_fitted_on(game)
        if networks is None or networks.has_whole:
            return super().out_of_fold(game, examples)
        assert self.trunk is not None
        assert isinstance(game, Game)
        stand_ins: list[tuple[Policy, np.ndarray]] = []
        folds = game.inputs[examples, -1].astype(int)
        for fold in np.unique(folds).tolist():
            own = slice(fold, fold + 1)
            weights = [each[own] for each in self.weights]
            biases = [each[own] for each in self.biases]
            one = replace(self, weights=weights, biases=biases, trunk=self.trunk.of_networks(own))
            one.reset(game.rules, len(examples))
            stand_ins.append((one, folds == fold))
        return stand_ins

    def has_seen(self, game: Game) -> bool:
        networks = self._networks_fitted_on(game)
        return super().has_seen(game) or bool(networks and networks.has_whole)

    def _networks_fitted_on(self, game: GameSpec) -> SetNetworks | None:
        """Those that its own were copied from, if they were fitted on the examples in play."""
        networks = game.classifier
        if self.trunk is None or not (isinstance(networks, SetNetworks) and isinstance(game, Game)):
            return None
        is_source = (self.trained_on or {}).get("classifier_sha256") == networks.identity.sha256
        return networks if is_source and game.split_classifier is not networks else None

    def state(self) -> tuple[Json, dict[str, np.ndarray]]:
        settings, arrays = super().state()
        del settings["trunk"]
        lower = self.trunk.arrays() if self.trunk else {}
        return settings, arrays | {TRUNK + name: each for name, each in lower.items()}

    @classmethod
    def from_state(cls, settings: Json, arrays: Mapping[str, np.ndarray]) -> Self:
        own = {name: each for name, each in arrays.items() if not name.startswith(TRUNK)}
        lower = {name.removeprefix(TRUNK): arrays[name] for name in arrays.keys() - own.keys()}
        trunk = Trunk.from_arrays(lower) if lower else None
        return super().from_state(settings | {"trunk": trunk}, own)


def fit_greedy(
    game: Game,
    limit: int | None = None,
    *,
    updates: int | None = None,
    seed: int = 0,
    max_calls: int | None = None,
    reads_values: bool = True,
) -> Greedy:
    """Learn the information of each unit along the policy's own paths, and tune its threshold.

    Under a budget, it also tries to ignore the prices, and keeps the way that earns more.

    Args:
        game: A game of patches or columns, on the split to fit on.
        limit: Use only this many examples. By default, all of the split.
        updates: The number of gradient steps. By default up to 6,000, by the size of the problem.
        seed: Seeds the weights and the episodes.
        max_calls: Caps the examples that the classifier reads. By default, large examples
            get fewer.
        reads_values: Whether, behind `set`, it reads the values that show. It then chooses far
            better, and a loop of your own must give it observation="input".

    Returns:
        The fitted policy.
    """
    from revealgym.policies.methods import gains  # torch is slow to import

    picking_classifier(game)
    updates = None if updates is None else check_integer("updates", updates, 1)
    networks = game.classifier
    chooser = networks.chooser if isinstance(networks, SetNetworks) and reads_values else None
    if chooser and np.array_equal(chooser.of_cell, game.rules.units.of_cell):
        assert isinstance(networks, SetNetworks)
        trunk = networks.for_new_rows.trunk
        layers, tuning = gains.adapted(chooser.layers, trunk, game, limit, updates, seed, max_calls)
    else:
        trunk = None
        layers, tuning = gains.from_observations(game, limit, updates, seed, max_calls)
    weights, biases = map(list, zip(*layers, strict=True))
    return Greedy(weights, biases, trunk=trunk).tuned(game, limit, tuning)


METHODS = [
    Method(
        "greedy",
        "picks the most information for the price, until a threshold",
        Greedy,
        fit_greedy,
        picks=True,
        ships=True,
    )
]
