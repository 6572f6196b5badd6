"""One module for each kind of file. Each turns a path into a `Source`."""
