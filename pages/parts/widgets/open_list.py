"""A list that suggests values and accepts any other. Enter always takes the text as it was typed."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import streamlit as st

# Streamlit completes typed text to a label that it matches, so "1" would become "10". Every label starts with this
# zero-width space, which nobody types, and so none matches.
_MARK = "\u200b"


def open_list(
    label: str,
    suggestions: Iterable[str],
    start: Sequence[str],
    *,
    key: str,
    several: bool,
    spelling: Callable[[str], str] = str,
    **options: Any,
) -> list[str]:
    """The texts that the list shows, each once. `spelling` rewrites one as it is understood, such as 04 as 4."""

    def held() -> list[str]:
        texts = st.session_state[key] if several else [st.session_state[key] or ""]
        return [text.removeprefix(_MARK) for text in texts]

    def understood() -> list[str]:
        return list(dict.fromkeys(spelling(text.strip()) for text in held() if text.strip()))

    def show_as_understood() -> None:
        if not several:
            st.session_state[key] = next(iter(understood()), None)
        elif understood() != held():  # Not always, since it clears whatever is being typed next.
            st.session_state[key] = understood()

    values = list(dict.fromkeys([*suggestions, *start]))
    options |= {
        "key": key,
        "accept_new_options": True,
        "filter_mode": "prefix",
        "format_func": lambda text: _MARK + text.removeprefix(_MARK),
        "on_change": show_as_understood,
    }
    if several:
        st.multiselect(label, values, start, select_all=False, **options)
    else:
        st.selectbox(label, values, values.index(start[0]) if start else None, **options)
    return understood()
