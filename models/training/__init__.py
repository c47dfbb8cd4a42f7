"""Datasets, the training loop and its tasks, and sampling through diffusers. No node imports this."""
