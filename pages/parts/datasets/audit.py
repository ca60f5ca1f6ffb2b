"""The Audit tab: start an audit, decide on each finding, and download the cleaned manifest."""

import math
from collections.abc import Sequence

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from bossa_core.analysis.percentages import percent
from bossa_core.audits.copy_sets import file_positions
from bossa_core.audits.findings import Audit, audit_id, cached_audit
from bossa_core.audits.manifests import Decisions, cleaned_manifest
from bossa_core.datasets.dataset import Dataset
from bossa_core.datasets.spec import DatasetSpec
from bossa_core.experiments.spec import Spec
from bossa_core.jobs import board
from bossa_core.serving import allowance
from bossa_core.serving.viewers import Viewer
from pages.parts.widgets.gallery import show_gallery
from pages.parts.widgets.jobs import reading, watch_job
from pages.parts.widgets.problems import show_problem, shown_to_user
from pages.parts.widgets.rights import download_button, fragment
from pages.parts.widgets.text import plain

_PER_PAGE, _ACROSS = 12, 3
_MOST_PICTURES = 12
_PICTURE_REM = 7
# The first of each holds until the user chooses another.
_TOGETHER, _FIRST_ONLY, _NOT_COPIES = _FOR_COPIES = "Keep them in one group", "Keep only the first", "Not copies"
_KEEP, _RELABEL, _DROP = _FOR_LABELS = "Keep the label", "Take the suggestion", "Drop the file"
_PARTS = {"train": "training", "val": "validation", "test": "test", "unused": "unused"}

Choices = dict[tuple[str, int], str]  # By the kind of finding and its place in the list.


def show_audit(viewer: Viewer, source: DatasetSpec, dataset: Dataset) -> None:
    """Draw the findings if there are any, or else the audit's progress or the button that starts it."""
    spec = Spec(dataset=source)
    status = board.status(job := audit_id(dataset, spec))  # First, so that a job that ends meanwhile is not missed.
    if audit := cached_audit(dataset, spec):
        _review(viewer, audit, job)
        return
    st.write("Look for copies that are cropped or tilted, and for labels that are likely wrong. No file is changed.")
    if status.state != "idle":
        watch_job(viewer, job)
        return
    if status.error:
        show_problem(status.error)
    if st.button("Run the audit", help="It runs in the background, and its findings are cached."):
        with shown_to_user(stop=False), reading() as progress:
            allowance.audit_as(viewer, dataset, spec, progress)
            st.rerun()


@fragment
def _review(viewer: Viewer, audit: Audit, job: str) -> None:
    # Streamlit forgets a widget that is not drawn, as those of the other pages of findings are.
    choices: Choices = st.session_state.setdefault(f"audit-{job}", {})
    for caution in audit.cautions:
        st.warning(plain(caution), icon=":material/warning:")
    toolbar = st.container(horizontal=True, vertical_alignment="center")
    copies, labels = st.tabs([f"Copies ({len(audit.copies):,})", f"Likely wrong labels ({len(audit.suspects):,})"])
    with copies:
        _show_copies(audit, choices, job)
    with labels:
        _show_suspects(audit, choices, job)
    decisions = _decisions(audit, choices)
    place = (
        "Add it as a dataset by its path." if viewer.is_owner else "Put it in the folder of your copy of the images."
    )
    with toolbar:
        download_button(
            "Download the cleaned manifest",
            lambda: cleaned_manifest(audit, decisions, private=not viewer.is_owner),
            "cleaned.csv",
            mime="text/csv",
            help=f"A CSV of the files with their labels, splits and groups. {place}",
        )
        st.caption(f"{decisions.describe()}. The dataset itself stays as it is.", width="content")


def _show_copies(audit: Audit, choices: Choices, job: str) -> None:
    dataset, positions = audit.dataset, file_positions(audit.dataset)
    st.caption("Files that show one picture, the largest first." if audit.copies else "No copies were found.")
    for number, card in _cards(len(audit.copies), f"copies-{job}"):
        own = [positions[name] for name in audit.copies[number]]
        is_joined = len({dataset.groups[at] for at in own}) == 1
        facts = ["already in one group" if is_joined else "not yet in one group"]
        facts += ["labels differ"] * (len({dataset.images[at].label for at in own}) > 1)
        facts += [f"the first {_MOST_PICTURES} of {len(own):,} files"] * (len(own) > _MOST_PICTURES)
        with card:
            st.write(f"**Set {number + 1}**: {', '.join(facts)}")
            _show_files(dataset, own[:_MOST_PICTURES])
            explanation = "“Not copies” leaves the files in the groups that they have now."
            _decide(choices, ("copies", number), f"Set {number + 1}", _FOR_COPIES, job, explanation)


def _show_suspects(audit: Audit, choices: Choices, job: str) -> None:
    positions = file_positions(audit.dataset)
    st.caption(
        "Ranked by a classifier that was not trained on the file. Further down, most are its own mistakes."
        if audit.suspects
        else "No label is in doubt."
    )
    for number, card in _cards(len(audit.suspects), f"labels-{job}"):
        name, label, suggested, probability = audit.suspects[number]
        with card:
            st.write(f"**Suspect {number + 1}** looks like {plain(suggested)}")
            _show_files(audit.dataset, [positions[name]])
            st.caption(f"Its label, {plain(label)}, has a probability of {percent(probability)}.")
            explanation = "It applies to the cleaned manifest only."
            _decide(choices, ("labels", number), f"Suspect {number + 1}", _FOR_LABELS, job, explanation)


def _cards(count: int, key: str) -> list[tuple[int, DeltaGenerator]]:
    """The place of each finding on the chosen page, with a box to draw it in."""
    page = 1
    if (pages := math.ceil(count / _PER_PAGE)) > 1:
        explanation = "Your choices on the other pages are kept."
        page = st.number_input(f"Page, of {pages:,}", 1, pages, key=f"page-{key}", help=explanation, width=160)
    numbers = range(count)[(page - 1) * _PER_PAGE : page * _PER_PAGE]
    columns = [column for _ in numbers[::_ACROSS] for column in st.columns(_ACROSS)]
    return [(number, column.container(border=True)) for number, column in zip(numbers, columns, strict=False)]


def _show_files(dataset: Dataset, positions: Sequence[int]) -> None:
    captions = [
        " · ".join([dataset.images[at].name, dataset.images[at].label, *(_PARTS[s[at]] for s in dataset.splits[:1])])
        for at in positions
    ]
    show_gallery([dataset.images[at] for at in positions], captions, rem=_PICTURE_REM)


def _decide(
    choices: Choices, finding: tuple[str, int], label: str, options: Sequence[str], job: str, explanation: str
) -> None:
    key = f"audit-{job}-{finding}"
    st.session_state.setdefault(key, choices.get(finding, options[0]))
    choices[finding] = st.radio(label, options, key=key, help=explanation, label_visibility="collapsed")


def _decisions(audit: Audit, choices: Choices) -> Decisions:
    def places(option: str) -> list[int]:
        return [number for (_, number), chosen in choices.items() if chosen == option]

    return Decisions(
        relabel=[audit.suspects[number].path for number in places(_RELABEL)],
        drop=[audit.suspects[number].path for number in places(_DROP)]
        + [name for number in places(_FIRST_ONLY) for name in audit.copies[number][1:]],
        not_copies=[name for number in places(_NOT_COPIES) for name in audit.copies[number]],
    )
