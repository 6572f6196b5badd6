"""Readers. Each turns a path into a `Found`, and `choice` says which one a path needs.

A reader is a function from a path to a `Found`, which holds raw arrays by split, or to a `Table`,
whose columns then get their roles in `layouts.py`. It checks `limits` before it allocates, and
`choice.py` chooses it. Scales, labels and missing splits are handled afterwards, for all readers.

`guesses.py` and `screening.py` hold what is guessed about undeclared columns. Add nothing to them:
let the user declare.
"""
