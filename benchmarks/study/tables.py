"""The tables of the study, from the content of study.json."""

import numpy as np

from revealgym.benchmarks.reports.tables import TextTable, number
from revealgym.benchmarks.study.records import (
    Fill,
    Noise,
    Scored,
    Study,
)


def all_tables(study: Study) -> dict[str, TextTable]:
    found = {"rows": rows(study), "masking": masking(study), "faint": faint(study)}
    if study["fill"]:
        found |= {
            "fill": fill_choices(study["fill"]),
            "classes": by_class(study["fill"], study["classes"]),
        }
    if study["noise"]:
        found["noise"] = noise(study["noise"])
    return found | {"remedies": remedies(study), "policies": policies(study)}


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
        row("best pixel count", best["fill"], f"{pixel['pixels']} pixels", pixel),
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
        rewards = number(best["held_out_reward"]), number(best["test_reward"])
        body.append(
            [part["classifier"], number(part["accuracy"][-1], 4), str(best["pixels"]), *rewards]
        )
    header = [
        "classifier",
        "whole-image accuracy",
        "best k, pixels",
        "held-out reward",
        "test reward",
    ]
    return TextTable(header, body)


def faint(study: Study) -> TextTable:
    height = len(study["rows"]["accuracy"]) - 1
    ks = sorted({1, max(height // 4, 1), height})
    body = [
        [
            part["classifier"],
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
        body.append([part["classifier"], part["policy"], *map(number, rewards)])
    noises = [f"noise {deviation}" for deviation in parts[0]["deviations"][1:]]
    header = ["classifier", "policy", "clean", *noises, *parts[0]["others"]]
    return TextTable(header, body, text_columns=2)


def remedies(study: Study) -> TextTable:
    body = [
        [
            part["classifier"],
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


def policies(study: Study) -> TextTable:
    parts = study["early_exit"]
    body = [[p["classifier"], *(number(e["mean_reward"]) for e in p["policies"])] for p in parts]
    return TextTable(["classifier", *(entry["name"] for entry in parts[0]["policies"])], body)
