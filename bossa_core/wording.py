"""Counts and short lists, as they are written in messages."""

from collections.abc import Iterable

_EXAMPLES = 5


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some_of(names: Iterable[str]) -> str:
    """The first few names, and how many more there are."""
    listed = list(names)
    rest = f" and {len(listed) - _EXAMPLES:,} more" if len(listed) > _EXAMPLES else ""
    return ", ".join(listed[:_EXAMPLES]) + rest


def listed(words: Iterable[str], last: str = "and") -> str:
    """Distinct words, such as "a, b and c"."""
    *most, final = dict.fromkeys(words) or [""]
    return f"{', '.join(most)} {last} {final}" if most else final
