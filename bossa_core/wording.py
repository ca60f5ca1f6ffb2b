"""Counts and short lists, as they are written in messages."""

from collections import defaultdict
from collections.abc import Iterable

from bossa_core.datasets.dataset import Skipped

_EXAMPLES = 5


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some_of(names: Iterable[str]) -> str:
    """The first few names, and how many more there are."""
    listed = list(names)
    rest = f" and {len(listed) - _EXAMPLES:,} more" if len(listed) > _EXAMPLES else ""
    return ", ".join(listed[:_EXAMPLES]) + rest


def reasons_of(skipped: Iterable[Skipped]) -> str:
    """Some of the skipped files, by reason."""
    by_reason = defaultdict(list)
    for file in skipped:
        by_reason[file.reason].append(file.path)
    return some_of(f"{some_of(paths)} ({reason})" for reason, paths in by_reason.items())
