"""A cut-out's pose, light, shadow and reflection in a scene."""
