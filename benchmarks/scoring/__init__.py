"""From policies to figures: the harness, its statistics and its records."""
