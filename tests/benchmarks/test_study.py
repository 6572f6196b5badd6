"""The study's parts against the harness, and the statistics by hand."""

import json
import re

import numpy as np
import pytest
from scipy import stats
from toys import by_hand

from revealgym.benchmarks import evaluate
from revealgym.benchmarks.cli import main
from revealgym.benchmarks.scoring import corruptions, statistics
from revealgym.benchmarks.study import run as study
from revealgym.benchmarks.study import (
    study_early_exit,
    study_fill,
    study_masking,
    study_noise,
    study_rows,
)
from revealgym.benchmarks.study.run import run_study
from revealgym.benchmarks.study.tables import chosen_rule
from revealgym.classifiers import load_classifier
from revealgym.classifiers.images.storage import load_network
from revealgym.classifiers.shipped import shipped_folder
from revealgym.errors import RevealError
from revealgym.game import Game
from revealgym.policies import FixedK, SlidingWindow


def test_rows_by_hand():
    rows = study_rows(Game(**by_hand()))
    assert rows["accuracy"] == [0, 0.5, 0.5]
    assert rows["reward"] == [0, 1.5, 0]
    assert rows["predicted_share"] == [[1, 0], [0.5, 0.5], [0.5, 0.5]]
    assert rows["accuracy_by_class"][1] == [None, 0.5]


def test_the_best_fill_is_chosen_on_held_out_images_and_moves_with_the_prior(few):
    keywords = {"dataset": few, "classifier": "plain"}
    found = study_fill(Game(**keywords), fills=[0, 1], priors={"bags": np.eye(10)[8]})
    assert found["fills"] == [0, found["mean"], 1]
    best, bags = found["best"], found["priors"]["bags"]

    def played(choice, split):
        policy = FixedK(28 * choice["rows"])
        return evaluate(policy, "RowReveal-v0", split, fill=choice["fill"], **keywords)

    held_out = np.mean([played(best, split).mean_reward for split in ("train", "val")])
    assert best["held_out_reward"] == pytest.approx(held_out)
    assert held_out == pytest.approx(np.max(found["held_out_reward"]), abs=0.01)
    assert best["test_reward"] == pytest.approx(played(best, "test").mean_reward)
    on_bags = played(bags, "test")
    assert bags["test_reward"] == pytest.approx(on_bags.rewards[on_bags.labels == 8].mean())
    assert bags["rows"] != best["rows"]
    pixels = found["best_pixel_count"]
    on_test = evaluate(FixedK(pixels["pixels"]), fill=best["fill"], **keywords)
    assert pixels["test_reward"] == on_test.mean_reward


@pytest.mark.slow
def test_early_exit_counts_flips_and_scores_the_plain_window(few):
    plain, *_, steadied = study_early_exit(Game(dataset=few))["remedies"]
    predictions = Game(dataset=few, split="test").traces(range(48))[..., :10].argmax(2)
    assert plain["flips_per_image"] == pytest.approx((np.diff(predictions) != 0).sum() / 48)
    assert steadied["flips_per_image"] < plain["flips_per_image"]
    assert plain["mean_reward"] == evaluate(SlidingWindow(50, 30), dataset=few).mean_reward


@pytest.mark.filterwarnings("ignore:the classifier .*near chance")
@pytest.mark.slow
def test_the_command_retrains_on_other_data(colour, tmp_path, monkeypatch):
    monkeypatch.setattr("revealgym.classifiers.recipes.LEAST_UPDATES", 1)
    images, labels = colour.split("fit")
    np.savez(tmp_path / "colour.npz", x=images, y=labels)
    flags = ["--dataset", str(tmp_path / "colour.npz"), "--priors", "1", "1", "8", "--workers=1"]
    main(["study", "--retrain", *flags, "--out", str(tmp_path)])
    study = json.loads((tmp_path / "study.json").read_text())
    trained = json.loads((tmp_path / "classifiers/masked-narrow/config.json").read_text())
    assert study["classifier_sha256"]["masked-narrow"] == trained["sha256"]
    assert study["fill"]["priors"]["given"]["weights"] == [0.1, 0.1, 0.8]
    assert (
        (tmp_path / "report.html").read_text().count("<img")
        == len(list(tmp_path.glob("*.png")))
        == 8
    )
    recorded = np.loadtxt(tmp_path / "row-predictions.csv", delimiter=",", skiprows=1)
    assert (recorded[:, 2:] == recorded[:, 1:2]).mean(0).tolist() == study["rows"]["accuracy"]


