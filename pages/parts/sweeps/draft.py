"""A new sweep, as a form and as TOML. Each follows the other, and either can start from a preset or a file."""

from collections.abc import Callable
from dataclasses import dataclass, field

import streamlit as st

from bossa_core.datasets.limits import check_bytes
from bossa_core.errors import InputError
from bossa_core.experiments.spec import Spec, load_preset, make_spec, parse_spec
from bossa_core.serving.viewers import Viewer
from pages.parts.sweeps.form import spec_form
from pages.parts.sweeps.start_panel import offer_to_start
from pages.parts.widgets.lists import choose_preset
from pages.parts.widgets.problems import show_problem
from pages.parts.widgets.rights import download_button
from pages.parts.widgets.text import plain

_MOST_TOML_BYTES = 1_000_000
_FIRST = {"level": [0, 1, 2], "words": [64, 256], "pooling": ["bow", "bossa"], "bins": [3, 6]}


@dataclass
class _Draft:
    loaded: Spec = field(default_factory=lambda: make_spec(_FIRST))  # What the form's widgets start from.
    edited: Spec | None = None
    revision: int = 0  # In every widget's key, so that loading makes new widgets.
    notice: str = ""
    problem: str = ""  # With what was last typed or uploaded.


def load_draft(spec: Spec, notice: str = "") -> None:
    """Replace the new sweep's settings with `spec`, and show `notice` above the form."""
    st.session_state["draft"] = _Draft(spec, revision=_draft().revision + 1, notice=notice)


def define_sweep(viewer: Viewer) -> None:
    """Draw the form and the TOML of a new sweep, with its estimate and the Start button."""
    draft = _draft()
    if f"{draft.revision}-name" not in st.session_state:  # Streamlit forgets widgets while another view is shown.
        draft.loaded = draft.edited or draft.loaded
    summary = st.container(border=True)
    form, text = st.columns([5, 3], gap="large")
    with form:
        if draft.notice:
            st.info(plain(draft.notice))
        try:
            spec, mistake = spec_form(viewer, draft.loaded, str(draft.revision)), None
        except InputError as error:
            spec, mistake = draft.edited or draft.loaded, error  # The TOML stays at the last settings that held.
    if draft.edited and spec != draft.edited:
        draft.problem = ""
    draft.edited = spec
    with text:
        _toml_side(viewer, draft, spec)
    with summary:
        if mistake:
            show_problem(mistake)
        elif draft.problem:
            show_problem(f"{draft.problem} Correct it, or change the form to discard it.")
        else:
            offer_to_start(viewer, spec)


def _draft() -> _Draft:
    return st.session_state.setdefault("draft", _Draft())


def _toml_side(viewer: Viewer, draft: _Draft, spec: Spec) -> None:
    def load(read: Callable[[], Spec | None]) -> None:
        try:
            if new := read():
                load_draft(_permitted(viewer, new, spec))
            else:
                draft.problem = ""
        except InputError as error:
            draft.problem = str(error)

    def from_preset() -> Spec | None:
        return (name := st.session_state[preset]) and load_preset(name)

    def from_file() -> Spec | None:
        return (file := st.session_state[upload]) and _parse(file.getvalue(), file.name)

    preset, upload = f"{draft.revision}-preset", f"{draft.revision}-file"
    choose_preset(preset, "Replaces every setting but the datasets.", on_change=lambda: load(from_preset))
    if not draft.problem:
        st.session_state["toml"] = spec.to_toml()
    st.text_area(
        "The same sweep as TOML",
        key="toml",
        height=300,
        on_change=lambda: load(lambda: _parse(st.session_state["toml"].encode(), "The TOML")),
        help="Edit or paste, then click outside: the form follows. `bossa-lab run` takes it with `--spec`.",
    )
    download_button("Save as a file", spec.to_toml, "sweep.toml", help="Download this TOML.")
    st.file_uploader(
        "Open a TOML file",
        type="toml",
        max_upload_size=_MOST_TOML_BYTES // 10**6,
        key=upload,
        on_change=lambda: load(from_file),
        help="Replaces the settings in the form.",
    )


def _parse(content: bytes, name: str) -> Spec:
    check_bytes(len(content), _MOST_TOML_BYTES, name)
    return parse_spec(content, name)


def _permitted(viewer: Viewer, new: Spec, old: Spec) -> Spec:
    """`new`, with the datasets of `old` if it names none. Raises InputError if the viewer may not use its own."""
    if "dataset" not in new.model_fields_set:
        new = new.model_copy(update={"dataset": old.dataset, "more_datasets": old.more_datasets})
    elif "source" not in new.dataset.model_fields_set:
        new = new.model_copy(update={"dataset": new.dataset.model_copy(update={"source": old.dataset.source})})
    if not all(viewer.may_use(each) for each in new.datasets if each not in old.sources):
        raise InputError("Visitors can use only the datasets that the owner offers, and cannot name a path.")
    return new
