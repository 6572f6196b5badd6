"""`benchmark`, and the `Run` that it returns."""
