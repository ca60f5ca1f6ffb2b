"""The widget for a field of a `Spec` or a `DatasetSpec`, made from the field's type, bounds, title and help."""

from collections.abc import Collection
from typing import Annotated, Any

import streamlit as st
from pydantic import BaseModel, Field, TypeAdapter

from bossa_core.experiments.parameters import as_text
from bossa_core.experiments.spec import Spec
from bossa_core.serving.viewers import Viewer
from pages.parts.widgets.dataset_list import choose_dataset
from pages.parts.widgets.open_list import open_list

_PLACED_BY_THE_PAGE = ("name", "notes", "dataset", "more_datasets", "grid", "channels")
_LONGEST_LINE = 200


def protocol_controls(viewer: Viewer, start: Spec, key: str, *, but: Collection[str] = ()) -> dict[str, Any]:
    """The value of each field that says how a sweep is evaluated. A new field of `Spec` appears here by itself."""
    names = [name for name in type(start).model_fields if name not in (*_PLACED_BY_THE_PAGE, *but)]
    return {name: field_control(viewer, start, name, key) for name in names}


def field_control(viewer: Viewer, start: BaseModel, name: str, key: str) -> Any:
    """The value in the field's widget, which begins as in `start`. One that is left empty gives the default.

    A `Literal` is a closed list, and a field's `examples` are the suggestions of an open one. Whatever has no
    widget of its own, such as a number or "auto", is typed as text, which the model reads into the field's type.
    """
    field, value = type(start).model_fields[name], getattr(start, name)
    bounded: Any = Annotated[field.annotation, Field(), *field.metadata]
    schema = TypeAdapter(bounded).json_schema()
    kinds = [kind for kind in schema.get("anyOf", [schema]) if kind.get("type") != "null"]
    shared: dict[str, Any] = {
        "label": field.title or name.capitalize(),
        "help": field.description,
        "key": f"{key}-{name}",
    }
    empty: dict[str, Any] = shared | {"placeholder": "Default" if field.default is None else "Optional"}
    match kinds:
        case [{"type": "boolean"}]:
            return st.toggle(value=value, **shared)
        case [{"$ref": "#/$defs/DatasetSpec"}]:
            is_on = st.toggle(value=value is not None, **shared)
            return (
                choose_dataset(viewer, f"{key}-{name}-list", default=value, stop=False, label=shared["label"])
                if is_on
                else None
            )
        case [{"enum": choices}]:
            return st.selectbox(options=choices, index=None if value is None else choices.index(value), **empty)
        case [{"type": "integer"} as bounds]:
            least = bounds["exclusiveMinimum"] + 1 if "exclusiveMinimum" in bounds else bounds.get("minimum")
            most = bounds["exclusiveMaximum"] - 1 if "exclusiveMaximum" in bounds else bounds.get("maximum")
            return st.number_input(min_value=least, max_value=most, value=value, step=1, **empty)
        case [{"type": "number"} as bounds]:
            least, most = (float(bounds[end]) if end in bounds else None for end in ("minimum", "maximum"))
            return st.number_input(min_value=least, max_value=most, value=value, step=0.01, format="%g", **empty)
        case [{"type": "array"}]:
            return tuple(open_list(suggestions=field.examples or (), start=value, several=True, **empty))
    text, longest = "" if value is None else as_text(value), kinds[0].get("maxLength")
    if field.examples:
        return next(
            iter(
                open_list(suggestions=map(as_text, field.examples), start=[text] * bool(text), several=False, **empty)
            ),
            field.default,
        )
    box = st.text_area if (longest or 0) > _LONGEST_LINE else st.text_input
    return box(value=text, max_chars=longest, **empty).strip() or field.default
