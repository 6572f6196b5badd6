"""`revealgym scorecard`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import tyro

from revealgym._support.outputs import claimed
from revealgym.benchmarks import jobs
from revealgym.benchmarks.scorecards import report
from revealgym.benchmarks.scorecards.scorecard import Scorecard, beside_references
from revealgym.errors import RevealError
from revealgym.rendering.scene import printable


@dataclass(frozen=True, kw_only=True)
class ScorecardCommand:
    """Put methods side by side on the nine tasks, and write a page, a figure and LaTeX."""

    folders: tyro.conf.Positional[tuple[Path, ...]] = ()
    """Folders that a Scorecard filled, one for each method. With none, it shows the references."""
    out: Path = Path("out/scorecard")
    """The folder for scorecard.html, scorecard.png and scorecard.tex."""
    split: Literal["val", "test"] = "test"
    """The split that the methods were scored on."""
    references: bool = True
    """Add the methods whose curves ship."""

    def run(self) -> None:
        methods = self._methods()
        if self.references:
            methods = beside_references(methods, self.split)
        if not methods:
            raise RevealError("there is no method to show: name a folder")
        with claimed(self.out, jobs.SCORECARD) as out, out.new_run(keep_old=False) as draft:
            report.write_report(draft, methods, self.split)
        print(f"{report.score_table(methods).as_text()}\n\n{report.caption(self.split)}")
        for gap in report.gaps(methods):
            print(printable(gap))
        print(f"The page is {self.out / 'scorecard.html'}")

    def _methods(self) -> report.Methods:
        cards = [Scorecard(folder, self.split) for folder in self.folders]
        names = [card.folder.name for card in cards]
        methods = {}
        for folder, card, name in zip(self.folders, cards, names, strict=True):
            if not card.folder.exists():
                raise RevealError(f"the folder {folder} does not exist")
            table = card.table
            if table.empty:
                raise RevealError(f"{folder} holds no entry of a scorecard")
            methods[str(folder) if names.count(name) > 1 else name] = table
        return methods
