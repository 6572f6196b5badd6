"""`revealgym compare`."""

from dataclasses import dataclass
from pathlib import Path

import tyro

from revealgym.benchmarks.cli.flags import listed
from revealgym.benchmarks.comparing import paper
from revealgym.benchmarks.comparing.compare import compare
from revealgym.errors import check_integer
from revealgym.rendering.scene import printable

MOST_PAIRED = 6  # policies, before all their pairs would fill the screen


@dataclass(frozen=True, kw_only=True)
class CompareCommand:
    """Compare finished runs, and write table.tex, table.md and comparison.pdf."""

    runs: tyro.conf.Positional[tuple[Path, ...]]
    """Folders that revealgym benchmark wrote."""
    out: Path = Path("out/comparison")
    """The folder for the table and the figures."""
    reference: str | None = None
    """The policy that differences are from, if not best-order or confidence-threshold."""
    rows: tuple[str, ...] | None = None
    """Only these policies, in this order."""
    pairs: bool = False
    """Print every two policies against each other, however many there are."""
    seed: int = 0
    """Seeds the bootstrap intervals."""

    def run(self) -> None:
        seed = check_integer("seed", self.seed, 0)
        rows = listed(self.rows)
        comparison = compare(self.runs, self.out, reference=self.reference, rows=rows, seed=seed)
        for group in comparison.groups:
            print(f"{printable(paper.caption(group))}\n\n{paper.group_table(group).as_text()}\n")
            if len(group.shown) > 2 and (self.pairs or len(group.shown) <= MOST_PAIRED):
                print("Every pair, with wider intervals that hold for all pairs at once:")
                print(f"\n{paper.pair_table(group).as_text()}\n")
        print(f"{paper.LEGEND}\nThe table and the figures are in {self.out}")
