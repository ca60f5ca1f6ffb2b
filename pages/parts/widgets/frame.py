"""What every page starts with: its title, the navigation, and who is looking."""

from pathlib import Path
from urllib.parse import urlencode, urlsplit

import streamlit as st

from bossa_core.serving.allowance import LIMITS
from bossa_core.serving.keys import load_keys
from bossa_core.serving.site import is_loopback
from bossa_core.serving.viewers import Viewer
from pages.parts.server import current_site
from pages.parts.widgets.problems import PAGE
from pages.parts.widgets.rights import admit, fragment

_BECOMING_OWNER = "To become the owner, open the link that the server printed in its terminal."
_PAGES = {
    "Compare": "streamlit_app.py",
    "Sweeps": "pages/sweeps.py",
    "Results": "pages/results.py",
    "Mistakes": "pages/mistakes.py",
    "Search": "pages/search.py",
    "How it works": "pages/how_it_works.py",
    "Papers": "pages/papers.py",
    "Datasets": "pages/datasets.py",
}
_STYLE = "".join(Path(__file__).with_name(name).read_text(encoding="utf-8") for name in ("frame.css", "phone.css"))
_SCRIPT = Path(__file__).with_name("swipes.js").read_text(encoding="utf-8")
_ABOUT_A_SWEEP = ("Compare", "Results", "Mistakes")
# Streamlit would fetch a named icon or an emoji from the network.
_ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32" fill="none" stroke-width="4">'
    '<circle cx="16" cy="16" r="13" stroke="#0072b2"/><circle cx="16" cy="16" r="5" stroke="#e69f00"/></svg>'
)


def frame(title: str, sidebar: str = "Settings") -> Viewer:
    """Draw the navigation, and return who is looking. The page ends here unless its request passed the gate.

    `sidebar` names the button that opens the sidebar on a phone.
    """
    st.set_page_config(page_title=f"{title} · BOSSA Lab", page_icon=_ICON, layout="wide")
    st.html(f'<style>{_STYLE} :root {{ --sidebar-name: "{sidebar}"; }}</style>')
    viewer, st.session_state[PAGE] = admit(), title
    sweep = {"sweep": st.query_params["sweep"]} if "sweep" in st.query_params else None
    with st.container(horizontal=True, vertical_alignment="center", gap="xxsmall", key="navigation"):
        st.markdown("**BOSSA Lab** &nbsp;", width="content")
        for label, file in _PAGES.items():
            st.page_link(file, label=label, query_params=sweep if label in _ABOUT_A_SWEEP else None)
        _rights_menu(viewer)
        st.html(f"<script>{_SCRIPT}</script>", unsafe_allow_javascript=True)
    if not viewer.is_owner and not current_site().is_shared:
        st.caption(f"You are a visitor here. {_BECOMING_OWNER}")
    return viewer


@fragment
def _rights_menu(viewer: Viewer) -> None:
    """Draw the Owner or Visitor menu. It is filled in when opened, so that its link is the address of that moment."""
    label, corner = "Owner" if viewer.is_owner else "Visitor", st.container(horizontal_alignment="right", key="corner")
    menu = corner.popover(label, type="tertiary", key="rights", on_change="rerun")
    if menu.open:
        with menu:
            _rights_and_link(viewer)


def _rights_and_link(viewer: Viewer) -> None:
    site = current_site()
    if viewer.is_owner:
        st.write(f"You have every right. Visitors can use the datasets that you offer, with {LIMITS}.")
    else:
        st.write(f"You can use the datasets that the owner offers, with {LIMITS}. {_BECOMING_OWNER}")
    if not site.is_shared:
        st.caption("Only this computer can reach the server. To share it: `bossa-lab dashboard --host 0.0.0.0`")
        return
    url = st.context.url or site.local_url
    if is_loopback(urlsplit(url).hostname or ""):  # That name would lead others to their own computers.
        url = site.visitor_urls()[0] + urlsplit(url).path.removeprefix(urlsplit(site.local_url).path[:-1]).lstrip("/")
    query = urlencode({name: st.query_params.get_all(name) for name in st.query_params}, doseq=True)
    st.caption("A link to this page for others. It holds the access code, and gives a visitor's rights.")
    st.code(load_keys().link(f"{url}?{query}" if query else url, "code"), language=None, wrap_lines=True)
