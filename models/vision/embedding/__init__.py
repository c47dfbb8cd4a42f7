"""Vectors whose cosine says whether two objects are the same one."""
