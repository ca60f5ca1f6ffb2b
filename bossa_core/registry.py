"""A table of methods by name, such as the poolings or the metrics."""

import functools
import pkgutil
from collections.abc import Iterator, MutableMapping
from typing import Any


class Registry[Method](MutableMapping[str, Method]):
    """A dict whose built-in values are given as "module:NAME" within `package`, and imported on first use.

    Commands that run no method then start without importing Numba. Each of `families` names a function that makes the
    method for any key "FAMILY:ARGUMENT". Such keys can be looked up, but are not listed.
    """

    def __init__(self, package: str, built_in: dict[str, str], **families: str) -> None:
        self._package, self._built_in, self.families = package, built_in, families
        self._methods: dict[str, Method | str] = dict(built_in)
        self.revision = 0  # Rises with each change, so that what is derived from the table can be cached.

    def __getitem__(self, name: str) -> Method:
        family, _, argument = name.partition(":")
        if argument and family in self.families:
            return _imported(self._package, self.families[family])(argument)
        return _imported(self._package, method) if isinstance(method := self._methods[name], str) else method

    def changed(self) -> list[str]:
        """The names that were added, or given another method than the built-in one."""
        built_in = {name: _imported(self._package, place) for name, place in self._built_in.items()}
        return [name for name, method in self.items() if method is not built_in.get(name)]

    def restore(self, methods: dict[str, Method]) -> None:
        self._methods = dict(methods)
        self.revision += 1

    def __setitem__(self, name: str, method: Method) -> None:
        self._methods[name] = method
        self.revision += 1

    def __delitem__(self, name: str) -> None:
        del self._methods[name]
        self.revision += 1

    def __iter__(self) -> Iterator[str]:
        return iter(self._methods)

    def __len__(self) -> int:
        return len(self._methods)


@functools.cache
def _imported(package: str, place: str) -> Any:
    return pkgutil.resolve_name(f"{package}.{place}")
