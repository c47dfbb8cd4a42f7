"""How models are asked for a picture: presets, recipes and guidance."""
