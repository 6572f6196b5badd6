"""Learn what each unit would tell, along the paths that those very estimates choose.

Both ways return the layers, and the calls of the classifier that are left to tune a threshold.
"""

from collections.abc import Callable

import numpy as np
import torch
from scipy.special import rel_entr
from torch import Tensor, nn

from revealgym._support.devices import for_training, seeded
from revealgym._support.progress import progress_bar
from revealgym.actions import FIRST_PATCH
from revealgym.classifiers.gains import gain_loss
from revealgym.classifiers.tables.trunk import Layers, Trunk
from revealgym.episodes import Episodes
from revealgym.game import Game
from revealgym.observations import free_units_of
from revealgym.policies.methods.calls import picking_classifier, shared_calls
from revealgym.policies.methods.looking import for_the_price, tuning_walks
from revealgym.policies.methods.network import SAMPLE, Standardiser, from_layers
from revealgym.policies.methods.values import values_in

WIDTH = 128
LEARNING_RATE = 4e-3
QUICK_UPDATES = 6000
SLOW_UPDATES = 1000
QUICK_EPISODES, SLOW_EPISODES = 1024, 256  # side by side; each update reads one step of each
LARGE_PROBLEM, FEWEST_UPDATES = 240_000, 300  # examples × units that get all the updates
EXPLORATION = (0.6, 0.1)  # the chance of a random unit, at the start and at the end
SETTLED, RESTART_CHANCE = 0.95, 0.05  # episodes start again where a policy would have stopped
ADAPTING_RATE = 2e-3


