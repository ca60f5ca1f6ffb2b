"""The declaration of a parameter, from which its option, its TOML key, its widget and its checks follow."""

import functools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import AfterValidator, ConfigDict, Field, TypeAdapter, ValidationError

from bossa_core.errors import InputError

# Parameters' names with their values. Pairs rather than a dict, so that what holds them can be hashed.
Settings = tuple[tuple[str, Any], ...]
# A number that stays an int where it is whole, so that C = 10 is written 10 and not 10.0.
Number = Annotated[float, AfterValidator(lambda number: int(number) if number == int(number) else number)]


def ranged(kind: Any, **bounds: Any) -> Any:
    """`kind` limited by pydantic's `ge`, `gt`, `le` or `lt`."""
    return Annotated[kind, Field(**bounds)]


@dataclass(frozen=True, eq=False)
class Parameter:
    """One setting of a method.

    Parameters
    ----------
    title : str
        Its name in forms and tables, such as "Bins (B)".
    help : str
        What it does, in a sentence. The defaults are added to this.
    kind : type
        Any annotation that pydantic checks, such as `Annotated[int, Field(ge=1)]`.
    default : object
        Its value when none is given.
    usual : tuple, optional
        Values that the dashboard offers. Others can be typed.
    choices : callable, optional
        For a parameter that takes a name: returns the names.
    form : str, optional
        How a value is written in a configuration's label, such as "B={}".
    single : bool, optional
        Whether a sweep takes only one value of it.

    Examples
    --------
    >>> from bossa_core import Parameter
    >>> Parameter("Alpha", "The exponent of the counts.", float, 2.0).check("alpha", "2.5")
    2.5
    """

    title: str
    help: str
    kind: Any
    default: Any = None
    usual: tuple[Any, ...] = ()
    choices: Callable[[], Iterable[str]] | None = None
    form: str = ""
    families: tuple[str, ...] = ()  # Beside its choices it takes FAMILY:ARGUMENT, with the argument as it is typed.
    single: bool = False

    def check(self, name: str, value: Any) -> Any:
        """`value`, which may be text, in this parameter's type. Raises InputError, which calls the parameter `name`."""
        if isinstance(value, bool) and self.kind is not bool:
            raise InputError(f"{name} cannot be {value}. {self.help}")
        if isinstance(value, str) and self.choices:
            family, _, argument = (part.strip() for part in value.partition(":"))
            if argument and family.lower() in self.families:
                return f"{family.lower()}:{argument}"
            names = {choice.lower(): choice for choice in self.choices()}
            if (known := names.get(value.strip().lower())) is None:
                listed = ", ".join(list(names.values())[:12]) + ", …" * (len(names) > 12)
                raise InputError(f"{name} cannot be {value!r}: choose from {listed}.")
            return known
        try:
            is_keyword = isinstance(value, str) and self.kind is not str  # Such as "Auto" for a number.
            return _adapter(self.kind).validate_python(value.strip().lower() if is_keyword else value)
        except ValidationError as error:
            raise InputError(f"{name} cannot be {value!r}: {reasons(error.errors())}.") from None


def declared(settings: Mapping[str, Any]) -> dict[str, Parameter]:
    """A method's settings as parameters. One that is given as a bare default takes any value of that type."""

    def like(name: str, default: Any) -> Parameter:
        kind = type(default) if isinstance(default, bool | str) else Number
        return Parameter(name.replace("_", " ").capitalize(), "A setting of the method.", kind, default, (default,))

    return {name: each if isinstance(each, Parameter) else like(name, each) for name, each in settings.items()}


def with_defaults(parameters: Mapping[str, Parameter], given: Mapping[str, Any]) -> dict[str, Any]:
    """A value for each of `parameters`: the given one, or else its default."""
    return {name: each.default if given.get(name) is None else given[name] for name, each in parameters.items()}


def reasons(errors: Iterable[Mapping[str, Any]]) -> str:
    """pydantic's complaints, worded to follow "X cannot be Y:"."""
    return ", or ".join(
        each["msg"].removeprefix("Value error, ").replace("Input should", "it should") for each in errors
    )


@functools.cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind, config=ConfigDict(allow_inf_nan=False))
