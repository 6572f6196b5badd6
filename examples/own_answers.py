"""An agent that reads the raw rows, and learns what to answer and when, together.

An LSTM has one head for the class and one for stopping. It is trained on the expected reward under
its own chances of stopping, as in ELECTS (Rußwurm and others, 2023). That takes about 8 minutes on
one core, and needs the full FashionMNIST.
"""

import argparse
import time

import numpy as np
import torch
from torch import nn

import revealgym as rg

GAME = {"agent_answers": True, "observation": "input"}
ROWS = 12  # it answers by then at the latest, which halves the time to train
WIDTH, BATCH, LEARNING_RATE = 192, 128, 6e-3


class Reader(nn.Module):
    def __init__(self):
        super().__init__()
        self.near = nn.Sequential(nn.Conv2d(1, 8, (2, 5), (1, 2), (0, 2)), nn.ReLU())
        self.row = nn.Sequential(nn.Linear(8 * 14, 128), nn.LayerNorm(128), nn.ReLU())
        self.memory = nn.LSTM(128, WIDTH, batch_first=True)
        self.answer = nn.Sequential(nn.Dropout(0.1), nn.Linear(WIDTH, 10))
        self.stop = nn.Linear(WIDTH, 1)
        nn.init.constant_(self.stop.bias, -2)  # start by waiting

    def forward(self, rows):
        """After each row: the logits of the classes, and the logit of stopping."""
        pixels = nn.functional.pad((rows / 255).sqrt(), (0, 0, 1, 0))  # each row with the one above
        features = self.near(pixels[:, None]).transpose(1, 2).flatten(2)
        states, _ = self.memory(self.row(features))
        return self.answer(states), self.stop(states)[..., 0]


def loss_of(logits, stop_logits, labels, pay):
    """Cross-entropy at every row, minus the expected reward. `pay` is that of a right answer."""
    log_right = logits.log_softmax(2)[torch.arange(len(labels)), :, labels]
    stops = stop_logits[:, :-1].sigmoid()
    gets_there = nn.functional.pad((1 - stops).cumprod(1), (1, 0), value=1)
    stops_there = gets_there * nn.functional.pad(stops, (0, 1), value=1)
    # The answer is the likeliest class, which a sharper softmax stands in for.
    right = (3 * logits).softmax(2)[torch.arange(len(labels)), :, labels]
    expected_reward = (stops_there * right * pay).sum(1)
    return -log_right.mean() - 2 * expected_reward.mean()


def varied(images):
    """A little brighter or darker, and sometimes moved sideways by a pixel."""
    gains = (0.15 * torch.randn(len(images), 1, 1)).exp()
    moves = torch.randint(8, (len(images), 1, 1))
    images = torch.where(moves == 0, images.roll(1, 2), images)
    images = torch.where(moves == 1, images.roll(-1, 2), images)
    return (gains * images).clamp(max=255)


def trained(game, epochs):
    images = torch.tensor(game.examples[:, :ROWS])
    labels = torch.tensor(game.labels)
    pay = torch.tensor(game.rules.pay(0, 0, game.rules.revealed[1 : ROWS + 1]) / 784)
    network = Reader()
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.15, fused=True)
    updates = epochs * -(-len(labels) // BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, updates, pct_start=0.1)
    for _ in range(epochs):
        for batch in torch.randperm(len(labels)).split(BATCH):
            optimiser.zero_grad()
            loss_of(*network(varied(images[batch])), labels[batch], pay).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1)
            optimiser.step()
            schedule.step()
    return network.eval()


def as_agent(network, rules):
    @torch.no_grad()
    def act(observations):
        shown = int((observations["mask"][:, 0, :, 0] == 0).sum(1).max())  # by those still playing
        if not shown:
            return np.full(len(observations["mask"]), rg.WAIT)
        logits, stop_logits = network(torch.tensor(observations["image"][:, 0, :shown]))
        stops = (stop_logits[:, -1] > 0) | (shown >= ROWS)
        return torch.where(stops, rules.first_answer + logits[:, -1].argmax(1), rg.WAIT).numpy()

    return act


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=26)
    parser.add_argument("--splits", nargs="+", default=["val", "test"], help="the last is saved")
    parser.add_argument("--out", default="out/own-answers")
    flags = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # an LSTM's tiny gradients are otherwise very slow

    game = rg.make_game("RowReveal-v0", split="fit", **GAME)
    started = time.process_time()
    agent = as_agent(trained(game, flags.epochs), game.rules)
    print(f"trained for {time.process_time() - started:.0f} s")
    torch.set_flush_denormal(False)
    baselines = ["fixed-k", "confidence-threshold", "ppo"]
    for split in flags.splits:
        run = rg.benchmark(game, {"own-answers": agent}, baselines=baselines, split=split)
        print(f"{split}: reward {run.table.loc['own-answers', 'mean_reward']:.1f}")
    run.save(flags.out)
