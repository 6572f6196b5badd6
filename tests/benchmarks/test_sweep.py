"""`sweep`: curves against a budget or the price of time, and their metrics."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, roc_auc_score
from toys import clinic

import revealgym as rg
from revealgym._support.formats import read_record
from revealgym.benchmarks import Sweep
from revealgym.benchmarks.cli import main
from revealgym.benchmarks.scoring.statistics import mean_interval
from revealgym.benchmarks.sweeping.metrics import auroc, macro_f1, stakes_of
from revealgym.benchmarks.sweeping.records import SweepRecord, figures_of
from revealgym.errors import RevealError
from revealgym.policies.spending import Spending

ROWS, TABLE = "RowReveal-v0", "TableReveal-v0"


def scored(count, classes, random):
    labels = random.choice(classes, count, p=np.arange(1, classes + 1) / sum(range(classes + 1)))
    weights = np.exp((random.normal(size=(count, classes)) + np.eye(classes)[labels]).round())
    return weights / weights.sum(1, keepdims=True), labels


@pytest.mark.parametrize("classes", [2, 4])
def test_the_metrics_are_scikit_learns_also_with_ties(classes):
    probabilities, labels = scored(300, classes, np.random.default_rng(0))
    areas = [roc_auc_score(labels == k, probabilities[:, k]) for k in range(classes)]
    assert auroc(probabilities, labels).mean() == pytest.approx(np.mean(areas))
    answers = probabilities.argmax(1)
    expected = f1_score(labels, answers, average="macro")
    assert macro_f1(answers, labels).mean() == pytest.approx(expected)


@pytest.mark.parametrize("metric", [auroc, lambda p, labels: macro_f1(p.argmax(1), labels)])
def test_their_intervals_cover_the_truth(metric):
    random = np.random.default_rng(1)
    truth = metric(*scored(100_000, 3, random)).mean()
    intervals = [mean_interval(metric(*scored(300, 3, random))) for _ in range(200)]
    assert 0.91 < np.mean([low < truth < high for low, high in intervals]) < 0.99


def test_a_baseline_spends_each_budget_and_an_own_policy_what_it_likes():
    own = {"two rows": rg.policies.FixedK(56)}
    curves = rg.sweep(ROWS, own, budgets=[168, 28, 84], split="val", limit=100)
    table = curves.table.set_index(["policy", "budget"])
    assert table.loc["fixed-k", "mean_revealed"].tolist() == [28, 84, 168]
    assert table.loc["two rows", "mean_revealed"].tolist() == [28, 56, 56]
    alone = rg.evaluate(rg.policies.FixedK(84), ROWS, "val", limit=100)
    assert table.loc[("fixed-k", 84), "accuracy"] == pytest.approx(alone.accuracy)
    assert table.loc[("fixed-k", 84), "mean_reward"] == pytest.approx(alone.mean_reward)
    means = curves.table.groupby("policy")["f1"].mean()
    assert curves.summary["f1"].to_dict() == pytest.approx(means.to_dict())
    low, high = curves.summary.loc["two rows", "accuracy_difference_ci95"]
    assert low < curves.summary.loc["two rows", "accuracy_difference"] < high < 0


def test_a_function_of_a_game_is_fitted_on_train_for_each_alpha():
    games = []

    def fit(game):
        games.append((game.split, game.rules.reward.alpha))
        return rg.policies.calibrate_fixed_k(game, 100)

    def at_once(observations):
        return np.ones(len(observations), int)

    own = {"mine": fit, "hasty": at_once}
    curves = rg.sweep(ROWS, own, alphas=[0.7, 0.3], baselines=["fixed-k"], split="val", limit=100)
    assert games == [("train", 0.3), ("train", 0.7)]
    assert curves.summary.loc["mine", "mean_reward_difference"] == 0
    assert curves.table.query("policy == 'hasty'")["auroc"].tolist() == [0.5, 0.5]


@pytest.mark.slow
def test_a_table_with_prices_keeps_to_each_budget_down_to_its_files():
    curves = rg.sweep(TABLE, {"a $_b": rg.policies.FixedK(0)}, budgets=[1, 6, 40], **clinic())
    greedy = curves.table.query("policy == 'greedy'")
    assert greedy["mean_revealed"].tolist() == [1, 6, 36]
    assert greedy["accuracy"].min() > 0.85
    assert r"{a \$\_b}" in curves.to_latex()
    assert curves.plot("auroc").axes[0].get_ylabel() == "AUROC"
    curves.save("curves")
    again = Sweep(read_record("curves/sweep.json", "sweep", SweepRecord))
    assert again.table.equals(curves.table)


@pytest.mark.slow
def test_the_command_takes_budgets_of_patches():
    flags = "--env PatchReveal-v0 --budgets 32 64 --policies best-order ppo --limit 100"
    main(f"sweep {flags}".split())
    runs = json.loads(Path("out/sweep/sweep.json").read_text())["runs"]
    assert [[row["mean_revealed"] for row in run["policies"]] for run in runs] == [
        [32] * 2,
        [64] * 2,
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"budgets": [28], "alphas": [0.5]}, "one of the two"),
        ({"budgets": []}, "budgets is empty"),
        ({"budgets": 28}, "a list of numbers"),
        ({"budgets": [5, 28]}, "the budget 5 .* allows no step, as the first takes 28"),
        ({"budgets": range(28, 10**9)}, "at most 1,000"),
        ({"budgets": [28], "deadline": 56}, "leave deadline out"),
        ({"baselines": []}, "no policy"),
        ({"limit": 1}, "all of one class"),
    ],
)
def test_a_bad_sweep_names_its_cause(arguments, cause):
    with pytest.raises(RevealError, match=cause):
        rg.sweep(ROWS, **arguments)


def test_one_walk_ends_as_each_budget_played_by_itself(few):
    own = Spending(rg.policies.shipped_policy("greedy", rg.make_game("PatchReveal-v0")))
    table = rg.sweep(
        "PatchReveal-v0", {"own": own}, budgets=[16, 20, 70], baselines=["greedy"], dataset=few
    ).table.set_index("policy")[["accuracy", "auroc", "mean_reward", "mean_revealed"]]
    assert table.loc["greedy"].to_numpy() == pytest.approx(table.loc["own"].to_numpy())
    assert table.loc["greedy", "mean_revealed"].tolist() == [16, 16, 64]


class Rounding:
    """It reads one flag, and rounds by a row's place in the batch as a matrix product does."""

    def classify(self, examples, shown):
        chance = 0.2 + 0.5 * examples[:, 0] + 1e-7 * (np.arange(len(examples)) % 3)
        return np.c_[1 - chance, chance]


