"""Readers. Each turns a path into a `Found`, and `choice` says which one a path needs."""
