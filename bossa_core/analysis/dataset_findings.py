"""What a sweep says about each of its datasets, with the dataset's name wherever it has several."""

from collections.abc import Callable, Sequence

from bossa_core.analysis.conclusions import conclusion, undermining
from bossa_core.results import store
from bossa_core.results.records import Result, Sweep


def dataset_conclusions(sweep: Sweep, metric: str) -> dict[str, str]:
    """Each dataset's conclusion, by its name."""
    return {own.dataset: conclusion(store.results_of(own), metric) for own in sweep.by_dataset()}


def dataset_cautions(sweep: Sweep, kind: Callable[[Sequence[Result]], list[str]] = undermining) -> list[str]:
    """The cautions of this kind for every dataset."""
    return [sweep.about(own, text) for own in sweep.by_dataset() for text in kind(store.results_of(own))]
