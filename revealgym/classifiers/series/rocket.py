"""The default classifier of series: causal random kernels, with a ridge head for each step."""

import copy
from dataclasses import asdict, fields
from functools import partial
from pathlib import Path

import numpy as np

from revealgym._support.formats import digest_of, read_arrays
from revealgym._support.progress import progress_bar
from revealgym.classifiers import keeping
from revealgym.classifiers.arrays import softmax
from revealgym.classifiers.base import Identity, Reader
from revealgym.classifiers.fitted import prior_of, save_fitted, saved_identity
from revealgym.classifiers.series.kernels import NO_REACH, TAPS, Kernels, ScaledScan, Scan
from revealgym.classifiers.series.ridge import fit_head
from revealgym.classifiers.series.stepwise import Stepwise, identity_of, pooled, prefixes_of
from revealgym.data import Dataset
from revealgym.data.normalisation import PrefixScaling
from revealgym.errors import RevealError
from revealgym.rules import Rules
from revealgym.state import State

NAME = "rocket"
FILE = "rocket.safetensors"
RECIPE, SEED = "rocket 3", 0  # the first is part of every identity: raise it when the fit changes
KERNELS, KERNELS_FOR_MANY, MANY = 160, 64, 1000  # for each dilation; series
SERIES_AT_ONCE = 1024
# The arrays of its file beside the kernels, and the attributes that hold them.
ARRAYS = {"times": "times", "left_out": "out_of_fold", "weights": "weights", "biases": "biases"}


class Rocket(Stepwise):
    def __init__(
        self,
        identity: Identity,
        *,
        times: np.ndarray,
        out_of_fold: np.ndarray,
        kernels: Kernels,
        weights: np.ndarray,  # (steps, features, K); those of step 0 are 0
        biases: np.ndarray,  # (steps, K)
        scaling: PrefixScaling | None,
    ) -> None:
        super().__init__(identity, len(kernels.mean), times, out_of_fold, scaling)
        self.kernels = kernels
        self.weights = weights
        self.biases = biases

    def predict(self, prefixes: np.ndarray) -> np.ndarray:
        return self.trace(prefixes, np.array(prefixes.shape[2:]))[:, 0]

    def trace(
        self, examples: np.ndarray, counts: np.ndarray, rank: np.ndarray | None = None
    ) -> np.ndarray:
        """One scan serves all the steps."""
        steps = self.steps_at(counts).tolist()
        parts = []
        for part in np.split(examples, range(SERIES_AT_ONCE, len(examples), SERIES_AT_ONCE)):
            scan = self.scan(len(part))
            probabilities = {step: self.advance(scan, part, step) for step in sorted(set(steps))}
            parts.append(np.stack([probabilities[step] for step in steps], 1))
        return np.concatenate(parts)

    def scan(self, count: int) -> Scan | ScaledScan:
        if self.scaling:
            return ScaledScan(self.kernels, self.scaling)
        return Scan(self.kernels, count, self.kind.size)

    def advance(self, scan: Scan | ScaledScan, series: np.ndarray, step: int) -> np.ndarray:
        """In float64, so that no series' probabilities depend on the others beside it."""
        features = scan.advance(series, self.times[step])
        return softmax(features @ self.weights[step] + self.biases[step])

    def reader(self, rules: Rules, count: int, exact: bool = False) -> Reader:
        return _Scans(self, rules)

    def for_deployment(self) -> "Rocket":
        deployed = copy.copy(self)
        deployed.identity = self.identity.anonymous()
        deployed.out_of_fold = np.broadcast_to(self.prior, (1, *self.out_of_fold.shape[1:]))
        return deployed

    def save(self, folder: Path) -> bool:
        arrays = {f"kernels.{name}": values for name, values in asdict(self.kernels).items()}
        arrays |= {key: getattr(self, name) for key, name in ARRAYS.items()}
        scaling = self.scaling and self.scaling.to_json()
        save_fitted(folder / FILE, "rocket", self.identity, arrays, scales_prefixes=scaling)
        return True


