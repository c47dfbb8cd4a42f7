"""A recipe's plan in ComfyUI's samplers: its encoding, the model patches and the guider."""
