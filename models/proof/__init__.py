"""The test instrument: a renderer, and a base so small that a CPU trains it from nothing."""
