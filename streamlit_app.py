"""The Compare page, and the app that serves every page."""

import streamlit as st

from pages.parts.frame import frame
from pages.parts.server import GATE, start_up

if __name__ == "__main__":
    frame("Compare")
else:
    app = st.App(__file__, lifespan=start_up, middleware=[GATE])
