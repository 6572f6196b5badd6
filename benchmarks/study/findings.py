"""The sentence that ends each part of the study's report, from that run's own figures."""

from revealgym.benchmarks.study.records import EarlyExit, Gain, Noise, Study
from revealgym.benchmarks.study.tables import chosen_rule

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
    stop = fill["best_pixel_count"]
    return (
        f"The best pair on held-out images is fill {best['fill']:g} with {best['rows']} rows. With "
        f"that fill, the best fixed stop is at {stop['pixels']} pixels, and earns "
        f"{stop['test_reward']:.1f} on test. That is the baseline from here on."
    )


def _fixed_stops(study: Study) -> str:
    first, *others = study["masking"]
    best = first["best_pixel_count"]
    sentences = [
        f"{first['classifier']} earns {best['test_reward']:.1f} on test by stopping at "
        f"{best['pixels']} pixels."
    ]
    sentences += [f"{part['classifier']} earns {_in_words(part['gain'])}." for part in others]
    return " ".join(sentences)


def _in_words(gain: Gain) -> str:
    low, high = gain["ci95"]
    words = f"{abs(gain['mean']):.1f} {'more' if gain['mean'] >= 0 else 'less'}"
    return words + (", which is within noise" if low <= 0 <= high else "")


def _noise(part: Noise) -> str:
    worst = min(*part["reward"], *part["others"].values())
    return f"{part['classifier']} goes from {part['reward'][0]:.1f} to {worst:.1f} at worst."


def _early(part: EarlyExit) -> str:
    best = chosen_rule(part)
    return f"With {part['classifier']}, the {best['name']} rule earns {_in_words(best['gain'])}."
