"""Take the unit with the most expected information for its price.

The expectation is amortised, as in DIME (Gadgil, Covert and Lee, 2024): a network regresses, for
each unit, the divergence between the probabilities after and before seeing it.
"""

from dataclasses import dataclass

import numpy as np

from revealgym._support.formats import Json
from revealgym._support.progress import progress_bar
from revealgym.actions import FIRST_PATCH
from revealgym.errors import RevealError, check_integer
from revealgym.game import Game
from revealgym.observations import free_units_of
from revealgym.policies.base import Method
from revealgym.policies.interfaces import Interface
from revealgym.policies.methods.calls import picking_classifier, shared_calls
from revealgym.policies.methods.looking import Looker, for_the_price
from revealgym.policies.methods.network import SAMPLE, NetworkPolicy, Standardiser, from_layers
from revealgym.spec import GameSpec

WIDTH = 128
LEARNING_RATE = 4e-3
QUICK_UPDATES = 6000
SLOW_UPDATES = 1000
QUICK_EPISODES, SLOW_EPISODES = 1024, 256  # side by side; each update reads one step of each
LARGE_PROBLEM, FEWEST_UPDATES = 240_000, 300  # examples × units that get all the updates
EXPLORATION = (0.6, 0.1)  # the chance of a random unit, at the start and at the end
SETTLED, RESTART_CHANCE = 0.95, 0.05  # episodes start again where a policy would have stopped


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
    """

    weights: list[np.ndarray]
    biases: list[np.ndarray]
    trained_on: Json | None = None
    kind = "greedy"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._network = NetworkPolicy(self.weights, self.biases, "relu")

    def check(self, game: GameSpec, given: Interface | None = None) -> None:
        super().check(game)
        outputs = self.weights[-1].shape[2]
        if outputs != game.rules.picks:
            raise RevealError(
                f"the policy ranks {outputs} units, and the game has {game.rules.picks}"
            )

    def appeal(self, observations: np.ndarray) -> np.ndarray:
        return for_the_price(self._network.outputs(observations), self.rules)


def fit_greedy(
    game: Game,
    limit: int | None = None,
    *,
    updates: int | None = None,
    seed: int = 0,
    max_calls: int | None = None,
) -> Greedy:
    """Learn the information of each unit along the policy's own paths, and tune its threshold.

    Args:
        game: A game of patches or columns, on the split to fit on.
        limit: Use only this many examples. By default, all of the split.
        updates: The number of gradient steps. By default 300 to 6,000, by the size of the problem.
        seed: Seeds the weights and the episodes.
        max_calls: Caps the examples that the classifier reads. By default, large examples
            get fewer.

    Returns:
        The fitted policy.
    """
    from revealgym._support.devices import for_training  # torch is slow to import

    with for_training():
        return _fit(game, limit, updates, seed, max_calls)


def _fit(
    game: Game, limit: int | None, updates: int | None, seed: int, max_calls: int | None
) -> Greedy:
    import torch
    from scipy.special import rel_entr
    from torch import nn

    from revealgym._support.devices import seeded

    rules = game.rules
    count = game.count(limit)
    quick = picking_classifier(game).is_quick
    width, usual_updates = _schedule(count, rules.picks, quick)
    updates = check_integer("updates", updates or usual_updates, 1)
    random = np.random.default_rng(seed)
    rows = game.sample(limit)
    sampled = min(SAMPLE, len(game))
    usual = width * updates + sampled * (rules.picks + 1)
    calls, tuning = shared_calls(game, limit, usual, max_calls)
    if calls < usual:  # fewer episodes side by side, and then fewer updates
        sampled = int(np.clip(calls // 8 // (rules.picks + 1), 1, sampled))
        calls -= sampled * (rules.picks + 1) + 1
        width = int(np.clip(calls // updates, min(16, calls), width))
        updates = min(updates, calls // width)
    episodes = game.episodes_on(rows[random.integers(count, size=width)])
    settled = SETTLED
    if game.kind.has_names:  # a common class must not be settled from the start
        prior = rules.weighed(episodes.probs()[0, : rules.classes])
        settled = max(SETTLED, 1 - (1 - prior.max()) / 20)
    standardiser = Standardiser.of_game(game, risk=False, sample=sampled)
    with seeded(seed):
        sizes = [(game.observation_size, WIDTH), (WIDTH, WIDTH), (WIDTH, rules.picks)]
        first, second, last = layers = [nn.Linear(*size, dtype=torch.float32) for size in sizes]
    network = nn.Sequential(first, nn.ReLU(), second, nn.ReLU(), last)
    optimiser = torch.optim.Adam(network.parameters(), LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, updates)

    for exploration in progress_bar("greedy", np.linspace(*EXPLORATION, updates)):
        before = episodes.probs()
        gains = network(torch.from_numpy(standardiser.apply(before)))
        appeal = for_the_price(gains.detach().numpy(), rules)
        explores = random.random(episodes.count) < exploration
        appeal[explores] = random.random(appeal[explores].shape)
        units = np.where(free_units_of(before, rules), appeal, -np.inf).argmax(1)
        episodes.step(FIRST_PATCH + units)
        after = episodes.probs()

        now, then = (rules.weighed(each[:, : rules.classes]) for each in (after, before))
        gained = rel_entr(now, then + 1e-6).sum(1)
        predicted = gains.gather(1, torch.from_numpy(units)[:, None])[:, 0]
        optimiser.zero_grad()
        nn.functional.mse_loss(predicted, torch.from_numpy(gained)).backward()
        optimiser.step()
        schedule.step()
        done = (now.max(1) > settled) | (random.random(episodes.count) < RESTART_CHANCE)
        slots = np.flatnonzero(done | episodes.state.ended)
        episodes.start(slots, rows[random.integers(count, size=len(slots))])

    trained = standardiser.fold_into(
        from_layers([(each.weight, each.bias) for each in layers], "relu", "greedy")
    )
    return Greedy(trained.weights, trained.biases, game.provenance).with_best_stop(
        game, limit, tuning
    )


def _schedule(examples: int, units: int, is_quick: bool) -> tuple[int, int]:
    """The episodes side by side, and the updates. A small problem is learnt sooner."""
    width, updates = (QUICK_EPISODES, QUICK_UPDATES) if is_quick else (SLOW_EPISODES, SLOW_UPDATES)
    steps = QUICK_EPISODES * QUICK_UPDATES * min(examples * units / LARGE_PROBLEM, 1) ** 1.25
    if steps >= width * updates:
        return width, updates
    width = int(np.clip(steps // updates, SLOW_EPISODES, width))
    return width, int(max(steps // width, FEWEST_UPDATES))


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
