"""Where probabilities come from: a table of traces, or a classifier that runs at each step."""
