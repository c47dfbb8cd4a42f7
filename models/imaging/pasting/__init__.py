"""A cut-out's size, light and shadow in a scene."""
