"""What each command writes into its output folder."""

from pathlib import Path

from revealgym._support.formats import is_stamped
from revealgym._support.outputs import Job
from revealgym.policies.methods import METHODS
from revealgym.policies.stream_folders import STREAM

# How the files of ours begin that carry no format. A picture is known by its name alone.
BEGINNINGS = {
    "episodes.csv": b"policy,index,label,class,",
    "row-predictions.csv": b"index,label,k=0",
    "table.tex": rb"% Needs \usepackage{booktabs}.",
}
PHRASES = {"report.html": b"<title>revealgym", "table.md": b"are 95% intervals"}


def is_ours(path: Path) -> bool:
    if not path.is_file():
        return False
    if path.name in BEGINNINGS:
        with path.open("rb") as file:
            return file.readline(1000).startswith(BEGINNINGS[path.name])
    if path.name in PHRASES:
        return PHRASES[path.name] in path.read_bytes()
    return path.suffix in (".png", ".pdf") or STREAM.recognises(path) or is_stamped(path)


_POLICIES = [f"policies/{name}{end}" for name in METHODS for end in (".json", ".safetensors")]
_STREAM = [f"stream/{name}" for name in (*STREAM.markers, *STREAM.others)]
_FIGURES = ("rows", "fill", "shift", "masking", "reliability", "windows", "thresholds", "noise")

BENCHMARK = Job(
    "benchmark",
    ("results.json",),
    ("episodes.csv", "report.html", "policies/accuracy-*.json", *_POLICIES, *_STREAM),
    is_ours,
)
COMPARISON = Job("compare", ("table.tex",), ("table.md", "comparison.pdf"), is_ours)
SWEEP = Job("sweep", ("sweep.json",), ("sweep.png",), is_ours)
SUITE = Job("suite", ("suite.json",), ("ranks.png",), is_ours)
SPEED = Job("speed", ("speed.json",))
STUDY = Job(
    "study",
    ("study.json",),
    ("report.html", "row-predictions.csv", *(f"{name}.png" for name in _FIGURES)),
    is_ours,
)
LEADERBOARD = Job(
    "leaderboard",
    ("leaderboard.json",),
    ("frontier-*.png", "looks-*.png", "learning-*.png"),
    is_ours,
)
