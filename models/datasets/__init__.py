"""The format of datasets, and examples from libraries and from photos of people."""
