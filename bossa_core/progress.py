"""How long work reports its progress."""

from collections.abc import Callable

# Called with what is being done, how much is finished and how much there is. It may raise to stop the work.
Progress = Callable[[str, int, int], None]


def no_progress(stage: str, done: int, total: int) -> None:
    """The `Progress` of a caller that shows none."""
