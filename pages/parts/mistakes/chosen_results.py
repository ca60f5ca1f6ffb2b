"""Which results the Mistakes page examines. The address names them by id."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import streamlit as st

from bossa_core.analysis.decisions import Decisions, decisions
from bossa_core.analysis.labels import labels_by_id
from bossa_core.datasets.dataset import Image
from bossa_core.results import store
from bossa_core.results.partition import Partition
from bossa_core.results.records import Result, Sweep
from bossa_core.teaching.mistakes import natural_first, natural_rival
from pages.parts.widgets.address import choose_result
from pages.parts.widgets.images import partition_pictures


class Examined(NamedTuple):
    """A result with what the Mistakes page shows of it: its decisions, and its images if they are here."""

    result: Result
    label: str
    partition: Partition
    scores: np.ndarray
    decisions: Decisions
    pictures: Sequence[Image | bytes]

    @property
    def unit(self) -> str:
        return "video" if self.partition.is_video else "image"

    def class_of(self, at: int) -> str:
        return self.partition.classes[self.partition.labels[at]]

    def name_of(self, at: int) -> str:
        """The file name of the image at this position, or its number if a bundle left the names out."""
        if self.pictures and isinstance(picture := self.pictures[at], Image):
            return picture.name
        return self.partition.names[at] if self.partition.names else f"{self.unit.title()} {at + 1}"


def choose_results(sweep: Sweep) -> tuple[Examined, Examined | None]:
    """One of the sweep's finished results, and another on the same folds if there is one."""
    results = store.results_of(sweep)
    labels = labels_by_id(results, named=["pooling"])

    def examine(result: Result) -> Examined:
        partition, scores = store.load_partition(result.partition), store.load_scores(result.id)
        pictures = partition_pictures(sweep, partition.id)
        decided = decisions(partition, store.predictions_of(result))
        return Examined(result, labels[result.id], partition, scores, decided, pictures)

    explanation = "The configuration whose mistakes are shown. It starts on the one that does best in validation."
    first = choose_result(
        "Result", "result", results, labels, default=natural_first(results).id, pin=True, help=explanation
    )
    others = [result for result in results if result.partition == first.partition and result is not first]
    if st.query_params.get("against") in labels.keys() - {other.id for other in others}:
        del st.query_params["against"]
    if not (rival := natural_rival(first, others)):
        return examine(first), None
    explanation = "Another configuration on the same folds."
    second = choose_result("Against", "against", others, labels, default=rival.id, help=explanation)
    return examine(first), examine(second)
