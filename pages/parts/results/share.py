"""The Share view: the report, the bundle, tables, and the command that reruns the sweep. Files are made on a click."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from bossa_core.export.bundles import export_bundle, partitions_of
from bossa_core.export.latex import latex_table
from bossa_core.export.rerun import PLACEHOLDER, rerun_command, shared_spec
from bossa_core.export.thumbnails import samples, stored_thumbnails
from bossa_core.results.records import Sweep
from pages.parts.results.context import Shown
from pages.parts.widgets.gallery import show_gallery
from pages.parts.widgets.problems import shown_to_user
from pages.parts.widgets.rights import download_button
from pages.parts.widgets.text import plain

_MOST_PREDICTIONS = 5_000_000


def share(shown: Shown) -> None:
    from bossa_core.export import tables
    from bossa_core.export.html import html_report

    sweep, results, spec = shown.sweep, shown.results, shared_spec(shown.sweep)
    whole, parts = st.columns(2, gap="large")
    with whole:
        st.markdown("**The whole sweep**, for a colleague. It holds no path of this computer.")
        names, images = _extras(shown)
        with st.container(horizontal=True):
            report = "One file with the conclusion, charts, table and settings. It works offline."
            _download("HTML report", sweep, ".html", lambda: html_report(sweep, names=names, images=images), report)
            bundle = "Everything that another BOSSA Lab needs to show these results. Import it on the Sweeps page."
            _download("Bundle", sweep, ".zip", lambda: export_bundle(sweep, names=names, images=images), bundle)
            _download("Settings (TOML)", sweep, ".toml", spec.to_toml, "For the Sweeps page, or for --spec.")
    with parts:
        st.markdown("**Tables** of the results that pass the filter, for a paper or a spreadsheet.")
        choices, only, part = shown.choices(), shown.only, "-filtered" if shown.only else ""
        if only:
            st.caption(plain(f"Filtered to {only.describe()}. Each table says so."))
        rows = len(results) * max(len(partition.test_rows[0]) for partition in partitions_of(sweep))
        with st.container(horizontal=True):

            def csv(label: str, make: Callable[..., Any], explanation: str, disabled: bool = False) -> None:
                ending = f"{part}-{label.lower()}.csv"
                _download(
                    f"{label} CSV",
                    sweep,
                    ending,
                    lambda: tables.to_csv(make(results, only=only)),
                    explanation,
                    disabled,
                )

            rows_of_results = "A row per validated choice and per configuration."
            csv("Results", partial(tables.results_table, choices=choices), rows_of_results)
            csv("Folds", tables.folds_table, "A row per configuration and fold.")
            limit = f"A row per configuration and test item. Use the filter to stay under {_MOST_PREDICTIONS:,} rows."
            csv("Predictions", partial(tables.predictions_table, names=names), limit, rows > _MOST_PREDICTIONS)
            latex = partial(latex_table, results, sweep.name, choices, only)
            _download("LaTeX table", sweep, f"{part}.tex", latex, "It needs booktabs.")
    st.markdown("**Figures.** The camera button above any chart saves it as SVG, and so do the report's buttons.")
    st.markdown("**A link.** This page's address always opens the same sweep, filter and view.")
    place = f", with the path of your images in place of {PLACEHOLDER}" if spec.dataset.source == PLACEHOLDER else ""
    st.markdown(f"**To run it again**{place}:")
    st.code(rerun_command(spec), language=None, wrap_lines=True)
    _imported_images(sweep)


def _extras(shown: Shown) -> tuple[bool, bool]:
    """Whether to add file names and images. Both can identify people, so they are the owner's to give."""
    if not shown.viewer.is_owner:
        return False, False
    with st.container(horizontal=True):
        names = st.checkbox("With file names", help="They can hold patients' ids. Cautions travel either way.")
        images = st.checkbox(
            "With images", help="A thumbnail of each class in the report, and of each image in the bundle."
        )
    if images:
        with shown_to_user(stop=False):  # Now, because a download that fails cannot say why.
            samples(shown.sweep, partitions_of(shown.sweep)[0])
            return names, True
    return names, False


def _download(
    label: str, sweep: Sweep, ending: str, make: Callable[[], str | bytes], explanation: str, disabled: bool = False
) -> None:
    stem = re.sub(r"\W+", "-", sweep.name).strip("-")[:60] or "sweep"
    download_button(label, make, stem + ending, help=explanation, disabled=disabled)


def _imported_images(sweep: Sweep) -> None:
    partition = partitions_of(sweep)[0]
    if stored_thumbnails(partition.id):
        labels, pictures = zip(*samples(sweep, partition), strict=True)
        with st.expander("Images that came with the bundle"):
            show_gallery(pictures, labels)
