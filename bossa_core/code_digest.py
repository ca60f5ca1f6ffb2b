"""A digest of all that goes into a function's machine code, wherever in the package that is written."""

import hashlib
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from llvmlite import ir


def code_digest(function: Any, *settings: Any) -> str:
    """A digest of the function's code, and of the functions, intrinsics, classes and constants that it reaches.

    It is taken from the loaded objects. So a change elsewhere in their files compiles nothing again, and a process
    that outlives an upgrade cannot store its old code under the new files' digest.
    """
    package = function.__globals__.get("__package__") or ""  # Of a module that runs as __main__.
    packages = {name.partition(".")[0] for name in (__name__, function.__module__, package)}
    return hashlib.sha256("\n".join(_Reader(packages).parts((function, settings))).encode()).hexdigest()


class _Reader:
    def __init__(self, packages: set[str]) -> None:
        self._packages, self._seen = packages, set[Any]()

    def parts(self, value: Any, names: tuple[str, ...] = ()) -> Iterator[str]:
        """The value as text that is the same in every process. Of a module, only `names` are read."""
        if isinstance(value, ModuleType):
            yield value.__name__
            if self._is_unread(value.__name__, (value, names)):
                yield from self._named(vars(value), names)
            return
        # A compiled function or an intrinsic stands for its Python function, as does any other wrapper.
        value = getattr(value, "__wrapped__", value.fget if isinstance(value, property) else value)
        if isinstance(value, FunctionType | type):
            yield f"{value.__module__}.{value.__qualname__}"
            if self._is_unread(value.__module__, value):
                yield from self._definition(value)
        elif isinstance(value, CodeType):
            yield from self.parts((value.co_code, value.co_names, value.co_varnames, value.co_consts))
        elif isinstance(value, tuple | list | dict):
            yield from self.parts(type(value))
            yield str(len(value))
            for item in value.items() if isinstance(value, dict) else value:
                yield from self.parts(item, names)
        elif isinstance(value, set | frozenset):
            yield from sorted(map(repr, value))
        elif isinstance(value, np.ndarray):
            yield f"{value.dtype} {value.shape} {value.tobytes().hex()}"
        elif isinstance(value, int | float | complex | str | bytes | np.generic | np.dtype | range | slice):
            yield repr(value)
        elif isinstance(value, ir.Type | ir.Constant):
            yield str(value)
        else:
            yield from self.parts(type(value))
            if self._is_unread(type(value).__module__, id(value)):
                yield from self.parts(getattr(value, "__dict__", None))

    def _definition(self, value: FunctionType | type) -> Iterator[str]:
        if isinstance(value, type):
            members = {name: each for name, each in vars(value).items() if name[:2] != "__" or callable(each)}
            yield from self.parts((value.__bases__, members))
        else:
            enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
            yield from self.parts((value.__code__, value.__defaults__, value.__kwdefaults__, enclosed))
            yield from self._named(value.__globals__, tuple(_names_in(value.__code__)))

    def _named(self, namespace: dict[str, Any], names: tuple[str, ...]) -> Iterator[str]:
        return self.parts({name: namespace[name] for name in names if name in namespace}, names)

    def _is_unread(self, module: str | None, key: Any) -> bool:
        """Whether this is our own code, met for the first time."""
        if str(module).partition(".")[0] not in self._packages or key in self._seen:
            return False
        self._seen.add(key)
        return True


def _names_in(code: CodeType) -> Iterator[str]:
    """The globals and attributes that the code names, in nested functions too."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
