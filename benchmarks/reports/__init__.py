"""From records to tables, plots and pages. Nothing here computes a score."""
