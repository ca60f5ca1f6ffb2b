"""The Share view: the report, bundle and kit, tables, and the command that reruns it. Files are made on a click."""

import re
from functools import partial

import streamlit as st

from bossa_core.export.bundles import export_bundle, partitions_of
from bossa_core.export.latex import latex_table
from bossa_core.export.rerun import placeholders, rerun_command, shared_spec
from bossa_core.export.thumbnails import samples, stored_thumbnails
from bossa_core.results.records import Sweep
from pages.parts.results.shown_results import ShownResults
from pages.parts.widgets.gallery import show_gallery
from pages.parts.widgets.problems import shown_to_user
from pages.parts.widgets.rights import download_button
from pages.parts.widgets.tables import csv_button
from pages.parts.widgets.text import plain
lazy from bossa_core.export import tables
lazy from bossa_core.export.html import html_report
lazy from bossa_core.export.kit.contents import kit_zip

_MOST_CELLS = 40_000_000


def share(shown: ShownResults) -> None:
    """Draw the downloads of the sweep and of its tables, and the command that runs it again."""
    sweep, spec = shown.whole, shared_spec(shown.whole)
    stem = re.sub(r"\W+", "-", sweep.name).strip("-")[:60] or "sweep"
    whole, parts = st.columns(2, gap="large")
    with whole:
        st.markdown("**The whole sweep**, for a colleague. It holds no path of this computer.")
        names, images = _extras(shown)
        with st.container(horizontal=True):
            report = partial(html_report, sweep, names=names, images=images)
            explanation = "One file with the conclusion, charts, table and settings. It works offline."
            download_button("HTML report", report, f"{stem}.html", help=explanation)
            bundle = partial(export_bundle, sweep, names=names, images=images)
            explanation = "Everything that another BOSSA Lab needs to show these results. Import it on the Sweeps page."
            download_button("Bundle", bundle, f"{stem}.zip", help=explanation)
            explanation = "PDF and SVG figures, LaTeX and CSV tables, a methods section and BibTeX. No file names."
            download_button("Paper kit", partial(_kit, sweep), f"{stem}-kit.zip", help=explanation)
            download_button("Settings (TOML)", spec.to_toml, f"{stem}.toml", help="For the Sweeps page, or for --spec.")
    with parts:
        if shown.sweep.sections:
            st.markdown("**Tables.** That of all datasets is under Answer. Choose one dataset for its own.")
        else:
            _tables(shown, stem, names=names)
    st.markdown("**Figures.** The camera button above any chart saves it as SVG, and so do the report's buttons.")
    st.markdown("**A link.** This page's address always opens the same sweep, filter and view.")
    place = f", with the path of your images in place of {words}" if (words := placeholders(spec)) else ""
    st.markdown(f"**To run it again**{place}:")
    st.code(rerun_command(spec, sweep.plugins), language=None, wrap_lines=True)
    _imported_images(shown.sweep)


def _tables(shown: ShownResults, stem: str, *, names: bool) -> None:
    sweep, results = shown.whole, shown.results
    st.markdown("**Tables** of the results that pass the filter, for a paper or a spreadsheet.")
    choices, only, stem = shown.choices(), shown.only, f"{stem}-filtered" if shown.only else stem
    if only:
        st.caption(plain(f"Filtered to {only.describe()}. Each table says so."))
    cells = len(results) * max(
        len(each.test_rows[0]) * (7 + 2 * len(each.classes)) for each in partitions_of(shown.sweep)
    )
    with st.container(horizontal=True):
        table = partial(tables.results_table, results, choices, only)
        csv_button("Results CSV", table, f"{stem}-results.csv", help="A row per validated choice and per result.")
        table = partial(tables.folds_table, results, only=only)
        csv_button("Folds CSV", table, f"{stem}-folds.csv", help="A row per configuration and fold.")
        table = partial(tables.predictions_table, results, names=names, only=only, sweep=sweep)
        limit = f"A row per configuration and test item. Use the filter to stay under {_MOST_CELLS:,} cells."
        csv_button("Predictions CSV", table, f"{stem}-predictions.csv", help=limit, disabled=cells > _MOST_CELLS)
        latex = partial(latex_table, results, sweep.name, choices, only)
        download_button("LaTeX table", latex, f"{stem}.tex", help="It needs booktabs.")


def _kit(sweep: Sweep) -> bytes:
    return kit_zip(sweep)


def _extras(shown: ShownResults) -> tuple[bool, bool]:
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
            for own in shown.whole.by_dataset():
                samples(own, partitions_of(own)[0])
            return names, True
    return names, False


def _imported_images(sweep: Sweep) -> None:
    partition = partitions_of(sweep)[0]
    if stored_thumbnails(partition.id):
        labels, pictures = zip(*samples(sweep, partition), strict=True)
        with st.expander("Images that came with the bundle"):
            show_gallery(pictures, labels)
