"""A page's title with a switch between its views."""

import streamlit as st


def heading_with_views(title: str, views: list[str], key: str) -> str:
    """Only the chosen view is computed, unlike with tabs. The address names it, so a link opens the same one."""
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        st.title(title, anchor=False, width="content")
        return st.segmented_control(
            "View", views, default=views[0], required=True, key=key, bind="query-params", label_visibility="collapsed"
        )
