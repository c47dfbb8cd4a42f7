"""The one training loop, and a file for each task. No node imports this."""
