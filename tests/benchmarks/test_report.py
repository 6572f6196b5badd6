"""report.html in headless Chromium."""

import copy
import io
import os
import re
import shutil

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from own_models import made
from PIL import Image
from playwright.sync_api import sync_playwright

from revealgym import benchmarks
from revealgym.benchmarks.reports.explorer import explorer_data
from revealgym.benchmarks.reports.report import write_report
from revealgym.benchmarks.reports.tables import difference
from revealgym.benchmarks.scoring.side_by_side import run_benchmark, write_results
from revealgym.benchmarks.study.run import run_study
from revealgym.data import diagnosis, from_arrays, from_series, from_table, from_traces
from revealgym.game import Game, make_game
from revealgym.policies import ConfidenceThreshold, FixedK, FixedOrder, shipped_policy, solve
from revealgym.rewards import Cost

MARKUP = '</script><img src=x onerror="document.title=1">$\\frac{$ {{7*7}}'
LINEUP = {
    "fixed-k": FixedK(100),
    "confidence-threshold": ConfidenceThreshold(0.9),
    "late": FixedK(700),
}

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def browser():
    names = "chromium-headless-shell", "chromium", "chromium-browser"  # the first is far quicker
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        pytest.skip("needs a browser: apt install chromium-headless-shell")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, chromium_sandbox=os.geteuid() != 0)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    benchmark, out = (
        run_benchmark(LINEUP, Game(split="val"), limit=600),
        tmp_path_factory.mktemp("report"),
    )
    write_report(benchmark, out)
    return benchmark, out / "report.html"


@pytest.fixture(scope="module", params=["PixelReveal-v0", "RowReveal-v0", "PatchReveal-v0"])
def any_report(request, tmp_path_factory):
    """Wide tables, fractional and negative rewards, and more images than the page holds."""
    game = make_game(request.param, split="val", reward={"kind": "cost", "alpha": 0.8})
    lineup = LINEUP | {"late" * 12: FixedK(200)}
    benchmark, out = run_benchmark(lineup, game, limit=120), tmp_path_factory.mktemp("report")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("revealgym.benchmarks.reports.explorer.MOST_EPISODES", 90)
        write_report(benchmark, out)
    return benchmark, out / "report.html"


@pytest.fixture
def visit(browser):
    context, problems = browser.new_context(offline=True), []

    def open_page(path):
        page = context.new_page()
        page.set_default_timeout(10_000)
        page.on("pageerror", problems.append)
        page.on(
            "request",
            lambda r: r.url.startswith(("data:", path.as_uri())) or problems.append(r.url),
        )
        page.goto(path.as_uri())
        return page

    yield open_page
    context.close()
    assert not problems


def listed(page):
    titles = page.locator("#gallery > *").evaluate_all("all => all.map(each => each.ariaLabel)")
    return [int(title.split()[1].rstrip(":")) for title in titles]


