"""The steps by which a sampled window goes back into its scene."""
