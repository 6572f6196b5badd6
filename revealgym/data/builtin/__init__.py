"""The data sets that come with the package, or that it generates."""
