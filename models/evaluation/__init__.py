"""The papers' benchmarks, metrics and user study. No node imports this."""