def test_rows_that_showed_the_same_tie_in_the_auroc():
    random = np.random.default_rng(0)
    labels = random.random(600) < 0.3
    rows = np.c_[random.random(600) < 0.2 + 0.5 * labels, random.normal(size=600)]
    data = rg.from_table(rows[:300], labels[:300], test=(rows[300:], labels[300:]))
    curves = rg.sweep(TABLE, budgets=[1], baselines="fixed-k", dataset=data, classifier=Rounding())
    assert curves.table["auroc"][0] == pytest.approx(roc_auc_score(labels[300:], rows[300:, 0]))


@pytest.mark.slow
def test_where_prices_differ_a_baseline_plans_for_each_budget(tmp_path):
    random = np.random.default_rng(0)
    labels = random.integers(2, size=600)
    signals = {"noise": 0, "cheap": 0.8, "fair": 1.8, "dear": 6}
    frame = pd.DataFrame({name: random.normal(s * labels) for name, s in signals.items()})
    terms = {"dataset": rg.from_table(frame, labels), "prices": {"fair": 3, "dear": 8}}
    planners = ["best-order", "fixed-panel", "tree", "greedy"]
    curves = rg.sweep(TABLE, budgets=[1, 3, 8, 13], baselines=planners, **terms)
    for budget, column in (1, 1), (3, 2), (8, 3):
        alone = rg.evaluate(rg.policies.FixedPanel([column]), TABLE, **terms).accuracy
        assert curves.table.query(f"budget == {budget}")["accuracy"].tolist() == [alone] * 4
    assert "spend all that each budget allows" in curves.to_latex()

    game = rg.make_game(TABLE, deadline=8, reward=rg.Cost(0.95), **terms)
    assert rg.policies.fit_best_order(game).order[0] == 3  # though `cheap` tells more for its price
    rg.policies.save_policy(rg.policies.fit_greedy(game), tmp_path / "greedy.safetensors")
    assert rg.evaluate(tmp_path / "greedy.safetensors", game, "test").taken[:, 3].all()


@pytest.mark.parametrize(("apart", "size"), [(2, 1), (3.5, 1), (3.5, 5)])
def test_intervals_allow_for_a_rare_class(apart, size):
    groups = np.arange(200) // size
    random = np.random.default_rng(0)
    row = rg.benchmark(ROWS, baselines=["at-once"], limit=10).record.policies[0]

    def drawn(count):
        labels = np.r_[1, random.random(count - 1) < 0.015].astype(int)
        odds = 0.02 * np.exp(apart * random.normal(apart * labels) - apart**2 / 2)
        answers = (odds > 1).astype(int)
        values = {
            "auroc": auroc(np.c_[-odds, odds], labels),
            "f1": macro_f1(answers, labels),
            "accuracy": (answers == labels).astype(float),
            "mean_reward": np.zeros(count),
        }
        return {metric: each[None] for metric, each in values.items()}, labels

    truth = drawn(100_000)[0]
    samples = [drawn(200) for _ in range(60)]
    found = [
        figures_of({row.name: v}, [row], row.name, stakes_of(y, groups), groups, 0)[row.name]
        for v, y in samples
    ]
    for metric in "auroc", "f1":
        low, high = np.transpose([each[metric].ci95 for each in found])
        assert np.mean((low < truth[metric].mean()) & (truth[metric].mean() < high)) > 0.9
        assert high.max() <= 1


@pytest.mark.slow
def test_a_sweep_over_alphas_holds_the_policies_that_choose():
    curves = rg.sweep(TABLE, alphas=[0.3, 0.9], **clinic())
    assert curves.record.reference == "best-order"
    game = rg.make_game(TABLE, reward=rg.Cost(0.3), **clinic())
    alone = rg.benchmark(game, baselines=["best-order", "greedy"], split="test").table
    swept = curves.table.query("alpha == 0.3").set_index("policy").loc[alone.index[:2]]
    assert swept["mean_reward"].tolist() == pytest.approx(alone["mean_reward"][:2].tolist())


def test_a_rare_class_counts_by_the_groups_that_hold_it():
    labels = np.arange(1000) % 100 == 0
    assert stakes_of(labels, np.arange(1000)) == {"accuracy": 1, "auroc": 25, "f1": 50}
    assert stakes_of(labels, np.arange(1000) // 10) == {"accuracy": 1, "auroc": 2.5, "f1": 5}
