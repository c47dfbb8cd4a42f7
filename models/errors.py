"""The errors that a user can put right."""


class InputError(ValueError):
    """Says what was wrong, with the values, and what to do. The command line prints it as one line."""


class MissingModelError(InputError):
    """It concerns no one photo, so a loop that passes over bad photos must let it through."""
