"""Classifiers of time series: the causal ROCKET, and a user's own model."""
