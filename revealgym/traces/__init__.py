"""Traces: every observation of an image's episode, computed when first needed and remembered."""
