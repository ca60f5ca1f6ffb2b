"""Which results the Mistakes page examines. The address names them by id."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import streamlit as st

from bossa_core.analysis.decisions import Decisions, decisions
from bossa_core.analysis.labels import describe, flatten, varying
from bossa_core.datasets.dataset import Image
from bossa_core.results import store
from bossa_core.results.partition import Partition
from bossa_core.results.records import Result, Sweep
from bossa_core.teaching.mistakes import natural_first, natural_rival
from pages.parts.widgets.address import choose_in_address
from pages.parts.widgets.images import partition_pictures


class Examined(NamedTuple):
    result: Result
    label: str
    partition: Partition
    scores: np.ndarray
    decisions: Decisions
    pictures: Sequence[Image | bytes]

    @property
    def unit(self) -> str:
        return "video" if self.partition.is_video else "image"


def choose_results(sweep: Sweep) -> tuple[Examined, Examined | None]:
    """One of the sweep's finished results, and another on the same folds if there is one."""
    results = {result.id: result for result in store.results_of(sweep)}
    flats = {identifier: flatten(result.config) for identifier, result in results.items()}
    shown = dict.fromkeys(["pooling", *varying(list(flats.values()))])
    labels = {identifier: describe(flat, shown) for identifier, flat in flats.items()}

    def examine(identifier: str) -> Examined:
        partition, scores = store.load_partition(results[identifier].partition), store.load_scores(identifier)
        pictures = partition_pictures(sweep, partition.id)
        return Examined(
            results[identifier], labels[identifier], partition, scores, decisions(partition, scores), pictures
        )

    start = natural_first(list(results.values()))
    explanation = "The configuration whose mistakes are shown. It starts on the one that does best in validation."
    first = results[
        choose_in_address(st.selectbox, "Result", "result", labels, default=start.id, pin=True, help=explanation)
    ]
    others = [result for result in results.values() if result.partition == first.partition and result is not first]
    names = {other.id: labels[other.id] for other in others}
    if st.query_params.get("against") in results.keys() - names.keys():
        del st.query_params["against"]
    if not (rival := natural_rival(first, others)):
        return examine(first.id), None
    explanation = "Another configuration on the same folds."
    second = choose_in_address(st.selectbox, "Against", "against", names, default=rival.id, help=explanation)
    return examine(first.id), examine(second)
