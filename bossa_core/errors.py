"""Errors whose text is written for the user."""


class InputError(ValueError):
    """The data or a setting cannot work. The message names the cause and, where there is one, a value that works."""


class Cancelled(Exception):
    """The user stopped the work."""