@for_training()
def from_observations(
    game: Game, limit: int | None, updates: int | None, seed: int, max_calls: int | None
) -> tuple[Layers, int]:
    """A new network, which regresses the divergence on the game's own observations."""
    rules = game.rules
    quick = picking_classifier(game).is_quick
    width, usual_updates = _schedule(game.count(limit), rules.picks, quick)
    updates = updates or usual_updates
    sampled = min(SAMPLE, len(game))
    usual = width * updates + sampled * (rules.picks + 1)
    calls, tuning = shared_calls(game, limit, usual, max_calls, tuning_walks(rules))
    if calls < usual:  # fewer episodes side by side, and then fewer updates
        sampled = int(np.clip(calls // 8 // (rules.picks + 1), 1, sampled))
        calls -= sampled * (rules.picks + 1) + 1
        width = int(np.clip(calls // updates, min(16, calls), width))
        updates = min(updates, calls // width)
    standardiser = Standardiser.of_game(game, risk=False, sample=sampled)
    with seeded(seed):
        sizes = [(game.observation_size, WIDTH), (WIDTH, WIDTH), (WIDTH, rules.picks)]
        first, second, last = layers = [nn.Linear(*size, dtype=torch.float32) for size in sizes]
    network = nn.Sequential(first, nn.ReLU(), second, nn.ReLU(), last)

    def predict(episodes: Episodes) -> Tensor:
        return network(torch.from_numpy(standardiser.apply(episodes.probs())))

    def loss(predicted: Tensor, before: np.ndarray, after: np.ndarray) -> Tensor:
        gained = rel_entr(after, before + 1e-6).sum(1)
        return nn.functional.mse_loss(predicted, torch.from_numpy(gained))

    optimiser = torch.optim.Adam(network.parameters(), LEARNING_RATE)
    _learn(game, game.sample(limit), width, updates, seed, optimiser, predict, loss)
    pairs = [(each.weight, each.bias) for each in layers]
    trained = standardiser.fold_into(from_layers(pairs, "relu", "greedy"))
    return list(zip(trained.weights, trained.biases, strict=True)), tuning


@for_training()
def adapted(
    layers: Layers,
    trunk: Trunk,
    game: Game,
    limit: int | None,
    updates: int | None,
    seed: int,
    max_calls: int | None,
) -> tuple[Layers, int]:
    """The head of `set`, which knows no costs. If mistakes cost unequally, it learns on."""
    updates = updates or (0 if game.rules.reward.answers_top else FEWEST_UPDATES)
    walks = tuning_walks(game.rules)
    calls, tuning = shared_calls(game, limit, updates * SLOW_EPISODES, max_calls, walks)
    updates = min(updates, calls // SLOW_EPISODES)
    if not updates:
        return layers, tuning
    head = [[torch.tensor(each, requires_grad=True) for each in layer] for layer in layers]
    (hidden, hidden_bias), (output, output_bias) = head

    def predict(episodes: Episodes) -> Tensor:
        features = trunk.features(*values_in(episodes.observe(view="input")))
        values = torch.baddbmm(hidden_bias, torch.from_numpy(features), hidden).relu()
        return torch.baddbmm(output_bias, values, output).mean(0).exp()

    def loss(predicted: Tensor, before: np.ndarray, after: np.ndarray) -> Tensor:
        logs = (torch.from_numpy(np.log(each + 1e-6)) for each in (before, after))
        return gain_loss((predicted + 1e-12).log(), *logs).mean()

    optimiser = torch.optim.Adam([*head[0], *head[1]], ADAPTING_RATE)
    _learn(game, game.sample(limit), SLOW_EPISODES, updates, seed, optimiser, predict, loss)
    return [(weight.detach().numpy(), bias.detach().numpy()) for weight, bias in head], tuning


def _learn(
    game: Game,
    rows: np.ndarray,
    width: int,
    updates: int,
    seed: int,
    optimiser: torch.optim.Optimizer,
    predict: Callable[[Episodes], Tensor],
    loss: Callable[[Tensor, np.ndarray, np.ndarray], Tensor],
) -> None:
    """`loss` compares a predicted gain with the weighed probabilities before and after a step."""
    rules = game.rules
    random = np.random.default_rng(seed)
    episodes = game.episodes_on(rows[random.integers(len(rows), size=width)])
    settled = SETTLED
    if game.kind.has_names:  # a common class must not be settled from the start
        prior = rules.weighed(episodes.probs()[0, : rules.classes])
        settled = max(SETTLED, 1 - (1 - prior.max()) / 20)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, updates)
    for exploration in progress_bar("greedy", np.linspace(*EXPLORATION, updates)):
        observations = episodes.probs()
        gains = predict(episodes)
        appeal = for_the_price(gains.detach().numpy(), rules)
        explores = random.random(width) < exploration
        appeal[explores] = random.random(appeal[explores].shape)
        units = np.where(free_units_of(observations, rules), appeal, -np.inf).argmax(1)
        episodes.step(FIRST_PATCH + units)

        before = rules.weighed(observations[:, : rules.classes])
        after = rules.weighed(episodes.probs()[:, : rules.classes])
        predicted = gains.gather(1, torch.from_numpy(units)[:, None])[:, 0]
        optimiser.zero_grad()
        loss(predicted, before, after).backward()
        optimiser.step()
        schedule.step()
        done = (after.max(1) > settled) | (random.random(width) < RESTART_CHANCE)
        slots = np.flatnonzero(done | episodes.state.ended)
        episodes.start(slots, rows[random.integers(len(rows), size=len(slots))])


def _schedule(examples: int, units: int, is_quick: bool) -> tuple[int, int]:
    """The episodes side by side, and the updates. A small problem is learnt sooner."""
    width, updates = (QUICK_EPISODES, QUICK_UPDATES) if is_quick else (SLOW_EPISODES, SLOW_UPDATES)
    steps = QUICK_EPISODES * QUICK_UPDATES * min(examples * units / LARGE_PROBLEM, 1) ** 1.25
    if steps >= width * updates:
        return width, updates
    width = int(np.clip(steps // updates, SLOW_EPISODES, width))
    return width, int(max(steps // width, FEWEST_UPDATES))
