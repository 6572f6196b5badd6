"""The figures of the study, drawn from the content of study.json."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from revealgym.benchmarks.reports.style import legend_beside, line_style, short, to_png
from revealgym.benchmarks.study.parts import SIZE
from revealgym.benchmarks.study.records import (
    EarlyExit,
    Fill,
    Noise,
    Rows,
    Study,
)


def draw_all(study: Study) -> dict[str, bytes]:
    """PNG files by name."""
    at_each_fill = [study["rows"], *([study["fill"]["at_best_fill"]] if study["fill"] else [])]
    figures = {"rows": to_png(rows, at_each_fill, study["classes"], size=SIZE)}
    if study["fill"]:
        figures["fill"] = to_png(fill_map, study["fill"], size=SIZE)
        figures["shift"] = to_png(shift, at_each_fill, study["classes"], size=SIZE)
    figures["masking"] = to_png(masking, study["masking"], size=SIZE)
    panels = (max(2.9 * len(study["early_exit"]), 5), 3.3)
    for name, draw in EARLY_EXIT.items():
        figures[name] = to_png(_one_panel_each, draw, study["early_exit"], size=panels)
    figures["noise"] = to_png(noise, study["noise"], size=(8, 3.9))
    return figures


def title_of(part: Rows | EarlyExit | Noise) -> str:
    """A classifier, with its fill if it reads one."""
    fill = part.get("fill")
    return part["classifier"] + ("" if fill is None else f", fill {fill:g}")


def rows(figure: Figure, at_each_fill: list[Rows], classes: list[str]) -> None:
    overall, by_class = figure.subplots(1, 2, sharey=True)
    first = at_each_fill[0]
    curves = _by_fill(at_each_fill)
    for index, (name, curve) in enumerate(curves.items()):
        overall.plot(curve["accuracy"], **line_style(index), label=name)
    overall.legend(loc="lower right")
    overall.set(ylim=(0, 1.02), ylabel="accuracy", title=short(first["classifier"]))
    accuracies = np.array(first["accuracy_by_class"], float).T
    handles = [by_class.plot(values, **line_style(i))[0] for i, values in enumerate(accuracies)]
    legend_beside(by_class, handles, classes)
    by_class.set_title(f"By class, {next(iter(curves))}")
    for axes in (overall, by_class):
        axes.set_xlabel("visible rows k")


def fill_map(figure: Figure, fill: Fill) -> None:
    axes = figure.subplots()
    best = fill["best"]
    image = axes.imshow(fill["held_out_reward"], origin="lower", aspect="auto")
    labels = [f"{m:g}" + (" (mean)" if m == fill["mean"] else "") for m in fill["fills"]]
    axes.set_yticks(range(len(labels)), labels)
    axes.plot(best["rows"], fill["fills"].index(best["fill"]), "k*", markersize=13)
    axes.set(xlabel="visible rows k", ylabel="fill m", title="The star is the best pair")
    figure.colorbar(image, label="expected reward, held-out images")


def shift(figure: Figure, at_each_fill: list[Rows], classes: list[str]) -> None:
    curves = _by_fill(at_each_fill)
    error, *collapses = figure.subplots(1, 1 + len(curves), squeeze=False)[0]
    for index, ((name, curve), axes) in enumerate(zip(curves.items(), collapses, strict=True)):
        error.plot(curve["calibration_error"], **line_style(index), label=name)
        shares = np.transpose(curve["predicted_share"])
        image = axes.imshow(shares, aspect="auto", cmap="Blues", vmin=0, vmax=1)
        if len(shares) <= 30:
            axes.set_yticks(range(len(shares)), [short(name) for name in classes])
        axes.set(xlabel="visible rows k", title=f"Predictions, {name}")
    error.legend()
    error.set(xlabel="visible rows k", ylabel="expected calibration error", ylim=(0, None))
    figure.colorbar(image, label="share of predictions")


def masking(figure: Figure, curves: Sequence[Rows]) -> None:
    lines = {"accuracy": [c["accuracy"] for c in curves], "reward": [c["reward"] for c in curves]}
    for axes, (key, each) in zip(figure.subplots(1, 2), lines.items(), strict=True):
        handles = [axes.plot(line, **line_style(i))[0] for i, line in enumerate(each)]
        axes.set(xlabel="visible rows k", ylabel=key, ylim=(0, None))
    legend_beside(axes, handles, list(map(title_of, curves)))


def noise(figure: Figure, parts: list[Noise]) -> None:
    axes = figure.subplots()
    handles = [
        axes.plot(part["reward"], **line_style(index), marker=".")[0]
        for index, part in enumerate(parts)
    ]
    deviations = parts[0]["deviations"]
    axes.set_xticks(range(len(deviations)), map(str, deviations))
    axes.set(xlabel="deviation of Gaussian noise, in grey levels of 255", ylabel="mean reward")
    legend_beside(axes, handles, list(map(title_of, parts)))


def reliability(axes: Axes, part: EarlyExit) -> str:
    axes.plot([0, 1], [0, 1], color="#b8bec8", linewidth=0.8)
    for index, (name, bins) in enumerate(part["reliability"].items()):
        label = f"{name}, error {bins['error']:.3f}"
        axes.plot(
            bins["confidence"], bins["accuracy"], **line_style(index), marker=".", label=label
        )
    axes.legend(loc="upper left")
    axes.set_xlabel("top probability")
    return "accuracy"


def windows(axes: Axes, part: EarlyExit) -> str:
    sweep = part["window_sweep"]
    rewards = np.array(sweep["train_reward"])
    axes.imshow(rewards, origin="lower", aspect="auto")
    for (row, column), reward in np.ndenumerate(rewards):
        colour = "black" if reward > (rewards.min() + rewards.max()) / 2 else "white"
        axes.text(column, row, f"{reward:.0f}", color=colour, ha="center", va="center", size=8.5)
    axes.set_xticks(range(rewards.shape[1]), [f"{share:.0%}" for share in sweep["vote_shares"]])
    axes.set_yticks(range(len(rewards)), map(str, sweep["windows"]))
    axes.set_xlabel("votes, as a share of the window")
    return "window"


def sweeps(axes: Axes, part: EarlyExit) -> str:
    sweep = part["threshold_sweep"]
    for index, name in enumerate(("raw", "tempered")):
        axes.plot(sweep["thresholds"], sweep[name], **line_style(index), label=name)
    axes.legend(loc="lower center")
    axes.set_xlabel("constant threshold")
    return "mean reward"


EARLY_EXIT = {"reliability": reliability, "windows": windows, "thresholds": sweeps}


def early_exit(figure: Figure, part: EarlyExit) -> None:
    for axes, draw in zip(figure.subplots(1, len(EARLY_EXIT)), EARLY_EXIT.values(), strict=True):
        axes.set_ylabel(draw(axes, part))
    figure.suptitle(short(title_of(part)))


def _one_panel_each(
    figure: Figure, draw: Callable[[Axes, EarlyExit], str], parts: list[EarlyExit]
) -> None:
    panels = figure.subplots(1, len(parts), sharey=True, squeeze=False)[0]
    for axes, part in zip(panels, parts, strict=True):
        panels[0].set_ylabel(draw(axes, part))
        axes.set_title(short(title_of(part)))


def _by_fill(curves: list[Rows]) -> dict[str, Rows]:
    return {"no fill" if c["fill"] is None else f"fill {c['fill']:g}": c for c in curves}
