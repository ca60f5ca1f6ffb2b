"""Errors whose text is written for the user."""

from types import UnionType

# It ends the reason for a failure that follows from the data and the settings alone. Reasons are stored as text.
SAME_AGAIN = "Another try would end the same way."


class InputError(ValueError):
    """The error for data or a setting that cannot work. It is a `ValueError`.

    Its message names the cause and, where there is one, a value that works.

    Examples
    --------
    >>> from bossa_core import InputError, compare
    >>> try:
    ...     compare("tiles", wrods=8)
    ... except InputError as error:
    ...     print(error)
    There is no setting 'wrods'. Did you mean words?
    """


class Cancelled(Exception):
    """The user stopped the work."""


def check_type(name: str, value: object, kind: type | UnionType, wanted: str) -> None:
    """Raise InputError unless the argument called `name` is of this kind, which `wanted` describes."""
    if not isinstance(value, kind):
        raise InputError(f"{name} must be {wanted}, and not a value of type {type(value).__name__}.")
