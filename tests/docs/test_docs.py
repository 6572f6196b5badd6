"""The docs' examples run, and their figures are those of the shipped weights."""

import json
import re
import runpy
from pathlib import Path

import nbclient
import nbformat
import pytest
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO

from revealgym import __version__
from revealgym._support.devices import seeded
from revealgym.benchmarks import evaluate
from revealgym.benchmarks.scoring.side_by_side import run_benchmark
from revealgym.classifiers import load_classifier
from revealgym.game import make_game
from revealgym.policies import FixedK, shipped_policy
from revealgym.policies.baselines import fit_baselines
from revealgym.policies.storage import weights_sha256

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
SHORTER_LOOPS = {
    "in rg.TASKS:": "in rg.TASKS[::4]:",
    "seed in range(3):": "seed in [0]:",
    "in card.checkpoints:": "in [1]:",
}


def committed(name):
    return json.loads((ROOT / "benchmarks" / "results" / f"{name}.json").read_text())


def python_in(page):
    return re.findall(
        r"^```py(?:thon)?\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


@pytest.mark.parametrize("page", [page for page in PAGES if python_in(page)], ids=lambda p: p.name)
@pytest.mark.filterwarnings("ignore:the classifier Sequential .*near chance")
@pytest.mark.filterwarnings("ignore:.*never to commit")  # of an agent whose training was cut short
@pytest.mark.slow
def test_the_python_on_a_page_prints_what_it_says(page, capsys, monkeypatch):
    for algorithm in PPO, MaskablePPO:
        monkeypatch.setattr(algorithm, "learn", shortened(algorithm.learn))
    code = "\n".join(python_in(page))
    for whole, part in SHORTER_LOOPS.items():
        code = code.replace(whole, part)
    exec(compile(code, page.name, "exec"), {"__name__": "__main__"})
    printed, promised = capsys.readouterr().out, re.findall(r"# prints (.*)", code)
    assert len(promised) == code.count("print(")
    lines = iter(printed.splitlines())
    assert [text for text in promised if not any(says(line, text) for line in lines)] == []


def shortened(learn):
    """An example that trains for minutes gets one rollout, and one pass over it."""

    def short(model, total_timesteps, *arguments, **options):
        steps = 1 if total_timesteps >= 100_000 else total_timesteps
        if steps == 1:
            model.n_epochs = 1
        return learn(model, steps, *arguments, **options)

    return short


def says(line, text):
    """The same words and numbers. Where a run trains, "about" allows 1%, and "± 4" allows 4."""
    text, _, slack = text.partition(" ± ") if text.startswith("about ") else (text, "", "")
    share = 0.01 if text.startswith("about ") else 0
    text = text.removeprefix("about ")
    if NUMBER.sub("#", line).split() != NUMBER.sub("#", text).split():
        return False
    for found, wanted in zip(NUMBER.findall(line), NUMBER.findall(text), strict=True):
        decimals = len(wanted.partition(".")[2])
        last_digit = 1.01 * 10**-decimals if decimals else 0  # on another processor
        allowed = max(last_digit, share * abs(float(wanted)), float(slack or 0))
        if abs(float(found) - float(wanted)) > allowed:
            return False
    return True


def test_a_figure_must_hold_to_its_last_digit():
    assert says("reward 495.84 after 294", "reward 495.8 after 294")
    assert not says("reward 496.0 after 294", "reward 495.8 after 294")
    assert not says("reward 495.8 after 295", "reward 495.8 after 294")
    assert says("536.2", "about 533")
    assert not says("520.0", "about 533")
    assert says("34.5", "about 31 ± 4")
    assert not says("35.5", "about 31 ± 4")


def test_links_lead_somewhere():
    links = [
        (p, link) for p in PAGES for link in re.findall(r"\]\(([^)#:]+)[)#]", p.read_text("utf-8"))
    ]
    assert len(links) > 20
    assert [link for page, link in links if not (page.parent / link).exists()] == []


def test_links_name_headings_that_exist():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
        return [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]

    broken = [
        (page.name, target, anchor)
        for page in PAGES
        for target, anchor in re.findall(r"\]\(([\w./-]*)#([\w-]+)\)", page.read_text("utf-8"))
        if anchor not in anchors(page.parent / target if target else page)
    ]
    assert broken == []


@pytest.mark.slow
def test_the_tables_equal_the_results_files():
    script = runpy.run_path(str(ROOT / "scripts/update_docs.py"))
    assert list(script["changed_pages"]()) == [], "run `make docs`"


def test_the_results_come_from_the_shipped_weights():
    for name, digest in committed("study")["classifier_sha256"].items():
        assert load_classifier(name).identity.sha256 == digest
    boards = committed("leaderboard")["boards"]
    assert len(boards) == 7
    for board in boards:
        game = make_game(board["env_id"], **board["keywords"])
        assert (game.classifier.identity.sha256, len(game)) == (
            board["classifier_sha256"],
            board["images"],
        )
        hashes = {entry["name"]: entry["sha256"] for entry in board["policies"]}
        for name in (
            "ppo",
            "dqn",
            *(("greedy", "best-order") if game.rules.picks else ["direct"]),
        ):
            assert weights_sha256(shipped_policy(name, game)) == hashes[name]


@pytest.mark.slow
def test_the_default_board_can_be_reproduced():
    board = committed("leaderboard")["boards"][0]
    record = run_benchmark(fit_baselines(make_game()), make_game(split="test")).record
    for then in board["policies"]:
        (now,) = [row for row in record.policies if row.name == then["name"]]
        (run,) = [run for run in then.get("seeds", [then]) if run.get("shipped", True)]
        # Another processor rounds otherwise, which moves a few stops by a pixel.
        assert now.mean_reward == pytest.approx(run["mean_reward"], abs=0.5), now.name


def test_masked_is_the_better_run_on_held_out_images():
    runs = [
        part for part in committed("study")["masking"] if part["classifier"].startswith("masked")
    ]
    better = max(runs, key=lambda part: part["best_pixel_count"]["held_out_reward"])["classifier"]
    assert load_classifier("masked").identity.sha256 == load_classifier(better).identity.sha256


def test_the_citation_names_this_version():
    assert f"\nversion: {__version__}\n" in (ROOT / "CITATION.cff").read_text()


@pytest.mark.parametrize(("name", "least"), [("classifier", 150), ("policy", 480), ("traces", 65)])
@pytest.mark.slow
def test_the_examples_score_well(name, least, capsys, request):
    if name == "classifier":
        request.getfixturevalue("full_data")
    runpy.run_path(str(ROOT / "examples" / f"own_{name}.py"), run_name="__main__")
    assert min(map(float, re.findall(r"reward ([\d.]+)", capsys.readouterr().out))) > least


@pytest.mark.slow
def test_the_agent_that_answers_for_itself_learns_in_one_epoch(full_data):
    example = runpy.run_path(str(ROOT / "examples/own_answers.py"))
    game = make_game("RowReveal-v0", split="fit", **example["GAME"])
    with seeded(0):
        agent = example["as_agent"](example["trained"](game, epochs=1), game.rules)
    assert evaluate(agent, game, "val", limit=500).mean_reward > 380


@pytest.mark.slow
def test_the_whole_path_on_digits():
    runpy.run_path(str(ROOT / "examples/own_data.py"))
    for trained in "out/digits-causal", "out/digits-plain":
        assert evaluate(FixedK(64), dataset="out/digits.npz", classifier=trained).accuracy > 0.93
    entries = json.loads(Path("out/digits-benchmark/results.json").read_text())["policies"]
    rewards = {entry["name"]: entry["mean_reward"] for entry in entries}
    assert rewards["out/digits-ppo"] > rewards["fixed-k"] > 20
    assert (
        json.loads(Path("out/digits-study/study.json").read_text())["rows"]["accuracy"][-1] > 0.95
    )


@pytest.mark.slow
def test_the_notebook_runs(monkeypatch, full_data):
    monkeypatch.delenv("MPLBACKEND")
    text = (ROOT / "examples/study.ipynb").read_text()
    few = "rg.load_dataset({s: tuple(a[:130] for a in rg.load_dataset().split(s)) for s in SPLITS})"
    for usual, short in {
        "LIMIT = 1000": "LIMIT = 16",
        "800, 2, 300_000": "20, 1, 2000",
        "rg.load_dataset()": few.replace("SPLITS", "('fit', 'train', 'val', 'test')"),
    }.items():
        assert usual in text
        text = text.replace(usual, short)
    notebook = nbclient.execute(nbformat.reads(text, 4))
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 4


@pytest.mark.slow
def test_choosing_pixels_by_their_values_beats_one_order():
    code = (ROOT / "examples/pixels_as_a_table.py").read_text()
    assert "2000" in code
    exec(code.replace("2000", "1000"), names := {})
    summary = names["curves"].summary
    assert summary.loc["greedy", "accuracy"] > summary.loc["best-order", "accuracy"] > 0.5
    assert Path("out/pixels-as-a-table/sweep.png").exists()
