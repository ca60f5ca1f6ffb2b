"""What the Papers page shows of a run: the claims, and the charts behind them."""

from collections.abc import Callable

import numpy as np
import streamlit as st
from plotly.graph_objects import Figure

from bossa_core.analysis.comparisons import on_largest_partition
from bossa_core.analysis.labels import describe, method_label
from bossa_core.analysis.measures import metric_of, metric_titles
from bossa_core.analysis.percentages import percent
from bossa_core.papers import figures, levels
from bossa_core.papers.bossa import validated
from bossa_core.papers.catalogue import IMAGES, VIDEO, WAVELET, papers
from bossa_core.papers.claims import Claim
from bossa_core.papers.differences import describe_data, videos_on_both_sides
from bossa_core.results import store
from bossa_core.results.records import Result, Sweep
from pages.parts.widgets.charts import show
from pages.parts.widgets.gallery import show_gallery
from pages.parts.widgets.images import partition_pictures
from pages.parts.widgets.text import plain

_BADGES = {True: "green", False: "red", None: "gray"}
_MOST_FRAMES = 40


def show_claims(claims: list[Claim], dataset: str) -> None:
    """Draw the table of a paper's claims and their verdicts, with the rules that judge them."""
    rows = [
        f"| {plain(claim.claim)} | {plain(claim.paper)} | {plain(claim.measured)} "
        f"| :{_BADGES[claim.holds]}-badge[{claim.verdict}] |"
        for claim in claims
    ]
    with st.container(key="claims"):
        header = f"| Claim | In the paper | Measured on {plain(dataset)} | Verdict |"
        st.markdown("\n".join([header, "|--|--|--|--|", *rows]))
    if rules := [f"- **{plain(claim.claim)}.** {plain(claim.rule)}" for claim in claims if claim.rule]:
        st.expander("How each claim is judged").markdown("\n".join(rules))


def images_evidence(sweep: Sweep, results: list[Result]) -> None:
    """Draw the charts behind the BOSSA paper's claims on images, and each fold's validated choice."""
    equal, choice = st.columns(2, gap="large")
    with equal:
        st.subheader("The paper's C values, and equal C", anchor=False)
        _penalty_chart(IMAGES, results, "accuracy")
    with choice:
        st.subheader("Choosing M, B and C on validation data", anchor=False)
        show(figures.validation_figure(results), "validation")
    equal.caption("The paper sets BOSSA at C = 10 against BoW at C = 1. At one C, the comparison is fair.")
    choice.caption("Means over the folds. Each fold then chooses for itself, as below, and no test image has a say.")
    for column, pooling in zip(st.columns(2, gap="large"), ("bow", "bossa"), strict=True):
        if selection := validated(results, pooling):
            rows = [f"| Fold | {method_label(pooling)}'s choice | Validation | Test |", "|--:|--|--:|--:|"]
            for number, (result, fold) in enumerate(zip(selection.chosen, selection.folds, strict=True), 1):
                chosen = describe(result.config | {"c": fold.c}, ["words", "bins", "c"])
                validation, test = (percent(fold.score(key + metric_of(results)) or 0) for key in ("validation_", ""))
                rows.append(f"| {number} | {plain(chosen)} | {validation} | {test} |")
            column.container(key=f"choices-{pooling}").markdown("\n".join(rows))


def video_evidence(sweep: Sweep, results: list[Result]) -> None:
    """Draw the charts behind the BOSSA paper's claims on video, and the key frames."""
    for column, metric, unit in zip(
        st.columns(2, gap="large"), ("map", "accuracy"), ("key frames", "videos"), strict=True
    ):
        with column:
            st.subheader(f"{metric_titles()[metric]} over {unit}", anchor=False)
            _penalty_chart(VIDEO, results, metric)
    partition = store.load_partition(on_largest_partition(results)[0].partition)
    if not partition.is_video:
        st.info("This dataset holds still images. For the video protocol, add a folder of videos per class.")
        return
    st.subheader("Key frames", anchor=False)
    st.write(f"{describe_data(partition)}. Videos on both sides of a fold: {videos_on_both_sides(partition)}.")
    if not (pictures := partition_pictures(sweep, partition.id)):
        st.info("These videos are not on this computer, or have changed, so their key frames cannot be shown.")
        return
    firsts = np.unique(partition.items, return_index=True)[1].tolist()
    names = {at: partition.names[at] if partition.names else f"Video {number}" for number, at in enumerate(firsts, 1)}
    explanation = "The middle frame of each of its shots."
    video = st.selectbox("Video", firsts, None, names.__getitem__, placeholder="Some of every class", help=explanation)
    own = (
        np.argsort(partition.labels, kind="stable")
        if video is None
        else np.flatnonzero(partition.items == partition.items[video])
    )
    frames = own[:: -(-len(own) // _MOST_FRAMES)].tolist()
    captions = [partition.classes[partition.labels[at]] if video is None else f"Shot {at - video + 1}" for at in frames]
    show_gallery([pictures[at] for at in frames], captions)
    st.caption(f"{len(frames)} of {len(own):,} key frames")


def wavelet_evidence(sweep: Sweep, results: list[Result]) -> None:
    """Draw the charts behind the wavelet paper's claims, and the level that a tolerance recommends."""
    st.subheader("Which level should I use?", anchor=False)
    control, answer = st.columns([1, 3], gap="large", vertical_alignment="center")
    explanation = "How many points of accuracy you would give up to save time and storage."
    tolerance = control.slider("Tolerance, in points", 0.0, 10.0, 100 * levels.TOLERANCE, 0.5, "%g", help=explanation)
    with answer.container(key="trade"):
        st.write(plain(levels.trade_sentence(results, tolerance / 100) or "This needs results at two levels."))
        st.caption("Read off the test scores, so it is a little optimistic.")
    sizes = levels.by_size(results)
    _four_charts(f"By wavelet level, on {max(sizes):,} items", figures.levels_figure, results)
    if len(sizes) > 1:
        note = "Dotted lines with open marks are the plain-resize control." * any(map(levels.is_control, results))
        _four_charts("As the dataset grows", figures.growth_figure, results, note)


EVIDENCE = {IMAGES: images_evidence, VIDEO: video_evidence, WAVELET: wavelet_evidence}


def _penalty_chart(preset: str, results: list[Result], metric: str) -> None:
    settings = papers()[preset].claims[0]["figures"]
    show(figures.penalty_figure(results, metric, settings["words"], settings["bins"]), f"penalty-{metric}")


def _four_charts(title: str, figure: Callable[..., Figure], results: list[Result], note: str = "") -> None:
    st.subheader(title, anchor=False)
    if note:
        st.caption(note)
    cells = [*st.columns(2, gap="large"), *st.columns(2, gap="large")]
    for cell, (name, measure) in zip(cells, levels.MEASURES.items(), strict=True):
        with cell:
            st.write(f"**{measure.title}**")
            if measure.is_time and not levels.times_compare(results):
                st.info("These results come from several machines, whose times cannot be compared.")
            else:
                show(figure(results, measure), f"{figure.__name__}-{name}")
