"""`sweep`: one game at many prices of time."""
