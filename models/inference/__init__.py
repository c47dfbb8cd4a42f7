"""Whole jobs with no ComfyUI, and sampling through diffusers."""
