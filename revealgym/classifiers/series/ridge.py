"""One step's classifier: a ridge regression whose leave-one-out predictions have a closed form."""

import numpy as np

from revealgym.classifiers.arrays import softmax

PENALTIES = np.geomspace(1e-3, 10, 9)  # as shares of the number of features
SHARPNESSES = np.append(0, np.geomspace(0.1, 60, 48))
SOFTENING = 0.5  # examples' worth of doubt in the labels, or few examples would give certainty


def fit_head(
    features: np.ndarray, labels: np.ndarray, classes: int, groups: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The weights and biases of the logits, and each example's probabilities without its group."""
    count, size = features.shape
    mean = features.mean(0, np.float64)
    scale = features.std(0).astype(float)
    scale = np.where(scale > 1e-6, np.maximum(scale, 0.01), np.inf)
    inputs: np.ndarray = np.empty((count, size + 1), np.float64 if count <= size else np.float32)
    # The mean includes the example that is left out. A weaker intercept could not make up for
    # that, and its label would leak into its prediction.
    inputs[:, :-1] = features
    constant = np.sqrt(size)
    inputs[:, -1] = constant
    inputs[:, :-1] -= mean
    inputs[:, :-1] /= scale
    basis, spectrum = _left_singular(inputs)
    targets = (np.eye(classes)[labels] - 1 / classes).astype(inputs.dtype)
    projected = basis.T @ targets

    kept = (spectrum / (spectrum + size * PENALTIES[:, None])).astype(inputs.dtype)
    errors = [
        _left_out(targets - basis @ (share[:, None] * projected), basis, share, groups)
        for share in kept
    ]
    best = int(np.argmin([np.square(each).sum() for each in errors]))
    held_out = scores = targets - errors[best]
    sources = {*zip(labels, range(count) if groups is None else groups, strict=True)}
    if len(sources) == len({*labels}):  # a class that is left out is unknown, so trust the fit
        best = 0
        scores = targets
    solution = inputs.T @ (
        basis @ (projected / (spectrum + size * PENALTIES[best])[:, None]).astype(inputs.dtype)
    )

    sharpness = _sharpness(scores, labels)
    held_out = held_out + _prior_shift(targets, groups, PENALTIES[best])
    weights = sharpness * solution[:-1] / scale[:, None]
    return (
        weights,
        sharpness * constant * solution[-1] - mean @ weights,
        softmax(sharpness * held_out),
    )


def _left_out(
    residuals: np.ndarray, basis: np.ndarray, kept: np.ndarray, groups: np.ndarray | None
) -> np.ndarray:
    """The errors that examples would have, had the fit never seen them or their group."""
    if groups is None:
        return residuals / (1 - np.square(basis) @ kept)[:, None]
    errors = np.empty_like(residuals)
    for rows in np.split(groups.argsort(kind="stable"), np.bincount(groups).cumsum()[:-1]):
        say = basis[rows] * np.sqrt(kept.astype(float))
        own = residuals[rows]
        if len(rows) <= len(kept):
            errors[rows] = np.linalg.solve(np.eye(len(rows)) - say @ say.T, own)
        else:  # by Woodbury's identity, to solve the smaller system
            errors[rows] = own + say @ np.linalg.solve(np.eye(len(kept)) - say.T @ say, say.T @ own)
    return errors


def _prior_shift(targets: np.ndarray, groups: np.ndarray | None, penalty: float) -> np.ndarray:
    """What the intercept loses with each example's group, which would tell of its label."""
    groups = np.arange(len(targets)) if groups is None else groups
    total = targets.sum(0, float)
    own = np.zeros((groups.max() + 1, targets.shape[1]))
    np.add.at(own, groups, targets)
    without = (total - own) / (len(targets) - np.bincount(groups) + penalty)[:, None]
    return total / (len(targets) + penalty) - without[groups]


def _left_singular(inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The vectors and squared values, by the smaller Gram matrix: linear in many examples."""
    is_wide = inputs.shape[0] < inputs.shape[1]
    spectrum, vectors = np.linalg.eigh(inputs @ inputs.T if is_wide else inputs.T @ inputs)
    is_real = spectrum > 1e-6 * spectrum[-1]
    spectrum = spectrum[is_real]
    vectors = vectors[:, is_real]
    return vectors if is_wide else inputs @ (vectors / np.sqrt(spectrum)), spectrum


def _sharpness(scores: np.ndarray, labels: np.ndarray) -> float:
    """The inverse temperature with the least log loss, against labels softened as Platt's are."""
    doubt = SOFTENING / (len(labels) + 2 * SOFTENING)
    soft = (1 - doubt) * np.eye(scores.shape[1])[labels] + doubt / scores.shape[1]
    losses = [-(soft * np.log(softmax(each * scores) + 1e-30)).sum() for each in SHARPNESSES]
    return float(SHARPNESSES[np.argmin(losses)])
