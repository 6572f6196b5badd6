"""`train_agent` keeps to its budget, learns from a small one, and survives faults."""

from pathlib import Path
from unittest import mock

import pytest

from revealgym.benchmarks import evaluate
from revealgym.benchmarks.cli import main
from revealgym.errors import RevealWarning
from revealgym.game import make_game
from revealgym.policies import load_policy
from revealgym.policies.agents import AgentConfig, train_agent
from revealgym.policies.curves import read_curve

SERIES = "SeriesReveal-v0"

ROWS, TABLE = "RowReveal-v0", "TableReveal-v0"
TRAIN = f"train-agent --env {TABLE} --dataset diagnosis-0-3x3 --total-steps 256 --evaluations 1"


def test_train_agent_finishes_after_a_fault_at_its_last_file():
    full = mock.patch("revealgym.benchmarks.cli.training.to_png", side_effect=OSError("full"))
    with full, pytest.raises(SystemExit, match="full"):
        main(TRAIN.split())
    main(TRAIN.split())
    assert Path("out/agent/curve.png").exists()
    with pytest.raises(SystemExit, match="already holds an agent"):
        main(TRAIN.split())


def test_a_damaged_checkpoint_is_named_as_the_cause():
    Path("out/agent").mkdir(parents=True)
    for name in "checkpoint", "agent":
        Path(f"out/agent/{name}.safetensors").write_text("cut short")
    with pytest.raises(SystemExit, match=r"checkpoint\.safetensors as a checkpoint"):
        main(TRAIN.split())


@pytest.mark.slow
def test_twenty_thousand_steps_on_rows_earn_over_500():
    game = make_game(ROWS)
    agent = train_agent("agent", game, AgentConfig(total_steps=20_000), report=len)
    assert evaluate(agent, game, "val").mean_reward > 500


@pytest.mark.parametrize(("algo", "budget"), [("ppo", 1000), ("ppo", 20_000), ("dqn", 100)])
@pytest.mark.slow
def test_a_budget_of_steps_is_kept(algo, budget):
    train_agent(
        "a", make_game(SERIES, steps=128), AgentConfig(algo, total_steps=budget, evaluations=1)
    )
    assert 0.75 * budget < read_curve(Path("a"))[-1].steps <= budget


def test_an_unfinished_agent_says_so():
    with pytest.warns(RevealWarning, match="unfinished"):
        load_policy(Path(__file__).parents[1] / "samples" / "checkpoint-2")
