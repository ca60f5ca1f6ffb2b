"""The stored files that cannot be read, each as a sentence that names it and says what mends it."""

from collections.abc import Sequence

from bossa_core.results import store
from bossa_core.storage.places import data_folder
lazy from bossa_core.models import library

_MOST_NAMED = 6


def sweep_damage(problems: Sequence[str]) -> str:
    """One message about a sweep's damaged partitions and results, given `SweepStatus.damage`."""
    more = [f"So are {len(problems) - _MOST_NAMED:,} more files."] * (len(problems) > _MOST_NAMED)
    remedy = "To mend the sweep, resume it, repeat its command or import its bundle again."
    return " ".join([*problems[:_MOST_NAMED], *more, remedy])


def damaged_sweeps() -> dict[str, str]:
    """A message for each sweep that cannot be read, by id. It includes those that a later release wrote."""
    remedy = " Its results are kept: repeat its command or import its bundle to have it back."
    return {
        identifier: f"{error}{remedy * isinstance(error, store.Damaged)}"
        for identifier, error in store.unreadable_sweeps().items()
    }


def damaged_models() -> list[str]:
    """A message for each kept model that cannot be read."""
    if not (files := sorted((data_folder() / "models").glob("*.json"))):
        return []
    whole = {card.id for card in library.cards()}
    return [
        f"The kept model {file.stem} is damaged: its card or its file in models/ cannot be read. "
        "Train it again, or delete both."
        for file in files
        if file.stem not in whole and file.exists()
    ]
