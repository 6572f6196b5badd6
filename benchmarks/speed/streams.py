"""Speed tests of `Stream`: incremental against exact, and its late steps against its early ones."""

import time
from collections.abc import Iterator
from functools import partial

import numpy as np

from revealgym.benchmarks.speed.trials import SpeedTest
from revealgym.game import make_game
from revealgym.policies import FixedK, Stream

NEVER = FixedK(784)  # so that every step is played


def stream_tests(effort: float, device: str) -> Iterator[SpeedTest]:
    pixels = make_game(split="val").examples[0].ravel()
    quick, exact = (Stream(NEVER, device=device, incremental=flag) for flag in (True, False))
    yield SpeedTest(
        "incremental Stream, a pixel at a time", "the exact Stream", "steps/s",
        partial(_rate, quick, pixels, 1, slice(None)),
        partial(_rate, exact, pixels[: max(round(28 * effort), 1)], 1, slice(None)),
    )  # fmt: skip
    series = make_game("SeriesReveal-v0", split="val")
    for env_id, pieces in (
        ("PixelReveal-v0", pixels),
        ("PatchReveal-v0", pixels.reshape(7, 4, 7, 4).swapaxes(1, 2).reshape(49, 4, 4)),
        ("SeriesReveal-v0", np.split(series.examples[0], series.rules.revealed[1:-1], axis=1)),
    ):
        stream = Stream(NEVER, env_id, device=device, incremental=True)
        rate = partial(_rate, stream, pieces, max(round(4000 * effort) // len(pieces), 1))
        what = f"incremental Stream of {env_id}, last quarter"
        quarter = len(pieces) // 4
        late = partial(rate, slice(-quarter, None))
        early = partial(rate, slice(quarter))
        yield SpeedTest(what, "its first quarter", "steps/s", late, early)


def _rate(stream: Stream, pieces: np.ndarray | list, episodes: int, steps: slice) -> float:
    return float(1 / np.mean([_seconds(stream, pieces)[steps] for _ in range(episodes)]))


def _seconds(stream: Stream, pieces: np.ndarray | list) -> np.ndarray:
    """How long each piece of one example takes."""
    stream.reset()
    times = [time.perf_counter()]
    for piece in pieces:
        stream.feed(piece)
        times.append(time.perf_counter())
    return np.diff(times)
