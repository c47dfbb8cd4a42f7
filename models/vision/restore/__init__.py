"""Restore Detail."""
