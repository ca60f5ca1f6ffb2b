"""Lists and ranges as a methods section words them."""

from collections.abc import Iterable, Sequence
from typing import Any

from bossa_core.analysis.labels import format_value, in_order, parameter_title
from bossa_core.export.latex import escape
from bossa_core.wording import listed


def span(counts: Iterable[int]) -> str:
    """The range of some counts, such as "90 to 96", or their one value."""
    low, *_, high = sorted([*counts] * 2)
    return f"{low:,}" if low == high else f"{low:,} to {high:,}"


def values_of(name: str, records: Sequence[dict[str, Any]]) -> list[Any]:
    """The distinct values that a parameter has in those stored configurations or channels to which it applies."""
    return in_order(each[name] for each in records if each.get(name) is not None)


def alternatives(name: str, values: Iterable[Any]) -> str:
    """A parameter's values as LaTeX, such as "64, 128 or 256"."""
    return escape(listed((format_value(name, value) for value in values), "or"))


def settings(names: Iterable[str], records: Sequence[dict[str, Any]]) -> str:
    """Those of these parameters that apply, with their values, as LaTeX such as "Step: 4; Scales: 1 or 2"."""
    found = {name: values for name in names if (values := values_of(name, records))}
    return "; ".join(f"{escape(parameter_title(name))}: {alternatives(name, each)}" for name, each in found.items())
