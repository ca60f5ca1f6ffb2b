"""A filter on a sweep's results, by the values of their parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from bossa_core.analysis.labels import flatten, format_value, parameter_title
from bossa_core.results.records import Result


@dataclass(frozen=True)
class Filter:
    """The values to keep of some parameters. A result that lacks a parameter always passes."""

    kept: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    varied: Sequence[str] = ()  # What differs in the whole sweep. Exports name it even where one value is left.

    def __bool__(self) -> bool:
        return bool(self.kept)

    def passes(self, result: Result) -> bool:
        flat = flatten(result.config)
        return all(flat[name] is None or flat[name] in values for name, values in self.kept.items())

    def describe(self) -> str:
        """The filter in words, such as "Wavelet level: 1; Bins (B): 3 or 5"."""
        return "; ".join(
            f"{parameter_title(name)}: {' or '.join(format_value(name, value) for value in values)}"
            for name, values in self.kept.items()
        )


NO_FILTER = Filter()
