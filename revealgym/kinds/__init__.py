"""Kinds of input. Each says what its units are, how to blank and draw them, and in which words."""
