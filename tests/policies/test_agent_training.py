"""`train_agent` keeps to its budget, learns from a small one, and survives faults."""

from pathlib import Path
from unittest import mock

import pytest
from toys import clinic

import revealgym as rg
from revealgym.benchmarks import evaluate
from revealgym.benchmarks.cli import main
from revealgym.errors import RevealError, RevealWarning
from revealgym.game import make_game
from revealgym.policies import load_policy
from revealgym.policies.agents import AgentConfig, train_agent
from revealgym.policies.agents.training import _with_longer_steps
from revealgym.policies.curves import read_curve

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
def test_a_budget_of_steps_is_kept(algo, budget, few):
    game = make_game(dataset=few, pixels_per_step=7)  # 112 steps, so a wait takes a stride
    train_agent("a", game, AgentConfig(algo, total_steps=budget, evaluations=1))
    assert 0.75 * budget < read_curve(Path("a"))[-1].steps <= budget


def test_an_unfinished_agent_says_so():
    with pytest.warns(RevealWarning, match="unfinished"):
        load_policy(Path(__file__).parents[1] / "samples" / "checkpoint-2")


@pytest.mark.slow
def test_an_agent_learns_to_answer_from_raw_pixels_and_can_be_deployed(digits):
    game = rg.make_game("PatchReveal-Raw-v0", dataset=digits, patch=4)
    config = AgentConfig(total_steps=150_000, entropy=0.05, gae_lambda=0.95, evaluations=1)
    agent = train_agent("agent", game, config)
    result = evaluate(agent, game, "test")
    assert result.accuracy > 0.25  # a guess gets 0.1

    rg.Stream(agent, "PatchReveal-Raw-v0", dataset=digits, patch=4).save("stream")
    stream = rg.Stream.load("stream")
    for image, answer in zip(game.on("test").examples[:20], result.predictions, strict=False):
        stream.reset()
        while stream.answer == "wait":
            stream.feed(image[stream.wanted])
        assert stream.answer == answer


def test_an_agent_that_could_only_guess_is_refused():
    with pytest.raises(RevealError, match="agent_answers=True"):
        train_agent("agent", rg.make_game("RowReveal-v0", classifier="none"))


@pytest.mark.slow
def test_under_unequal_costs_ppo_starts_from_the_best_order():
    game = rg.make_game("TableReveal-v0", reward=rg.Cost(errors={"1": 8}), **clinic())
    agent = train_agent("agent", game, AgentConfig(total_steps=256, evaluations=1))
    teacher = evaluate(rg.policies.fit_best_order(game), game)
    assert evaluate(agent, game).mean_reward == pytest.approx(teacher.mean_reward, rel=0.03)
    assert teacher.mean_revealed > 0


def test_longer_steps_are_read_from_the_traces_that_are_there(few, monkeypatch):
    game = rg.make_game(dataset=few)
    expected = game.on("train", pixels_per_step=5).traces(range(48))
    game.traces(range(48))
    monkeypatch.setattr(type(game.classifier), "trace", None)
    assert _with_longer_steps(game, 5).traces(range(48)) == pytest.approx(expected, abs=1e-4)
