"""The search for neighbours within a band of similarity."""