class _Scans(Reader):
    def __init__(self, rocket: Rocket, rules: Rules) -> None:
        super().__init__(rocket.classify, rocket.kind, rules)
        self._rocket = rocket
        self._scans: dict[int, Scan | ScaledScan] = {}

    def start(self, slots: np.ndarray) -> None:
        self._scans |= {slot: self._rocket.scan(1) for slot in slots.tolist()}

    def read(self, examples: np.ndarray, state: State, slots: np.ndarray) -> np.ndarray:
        rocket = self._rocket
        each = zip(
            slots.tolist(), state.index[slots], rocket.steps_at(state.seen[slots]), strict=True
        )
        return np.concatenate(
            [rocket.advance(self._scans[s], examples[i, None], step) for s, i, step in each]
        )


def fit_rocket(data: Dataset, times: np.ndarray) -> Rocket:
    identity = identity_of(NAME, RECIPE, data, times, former="rocket 2")
    fit = partial(_fit, identity, data, times)
    load = partial(load_rocket, identity=identity)
    return keeping.in_memory(identity, partial(keeping.on_disk, identity, fit, load))


def _fit(identity: Identity, data: Dataset, times: np.ndarray) -> Rocket:
    (series, labels) = data.fitting()
    classes = len(data.classes)
    count = KERNELS if len(series) <= MANY else KERNELS_FOR_MANY
    wholes = prefixes_of(series, series.shape[2], data.scaling)
    kernels = Kernels.draw(wholes, count, np.random.RandomState(SEED))
    scan: Scan | ScaledScan
    if data.scaling:
        scan = ScaledScan(kernels, data.scaling)
    else:
        scan = Scan(kernels, len(series), series.shape[2], np.float32)
    heads = [
        fit_head(scan.advance(series, seen), labels, classes, data.fitting_groups())
        for seen in progress_bar("fitting", times[1:])
    ]
    weights, biases, out_of_fold = (
        np.stack([0 * part[0], *part]) for part in zip(*heads, strict=True)
    )
    biases[0] = np.log(prior_of(labels, classes) + 1e-30)
    return Rocket(
        identity,
        times=times,
        out_of_fold=pooled(out_of_fold.swapaxes(0, 1), data, times),
        kernels=kernels,
        weights=weights,
        biases=biases,
        scaling=data.scaling,
    )


def load_rocket(folder: Path, identity: Identity | None = None) -> Rocket:
    about, arrays = read_arrays(folder / FILE, "rocket")
    try:
        stored = arrays
        arrays = {"kernels.reach": np.full(len(arrays["kernels.mean"]), NO_REACH)} | stored
        kernels = Kernels(*(arrays[f"kernels.{field.name}"] for field in fields(Kernels)))
        identity = identity or saved_identity(folder, about, arrays)
        times = arrays["times"]
        names = identity.class_names
        (groups, count) = kernels.biases.shape
        channels = len(kernels.mean)
        scaling = PrefixScaling.from_json(about["scales_prefixes"], channels)
        steps = len(times)
        wanted = {
            "kernels.dilations": (groups,),
            "kernels.weights": (groups, channels * TAPS, count),
            "kernels.scale": (channels,),
            "kernels.reach": (channels,),
            "left_out": (len(arrays["fitted"]) or 1, steps, len(names)),
            "weights": (steps, 2 * groups * count, len(names)),
            "biases": (steps, len(names)),
        }
        if wrong := [name for name, shape in wanted.items() if arrays[name].shape != shape]:
            raise ValueError(f"its array {wrong[0]} has the wrong shape")
        if times[0] or min(np.diff(times).min(), kernels.dilations.min(), kernels.scale.min()) <= 0:
            raise ValueError("its times, dilations or scales are out of range")
        if about.get("arrays_sha256") not in (None, digest_of(stored)):
            raise ValueError("its arrays do not match their hash")
    except (LookupError, TypeError, ValueError) as error:
        raise RevealError(f"{folder / FILE} is damaged: {error!r}") from error
    heads = {name: arrays[key] for key, name in ARRAYS.items()}
    return Rocket(identity, kernels=kernels, scaling=scaling, **heads)
