"""Which results the Mistakes page examines. The address names them by id."""

from typing import NamedTuple

import numpy as np
import streamlit as st

from bossa_core.datasets.model import Image
from bossa_core.errors import InputError
from bossa_core.experiments import store
from bossa_core.experiments.records import Result, Sweep
from bossa_core.experiments.study import Study
from bossa_core.reports.labels import describe, flatten, varying
from bossa_core.teaching.mistakes import Decisions, decisions, natural_rival
from pages.parts.frame import Viewer
from pages.parts.running import linked_sweep
from pages.parts.teaching.sources import study_images


class Examined(NamedTuple):
    result: Result
    label: str
    study: Study
    scores: np.ndarray
    decisions: Decisions
    images: list[Image] | None

    @property
    def unit(self) -> str:
        return "video" if self.study.is_video else "image"


def choose_sweep(viewer: Viewer) -> Sweep | None:
    sweeps = {sweep.id: sweep for sweep in store.list_sweeps() if viewer.may_see(sweep)}
    if not (start := linked_sweep(viewer) or next(iter(sweeps.values()), None)):
        return None
    names = {identifier: f"{sweep.name} · {sweep.dataset}" for identifier, sweep in sweeps.items()}
    return sweeps[_linked_choice("Sweep", "sweep", names, start.id, "A comparison or sweep, newest first.")]


def choose_results(sweep: Sweep) -> tuple[Examined, Examined | None]:
    """A result, and another on the same folds if there is one. Raises InputError if there is none at all."""
    if not (results := {result.id: result for result in store.results_of(sweep)}):
        raise InputError("No configuration of this sweep has finished, so there are no mistakes to show yet.")
    flats = {identifier: flatten(result.config) for identifier, result in results.items()}
    shown = dict.fromkeys(["pooling", *varying(list(flats.values()))])
    labels = {identifier: describe(flat, shown) for identifier, flat in flats.items()}

    def examine(identifier: str) -> Examined:
        study, scores = store.load_study(results[identifier].study), store.load_scores(identifier)
        images = study_images(sweep, study.id)
        return Examined(results[identifier], labels[identifier], study, scores, decisions(study, scores), images)

    start = max(results.values(), key=lambda result: result.config["pooling"] == "bossa")
    first = results[_linked_choice("Result", "result", labels, start.id, "The configuration whose mistakes are shown.")]
    others = [result for result in results.values() if result.study == first.study and result is not first]
    if not (rival := natural_rival(first, others)):
        return examine(first.id), None
    names = {other.id: labels[other.id] for other in others}
    second = _linked_choice("Against", "against", names, rival.id, "Another configuration on the same folds.")
    return examine(first.id), examine(second)


def _linked_choice(label: str, parameter: str, names: dict[str, str], start: str, explanation: str) -> str:
    """A choice that the address remembers. Making it forgets the choices that depend on it."""
    chosen = linked if (linked := st.query_params.get(parameter)) in names else start
    key = f"{parameter}-{chosen}"

    def remember() -> None:
        order = ["sweep", "result", "against"]
        for dependent in order[order.index(parameter) + 1 :]:
            st.query_params.pop(dependent, None)
        st.query_params[parameter] = st.session_state[key]

    options = list(names)
    st.sidebar.selectbox(
        label, options, options.index(chosen), names.__getitem__, key=key, help=explanation, on_change=remember
    )
    if parameter == "sweep":
        st.query_params["sweep"] = chosen
    return chosen
