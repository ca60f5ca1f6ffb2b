"""One sweep's progress, and what can be done to it."""

from typing import Any

import streamlit as st

from bossa_core.analysis.labels import format_value, in_order, parameter_title
from bossa_core.errors import InputError
from bossa_core.experiments.baseline import CONDITIONS, baseline_settings, baseline_text
from bossa_core.experiments.parameters import parameters
from bossa_core.experiments.spec import Spec, make_spec
from bossa_core.experiments.sweep_names import default_name
from bossa_core.results import store
from bossa_core.results.records import Sweep
from bossa_core.serving.viewers import Viewer
from pages.parts.sweeps.draft import load_draft
from pages.parts.sweeps.start_panel import offer_to_start
from pages.parts.sweeps.sweep_list import results_link, state_badges
from pages.parts.widgets.address import go_to
from pages.parts.widgets.field_control import field_control
from pages.parts.widgets.jobs import show_failures, watch
from pages.parts.widgets.parameter_control import parameter_control
from pages.parts.widgets.problems import shown_to_user
from pages.parts.widgets.text import plain


def manage(viewer: Viewer, sweep: Sweep) -> None:
    """Draw a sweep's progress, and the controls that widen, copy, rename or delete it."""
    heading = st.container(horizontal=True, vertical_alignment="center")
    if sweep.notes:
        st.text(sweep.notes)
    status = watch(viewer, sweep)
    show_failures(viewer, sweep, status)
    with heading:
        st.subheader(plain(sweep.name), anchor=False, width="stretch")
        if status.state in ("stopped", "finished"):  # Otherwise the progress bar tells, and keeps up.
            st.markdown(state_badges(status), width="content")
        results_link(sweep)
    with st.container(horizontal=True):
        explanation, has_grid = "Widen the grid. Only what is missing runs.", not sweep.spec.get("budget")
        adding = has_grid and st.toggle("Add values", key=f"adding-{sweep.id}", help=explanation)
        st.space("stretch")
        copy = st.button("Edit a copy", help="Open these settings as a new sweep, to change them or the dataset.")
        if viewer.is_owner:
            _rename(viewer, sweep)
        if viewer.is_owner or store.is_author(sweep.id, viewer.id):
            _delete(sweep, is_busy=status.state in ("queued", "running"))
    if copy:
        _edit_copy(sweep)
    if adding:
        _add_values(viewer, sweep)


def _edit_copy(sweep: Sweep) -> None:
    spec = sweep.spec_with(lambda each: each if each["source"] else each | {"saved_choices": False})
    notice = f"This sweep was imported without its images. Choose your copy of {sweep.dataset} as the dataset."
    load_draft(make_spec(spec | {"name": "", "notes": sweep.notes}), "" if sweep.has_sources else notice)
    go_to(view="new")
    st.rerun()


def _add_values(viewer: Viewer, sweep: Sweep) -> None:
    if not sweep.has_sources:
        raise InputError("This sweep was imported without its images. Use “Edit a copy”, and choose your own copy.")
    spec = make_spec(sweep.spec)
    # "All items" cannot be listed beside a limit, so adding a first limit would drop what is there.
    present = {name: _values(sweep, spec, name) for name in parameters()}
    names = [name for name, values in present.items() if values]
    parameter, values, _ = st.columns([1, 2, 1])
    name = parameter.selectbox(
        "Parameter", names, names.index("words") if "words" in names else 0, parameter_title, help="The one to widen."
    )
    with values:
        has = ", ".join(format_value(name, value) for value in present[name])
        label = f"Values to add to {has}"
        added = [v for v in parameter_control(name, f"add-{name}", several=True, label=label) if v not in present[name]]
    if added:
        is_default = sweep.name == default_name(spec, sweep.entries, [own.dataset for own in sweep.by_dataset()])
        title = "" if is_default else f"{sweep.name[:140]} + {name} {', '.join(map(str, added))}"[:200]
        grid = spec.grid | {name: in_order(present[name] + added)}
        wider = spec.override(name=title, notes=sweep.notes, grid=grid, baseline=_same_baseline(sweep, name))
        offer_to_start(viewer, wider, widens=sweep)


def _same_baseline(sweep: Sweep, name: str) -> str | None:
    """The sweep's baseline, with its value of this parameter, so that it fits no added configuration."""
    if not (text := sweep.spec.get("baseline")) or name in CONDITIONS:
        return None
    value = next(entry.config.get(name) for entry in sweep.entries if not entry.baseline)
    return None if value is None else baseline_text({name: value} | baseline_settings(text))


def _values(sweep: Sweep, spec: Spec, name: str) -> list[Any]:
    """A parameter's values in a sweep: those that the grid lists, or else the defaults that applied."""
    return spec.grid.get(name) or in_order({entry.config.get(name) for entry in sweep.entries} - {None})


def _rename(viewer: Viewer, sweep: Sweep) -> None:
    with (
        st.popover("Name and notes", help="Change what this sweep is called."),
        st.form("rename", border=False, width=400),
    ):
        now = Spec.model_construct(name=sweep.name, notes=sweep.notes)
        name, notes = (field_control(viewer, now, field, f"rename-{sweep.id}") for field in ("name", "notes"))
        if st.form_submit_button("Save", help="Links to the sweep keep working."):
            with shown_to_user():
                store.save_sweep(sweep.model_copy(update={"name": name or sweep.name, "notes": notes}))
                store.set_author(sweep.id, None)  # A visitor must not delete what the owner has written.
            st.rerun()


def _delete(sweep: Sweep, *, is_busy: bool) -> None:
    with st.popover("Delete", disabled=is_busy, help="Cancel it first." if is_busy else "Remove this sweep."):
        st.write("This removes the sweep, and those of its results that no other sweep uses. Your images stay.")
        if st.button("Delete for good", type="primary", help="This cannot be undone."):
            store.delete_sweep(sweep.id)
            go_to(view="all")
            st.rerun()
