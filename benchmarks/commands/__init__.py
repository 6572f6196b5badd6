"""The commands. Each is a dataclass of flags with a `run`."""
