"""One file for each format that needs more than a call to Pillow."""
