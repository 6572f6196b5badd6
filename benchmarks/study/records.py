"""What study.json holds. The study's parts return these as dicts. Version 2 lacks a few keys."""

from typing import NotRequired, TypedDict

from revealgym._support.formats import Json


class Rows(TypedDict):
    """Each list has one entry for each number of visible rows."""

    classifier: str
    fill: float | None
    accuracy: list[float]
    reward: list[float]
    accuracy_by_class: list[list[float | None]]
    predicted_share: list[list[float]]
    calibration_error: list[float]


class Scored(TypedDict):
    held_out_reward: float
    test_reward: float


class PixelCount(Scored):
    pixels: int
    test_ci95: NotRequired[tuple[float, float]]


class Choice(Scored):
    fill: float
    rows: int
    test_reward_by_class: list[float]
    weights: NotRequired[list[float]]


class Fill(TypedDict):
    classifier: str
    fills: list[float]
    mean: float
    held_out_reward: list[list[float]]
    best: Choice
    best_pixel_count: PixelCount
    at_best_fill: Rows
    priors: dict[str, Choice]


class Gain(TypedDict):
    """A paired difference in reward on test."""

    mean: float
    ci95: tuple[float, float]


class MaskingGain(Rows):
    best_pixel_count: PixelCount
    accuracy_without_faint_pixels: list[float]
    training: NotRequired[str]  # in words
    gain: NotRequired[Gain]  # of its best fixed stop, over that of the first classifier


class Reliability(TypedDict):
    confidence: list[float]
    accuracy: list[float]
    error: float


class WindowSweep(TypedDict):
    windows: list[int]
    vote_shares: list[float]
    train_reward: list[list[float]]


class Remedy(TypedDict):
    name: str
    settings: Json
    mean_reward: float
    flips_per_image: float
    commits_on_near_tie: float
    answers_that_would_change: float
    mean_revealed: float


class EarlyExit(TypedDict):
    classifier: str
    temperature: dict[str, list[float]]
    reliability: dict[str, Reliability]
    window_sweep: WindowSweep
    threshold_sweep: dict[str, list[float]]
    remedies: list[Remedy]
    policies: list[Json]  # rows as in results.json, each with its `val_reward` and its `gain`
    fill: NotRequired[float | None]


class Noise(TypedDict):
    classifier: str
    policy: str
    deviations: list[int]  # of Gaussian noise, from 0
    reward: list[float]  # at each of them
    others: dict[str, float]  # the reward under other changes, by name
    fill: NotRequired[float | None]


class Study(TypedDict):
    package_version: str
    dataset: str
    classes: list[str]
    images: int
    limit: int | None
    is_from_test: NotRequired[bool]  # whether all three splits were cut from the test split
    may_know_train: NotRequired[bool]  # whether an own classifier may have seen "train" and "val"
    classifier_sha256: dict[str, str]
    rows: Rows
    fill: Fill | None
    masking: list[MaskingGain]
    early_exit: list[EarlyExit]
    noise: list[Noise]
