"""The views of the Mistakes page."""

import numpy as np
import streamlit as st

from bossa_core.analysis.labels import method_of
from bossa_core.analysis.percentages import percent
from bossa_core.teaching import answer_figures, mistakes
from bossa_core.teaching.confusion import MOST_NUMBERED, confusion_html
from bossa_core.wording import counted
from pages.parts.mistakes.chosen_results import Examined
from pages.parts.mistakes.matrix import show_matrix
from pages.parts.widgets.address import choose_in_address
from pages.parts.widgets.charts import show
from pages.parts.widgets.gallery import show_gallery
from pages.parts.widgets.lists import choose_named
from pages.parts.widgets.text import plain

_PER_PAGE = 24


def confusion_view(first: Examined) -> None:
    """Draw the confusion matrix, and the images of the chosen cell."""
    classes, decisions = first.partition.classes, first.decisions

    def open_cell(row: int, column: int) -> None:
        st.query_params.update({"true": classes[row], "predicted": classes[column]})

    matrix, cell = st.columns([5, 4] if len(classes) <= MOST_NUMBERED else [7, 3], gap="medium")
    with cell:
        truth, predicted, rows = choose_cell(first)
        _items(first, rows, [f"score {decisions.score[row]:+z.2f}" for row in rows], f"cell-{truth}-{predicted}")
    with matrix:
        html = confusion_html(decisions.confusion(), classes, (truth, predicted))
        show_matrix(html, len(classes), "confusion", open_cell)
        st.caption(
            f"Click or tap a cell to see its {first.unit}s, the highest SVM score first. Counts are over all folds, "
            "and a cell's shade is its share of the row. A wide matrix scrolls sideways. "
            "**Evidence**, above, shows what decided each mistake."
        )


def choose_cell(examined: Examined) -> tuple[int, int, np.ndarray]:
    """The chosen true and predicted class, and that cell's rows of the decisions, with each item once."""
    classes, decisions = examined.partition.classes, examined.decisions

    def choose_class(label: str, name: str, start: int, explanation: str) -> int:
        options = dict(zip(classes, classes, strict=True))
        chosen = choose_in_address(st.selectbox, label, name, options, default=classes[start], help=explanation)
        return classes.index(chosen)

    row, column = decisions.commonest_mistake()
    with st.container(horizontal=True):
        truth = choose_class("True class", "true", row, "The cell's row. The page starts on the commonest mistake.")
        predicted = choose_class("Predicted class", "predicted", column, "The cell's column.")
    rows = decisions.in_cell(truth, predicted)
    st.write(f"**{plain(mistakes.cell_name(classes, truth, predicted))}: {counted(len(rows), 'time')}.**")
    return truth, predicted, decisions.once_each(rows)


def curves_view(first: Examined, second: Examined | None) -> None:
    """Draw the precision–recall curves of one or two results, for a class or the mean of all."""
    names, both = dict(enumerate(first.partition.classes)), [each for each in (first, second) if each]
    chart, text = st.columns([5, 3], gap="large")
    with text:
        label = choose_named(
            "Class", names, index=None, placeholder="The mean of all classes", help="Whose curve to draw."
        )
    text.write(
        "The test images are ranked by one class's score. Going down that list, recall is the share of the class "
        "found so far, and precision is the share of the images so far that belong to it. The area under the curve "
        "is the class's average precision, and MAP is the mean of those. Curves are means over the folds."
    )
    for each in both:
        areas = mistakes.class_average_precisions(each.partition, each.scores)
        name, area = ("MAP", each.result.mean("map") or 0) if label is None else ("Average precision", areas[label])
        text.metric(f"{name} of {plain(each.label)}", "Never tested" if np.isnan(area) else percent(area))
    with chart:
        curves = [mistakes.precision_curve(each.partition, each.scores, label) for each in both]
        show(answer_figures.curves_figure(curves, _sides(*both)), "curves")


def classes_view(first: Examined, second: Examined) -> None:
    """Draw the two results' differences in accuracy and average precision, class by class."""
    accuracies = first.decisions.class_accuracies(), second.decisions.class_accuracies()
    precisions = [mistakes.class_average_precisions(each.partition, each.scores) for each in (first, second)]
    ahead, behind = (int((sign * (accuracies[0] - accuracies[1]) > 0).sum()) for sign in (1, -1))
    tests = round(np.median(first.decisions.confusion().sum(axis=1)))
    st.write(
        f"**{plain(first.label)} is more accurate on {ahead} of {len(first.partition.classes)} classes, and "
        f"{plain(second.label)} on {behind}.** A typical class has {counted(tests, 'test')}, "
        "so a small gap may be luck."
    )
    charts = ("accuracy", accuracies), ("average precision", precisions)
    for column, (title, (one, other)) in zip(st.columns(2, gap="large"), charts, strict=True):
        with column:
            show(
                answer_figures.differences_figure(one, other, first.partition.classes, _sides(first, second), title),
                title,
            )


def disagreements_view(first: Examined, second: Examined) -> None:
    """Draw the images that only one of the two results gets right."""
    classes, pairs = first.partition.classes, ((first, second), (second, first))
    for column, (winner, loser) in zip(st.columns(2, gap="large"), pairs, strict=True):
        with column:
            rows, wrong = winner.decisions.right_unlike(loser.decisions), loser.decisions
            st.write(f"**Only {plain(winner.label)} is right: {counted(len(rows), 'time')}.**")
            st.caption(f"Under each {first.unit}: its class → what {plain(loser.label)} took it for.")
            rows = wrong.once_each(rows)
            captions = [f"{classes[wrong.truth[row]]} → {classes[wrong.predicted[row]]}" for row in rows]
            _items(winner, rows, captions, f"only-{winner.result.id}")


def _sides(*both: Examined) -> list[answer_figures.Side]:
    return answer_figures.sides([each.label for each in both], [method_of(each.result.config) for each in both])


def _items(examined: Examined, rows: np.ndarray, captions: list[str], key: str) -> None:
    """A page of the rows' images, or their names where the images are not on this computer."""
    place, pages = st.container(), -(-len(rows) // _PER_PAGE)
    start = _PER_PAGE * (st.pagination(pages, key=f"{key}-{pages}") - 1) if pages > 1 else 0
    positions, captions = examined.decisions.images[rows][start:][:_PER_PAGE], captions[start:][:_PER_PAGE]
    names = [examined.name_of(at) for at in positions]
    with place:
        if examined.pictures:
            files = [name.removeprefix(f"{examined.class_of(at)}/") for name, at in zip(names, positions, strict=True)]
            show_gallery([examined.pictures[at] for at in positions], captions, notes=files)
        elif len(rows):
            st.text("\n".join(f"{name}: {caption}" for name, caption in zip(names, captions, strict=True)))
