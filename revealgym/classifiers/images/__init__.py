"""Classifiers of images: the networks, their quick forms, their folders and their training.

For `train-classifier` to know a new architecture, add it to `build_network` in `storage.py`, its
name to `recipes.py` and its loss to `objectives.py`. For a fast path, override `trace` or `reader`
in a subclass of `Frozen`, and list that in `architectures.py`. Test it against `classify`, and add
a speed test that shows that it helps.
"""
