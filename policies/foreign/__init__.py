"""Policies from elsewhere: functions, Stable-Baselines3 models and their wrappers."""
