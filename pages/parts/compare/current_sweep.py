"""Which sweep the Compare page shows. Its id is in the address, so a reload or a shared link finds it again."""

import contextlib
import time

import streamlit as st

from bossa_core.errors import InputError
from bossa_core.experiments.image_sizes import unavailable_levels
from bossa_core.experiments.plan import pinned
from bossa_core.experiments.spec import Spec, make_spec
from bossa_core.jobs.background import sweep_status
from bossa_core.results import store
from bossa_core.results.records import Sweep
from bossa_core.serving.viewers import Viewer
from pages.parts.compare.best import search_spec
from pages.parts.compare.settings import asks_for_the_same, choose_settings, first_comparison
from pages.parts.widgets.jobs import start
from pages.parts.widgets.problems import shown_to_user
from pages.parts.widgets.rights import fragment
from pages.parts.widgets.sweep_choice import linked_sweep

_BRIEF_SECONDS = 2.0


def sweep_to_show(viewer: Viewer) -> Sweep | None:
    """The sweep to draw: the linked one, else this tab's last, else the first comparison, which starts now."""
    last = st.session_state.pop("compared", None)
    if last and not st.query_params.get("sweep") and store.path_of("sweeps", last).exists():
        st.query_params["sweep"] = last
    with st.container(), shown_to_user(stop=False):
        if (sweep := linked_sweep(viewer)) is None:
            sweep = start(viewer, first_comparison())
            st.query_params["sweep"] = sweep.id
        st.session_state["compared"] = sweep.id
        return sweep
    return None


@fragment
def settings_panel(viewer: Viewer, sweep: Sweep | None) -> None:
    """Draw the controls and their buttons. It is a fragment, so that touching a control redraws no chart."""
    spec, action = choose_settings(viewer, sweep)
    with action, shown_to_user(stop=False):
        if sweep and (levels := _unavailable_levels(spec, sweep)):
            st.caption(
                f"Unavailable, since no descriptor fits: level{'s' * (len(levels) > 1)} {', '.join(map(str, levels))}."
            )
        pressed = st.button("Compare", type="primary", width="stretch")
        # The help is a caption, because a tooltip would stay over the controls after each click.
        if not pressed and sweep and not sweep.spec.get("budget") and _differ(spec, sweep):
            st.caption("**The settings have changed.**")
        else:
            st.caption("Runs each combination of the values.")
        if pressed:
            _run_and_show(viewer, spec)
        searching = st.button("Find the best", width="stretch")
        st.caption("Chooses the settings itself, within a minute.")
        if searching:
            _run_and_show(viewer, search_spec(spec))


def _run_and_show(viewer: Viewer, spec: Spec) -> None:
    sweep = start(viewer, spec)
    st.query_params["sweep"] = sweep.id
    # Another B, λ or C is often done within a moment, and then goes straight to its charts.
    deadline = time.monotonic() + _BRIEF_SECONDS
    st.caption("Computing…")
    while (status := sweep_status(sweep)).job.place == 1 and status.state != "finished" and time.monotonic() < deadline:
        time.sleep(0.04)
    st.rerun()


def _differ(spec: Spec, sweep: Sweep) -> bool:
    try:
        return not asks_for_the_same(pinned(spec), make_spec(sweep.spec))
    except InputError:  # The dataset is gone, or the sweep was made with another release.
        return False


def _unavailable_levels(spec: Spec, sweep: Sweep) -> list[int]:
    """Those for the controls' descriptors and steps, where the shown sweep tells the size of their images."""
    with contextlib.suppress(InputError):
        shown = make_spec(sweep.spec)
        if (pinned(spec).dataset, spec.max_side) == (shown.dataset, shown.max_side) and not spec.channels:
            partition = store.load_partition(next((each.partition for each in sweep.entries if each.partition), ""))
            grid = {name: spec.grid[name] for name in ("descriptor", "step", "patch_side") if name in spec.grid}
            configs = spec.model_copy(update={"grid": grid}).configs()
            return unavailable_levels([config.channels[0].extractor for config in configs], partition)
    return []
