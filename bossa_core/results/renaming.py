"""Rename a saved dataset, also in the stored sweeps that ran on it."""

import re

from bossa_core.datasets import saved
from bossa_core.results import store
from bossa_core.results.records import Sweep

_TESTED_ON = ", tested on "  # It joins the names of a dataset and its outside test set.


def rename_dataset(id_or_name: str, name: str) -> saved.SavedDataset:
    """Give the dataset its new name. Its sweeps take it too, except in a title that someone wrote."""
    record = saved.rename(id_or_name, name)
    for sweep in store.list_sweeps():
        if (renamed := _with_name(sweep, record)) != sweep:
            store.save_sweep(renamed)
    return record


def _with_name(sweep: Sweep, record: saved.SavedDataset) -> Sweep:
    names, title = [section.dataset for section in sweep.sections] or [sweep.dataset], sweep.name
    test = sweep.spec.get("test") or {}
    for at, source in enumerate(sweep.sources):
        trained, joint, tested = names[at].partition(_TESTED_ON) if test else (names[at], "", "")
        trained = record.name if source["source"] == record.id else trained
        tested = record.name if joint and test["source"] == record.id else tested
        if (name := trained + joint + tested) not in names:  # No two of a sweep's datasets share a name.
            title = title if sweep.spec["name"] else _replaced(title, names[at], name)
            names[at] = name
    sections = [section.model_copy(update={"dataset": names[at]}) for at, section in enumerate(sweep.sections)]
    return sweep.model_copy(update={"name": title, "dataset": ", ".join(names), "sections": sections})


def _replaced(title: str, old: str, new: str) -> str:
    """A default title with another dataset's name, which follows " on " or, in format 1, comes first."""
    head, on, tail = title.partition(" on ") if not title.startswith(f"{old}, ") else ("", "", title)
    return head + on + re.sub(rf"(?<!\S){re.escape(old)}(?=,| and | \+ |$)", lambda _: new, tail, count=1)
