"""observation="flat", and classifier="none"."""

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from toys import by_hand, clinic, two_channels, z_normalised
from toys import given as traces

import revealgym as rg
from revealgym.benchmarks.cli.terminal import play_in_terminal
from revealgym.data import cube_nm
from revealgym.data.builtin.cbf import generate
from revealgym.errors import RevealError
from revealgym.observations import masked_patches_of, probabilities_of, revealed_of, step_of
from revealgym.policies import ConfidenceThreshold, FixedK, SlidingWindow
from revealgym.sb3 import make_vec_env

RAW = {"classifier": "none", "observation": "flat", "agent_answers": True}


def test_pixels_follow_the_usual_vector():
    flat = gym.make("RowReveal-v0", observation="flat", **by_hand())
    usual = gym.make("RowReveal-v0", **by_hand())
    first, _ = flat.reset(options={"index": 0})
    usual.reset(options={"index": 0})
    assert first[8:].tolist() == [0] * 6
    assert flat.step(0)[0].tolist() == [*usual.step(0)[0], 0, 1, 1, 0, 0, 0]


def test_colours_come_as_planes(colour):
    env = gym.make("PixelReveal-v0", dataset=colour, **RAW)
    env.reset(options={"index": 3})
    planes = env.step(0)[0][9:].reshape(3, 5, 7)
    assert (255 * planes[:, 0, 0]).tolist() == pytest.approx(colour.split("train")[0][3, 0, 0])
    assert not planes[:, 1:].any()


def test_without_a_classifier_each_episode_counts_its_own_steps(colour):
    envs = gym.make_vec("RowReveal-v0", 2, dataset=colour, classifier="none")
    rules = envs.unwrapped.game.rules
    envs.reset(seed=0)
    for actions in [0, 0], [0, 1], [0, 0], [0, 0]:  # the second commits, and starts again
        observations, *_ = envs.step(np.array(actions))
    assert revealed_of(observations, rules).tolist() == [28, 7]
    assert probabilities_of(observations, rules) == pytest.approx(1 / rules.classes)


def test_a_tables_values_are_standardised_one_hot_or_flagged():
    env = gym.make("TableReveal-v0", split="test", **clinic(), **RAW)
    train = clinic()["dataset"].split("train")[0]
    rows = env.unwrapped.game.examples
    index = np.flatnonzero(np.isnan(rows[:, 3]))[0]
    env.reset(options={"index": index})
    *_, (observation, *_) = (env.step(2 + column) for column in (0, 2, 3))
    dear, noise, *cheap, lab_is_missing = observation[2 + 4 + 6 :]
    assert dear == pytest.approx((rows[index, 0] - train[:, 0].mean()) / train[:, 0].std(), 1e-5)
    assert (noise, sorted(cheap), lab_is_missing) == (0, [0, 1], 1)


def games(colour):
    series = rg.from_series(*two_channels(60, 0))
    return [
        ("PixelReveal-v0", {"dataset": colour, "order": "random", "pixels_per_step": 4}),
        ("PatchReveal-v0", {"dataset": colour, "patch": 3}),
        ("TableReveal-v0", clinic() | {"bundles": {"both": ["dear", "lab"]}, "prices": None}),
        ("SeriesReveal-v0", {"dataset": series, "steps": 5}),
    ]


@pytest.mark.parametrize("observation", ["flat", "input"])
@given(seed=st.integers(0, 999), number=st.integers(0, 2))
def test_writing_only_what_is_new_equals_drawing_everything(colour, observation, seed, number):
    env_id, keywords = games(colour)[number + (observation == "flat") * (seed % 2)]
    game = rg.make_game(env_id, **keywords, **RAW | {"observation": observation})
    random = np.random.default_rng(seed)
    episodes = game.episodes(6)
    episodes.restart(np.arange(6), random)
    for _ in range(12):
        if random.random() < 0.7:  # a slot may move several times before it is looked at
            seen = episodes.observe()
            state = episodes.state
            drawn = game.draw(game.view, game.examples[state.index], state.shown(slice(None)))
            if observation == "flat":
                seen = {"values": seen[:, game.observation_size :]}
            assert all(np.array_equal(seen[name], plane) for name, plane in drawn.items())
        actions = random.integers(game.rules.first_answer, size=6)
        episodes.step(np.where(random.random(6) < 0.5, rg.WAIT, actions))
        episodes.restart(np.flatnonzero(episodes.state.ended & (random.random(6) < 0.6)), random)


