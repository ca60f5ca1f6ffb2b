"""A table of methods by name, such as the poolings or the metrics."""

import pkgutil
from collections.abc import Iterator, MutableMapping
from typing import TypeVar

Method = TypeVar("Method")


class Registry(MutableMapping[str, Method]):
    """A dict whose built-in values are given as "module:NAME" within `package`, and imported on first use.

    Commands that run no method then start without importing Numba.
    """

    def __init__(self, package: str, built_in: dict[str, str]) -> None:
        self._methods: dict[str, Method | str] = {name: f"{package}.{place}" for name, place in built_in.items()}
        self.revision = 0  # Rises with each change, so that what is derived from the table can be cached.

    def __getitem__(self, name: str) -> Method:
        if isinstance(method := self._methods[name], str):
            self._methods[name] = imported = pkgutil.resolve_name(method)
            return imported
        return method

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
