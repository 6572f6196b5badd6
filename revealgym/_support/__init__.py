"""Plumbing that knows nothing of the game: files, formats, checkpoints, devices and names."""
