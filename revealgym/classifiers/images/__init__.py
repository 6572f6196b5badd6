"""Classifiers of images: the networks, their quick forms, their folders and their training."""
