"""A recipe is how one family of models takes a subject and a window."""
