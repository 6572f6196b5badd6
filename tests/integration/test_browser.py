"""report.html in headless Chromium."""

import io
import os
import shutil

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

from revealgym.benchmarks.reports.report import write_report
from revealgym.benchmarks.scoring.benchmark import run_benchmark, write_results
from revealgym.data import from_arrays
from revealgym.game import Game, make_game
from revealgym.policies import ConfidenceThreshold, FixedK, FixedOrder

MARKUP = '</script><img src=x onerror="document.title=1">$\\frac{$ {{7*7}}'
LINEUP = {
    "fixed-k": FixedK(100),
    "confidence-threshold": ConfidenceThreshold(0.9),
    "late": FixedK(700),
}


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("needs a browser: apt install chromium")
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
    titles = page.locator("#gallery img").evaluate_all("images => images.map(image => image.alt)")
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
    for key in ("Tab", "Tab", "Home", *["ArrowRight"] * 100):
        page.keyboard.press(key)
    assert page.inner_text("#stake") == "100 of 784 pixels, 684 at stake"
    shown = [int(text[:-1]) / 100 for text in page.locator("#bars .number").all_inner_texts()]
    assert shown == pytest.approx(benchmark.game.traces([index])[0, 100, :10], abs=0.008)

    pixels = page.evaluate(
        "[...byId('picture').getContext('2d').getImageData(0, 0, 280, 280).data]"
    )
    cells = np.reshape(pixels, (280, 280, 4))[5::10, 5::10, :3].reshape(784, 3)
    assert (cells[:100, 0] == benchmark.game.images[index].flat[:100]).all()
    assert (np.ptp(cells, axis=1) > 0).tolist() == [False] * 100 + [True] * 684
    for row, result in zip(
        page.locator("#stops tbody tr").all(), benchmark.results.values(), strict=True
    ):
        _, at, answer, reward = row.locator("td").all_inner_texts()
        assert (at, float(reward)) == (f"{result.revealed[index]} pixels", result.rewards[index])
        assert ("right" in answer) == result.correct[index]

    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    page.wait_for_function("byId('scrub').value > 110")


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
    assert float(gap) == pytest.approx(gaps[widest], abs=0.002)


def test_the_reference_sorts_at_zero(report, visit):
    page = visit(report[1])
    page.locator("#leaderboard th button", has_text="vs fixed-k").click()
    rows = report[0].record.policies
    ranked = [row.name for row in sorted(rows, key=lambda row: -row.mean_reward)]
    assert page.locator("#leaderboard td:first-child").all_inner_texts()[:3] == ranked


def test_an_image_is_found_kept_and_played_from_its_start(report, visit):
    page = visit(report[1])
    index = listed(page)[-1]
    label = report[0].game.labels[index]
    page.select_option("#class-filter", str((label + 1) % 10))
    absent = min(set(range(600)) - set(page.evaluate("data.episodes.map(e => e.index)")))
    for number, problem in ((absent, "not on this page"), (600, "from 0 to 599"), (index, "")):
        page.fill("#find", str(number))
        page.keyboard.press("Enter")
        assert problem in page.inner_text("#find-problem")
    page.select_option("#class-filter", str(label))
    assert page.inner_text("#episode-title").startswith(f"Image {index}:")
    assert page.evaluate("byId('play').click(), byId('scrub').value") == "0"


def test_a_series_is_a_line_plot_that_is_masked_from_the_right(visit, tmp_path):
    write_report(
        run_benchmark({"half": FixedK(64)}, make_game("SeriesReveal-v0", split="val")), tmp_path
    )
    page = visit(tmp_path / "report.html")
    assert page.inner_text("#episode-title").startswith("Series ")
    page.locator("#stops button").click()
    assert page.inner_text("#stake").startswith("64 of 128 time points")
    pixels = page.evaluate(
        "[...byId('picture').getContext('2d').getImageData(0, 0, 280, 280).data]"
    )
    is_line = (np.reshape(pixels, (280, 280, 4)) == 255).all(2).any(0)
    assert (is_line[2:138].all(), is_line[142:].any()) == (True, False)
