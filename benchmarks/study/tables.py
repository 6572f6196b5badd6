"""The tables of the study, from the content of study.json."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from revealgym.benchmarks.tables import Table, number

Record = Mapping[str, Any]


def all_tables(study: Record) -> dict[str, Table]:
    found = {"rows": rows(study), "masking": masking(study), "faint": faint(study)}
    if study["fill"]:
        found |= {"fill": fill_choices(study["fill"]), "classes": by_class(study)}
    return found | {"remedies": remedies(study), "policies": policies(study)}


def rows(study: Record) -> Table:
    height = len(study["rows"]["accuracy"]) - 1
    ks = np.unique(np.linspace(0, height, 8).round().astype(int))
    curves = [study["rows"], *([study["fill"]["at_best_fill"]] if study["fill"] else [])]
    body = [
        [f"{key.replace('_', ' ')}, fill {curve['fill']}", *(number(curve[key][k], 3) for k in ks)]
        for key in ("accuracy", "calibration_error")
        for curve in curves
    ]
    return Table(["visible rows", *map(str, ks)], body)


def fill_choices(fill: Record) -> Table:
    def row(name: str, m: float, seen: str, choice: Record) -> list[str]:
        return [
            name,
            f"{m:g}",
            seen,
            number(choice["held_out_reward"]),
            number(choice["test_reward"]),
        ]

    best, pixel = fill["best"], fill["best_pixel_count"]
    body = [
        row("best pair", best["fill"], f"{best['rows']} rows", best),
        row("best pixel count", best["fill"], f"{pixel['pixels']} pixels", pixel),
    ]
    body += [
        row(f"prior: {n}", c["fill"], f"{c['rows']} rows", c) for n, c in fill["priors"].items()
    ]
    return Table(["choice", "fill", "stop", "held-out reward", "test reward"], body)


def by_class(study: Record) -> Table:
    best = study["fill"]["best"]
    shares = study["fill"]["at_best_fill"]["predicted_share"][best["rows"]]
    columns = zip(study["classes"], best["test_reward_by_class"], shares, strict=True)
    body = [[name, number(reward), f"{share:.1%}"] for name, reward, share in columns]
    return Table(["class", "reward at the best pair", "share of predictions"], body)


def masking(study: Record) -> Table:
    body = []
    for part in study["masking"]:
        best = part["best_pixel_count"]
        rewards = (number(best[key]) for key in ("held_out_reward", "test_reward"))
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
    return Table(header, body)


def faint(study: Record) -> Table:
    height = len(study["rows"]["accuracy"]) - 1
    ks = sorted({1, max(height // 4, 1), height})
    keys = ("accuracy", "accuracy_without_faint_pixels")
    body = [
        [part["classifier"], *(" → ".join(number(part[key][k], 3) for key in keys) for k in ks)]
        for part in study["masking"]
    ]
    return Table(["visible rows", *map(str, ks)], body)


def remedies(study: Record) -> Table:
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
    header = ["flips an image", "commits on a near tie", "would change", "pixels seen", "reward"]
    return Table(["classifier", "remedy", *header], body, text_columns=2)


def policies(study: Record) -> Table:
    parts = study["early_exit"]
    body = [[p["classifier"], *(number(e["mean_reward"]) for e in p["policies"])] for p in parts]
    return Table(["classifier", *(entry["name"] for entry in parts[0]["policies"])], body)
