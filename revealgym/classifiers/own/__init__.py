"""A user's own model: a network, a function, an estimator, or any object with `classify`."""