def test_noise_by_hand():
    found = study_noise(Game(**by_hand()))
    assert (found["policy"], found["reward"][0]) == ("threshold on rows", 1.5)
    assert found["others"]["lift 8"] == 1.5
    assert corruptions.lifted(np.array([[[0, 250]]], np.uint8), 8).tolist() == [[[8, 255]]]
    grey = np.full((50, 8, 8), 100, np.uint8)
    assert corruptions.with_noise(grey, 4).std() == pytest.approx(4, abs=0.15)


def test_intervals_agree_with_scipy():
    values = np.random.default_rng(0).exponential(size=400)
    assert statistics.mean_interval(values) == pytest.approx(
        stats.ttest_1samp(values, 0).confidence_interval()
    )
    theirs = stats.bootstrap(
        [values], np.mean, method="percentile", random_state=1
    ).confidence_interval
    assert statistics.paired_intervals(values, stake=0) == pytest.approx(theirs, abs=0.01)


def test_statistics_by_hand():
    assert statistics.harmonic_mean(accuracy=0.5, earliness=0.25) == pytest.approx(0.6)
    totals = statistics.reliability_totals(np.array([1, 1, 0.5, 0.5]), np.array([1, 0, 1, 0]))
    assert statistics.calibration_error(totals) == 0.25


@pytest.mark.slow
def test_a_study_of_one_classifier_describes_only_that(few, tmp_path):
    study = run_study([Game(dataset=few)], tmp_path, 16)
    page = (tmp_path / "report.html").read_text()
    best = study["masking"][0]["best_pixel_count"]
    assert (
        f"robust earns {best['test_reward']:.1f} on test by stopping at {best['pixels']} " in page
    )
    assert page.count('class="finding"') == 5
    assert not re.search("with masks|tells the two|each classifier</h2>", page)


@pytest.mark.slow
def test_an_interrupted_study_resumes(few, tmp_path, monkeypatch):
    def interrupt(line):
        if line.startswith("1 of"):
            raise KeyboardInterrupt

    games = [Game(dataset=few)]
    with pytest.raises(KeyboardInterrupt):
        study.run_study(games, tmp_path, 8, report=interrupt)
    whole = study.run_study(games, tmp_path / "whole", 8)
    monkeypatch.setattr(study, "study_rows", None)  # the finished part must not run again
    assert study.run_study(games, tmp_path, 8) == whole


def test_a_game_of_rows_is_never_played_by_pixels(few, monkeypatch):
    game = Game(dataset=few, classifier="plain", unit="row")
    asked = set()
    trace = type(game.classifier).trace

    def noting(self, examples, counts, *rank):
        asked.add(len(counts))
        return trace(self, examples, counts, *rank)

    monkeypatch.setattr(type(game.classifier), "trace", noting)
    fill = study_fill(game, 8, fills=[0.123])
    early = study_early_exit(game.on("train", fill=fill["best"]["fill"]), 8)
    assert max(asked) == 29
    assert early["policies"][0]["mean_reward"] == fill["best_pixel_count"]["test_reward"]


def test_a_limit_changes_only_the_images_that_it_scores(few, monkeypatch):
    sizes = set()
    monkeypatch.setattr(corruptions, "with_noise", lambda x, deviation: sizes.add(len(x)) or x)
    study_noise(Game(dataset=few), 10)
    assert sizes == {10}


@pytest.mark.slow
def test_each_part_draws_itself(few):
    game = Game(dataset=few, classifier="plain", unit="row")
    parts = [study(game, 8) for study in (study_rows, study_fill, study_early_exit, study_noise)]
    for part in *parts, study_masking([game, game], 8):
        assert part.plot().axes[0].has_data()
        assert json.loads(json.dumps(part))
    assert part._repr_png_().startswith(b"\x89PNG")


def test_val_chooses_the_rule_whatever_test_says():
    rows = [("fixed-k", 9, 9), ("lucky", 1, 5), ("chosen", 2, 3)]
    policies = [dict(zip(["name", "val_reward", "mean_reward"], row, strict=True)) for row in rows]
    assert chosen_rule({"policies": policies})["name"] == "chosen"


def test_classifiers_that_saw_different_images_are_compared_on_the_same(tmp_path):
    network = load_network(shipped_folder("plain"))[0]

    def game_of(trained_on):
        own = load_classifier(network, name=trained_on or "unknown", trained_on=trained_on)
        return Game(classifier=own, unit="row")

    assert study_masking([game_of("fit"), game_of("all")], 40)[1]["gain"]["ci95"] == (0, 0)
    for seen, words in ("all", "cut from the test set"), (None, "may have been trained"):
        run_study([Game(unit="row"), game_of(seen)], tmp_path, 20)
        assert words in (tmp_path / "report.html").read_text()
    with pytest.raises(RevealError, match="same images"):
        study_masking([game_of("fit"), Game(**by_hand())])
