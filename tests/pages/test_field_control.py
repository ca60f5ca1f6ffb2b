"""A field of the spec gets its widget from its declaration, and the widget gives a typed value."""

from typing import Literal

from pydantic import Field, create_model
from streamlit.testing.v1 import AppTest

from bossa_core.datasets.spec import DatasetSpec
from bossa_core.experiments.spec import Spec
from tests.support.app import (
    choose,
    named,
)

NEW_FIELDS = {
    "rounds": (int, Field(3, gt=0, lt=10, title="Rounds")),
    "cost": (float | None, Field(None, ge=0, le=1, title="Cost")),
    "side": (Literal["left", "right"], Field("left", title="Side")),
    "column": (str | None, Field(None, title="Column")),
    "cut": (float | Literal["auto"], Field("auto", title="Cut", examples=["auto", 0.5])),
    "other_data": (DatasetSpec | None, Field(None, title="Other data")),
}


def form():
    import streamlit as st

    from bossa_core.serving.viewers import Viewer
    from pages.parts.widgets.field_control import protocol_controls

    start = st.session_state["start"]
    st.session_state["spec"] = type(start)(**protocol_controls(Viewer("owner", is_owner=True), start, "key"))


def test_a_new_field_needs_no_widget_code():
    app = AppTest.from_function(form, default_timeout=120)
    app.session_state["start"] = start = create_model("Wider", __base__=Spec, **NEW_FIELDS)(seed=7)
    assert app.run().session_state["spec"].model_dump() == start.model_dump()
    rounds = named(app.number_input, "Rounds").set_value(9)
    assert (rounds.min, rounds.max) == (1, 9)
    named(app.number_input, "Cost").set_value(0.25)
    named(app.text_input, "Column").set_value(" site ")
    named(app.toggle, "Other data").set_value(True)
    choose(choose(app, "Side", "right"), "Cut", "0.5")
    values = [getattr(app.session_state["spec"], name) for name in NEW_FIELDS]
    assert values == [9, 0.25, "right", "site", 0.5, DatasetSpec(source="tiles")]
