"""Sweeps: define many configurations, run them, and look after those that are stored."""

import streamlit as st

from bossa_core.results import store
from pages.parts.sweeps.draft import define_sweep
from pages.parts.sweeps.plugin_panel import plugin_panel
from pages.parts.sweeps.sweep_list import import_form, sweep_list, unreadable_sweep_list
from pages.parts.sweeps.sweep_panel import manage
from pages.parts.widgets.frame import frame
from pages.parts.widgets.headings import heading_with_views
from pages.parts.widgets.problems import shown_to_user
from pages.parts.widgets.sweep_choice import linked_sweep

viewer = frame("Sweeps")
sweeps = [sweep for sweep in store.list_sweeps() if viewer.may_see(sweep)]
views = {"all": "All sweeps", "new": "New sweep"} | ({"import": "Import"} if viewer.is_owner else {})
explanation = "A sweep runs every combination of the values that you list."
view = heading_with_views("Sweeps", "view", views, default="all" if sweeps else "new", pin=True, help=explanation)

if viewer.is_owner:
    unreadable_sweep_list()
if view == "new":
    if viewer.is_owner:
        plugin_panel()
    define_sweep(viewer)
elif view == "import":
    import_form()
else:
    with shown_to_user(stop=False):
        if sweep := linked_sweep(viewer):
            with st.container(border=True):
                manage(viewer, sweep)
    sweep_list(sweeps)
