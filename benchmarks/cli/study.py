"""`revealgym study`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from revealgym._support.files import sha256
from revealgym.benchmarks.cli.flags import DataFlags, keyword
from revealgym.benchmarks.study import tables
from revealgym.benchmarks.study.run import CLASSIFIERS, UNDER_NOISE_ONLY, run_study
from revealgym.classifiers.images.folders import CONFIG, read_config
from revealgym.classifiers.recipes import Recipe
from revealgym.classifiers.shipped import shipped_recipe
from revealgym.classifiers.training import train_classifier
from revealgym.data import Dataset
from revealgym.errors import RevealError, check_integer
from revealgym.game import Game, make_game


@dataclass(frozen=True, kw_only=True)
class StudyCommand(DataFlags):
    """Study classifiers: rows, fill, fixed stops, early exit and noise. Writes a report."""

    unlisted = ("time", "categories", "prefix_scaling")

    out: Path = Path("out/study")
    """The folder for study.json, the figures and report.html."""
    env: Literal["PixelReveal-v0", "RowReveal-v0"] = "PixelReveal-v0"
    """Whether fixed stops and early exit go pixel by pixel, or row by row, which is quicker."""
    classifiers: tuple[str, ...] = CLASSIFIERS
    """The classifiers to compare. The questions on rows and fill are about the first."""
    retrain: bool = False
    """First train these shipped classifiers again, on this data set, into the output folder."""
    priors: tuple[float, ...] | None = None
    """A weight for each class. The best fill and k are chosen again under them."""
    limit: int | None = None
    """Use only the first this many images of each split."""
    workers: int = 2
    """Parts of the study that run side by side. Your own module, or a GPU, uses one."""
    trust: Annotated[bool, keyword("trust")] = False

    def run(self) -> None:
        if not self.classifiers:
            raise RevealError("--classifiers needs at least one classifier")
        check_integer("workers", self.workers, 1)
        data = self.data()
        sources = self._retrained(data) if self.retrain else self.classifiers
        keywords: Any = {"dataset": data, "device": self.device, "trust": self.trust}
        games = [make_game(self.env, classifier=each, **keywords) for each in sources]
        priors = None if self.priors is None else {"given": self.priors}
        study = run_study(
            games,
            self.out,
            self.limit,
            priors,
            under_noise_only=self._other_shipped_games(data),
            workers=self.workers,
        )
        print(f"\n{tables.policies(study).as_text()}\n\nThe report is {self.out / 'report.html'}")

    def _other_shipped_games(self, data: Dataset) -> list[Game]:
        """The default study shows every shipped classifier under noise."""
        if self.retrain or self.classifiers != CLASSIFIERS:
            return []
        games = []
        for name in UNDER_NOISE_ONLY:
            unit = "patch" if shipped_recipe(name).architecture == "patch" else "pixel"
            games.append(Game(classifier=name, dataset=data, device=self.device, unit=unit))
        return games

    def _retrained(self, data: Dataset) -> list[Path]:
        recipes = {self.out / "classifiers" / n: _from_scratch(n) for n in self.classifiers}
        digest = sha256(data.split("fit")[0])
        for folder, recipe in recipes.items():
            if (folder / CONFIG).exists() and read_config(folder).fit_sha256 == digest:
                print(f"keeping {folder}")
            else:
                print(f"training {folder}")
                train_classifier(folder, recipe, data, device=self.device)
        return list(recipes)


def _from_scratch(name: str) -> Recipe:
    """A shipped recipe. One that continues from FashionMNIST's weights would suit no other data."""
    recipe = shipped_recipe(name)
    if recipe.start_from is None:
        return recipe
    return Recipe(recipe.architecture, noise=recipe.noise, local_noise=recipe.local_noise)
