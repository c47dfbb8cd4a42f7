"""Faces, a person as a subject, and the people who are in the scene already."""
