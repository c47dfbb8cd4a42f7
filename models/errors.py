"""The one error that a user can put right."""


class InputError(ValueError):
    """Says what was wrong, with the values, and what to do. The command line prints it as one line."""
