"""A page's title with a switch between its views."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from pages.parts.widgets.address import choose_in_address


def heading_with_views(title: str, name: str, views: Mapping[str, str], **options: Any) -> str:
    """One key of `views`, which the address holds as `name`. Unlike with tabs, only that view is computed."""
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        st.title(title, anchor=False, width="content")
        return choose_in_address(
            st.segmented_control, name.title(), name, views, required=True, label_visibility="collapsed", **options
        )
