"""The sentence that ends each part of the study's report, from that run's own figures."""

from revealgym.benchmarks.study.records import EarlyExit, Noise, Study

NEARLY = 0.9  # of the accuracy on whole images


def findings(study: Study) -> list[str]:
    return [
        _rows(study),
        _fill(study),
        _fixed_stops(study),
        " ".join(map(_early, study["early_exit"])),
        " ".join(map(_noise, study["noise"])),
    ]


def _rows(study: Study) -> str:
    accuracy = study["rows"]["accuracy"]
    rows = next(k for k, value in enumerate(accuracy) if value >= NEARLY * accuracy[-1])
    return (
        f"{study['rows']['classifier']} needs {rows} of {len(accuracy) - 1} rows to reach "
        f"{NEARLY:.0%} of its accuracy on whole images, which is {accuracy[-1]:.3f}."
    )


def _fill(study: Study) -> str:
    fill = study["fill"]
    if not fill:
        return (
            f"{study['rows']['classifier']} never reads masked pixels, so it has no fill to choose."
        )
    best = fill["best"]
    return (
        f"The best pair on held-out images is fill {best['fill']:g} with {best['rows']} rows, "
        f"which earns {best['test_reward']:.1f} on test."
    )


def _fixed_stops(study: Study) -> str:
    first, *others = (
        f"{part['classifier']} earns {part['best_pixel_count']['test_reward']:.1f} on test by "
        f"stopping at {part['best_pixel_count']['pixels']} pixels"
        for part in sorted(study["masking"], key=lambda p: -p["best_pixel_count"]["test_reward"])
    )
    return f"At best, {first}; at worst, {others[-1]}." if others else f"{first}."


def _noise(part: Noise) -> str:
    worst = min(*part["reward"], *part["others"].values())
    return f"{part['classifier']} goes from {part['reward'][0]:.1f} to {worst:.1f} at worst."


def _early(part: EarlyExit) -> str:
    fixed, *adaptive = part["policies"]
    best = max(adaptive, key=lambda row: row["mean_reward"])
    gain = best["mean_reward"] - fixed["mean_reward"]
    return (
        f"With {part['classifier']}, the rule that adapts best ({best['name']}) earns "
        f"{abs(gain):.1f} {'more' if gain >= 0 else 'less'} than the best fixed stop."
    )