@pytest.mark.parametrize("number", range(4))
def test_where_nothing_shows_nothing_tells_examples_apart(colour, number):
    env_id, keywords = games(colour)[number]
    envs = gym.make_vec(env_id, 16, **keywords, **RAW)
    observations, _ = envs.reset(options={"index": np.arange(16)})
    assert len(np.unique(observations, axis=0)) == 1
    assert envs.observation_space.contains(envs.step(np.zeros(16, int))[0])


def test_a_normalised_series_does_not_tell_its_future():
    series, labels = generate(60, np.random.RandomState(0), 32)
    series[1, :, :16] = series[0, :, :16]
    pair = z_normalised(series), labels
    other = z_normalised(generate(60, np.random.RandomState(1), 32)[0]), labels
    envs = gym.make_vec(
        "SeriesReveal-v0",
        2,
        split="test",
        steps=4,
        **RAW,
        dataset=rg.from_series(*other, test=pair),
    )
    envs.reset(options={"index": [0, 1]})
    one, two = envs.step([0, 0])[0]
    assert one[9:].any()
    assert one == pytest.approx(two, abs=1e-4)


@pytest.mark.parametrize("observation", ["flat", "input"])
@pytest.mark.parametrize("habit", ["keeps", "keeps a slice", "changes"])
def test_a_policy_may_keep_or_change_what_it_is_given(colour, observation, habit):
    game = rg.make_game("RowReveal-v0", dataset=colour, **RAW | {"observation": observation})
    kept = []

    def policy(observations):
        values = observations["image"] if observation == "input" else observations[:, 9:]
        step = len(kept)
        kept.append(values[-1] if habit == "keeps a slice" else values)
        if habit == "changes":
            kept[-1] = values.copy()
            values[:] = 7
        return np.arange(len(values)) < (len(values) - 1) * (step > 0)  # the last plays on

    rg.evaluate(policy, game)
    whole = np.moveaxis(game.examples[-1], 2, 0) / (255 if observation == "flat" else 1)
    for step, values in enumerate(kept):
        last = values if habit == "keeps a slice" else values[-1]
        assert last.reshape(3, 5, 7) == pytest.approx(whole * (np.arange(5) < step)[:, None])
    assert len(kept) == 6


@pytest.mark.parametrize("env_id", ["RowReveal-v0", "PatchReveal-v0"])
@pytest.mark.parametrize("policy", [ConfidenceThreshold(0.8), FixedK(200), SlidingWindow(3, 3)])
def test_a_built_in_policy_plays_a_loop_over_flat_observations(few, env_id, policy):
    env = gym.make(env_id, dataset=few, observation="flat")
    observation, info = env.reset(options={"index": 0})
    rules = env.unwrapped.rules
    policy.reset(rules, 1)
    ended = False
    while not ended:
        observation, _, ended, _, info = env.step(policy(observation[None])[0])
    assert info["revealed"] == rg.evaluate(policy, env_id, "train", dataset=few).revealed[0]
    assert revealed_of(observation, rules) == info["revealed"]
    assert masked_patches_of(observation, rules).shape == (rules.picks,)
    assert step_of(observation, rules) == rules.step_at(info["revealed"])


def test_without_the_rules_values_are_never_read_as_features():
    observation, _ = gym.make("RowReveal-Raw-v0").reset(seed=0)
    for read in ConfidenceThreshold(0.8), probabilities_of:
        with pytest.raises(RevealError, match="end with values"):
            read(observation[None])


def test_traces_have_no_values():
    with pytest.raises(RevealError, match="only probabilities"):
        rg.make_game(dataset=traces([[0.5, 0.5], [1, 0]]), observation="flat")


def test_no_classifier_sets_no_images_aside(digits):
    game = rg.make_game("PatchReveal-Raw-v0", dataset=digits, patch=2)
    assert "fit" not in game.dataset
    assert sum(len(game.on(split)) for split in ("train", "val", "test")) == 1797
    observations = make_vec_env("PatchReveal-Raw-v0", 2, dataset=digits, patch=2).reset()
    assert observations.shape == (2, 10 + 16 + 6 + 64)
    assert observations[0, :10].tolist() == pytest.approx([0.1] * 10)


