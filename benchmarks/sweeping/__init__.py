"""`sweep`: one game under many budgets, or at many prices of time."""
