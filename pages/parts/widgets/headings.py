"""A page's title with a switch between its views."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from pages.parts.widgets.address import choose_in_address


def heading_with_views(title: str, name: str, views: Mapping[str, str], **options: Any) -> str:
    """One key of `views`, which the address holds as `name`. Unlike with tabs, only that view is computed."""
    with st.container(horizontal=True, vertical_alignment="center", gap="medium", key="heading"):
        st.title(title, anchor=False, width="content")
        options |= {"required": True, "label_visibility": "collapsed", "wrap": True}
        return choose_in_address(st.segmented_control, name.title(), name, views, **options)


def sidebar_title(title: str) -> None:
    """Draw the sidebar's heading. On a phone, the sheet's own bar stands for it."""
    st.sidebar.container(key="sidebar-title").subheader(title, anchor=False)
