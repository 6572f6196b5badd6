"""Early classification of time series: does a noisy signal drift up or down?"""

import numpy as np

import revealgym as rg

random = np.random.default_rng(0)
labels = random.integers(2, size=4000)
drift = 0.25
signals = random.normal(drift * (2 * labels[:, None] - 1), size=(4000, 100))

# Any model will do. This is the exact posterior, with one entry first for "nothing seen yet".
evidence = 2 * drift * np.pad(signals.cumsum(1), ((0, 0), (1, 0)))
up = 1 / (1 + np.exp(-evidence))
data = rg.from_traces(np.stack([1 - up, up], axis=2), labels, classes=["down", "up"])

train = rg.make_game("PixelReveal-v0", dataset=data)
for fit in (rg.policies.calibrate_fixed_k, rg.policies.fit_backward_induction):
    print(f"{fit.__name__}: reward {rg.evaluate(fit(train), dataset=data).mean_reward:.1f}")
