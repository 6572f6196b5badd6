"""One module for each group of commands. A command is a dataclass of flags with a `run`."""