def test_the_posterior_of_cube_is_that_of_its_definition():
    row = cube_nm().split("val")[0][0]
    shown = np.isin(np.arange(55), [0, 1, 2, 3, 4, 7, 18, 19, 30, 41, 52])
    chances = np.zeros(8)
    for context, label in np.ndindex(5, 8):
        means, deviations = np.r_[np.eye(5)[context], [0.5] * 50], np.r_[[0.1] * 5, [0.3] * 50]
        signal = 5 + 10 * context + label + np.arange(3)
        means[signal] = [label & 1, label >> 1 & 1, label >> 2]
        deviations[signal] = 0.1
        chances[label] += stats.norm.pdf(row, means, deviations)[shown].prod()
    classifier = rg.make_game("TableReveal-Cube-v0").classifier
    assert classifier.classify(row[None] * shown, shown[None])[0] == pytest.approx(
        chances / chances.sum(), abs=1e-6
    )
    result = rg.evaluate(FixedK(15), "TableReveal-Cube-v0", "train")
    assert result.confidence.mean() == pytest.approx(result.accuracy, abs=0.02)


def exclusive_or():
    """The class shows only in both columns together."""
    rows = np.random.default_rng(0).normal(size=(200, 3))
    return rg.from_table(rows, (rows[:, 0] > 0) ^ (rows[:, 1] > 0))


def buys_two_and_answers(observations):
    hidden = observations["mask"] == 1
    signs = observations["input"] > 0
    answers = 2 + 3 + (signs[:, 0] ^ signs[:, 1])
    return np.where(hidden[:, 1], 2 + hidden.argmax(1), answers)


def test_without_a_classifier_an_agent_answers_after_its_last_purchase():
    terms = RAW | {"dataset": exclusive_or(), "observation": "input"}
    curves = rg.sweep("TableReveal-v0", {"mine": buys_two_and_answers}, budgets=[2, 3], **terms)
    mine = curves.table.query("policy == 'mine'")
    assert mine[["accuracy", "auroc", "mean_revealed"]].values.tolist() == [[1, 1, 2]] * 2
    result = rg.evaluate(buys_two_and_answers, "TableReveal-v0", deadline=2, **terms)
    assert not result.ran_out.any()
    stream = rg.Stream(buys_two_and_answers, "TableReveal-v0", deadline=2, **terms)
    with pytest.raises(RevealError, match="no classifier to answer"):
        stream.finish()
    assert [stream.feed([1.0]), stream.feed([-1.0])] == ["wait", 1]


@pytest.mark.parametrize(("last", "answer"), [(0, 0), (1, 0), (3, 1)])
@pytest.mark.parametrize(("deadline", "waits"), [(None, 5), (14, 2)])
def test_any_action_ends_the_last_turn(colour, deadline, waits, last, answer):
    terms = RAW | {"dataset": colour, "deadline": deadline}
    for env, form in (
        (gym.make("RowReveal-v0", **terms), int),
        (gym.make_vec("RowReveal-v0", 1, **terms), np.atleast_1d),
    ):
        env.reset(seed=0)
        steps = [env.step(form(action)) for action in [0] * waits + [last]]
        assert np.ravel([step[2] for step in steps]).tolist() == [False] * waits + [True]
        assert (steps[-1][4]["prediction"], steps[-1][4]["revealed"]) == (answer, 7 * waits)
    stream = rg.Stream(lambda seen: np.zeros(len(seen), int), "RowReveal-v0", **terms)
    assert stream.feed(colour.split("train")[0][0]) == 0


def test_a_person_names_the_class_after_the_last_row(colour):
    game = rg.make_game("RowReveal-v0", dataset=colour, **RAW)
    typed = iter(["3", "99", "=nothing", f"= {colour.classes[game.labels[1]]}"])
    assert game.labels[1] != 0  # which a blind guess would be
    scores = play_in_terminal(game, [1], {}, lambda prompt: next(typed))
    assert scores.rows[0][2:] == ["1 of 1", "35.0"]
