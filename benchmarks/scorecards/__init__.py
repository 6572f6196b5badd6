"""Learning curves on the nine tasks, and the one score that they make."""
