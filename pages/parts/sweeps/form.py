"""A widget for everything that a sweep's TOML can say."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from bossa_core.analysis.labels import parameter_title
from bossa_core.datasets.spec import READING_FIELDS, DatasetSpec
from bossa_core.experiments.parameters import CLASSIFIER_PARAMETERS, parameters
from bossa_core.experiments.spec import Spec, make_spec
from bossa_core.serving.viewers import Viewer
from pages.parts.widgets.dataset_list import choose_dataset, choose_more_datasets, if_available
from pages.parts.widgets.field_control import field_control, protocol_controls
from pages.parts.widgets.parameter_control import MAIN_PARAMETERS, parameter_control


def spec_form(viewer: Viewer, start: Spec, key: str) -> Spec:
    """The spec that the form describes. Its widgets begin as in `start`, and their keys begin with `key`.

    Raises InputError for a bad value, once the whole form is drawn.
    """
    left, right = st.columns(2)
    with left:
        dataset = _dataset(viewer, start.dataset, key)
    with right:
        fields = {"name": field_control(viewer, start, "name", key)}
    left, right = st.columns(2)
    with left:
        fields["more_datasets"] = choose_more_datasets(viewer, f"{key}-more-datasets", start.more_datasets)
    with right:
        fields["baseline"] = field_control(viewer, start, "baseline", key)
    grid = _grid(MAIN_PARAMETERS, start, key, columns=2)
    others = [name for name in parameters() if name not in MAIN_PARAMETERS]
    with st.expander("More parameters", expanded=any(name in start.grid for name in others)):
        grid |= _grid(others, start, key, columns=3)
    with st.expander("Combine channels", expanded=bool(start.channels)):
        channels = _channels(start.channels, key)
    with st.expander("Protocol, data and notes", expanded=bool(dataset.choices() or start.test)):
        fields |= protocol_controls(viewer, start, key, but=["baseline"])
        own = {name: field_control(viewer, dataset, name, f"{key}-{dataset.source}") for name in READING_FIELDS}
        fields["notes"] = field_control(viewer, start, "notes", key)
    return make_spec(fields | {"dataset": dataset.model_copy(update=own), "grid": grid, "channels": channels})


def _dataset(viewer: Viewer, start: DatasetSpec, key: str) -> DatasetSpec:
    """The chosen dataset, with the classes and group of `start` unless other images are chosen."""
    chosen = choose_dataset(viewer, f"{key}-dataset", default=DatasetSpec(source=start.source), stop=False)
    here = if_available(viewer, DatasetSpec(source=start.source))
    if here is None or here.source == chosen.source:  # What stands in for missing images is a copy of them.
        chosen = start.model_copy(update={"source": chosen.source})
    return if_available(viewer, chosen) or chosen


def _grid(names: Sequence[str], start: Spec, key: str, *, columns: int) -> dict[str, list[Any]]:
    grid = {}
    for first in range(0, len(names), columns):
        for name, column in zip(names[first:], st.columns(columns), strict=False):
            with column:
                grid[name] = parameter_control(name, f"{key}-grid-{name}", default=start.grid.get(name), several=True)
    return {name: values for name, values in grid.items() if values}


def _channels(start: Sequence[dict[str, Any]], key: str) -> list[dict[str, Any]]:
    explanation = "Channels are joined in the kernel. Each follows the grid, except in the settings that you give it."
    count = st.number_input("Channels", 0, 16, len(start), key=f"{key}-channels", help=explanation, width=200)
    channels = []
    for number in range(count):
        given = start[number] if number < len(start) else {"descriptor": "colour" if number else "sift"}
        with st.container(border=True):
            names = st.multiselect(
                f"Channel {number + 1} has its own",
                [name for name in parameters() if name not in CLASSIFIER_PARAMETERS],
                list(given),
                parameter_title,
                key=f"{key}-channel-{number}",
                help="The settings in which it differs from the grid.",
            )
            with st.container(horizontal=True):
                own = {
                    name: parameter_control(name, f"{key}-channel-{number}-{name}", default=given.get(name))
                    for name in names
                }
        channels.append({name: value for name, value in own.items() if value is not None})
    return channels
