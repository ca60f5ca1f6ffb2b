"""A dataset before any computing: its figures, its problems and its pictures."""

from typing import Any

import plotly.graph_objects as go
import streamlit as st

from bossa_core.analysis.labels import for_plotly
from bossa_core.analysis.percentages import percent
from bossa_core.datasets.dataset import Dataset
from bossa_core.datasets.summary import grouping_text
from bossa_core.plots.style import class_labels, row_axis
from bossa_core.serving.viewers import Viewer
from pages.parts.widgets import charts
from pages.parts.widgets.gallery import across_classes, show_gallery
from pages.parts.widgets.rights import fragment
from pages.parts.widgets.text import plain

_MOST_BARS = 200
_MOST_SKIPPED = 2000
_PART_NAMES = {"train": "training", "val": "validation", "test": "test", "unused": "unused"}


def show_figures(summary: dict[str, Any]) -> None:
    """Draw a dataset's counts, image size, majority baseline and given splits."""
    width, height, majority = summary["sizes"]["width"], summary["sizes"]["height"], summary["majority"]
    smallest, largest = (f"{width[end]} × {height[end]} px" for end in ("min", "max"))
    sizes = f"Every image is {largest}." if smallest == largest else f"Sizes lie between {smallest} and {largest}."
    figures = [
        ("Videos" if summary["is_video"] else "Images", f"{summary['items']:,}", "The files that can be read."),
        ("Classes", f"{len(summary['classes']):,}", "The labels in use."),
        ("Groups", f"{summary['groups']:,}", "Sets of related files, each kept on one side of every fold."),
        ("Median size", f"{width['median']} × {height['median']}", "Width and height in pixels."),
        (
            "Majority baseline",
            percent(majority["accuracy"]),
            f"The accuracy of always answering {plain(majority['label'])}. A method has to beat it.",
        ),
    ]
    with st.container(horizontal=True):
        for label, value, explanation in figures:
            st.metric(label, value, help=explanation, border=True)
    splits = [
        ", ".join(f"{count:,} {_PART_NAMES[part]}" for part, count in split.items() if count)
        for split in summary["splits"]
    ]
    given = f"Given split{'s' * (len(splits) > 1)}: {'; '.join(splits)}." if splits else "It has no splits of its own."
    frames = f" The videos give {summary['images']:,} key frames." if summary["is_video"] else ""
    st.caption(f"{sizes} {given}{frames} {plain(grouping_text(summary))}")


def show_problems(viewer: Viewer, summary: dict[str, Any]) -> None:
    """Draw a dataset's warnings and skipped files, or say that there are none."""
    for warning in summary["warnings"]:
        st.warning(plain(viewer.redact(warning)), icon=":material/warning:")
    if skipped := summary["skipped"]:
        listed = skipped[:_MOST_SKIPPED]
        with st.expander(f"Skipped files: {len(skipped):,}", expanded=True, icon=":material/block:"):
            with st.container(height=260 if len(listed) > 10 else "content", border=False):
                st.text(viewer.redact("\n".join(f"{file['path']}: {file['reason']}" for file in listed)))
            if len(skipped) > len(listed):
                st.caption(f"These are the first {len(listed):,}. `bossa-lab inspect --json` lists them all.")
    elif not summary["warnings"]:
        st.success("Every file can be read, and no duplicate or uneven class was found.", icon=":material/check:")


def show_class_counts(summary: dict[str, Any]) -> None:
    """Draw a bar chart of the items in each class."""
    classes = sorted(summary["classes"].items(), key=lambda item: -item[1])[:_MOST_BARS]
    names = [for_plotly(name) for name, _ in classes]
    counts = [count for _, count in classes]
    # By position, so that a class named 01 is not read as a number.
    bars = go.Bar(
        x=counts, orientation="h", text=counts, textangle=0, hovertext=names, hoverinfo="text", marker_color="#7d8fa3"
    )
    layout = {
        "height": 80 + 26 * len(classes),
        "margin": {"l": 0, "r": 0, "t": 10, "b": 0},
        "xaxis": {"title": "Videos" if summary["is_video"] else "Images"},
        "yaxis": row_axis(class_labels([name for name, _ in classes])),
    }
    charts.show(go.Figure(bars, layout), "class-counts")
    if len(summary["classes"]) > len(classes):
        st.caption(f"The {len(classes)} largest classes.")


@fragment
def show_pictures(dataset: Dataset) -> None:
    """Draw thumbnails of every class, or of the one that the user chooses."""
    label = st.selectbox("Pictures of", dataset.classes, None, placeholder="Every class", help="Look at one class.")
    show_gallery(across_classes([image for image in dataset.images if label in (None, image.label)], 36))
