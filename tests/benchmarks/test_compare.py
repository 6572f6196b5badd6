"""`compare`, down to a compiled table."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from revealgym.benchmarks import compare, evaluate
from revealgym.benchmarks.cli import main
from revealgym.benchmarks.scoring.side_by_side import run_benchmark, write_results
from revealgym.errors import RevealError
from revealgym.game import make_game
from revealgym.policies import ConfidenceThreshold, FixedK
from revealgym.rewards import Cost

ROWS, ROOT = "RowReveal-v0", Path(__file__).parents[2]
ODD_NAME = "[a]_b & 100% $x^2$ \\input{x} ~#| <b>*靴é--"


@pytest.fixture
def latex():
    if not shutil.which("pdflatex"):
        pytest.skip("needs LaTeX: apt install texlive-latex-recommended")


def run(name, lineup, limit=60, **keywords):
    write_results(
        run_benchmark(lineup, make_game(ROWS, split="val", **keywords), limit), Path(name)
    )
    return name


def test_runs_are_paired_only_on_the_same_examples_and_reward(capsys):
    seeds = [ConfidenceThreshold(level) for level in (0.7, 0.75, 0.8)]
    runs = [
        run("today", {"fixed-k": FixedK(168), "mine": seeds}),
        run("yesterday", {"fixed-k": FixedK(168), "mine": seeds[0]}),
        run("costly", {"fixed-k": FixedK(168)}, reward=Cost()),
        run("short", {"fixed-k": FixedK(168)}, limit=30),
    ]
    table = pd.DataFrame(compare(runs).table)
    assert table.policy.tolist() == [
        "fixed-k",
        "mine (today)",
        "mine (yesterday)",
        "fixed-k",
        "fixed-k",
    ]
    assert (table.group.tolist(), table.seeds.tolist()) == ([0, 0, 0, 1, 2], [1, 3, 1, 1, 1])
    means = [
        evaluate(policy, ROWS, "val", limit=60).mean_reward for policy in (FixedK(168), *seeds)
    ]
    assert table.difference[1] == pytest.approx(np.mean(means[1:]) - means[0])
    main(["compare", *runs])
    assert re.findall("because of (.*)\\.", capsys.readouterr().out) == [
        "another reward",
        "another number of examples",
    ]

    lines = Path("short/episodes.csv").read_text().splitlines()
    Path("short/episodes.csv").write_text("\n".join(lines[:-1]))
    with pytest.raises(RevealError, match="lacks episodes of fixed-k"):
        compare("short")


def test_a_released_run_can_be_compared():
    (first, second) = compare(ROOT / "tests/samples/run-1").table
    assert (first["policy"], first["difference"], second["reward"]) == (
        "fixed-k",
        pytest.approx(0.1125),
        8.6375,
    )


def test_any_name_stays_text(latex):
    compare(
        [run("a_b", {ODD_NAME: FixedK(28), "*": FixedK(56)}), run("c%", {"x": FixedK(0)}, 9)],
        "paper",
    )
    document = (
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{table}\end{document}"
    )
    subprocess.run(
        ["pdflatex", "-halt-on-error", document], cwd="paper", check=True, stdin=subprocess.DEVNULL
    )
    assert r"\textbackslash{}input\{x\}" in Path("paper/table.tex").read_text()
    assert (
        r"\[a\]\_b \& 100% \$x^2\$ \\input{x} \~\#\| \<b\>\*靴é--"
        in Path("paper/table.md").read_text()
    )
    assert b"/Subtype /Image" not in Path("paper/comparison.pdf").read_bytes()


@pytest.mark.slow
def test_the_page_goes_from_five_seeds_to_a_compiled_table(latex):
    (script, *_) = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/papers.md").read_text(), re.DOTALL)
    assert len(script.splitlines()) < 15
    small = script.replace("500000", "4000 --n-envs 16 --evaluations 1 --workers 1").replace(
        "--out today", "--limit 100 --out today"
    )
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(["bash", "-ec", small], check=True, env=os.environ | {"PATH": path})
    assert "{mine} & $5$ &" in Path("paper/table.tex").read_text()
    assert Path("paper/paper.pdf").read_bytes().startswith(b"%PDF")
