"""The tables of the study, from the content of study.json."""

from collections.abc import Sequence

import numpy as np

from revealgym._support.formats import Json
from revealgym.benchmarks.reports.tables import Cell, TextTable, difference, number
from revealgym.benchmarks.scoring.records import Difference
from revealgym.benchmarks.study.figures import title_of
from revealgym.benchmarks.study.records import (
    EarlyExit,
    Fill,
    Gain,
    Noise,
    Scored,
    Study,
)

RULES = {
    "fixed-k": "stops every image after the same number of pixels",
    "votes only": "stops once the top class was also top in enough of the last steps",
    "sliding-window": "is that window, with a warm-up, a floor, a margin and hysteresis too",
    "constant threshold": "stops once the top probability reaches a level",
    "falling threshold": "lowers that level by its slope over a whole image",
    "tempered threshold": "is the falling one, on probabilities that are recalibrated at each step",
}
NOT_TUNED = ("kind", "temperature")


def all_tables(study: Study) -> dict[str, TextTable]:
    found = {"rows": rows(study), "masking": masking(study), "faint": faint(study)}
    if study["fill"]:
        found |= {
            "fill": fill_choices(study["fill"]),
            "classes": by_class(study["fill"], study["classes"]),
        }
    if study["noise"]:
        found["noise"] = noise(study["noise"])
    found["remedies"] = remedies(study)
    if "val_reward" in study["early_exit"][0]["policies"][0]:  # stored since version 3
        found |= {"policies": policies(study), "rules": rules(study)}
    return found


def rows(study: Study) -> TextTable:
    height = len(study["rows"]["accuracy"]) - 1
    ks = np.unique(np.linspace(0, height, 8).round().astype(int))
    curves = [study["rows"], *([study["fill"]["at_best_fill"]] if study["fill"] else [])]
    lines = [(f"accuracy, fill {c['fill']}", c["accuracy"]) for c in curves]
    lines += [(f"calibration error, fill {c['fill']}", c["calibration_error"]) for c in curves]
    body = [[name, *(number(values[k], 3) for k in ks)] for name, values in lines]
    return TextTable(["visible rows", *map(str, ks)], body)


def fill_choices(fill: Fill) -> TextTable:
    def row(name: str, m: float, seen: str, choice: Scored) -> list[str]:
        return [
            name,
            f"{m:g}",
            seen,
            number(choice["held_out_reward"]),
            number(choice["test_reward"]),
        ]

    best = fill["best"]
    pixel = fill["best_pixel_count"]
    body = [
        row("best pair", best["fill"], f"{best['rows']} rows", best),
        row("best fixed stop", best["fill"], f"{pixel['pixels']} pixels", pixel),
    ]
    body += [
        row(f"prior: {n}", c["fill"], f"{c['rows']} rows", c) for n, c in fill["priors"].items()
    ]
    return TextTable(["choice", "fill", "stop", "held-out reward", "test reward"], body)


def by_class(fill: Fill, classes: list[str]) -> TextTable:
    best = fill["best"]
    shares = fill["at_best_fill"]["predicted_share"][best["rows"]]
    columns = zip(classes, best["test_reward_by_class"], shares, strict=True)
    body = [[name, number(reward), f"{share:.1%}"] for name, reward, share in columns]
    return TextTable(["class", "reward at the best pair", "share of predictions"], body)


def masking(study: Study) -> TextTable:
    body = []
    for part in study["masking"]:
        best = part["best_pixel_count"]
        body.append(
            [
                title_of(part),
                number(part["accuracy"][-1], 4),
                str(best["pixels"]),
                _with_interval(best["test_reward"], best.get("test_ci95")),
                _gain(part.get("gain")),
            ]
        )
    header = ["classifier", "whole-image accuracy", "best k, pixels", "test reward", "gain"]
    return TextTable(header, body)


def _with_interval(mean: float, ci95: Sequence[float] | None) -> str:
    if ci95 is None:
        return number(mean)
    return Cell.of(f"{mean:.1f} ± {(ci95[1] - ci95[0]) / 2:.1f}", mean)


def _gain(gain: Gain | None) -> str:
    if gain is None:
        return ""
    low, high = gain["ci95"]
    return difference(Difference(gain["mean"], (low, high), low <= 0 <= high))


def faint(study: Study) -> TextTable:
    height = len(study["rows"]["accuracy"]) - 1
    ks = sorted({1, max(height // 4, 1), height})
    body = [
        [
            title_of(part),
            *(
                f"{part['accuracy'][k]:.3f} → {part['accuracy_without_faint_pixels'][k]:.3f}"
                for k in ks
            ),
        ]
        for part in study["masking"]
    ]
    return TextTable(["visible rows", *map(str, ks)], body)


def noise(parts: list[Noise]) -> TextTable:
    body = []
    for part in parts:
        rewards = [*part["reward"], *part["others"].values()]
        body.append([title_of(part), part["policy"], *map(number, rewards)])
    noises = [f"noise {deviation}" for deviation in parts[0]["deviations"][1:]]
    header = ["classifier", "policy", "clean", *noises, *parts[0]["others"]]
    return TextTable(header, body, text_columns=2)


def remedies(study: Study) -> TextTable:
    body = [
        [
            title_of(part),
            remedy["name"]
            + (f" {value:g}" if (value := remedy["settings"].get(remedy["name"])) else ""),
            number(remedy["flips_per_image"]),
            f"{remedy['commits_on_near_tie']:.1%}",
            f"{remedy['answers_that_would_change']:.1%}",
            number(remedy["mean_revealed"], 0),
            number(remedy["mean_reward"]),
        ]
        for part in study["early_exit"]
        for remedy in part["remedies"]
    ]
    header = ["flips per image", "commits on a near tie", "would change", "pixels seen", "reward"]
    return TextTable(["classifier", "remedy", *header], body, text_columns=2)


def chosen_rule(part: EarlyExit) -> Json:
    """The rule that adapts, and earns most on val."""
    return max(part["policies"][1:], key=lambda row: row["val_reward"])


def policies(study: Study) -> TextTable:
    """For each classifier, the rule that val chooses."""
    body = []
    for part in study["early_exit"]:
        fixed = part["policies"][0]
        best = chosen_rule(part)
        rewards = (_with_interval(row["mean_reward"], row["ci95"]) for row in (fixed, best))
        body.append([title_of(part), best["name"], *rewards, _gain(best["gain"])])
    header = ["classifier", "rule chosen on val", "best fixed stop", "that rule", "gain"]
    return TextTable(header, body, text_columns=2)


def rules(study: Study) -> TextTable:
    body = [
        [
            title_of(part),
            row["name"],
            _settings_in_words(row["settings"]),
            number(row["val_reward"]),
            _with_interval(row["mean_reward"], row["ci95"]),
            _gain(row["gain"]) if place else "",
        ]
        for part in study["early_exit"]
        for place, row in enumerate(part["policies"])
    ]
    header = ["classifier", "rule", "tuned settings", "val reward", "test reward", "gain"]
    return TextTable(header, body, text_columns=3)


def _settings_in_words(settings: Json) -> str:
    tuned = {name: value for name, value in settings.items() if name not in NOT_TUNED}
    shown = {name: round(value, 3) for name, value in tuned.items() if value or name == "k"}
    return ", ".join(f"{name} {value:g}" for name, value in shown.items())
