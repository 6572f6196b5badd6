"""`revealgym suite`: its ranks, and when it resumes."""

import json
from pathlib import Path

import numpy as np
import pytest
from own_models import made

from revealgym.benchmarks.cli import main
from revealgym.benchmarks.ranking.ranks import pairwise_p


@pytest.mark.slow
def test_equal_policies_are_told_apart_in_at_most_one_suite_in_twenty():
    tables = np.random.default_rng(0).normal(size=(200, 24, 10))
    winners = tables.argsort(2).argsort(2).mean(1).argmax(1)
    least = [np.delete(pairwise_p(t)[w], w).min() for t, w in zip(tables, winners, strict=True)]
    assert 0 < np.mean(np.array(least) < 0.05) <= 0.05


@pytest.mark.parametrize(
    ("gaps", "p"),
    [([1, 2, 3, 4, 0], 2 / 16), ([1, 2, 3, 4, 5, -0.5], 4 / 64), ([1, 1, -1], 1), ([0, 0], 1)],
)
def test_the_signed_rank_test_is_exact(gaps, p):
    assert pairwise_p(np.c_[gaps, np.zeros(len(gaps))])[0, 1] == pytest.approx(p)


def test_a_suite_resumes_exactly_when_nothing_that_matters_changed(capsys):
    def save(noise):
        series, labels = made(60, noise=noise)
        np.savetxt("sets/Foo.tsv", np.c_[labels, series[:, 0]], "%g", "\t")

    def resumes(points=12, out="sets/out"):
        Path(f"pay{points}.py").write_text(f"from own_models import Due\nreward = Due({points})")
        main(f"suite sets --out {out} --policies fixed-k --reward pay{points}:reward".split())
        printed = capsys.readouterr().out
        assert "failed" not in printed
        return "done already" in printed

    Path("sets").mkdir()
    save(0.3)
    assert (resumes(), resumes(out="sets/other")) == (False, False)
    save(0.3)
    assert (resumes(), resumes(14)) == (True, False)
    save(9)
    assert not resumes(14)
    assert json.loads(Path("sets/out/earlier/1/suite.json").read_text())["rewards"]["Foo"]
