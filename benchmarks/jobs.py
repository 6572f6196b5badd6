"""What each command writes into its output folder."""

from revealgym._support.outputs import Job
from revealgym.policies.methods import METHODS
from revealgym.policies.stream.folders import STREAM

_POLICIES = [f"policies/{name}{end}" for name in METHODS for end in (".json", ".safetensors")]
_STREAM = [f"stream/{name}" for name in (*STREAM.markers, *STREAM.others)]
_FIGURES = ("rows", "fill", "shift", "masking", "reliability", "windows", "thresholds", "noise")

BENCHMARK = Job(
    "benchmark",
    ("results.json",),
    ("episodes.csv", "report.html", "policies/accuracy-*.json", *_POLICIES, *_STREAM),
)
COMPARISON = Job("compare", ("table.tex",), ("table.md", "comparison.pdf"))
SWEEP = Job("sweep", ("sweep.json",), ("sweep.png", "sweep.tex"))
SCORECARD = Job("scorecard", ("scorecard.html",), ("scorecard.png", "scorecard.tex"))
SUITE = Job("suite", ("suite.json",), ("ranks.png",))
SPEED = Job("speed", ("speed.json",))
STUDY = Job(
    "study",
    ("study.json",),
    ("report.html", "row-predictions.csv", *(f"{name}.png" for name in _FIGURES)),
)
LEADERBOARD = Job(
    "leaderboard",
    ("leaderboard.json",),
    ("frontier-*.png", "looks-*.png", "learning-*.png"),
)
