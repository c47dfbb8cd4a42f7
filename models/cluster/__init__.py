"""`index`, `mine` and `dataset` on a Ray cluster. Its tasks run the same functions as one machine does."""