def test_it_is_one_small_file_that_fits_a_phone(report, visit):
    assert report[1].stat().st_size < 5e6
    page = visit(report[1])
    page.set_viewport_size({"width": 340, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 340


def test_the_leaderboard_sorts_from_the_keyboard(report, visit):
    page = visit(report[1])
    page.locator("#leaderboard th button", has_text="pixels seen").focus()
    for descending in (True, False):
        page.keyboard.press("Enter")
        seen = [
            float(text) for text in page.locator("#leaderboard td:nth-child(4)").all_inner_texts()
        ]
        assert seen == sorted(seen, reverse=descending)
        assert len(set(seen)) == 4


def test_the_keyboard_picks_scrubs_and_plays_the_real_episode(report, visit):
    benchmark, page = report[0], visit(report[1])
    page.locator("#gallery img").first.focus()
    page.keyboard.press("ArrowRight")
    index = listed(page)[1]
    assert page.inner_text("#episode-title").startswith(f"Image {index}:")
    for key in ("Tab", "Tab", "Home", *["ArrowRight"] * 30):
        page.keyboard.press(key)
    assert page.inner_text("#stake") == "30 of 784 pixels. At stake: 754 if right, 0 if wrong"
    shown = [int(text[:-1]) / 100 for text in page.locator("#bars .number").all_inner_texts()]
    assert shown == pytest.approx(benchmark.game.traces([index])[0, 30, :10], abs=0.008)

    pixels = page.evaluate(
        "[...byId('picture').getContext('2d').getImageData(0, 0, 280, 280).data]"
    )
    cells = np.reshape(pixels, (280, 280, 4))[5::10, 5::10, :3].reshape(784, 3)
    assert (cells[:30, 0] == benchmark.game.examples[index].flat[:30]).all()
    assert (np.ptp(cells, axis=1) > 0).tolist() == [False] * 30 + [True] * 754
    for row, result in zip(
        page.locator("#stops tbody tr").all(), benchmark.results.values(), strict=True
    ):
        _, at, answer, reward = row.locator("td").all_inner_texts()
        assert (at, float(reward)) == (f"{result.revealed[index]} pixels", result.rewards[index])
        assert ("right" in answer) == result.correct[index]

    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    page.wait_for_function("byId('scrub').value > 40")


def test_the_filters(report, visit):
    results, page = report[0].results, visit(report[1])
    everything = np.array(listed(page))
    page.select_option("#class-filter", label="Shirt")
    page.select_option("#wrong-filter", label="late")
    wanted = (results["late"].labels == 6) & ~results["late"].correct
    assert listed(page) == everything[wanted[everything]].tolist() != []

    page.select_option("#class-filter", "")
    page.select_option("#wrong-filter", "")
    page.select_option("#first-policy", label="fixed-k")
    page.select_option("#second-policy", label="confidence-threshold")
    gaps = np.abs(results["fixed-k"].rewards - results["confidence-threshold"].rewards)
    assert gaps[listed(page)[:10]].tolist() == sorted(gaps, reverse=True)[:10]
    page.select_option("#second-policy", label="fixed-k")
    assert page.is_hidden("#episode")


def test_names_stay_text(colour, visit, tmp_path):
    data = from_arrays(*colour.split("fit"), classes=[MARKUP, "=1+1", "_靴"], name=MARKUP)
    game = Game(split="test", dataset=data, classifier=lambda images: images.mean((2, 3)))
    benchmark = run_benchmark({MARKUP: FixedK(3)}, game)
    write_report(benchmark, tmp_path)
    write_results(benchmark, tmp_path)
    page = visit(tmp_path / "report.html")
    assert page.title() == "revealgym: PixelReveal-v0"
    for selector in (
        "#leaderboard td",
        "#stops td",
        "#bars span",
        "#class-filter option[value='0']",
    ):
        assert page.locator(selector).first.text_content() == MARKUP
    assert ",'=1+1," in (tmp_path / "episodes.csv").read_text()


def test_the_explorer_follows_each_policys_patches(visit, tmp_path):
    lineup = {"back": FixedOrder(range(48, -1, -1), threshold=0.9), "fixed-k": FixedK(32)}
    benchmark = run_benchmark(lineup, make_game("PatchReveal-v0", split="val"), limit=40)
    write_report(benchmark, tmp_path)
    page = visit(tmp_path / "report.html")
    assert page.get_by_role("heading", name="Where policies look").is_visible()
    for name, result in benchmark.results.items():
        page.select_option("#followed", label=name)
        pixels = page.evaluate(
            "[...byId('picture').getContext('2d').getImageData(0, 0, 280, 280).data]"
        )
        corners = np.reshape(pixels, (280, 280, 4))[35::40, 35::40, :3].reshape(49, 3)
        assert ((np.ptp(corners, axis=1) == 0) == (result.taken[listed(page)[0]] > 0)).all()


def test_back_restores_the_filters_and_the_image(any_report, visit):
    page = visit(any_report[1])
    page.select_option("#class-filter", label="Shirt")
    page.locator("#gallery img").nth(1).click()
    before = listed(page), page.inner_text("#episode-title")
    page.goto("about:blank")
    page.go_back()
    assert page.input_value("#class-filter") == "6"
    assert (listed(page), page.inner_text("#episode-title")) == before


def test_a4_paper_holds_every_column_and_the_bars(any_report, visit):
    page = visit(any_report[1])
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 718, "height": 1047})  # A4 within margins of 1 cm
    edges = page.locator("th, td, .plot, #chart").evaluate_all(
        "all => all.map(element => element.getBoundingClientRect().right)"
    )
    assert max(edges) <= 718
    page.add_style_tag(content="* { background: none !important }")  # as a printer does
    bar = Image.open(io.BytesIO(page.locator(".bar.top").screenshot())).convert("RGB")
    assert bar.getpixel((bar.width // 2, bar.height // 2)) != (255, 255, 255)


def test_counts_are_the_runs_and_every_class_shows_its_mistakes(any_report, visit):
    benchmark, page = any_report[0], visit(any_report[1])
    first, second = benchmark.results["fixed-k"], benchmark.results["confidence-threshold"]
    assert len(listed(page)) < len(first.labels)

    def check(wanted):
        shown = listed(page)
        assert wanted[shown].all()
        assert page.inner_text("#matches").startswith(f"{len(shown)} shown, of {wanted.sum()} in")
        return shown

    page.select_option("#wrong-filter", label="confidence-threshold")
    for label in range(10):
        page.select_option("#class-filter", str(label))
        wanted = (second.labels == label) & ~second.correct
        assert bool(check(wanted)) == wanted.any()

    page.select_option("#class-filter", "")
    page.select_option("#first-policy", label="fixed-k")
    assert "Choose a second policy" in page.inner_text("#matches")
    page.select_option("#second-policy", label="confidence-threshold")
    gaps = np.abs(first.rewards - second.rewards)
    widest = check(~second.correct & (gaps > 0))[0]
    gap = page.inner_text("#episode-title").split("Gap in reward ")[1].split()[0]
    assert float(gap) == pytest.approx(gaps[widest], rel=1e-5)


def test_the_reference_sorts_at_zero(report, visit):
    page = visit(report[1])
    page.locator("#leaderboard th button", has_text="vs ").click()
    rows = report[0].record.policies
    ranked = [row.name for row in sorted(rows, key=lambda row: -row.mean_reward)]
    assert page.locator("#leaderboard td:first-child").all_inner_texts()[:3] == ranked


def test_an_image_is_found_kept_and_played_from_its_start(report, visit):
    page = visit(report[1])
    index = listed(page)[-1]
    label = report[0].game.labels[index]
    page.select_option("#class-filter", str((label + 1) % 10))
    absent = min(set(range(600)) - set(page.evaluate("data.episodes.map(e => e.index)")))
    for number, problem in (
        (absent, "not on this page"),
        (600, "from 0 to 599"),
        (index, "were cleared"),
    ):
        page.fill("#find", str(number))
        page.keyboard.press("Enter")
        assert problem in page.inner_text("#find-problem")
    page.select_option("#class-filter", str(label))
    assert page.inner_text("#episode-title").startswith(f"Image {index}:")
    assert page.evaluate("byId('play').click(), byId('scrub').value") == "0"


def test_the_explorer_gives_every_class_its_turn_and_its_widest_gap():
    benchmark = run_benchmark(LINEUP, make_game("RowReveal-v0", split="test"))
    episodes = explorer_data(benchmark.game, benchmark.results, "pixels")["episodes"]
    counts, shown = (
        np.bincount([each["label"] for each in episodes]),
        [each["index"] for each in episodes],
    )
    assert 30 <= counts.min() <= counts.max() <= 60
    first, second, _ = benchmark.results.values()
    gaps = np.abs(first.rewards - second.rewards) * (first.labels == np.arange(10)[:, None])
    assert (gaps[:, shown].max(1) == gaps.max(1)).all()


def test_the_explorers_paths_are_the_policys_own_actions():
    for env_id in "PatchReveal-v0", "TableReveal-v0":
        game = make_game(env_id, split="val")
        policy, env = shipped_policy("ppo", game), gym.make(env_id, split="val")
        results = run_benchmark({"ppo": policy}, game, limit=30).results
        for episode in explorer_data(game, results, "pixels")["episodes"]:
            observation, _ = env.reset(options={"index": episode["index"]})
            path, ended = [], False
            while not ended and (action := policy(observation[None])[0]) != 1:
                path.append(action - 2 if action else env.unwrapped.action_masks()[2:].argmax())
                observation, _, ended, _, _ = env.step(action)
            assert episode["tracks"][0]["path"] == path


@pytest.fixture(scope="module", params=["Row", "Patch", "Series", "Table"])
def priced(request, tmp_path_factory):
    """A report of each kind, in which missing the last class costs five times as much."""
    data = {"Series": from_series(*made(400, 6, noise=6)), "Table": diagnosis(1, 8, 3)}.get(
        request.param
    )
    errors = np.ones((size := len(data.classes) if data else 10, size))
    errors[-1] = 5
    game = make_game(
        f"{request.param}Reveal-v0", dataset=data, split="test", reward=Cost(0.8, errors)
    )
    lineup = {
        "at-once": FixedK(0),
        "fixed-k": FixedK(game.rules.total / 4),
        "sure": ConfidenceThreshold(0.9),
    }
    lineup |= {"optimal": solve(game)} if request.param == "Table" else {}
    benchmark, out = run_benchmark(lineup, game, limit=80), tmp_path_factory.mktemp("priced")
    write_report(benchmark, out)
    return benchmark, out / "report.html"


def cells(page, table):
    return page.locator(f"#{table} tbody tr").evaluate_all(
        "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    )


def test_a_reader_learns_whether_the_lead_is_real(priced, visit):
    record, page = priced[0].record, visit(priced[1])
    assert f"{record.best} earns most. It was picked on this same split" in page.inner_text("main")
    assert "at-once answers before anything shows" in page.inner_text("#about")
    wanted = [difference(row.vs_best, record.digits) or "0 (reference)" for row in record.policies]
    assert [row[-1] for row in cells(page, "leaderboard")][: len(wanted)] == wanted
    page.select_option("#reference", label="fixed-k")
    for row, shown in zip(record.policies, cells(page, "leaderboard"), strict=False):
        if row.name == "fixed-k":
            continue
        # A reader picks this reference after seeing the table, so its intervals hold jointly.
        mean, low, high = map(float, re.findall(r"[-+]?\d+\.\d+", shown[-1]))
        assert mean == pytest.approx(row.vs_fixed_k.mean, abs=1e-3)
        assert high - low >= np.ptp(row.vs_fixed_k.ci95) - 2e-3
    best = priced[0].results[record.best].mean_reward
    assert record.policies[0].vs_best.mean == pytest.approx(record.policies[0].mean_reward - best)


def test_a_reader_learns_what_was_at_stake(priced, visit):
    game, page = priced[0].game, visit(priced[1])
    assert [row[1] for row in cells(page, "pays")] == [
        "0",
        *["-0.8"] * (game.rules.classes - 2),
        "-4",
    ]
    page.select_option("#class-filter", str(game.rules.classes - 1))
    page.locator("#stops button").first.click()
    assert page.inner_text("#stake").endswith("At stake: 0 if right, -4 if wrong")
    if game.rules.units.names:
        assert [float(row[1]) for row in cells(page, "prices")] == game.dataset.prices.tolist()
        page.select_option("#followed", label="optimal")
        index, taken = listed(page)[0], priced[0].results["optimal"].taken
        bought = page.locator("#row .bought td:last-child").all_inner_texts()
        order = taken[index].argsort()[(taken[index] == 0).sum() :]
        assert list(map(float, bought)) == game.examples[index, order].tolist() != []


def test_a_reader_learns_what_was_missed(priced, visit):
    results, page = priced[0].results, visit(priced[1])
    page.get_by_text("What each class was taken for").click()
    ends, size = results["fixed-k"], priced[0].game.rules.classes
    confusion = np.bincount(ends.labels * size + ends.predictions, minlength=size**2).reshape(
        size, size
    )
    page.select_option("#confused", label="fixed-k")
    assert [list(map(int, row[1:])) for row in cells(page, "confusion")] == confusion.tolist()
    missed = confusion.sum(1) - confusion.diagonal()
    assert [row[3].split()[1] for row in cells(page, "misses")] == [f"({n})" for n in missed]
    if size == 2:
        alarm = int(confusion[1].sum() <= confusion[0].sum())
        _, recall, _, _, false = cells(page, "alarms")[1]
        assert float(recall) == pytest.approx(
            confusion[alarm, alarm] / confusion[alarm].sum(), abs=1e-3
        )
        assert int(false) == missed[1 - alarm]
    for menu, label in (
        ("first-policy", "at-once"),
        ("second-policy", "fixed-k"),
        ("pair-filter", "A wrong and B right"),
    ):
        page.select_option(f"#{menu}", label=label)
    assert (
        sorted(listed(page)) == np.flatnonzero(~results["at-once"].correct & ends.correct).tolist()
    )
    assert f" {listed(page)[0]}:" in page.inner_text("#episode-title")


def test_a_reader_can_share_the_view(priced, visit):
    def view(page):
        texts = (page.inner_text(each) for each in ("#leaderboard", "#episode", "#confusion"))
        return listed(page), page.input_value("#followed"), page.input_value("#scrub"), *texts

    page = visit(priced[1])
    page.get_by_text("What each class was taken for").click()
    page.locator("#leaderboard th button", has_text="accuracy").click()
    for menu in "reference", "confused", "wrong-filter":
        page.select_option(f"#{menu}", label="at-once")
    page.locator("#gallery > *").nth(2).click()
    page.locator("#stops button").nth(1).click()
    page.locator("#scrub").fill("1")
    before, address = view(page), page.url
    page.reload()
    assert view(page) == before
    page.locator("#gallery > *").first.click()
    assert view(page) != before
    page.go_back()
    assert view(page) == before
    colleague = visit(priced[1])
    colleague.goto(address)
    assert view(colleague) == before


def test_a_phone_shows_the_slider_with_its_chart_and_a_desktop_every_column(priced, visit):
    page = visit(priced[1])
    assert page.locator("table").evaluate_all(
        "all => all.every(t => t.getBoundingClientRect().right <= 1280)"
    )
    if priced[0].game.kind.is_temporal:
        assert page.locator("#lanes .series").count() == 6
        assert page.locator("#lanes").bounding_box()["width"] > 1000
    page.set_viewport_size({"width": 360, "height": 700})
    page.locator("#chart").scroll_into_view_if_needed()
    assert all(0 <= page.locator(each).bounding_box()["y"] < 700 for each in ("#scrub", "#chart"))


def test_the_number_field_steps_to_examples_that_are_there_and_alt_left_is_the_browsers(
    report, visit
):
    page = visit(report[1])
    page.select_option("#class-filter", label="Shirt")
    page.focus("#find")
    for _ in range(3):
        page.keyboard.press("ArrowUp")
    assert (page.input_value("#find"), page.input_value("#class-filter")) == (
        str(listed(page)[3]),
        "6",
    )
    key = "new KeyboardEvent('keydown', {key: 'ArrowLeft', altKey: true, cancelable: true})"
    assert page.evaluate(f"byId('gallery').dispatchEvent({key})")


@pytest.fixture(scope="module")
def clinic(tmp_path_factory):
    """A table with long names and small values, whose test split is ordered by class."""
    random = np.random.default_rng(0)
    labels = np.r_[np.arange(300) % 2, np.arange(400) // 200]
    values = (0.029 + 0.01 * (random.normal(size=(700, 16)) + labels[:, None])).round(4)
    frame = pd.DataFrame(values).add_prefix("thyroid_stimulating_hormone_in_the_serum_")
    data = from_table(frame[:300], labels[:300], test=(frame[300:], labels[300:]))
    own = {"back": FixedOrder(range(15, -1, -1), threshold=0.95), "all": FixedK(16)}
    run = benchmarks.benchmark("TableReveal-v0", own, baselines=["fixed-k"], dataset=data, limit=60)
    run.save(out := tmp_path_factory.mktemp("clinic"))
    return run, out / "report.html"


@pytest.mark.parametrize(("media", "width"), [("screen", 1280), ("screen", 360), ("print", 718)])
def test_a_rows_values_show_whole(clinic, visit, media, width):
    page = visit(clinic[1])
    page.select_option("#followed", label="all")
    page.emulate_media(media=media)
    page.set_viewport_size({"width": width, "height": 900})
    spills = "cells => cells.filter(cell => cell.scrollWidth > cell.clientWidth).length"
    assert page.locator("#row, #row td").evaluate_all(spills) == 0
    shown = page.locator("#row .bought td:last-child").all_inner_texts()
    assert list(map(float, shown)) == pytest.approx(clinic[0].game.examples[listed(page)[0]])


def test_a_new_row_starts_at_the_top_of_its_list(clinic, visit):
    page = visit(clinic[1])
    assert page.evaluate("byId('row').scrollTop = 90, byId('row').scrollTop") == 90
    page.locator("#gallery > *").nth(1).click()
    assert page.evaluate("byId('row').scrollTop") == 0


def test_purchases_stand_side_by_side_under_the_examples_own_numbers(clinic, visit):
    page, episodes = visit(clinic[1]), clinic[0].episodes
    assert listed(page) == sorted(set(episodes["index"])) != list(range(60))
    page.locator("#gallery > *").last.click()
    table = cells(page, "purchases")
    own = episodes[episodes["index"] == listed(page)[-1]]
    names = page.locator("#purchases td:first-child").evaluate_all(
        "cells => cells.map(cell => cell.firstChild.textContent)"
    )
    header = page.locator("#purchases th").all_inner_texts()
    for policy, bought in zip(own["policy"], own["bought"], strict=True):
        turns = [row[header.index(policy)] for row in table]
        taken = sorted((int(turn), name) for turn, name in zip(turns, names, strict=True) if turn)
        assert ";".join(name for _, name in taken) == bought


def test_the_compared_policies_come_first_and_values_stay_in_view(clinic, visit):
    page = visit(clinic[1])
    page.set_viewport_size({"width": 300, "height": 700})
    page.select_option("#first-policy", label="all")
    page.select_option("#second-policy", label="back")
    assert page.locator("#purchases th").all_inner_texts()[1:] == ["all", "back", "fixed-k"]
    page.add_style_tag(content="#purchases .number { min-width: 200px }")  # as with many policies
    assert page.evaluate("byId('purchases').parentElement.scrollLeft = 300") == 300
    value = page.locator("#purchases b").first
    assert 0 <= value.bounding_box()["x"] < 50
    assert 0 < float(value.inner_text()) < 0.1


def test_the_page_opens_with_the_game_the_verdict_the_differences_and_the_explorer(clinic, visit):
    run, path = clinic
    page = visit(path)
    parts = "game", "verdict", "caveats", "differences", "explorer", "leaderboard"
    tops = [page.locator(f"#{part}").bounding_box()["y"] for part in parts]
    assert tops == sorted(tops)
    assert tops[-2] < 720
    assert page.inner_text("#verdict").startswith(f"{run.record.best} earns most")
    caveats = page.inner_text("#caveats")
    assert re.search(r"only 60 training examples.*Here that is fixed-k\.", caveats)
    assert "This page holds 60 of those rows" in caveats
    colour = "id => getComputedStyle(byId(id)).color"
    assert page.evaluate(colour, "caveats") == page.evaluate(colour, "game")
    assert page.locator("#by-class").is_hidden()


def test_an_agents_own_answer_is_named_and_can_be_filtered_for(visit, tmp_path):
    traces = np.tile([0.6, 0.1, 0.3], (60, 3, 1))
    traces[::2] = 0.1, 0.6, 0.3
    data = from_traces(traces, np.arange(60) % 3, classes=list("abc"))
    lineup = {"usual": FixedK(0), "always b": lambda seen: np.full(len(seen), 3)}
    with pytest.warns(match="near chance"):
        run = benchmarks.benchmark(policies=lineup, baselines=[], dataset=data, agent_answers=True)
    run.save(tmp_path)
    page = visit(tmp_path / "report.html")
    assert page.locator("#followed").is_visible()
    page.select_option("#overruled-filter", label="always b")
    assert listed(page) == np.flatnonzero(run.game.examples[:, 0, 0] > 0.5).tolist()
    assert page.inner_text("#answer") == "always b answers b here, and the classifier a."
    page.select_option("#followed", label="usual")
    assert page.inner_text("#answer") == "usual answers a here, and the classifier a."
    page.select_option("#overruled-filter", label="usual")
    assert listed(page) == []


def test_a_reload_returns_to_the_view_in_the_address(report, visit):
    page = visit(report[1])
    page.locator("#gallery img").nth(3).click()
    page.evaluate("scrollTo(0, 2500)")
    page.reload()
    page.wait_for_timeout(200)
    assert 0 <= round(page.locator("#explorer").bounding_box()["y"]) < 50


def test_an_accuracy_beside_misses_is_not_rounded_to_one(report, visit, tmp_path):
    benchmark = copy.copy(report[0])
    object.__setattr__(benchmark, "record", copy.deepcopy(benchmark.record))
    benchmark.record.policies[0].by_class.accuracy[0] = 0.996
    write_report(benchmark, tmp_path)
    assert cells(visit(tmp_path / "report.html"), "misses")[0][2].startswith("0.996 (")


def test_the_study_names_its_retrainings_and_has_one_baseline(few, visit, tmp_path):
    games = [Game(dataset=few, classifier=name, unit="row") for name in ("plain", "masked-narrow")]
    study = run_study(games, tmp_path, 24)
    page = visit(tmp_path / "report.html")
    assert page.locator("#classifiers li").all_inner_texts() == [
        "plain is the plain CNN, trained on whole images.",
        "masked-narrow is the plain CNN, trained again with masks: in 90% of the images it hid the "
        "last pixels, from 64% to 89% of the image.",
    ]
    baseline = cells(page, "fills")[1][-1]
    (plain, masked), chosen = cells(page, "fixed-stops"), cells(page, "chosen")
    assert plain[0] == chosen[0][0] == f"plain, fill {study['fill']['best']['fill']:g}"
    assert plain[3].split()[0] == chosen[0][2].split()[0] == baseline
    gain = float(masked[3].split()[0]) - float(baseline)
    assert float(masked[4].split()[0]) == pytest.approx(gain, abs=0.11)

    rules = cells(page, "rules")[1:6]
    assert chosen[0][1] == max(rules, key=lambda row: float(row[3]))[1]
    assert all(row[2] and "±" in row[4] and "[" in row[5] for row in rules)
    assert all(row[1] in page.inner_text("#definitions") for row in rules)


def test_the_page_explains_itself(clinic, priced, visit):
    page = visit(clinic[1])
    assert [row[0] for row in cells(page, "misses")] == ["class 0", "class 1"]
    assert cells(page, "leaderboard")[0][0] == "fixed-k ‡"
    for phrase in "fitted on only 60 training", "harmonic mean combines", "a grey one is still":
        assert phrase in page.inner_text("main")
    has_regret = priced[0].record.policies[0].regret is not None
    assert ("Regret is how far" in visit(priced[1]).inner_text("main")) == has_regret


@pytest.mark.filterwarnings("ignore:.*near chance")
@pytest.mark.parametrize(
    ("probabilities", "keywords", "own", "answer"),
    [
        ([0.4499, 0.4501, 0.1], {}, FixedK(1), "b"),
        ([0.6, 0.1, 0.3], {"reward": Cost(errors={"c": 8})}, FixedK(1), "c"),
        ([0.6, 0.1, 0.3], {"agent_answers": True}, lambda seen: np.full(len(seen), 3), "b"),
    ],
    ids=["a tie after rounding", "unequal costs", "the agent's own"],
)
def test_the_marked_bar_is_the_answer(probabilities, keywords, own, answer, visit, tmp_path):
    data = from_traces(np.tile(probabilities, (30, 3, 1)), np.arange(30) % 3, classes=list("abc"))
    benchmarks.benchmark(policies={"mine": own}, baselines=[], dataset=data, **keywords).save(
        tmp_path
    )
    assert visit(tmp_path / "report.html").locator("#bars span.top").first.inner_text() == answer


def test_a_shared_address_opens_at_its_example_or_says_why_not(report, visit):
    page = visit(report[1])
    there = listed(page)[5]
    absent = min(set(range(600)) - set(listed(page)))
    for index, problem in (there, ""), (absent, f"Number {absent} is not on this page"):
        page.goto("about:blank")
        page.goto(f"{report[1].as_uri()}#example={index}")
        assert 0 <= round(page.locator("#explorer").bounding_box()["y"]) < 50
        assert page.inner_text("#find-problem").partition(".")[0] == problem


def test_arrow_keys_add_no_history(report, visit):
    page = visit(report[1])
    page.locator("#gallery img").first.click()
    before = page.evaluate("history.length")
    for _ in range(4):
        page.keyboard.press("ArrowRight")
    assert page.evaluate("history.length") == before
    assert f"example={listed(page)[4]}&" in page.url


def test_sorting_uses_the_figures_and_not_their_rounded_text(visit, tmp_path):
    benchmark = run_benchmark(LINEUP, Game(split="val"), limit=20)
    for row, accuracy in zip(benchmark.record.policies, (0.9001, 0.9003, 0.9002), strict=True):
        row.accuracy = accuracy
    benchmark.record.bounds = []
    write_report(benchmark, tmp_path)
    page = visit(tmp_path / "report.html")
    page.locator("#leaderboard th button", has_text="accuracy").click()
    ranked = [row[0] for row in cells(page, "leaderboard")]
    assert ranked == ["confidence-threshold", "late", "fixed-k"]


def test_filtered_examples_without_a_picture_are_listed(report, visit):
    page = visit(report[1])
    page.select_option("#class-filter", label="Bag")
    others = page.locator("#unpictured p").text_content().split(", ")
    bags = np.flatnonzero(report[0].results["late"].labels == 8).tolist()
    assert sorted([*map(int, others), *listed(page)]) == bags


def test_the_skip_link_and_the_hint_on_a_phone(report, visit):
    page = visit(report[1])
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert page.evaluate("document.activeElement.id") == "explorer"
    hints = [page.locator(".hint", has_text=what).first for what in ("table", "plot")]
    assert all(hint.is_hidden() for hint in hints)
    page.set_viewport_size({"width": 360, "height": 700})
    for hint in hints:
        hint.wait_for(state="visible", timeout=5000)


def test_a_raw_task_names_no_classifier(tmp_path, visit):
    game = make_game("RowReveal-Raw-v0", split="val")
    write_report(run_benchmark({"mine": FixedK(28)}, game, limit=20), tmp_path)
    page = visit(tmp_path / "report.html")
    assert "a little at a time with no classifier, and" in page.inner_text("#game")
    assert "blind guess" in page.inner_text("#answer")
