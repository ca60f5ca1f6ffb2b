"""The five steps that How it works follows one image through."""

from typing import NamedTuple

import numpy as np
import streamlit as st

from bossa_core.analysis.percentages import percent
from bossa_core.datasets.dataset import Image
from bossa_core.errors import InputError
from bossa_core.models.evidence.words import heaviest_words
from bossa_core.teaching import pictures, walkthrough
from bossa_core.teaching.method_figures import signature_figures
from bossa_core.teaching.sample_classifier import SampleClassifier
from bossa_core.teaching.walkthrough import Described, Vocabulary
from bossa_core.threads import parallel_map
from pages.parts.how_it_works.sliders import bins_slider, radius_slider, slider
from pages.parts.widgets.charts import show
from pages.parts.widgets.evidence import show_maps, show_words
from pages.parts.widgets.gallery import inline
from pages.parts.widgets.text import plain

_PATCHES = 12
_STRIP_WORDS = 10
_HEAVIEST_WORDS = 6


class Subject(NamedTuple):
    """The image that is followed, and the settings that every step shares."""

    grey: np.ndarray
    level: int
    words: int
    sample: tuple[Image, ...]

    def described(self) -> Described:
        image = walkthrough.describe_at(self.grey, self.level)
        if not len(image.centres):
            height, width = image.pixels.shape
            raise InputError(
                f"At level {self.level} this image is {width}×{height} pixels and has no descriptors: it is blank, or "
                f"smaller than one {walkthrough.PATCH} px patch. Choose a lower level or another image."
            )
        return image

    def vocabulary(self) -> Vocabulary:
        return _vocabulary(
            self.sample, "".join(image.pixels_id + image.label for image in self.sample), self.level, self.words
        )


def wavelet_step(subject: Subject) -> None:
    """Draw the image's wavelet sub-bands, and its size at each level."""
    picture, text = st.columns([2, 3], gap="large")
    caption = "Top left: the approximation, which is kept. Around it: the details, which are dropped (amplified here)."
    mosaic = pictures.enlarged(pictures.sub_bands(subject.grey, subject.level))
    picture.image(inline(mosaic), caption if subject.level else "Level 0 is the image itself.", width="stretch")
    text.write("Each level smooths the rows and columns with Le Gall's 5/3 filter and keeps every second one.")
    text.latex(
        r"A_{\ell+1}[y,x]={\sum_{i,j} h_i\,h_j\,A_\ell[2y+i,\,2x+j],}\quad\allowbreak {h=\tfrac18\,[-1,2,6,2,-1]}",
    )
    rows = ["| Level | Size | Pixels left | SIFT descriptors |", "|--:|--:|--:|--:|"]
    for level in range(6):
        pixels, (values, _) = walkthrough.describe_at(subject.grey, level)
        cells = level, f"{pixels.shape[1]}×{len(pixels)}", percent(pixels.size / subject.grey.size), f"{len(values):,}"
        rows.append("|".join(["", *(f"**{cell}**" if level == subject.level else str(cell) for cell in cells), ""]))
    text.markdown("\n".join(rows))


def descriptor_step(subject: Subject) -> None:
    """Draw the grid of SIFT patches, and the descriptor of the one that the user chooses."""
    image = subject.described()
    rows, columns = image.grid_shape
    grid, stars, text = st.columns([2, 2, 3], gap="medium")
    with text:
        st.write(
            f"Every {walkthrough.STEP} pixels, SIFT cuts a patch into 4×4 cells and sums each cell's gradients in 8 "
            "directions. Those 128 numbers, scaled to unit length, are one descriptor."
        )
        st.latex(r"x_{c,o}=\sum_{p\,\in\,\text{cell }c} \lVert\nabla I_p\rVert\;\allowbreak w_o(\angle\nabla I_p)")
        across = slider("Across", "across", 0, 100, 75, "Move the framed patch from left to right.", format="%d%%")
        down = slider("Down", "down", 0, 100, 50, "Move the framed patch from top to bottom.", format="%d%%")
    chosen = round(down / 100 * (rows - 1)) * columns + round(across / 100 * (columns - 1))
    caption = f"{rows * columns:,} descriptors, on a grid of {columns}×{rows}"
    grid.image(inline(pictures.descriptor_grid(image, chosen)), caption, width="stretch")
    caption = f"Descriptor {chosen + 1:,}. Each ray is one number, and points from dark to light."
    stars.image(inline(pictures.descriptor_stars(image, chosen)), caption, width="stretch")


def word_step(subject: Subject) -> None:
    """Draw where each visual word occurs in the image, and the patches of one word."""
    image, vocabulary = subject.described(), subject.vocabulary()
    words = vocabulary.code(image)["word"][:, 0]
    counts = np.bincount(words, minlength=subject.words)
    every, one, text = st.columns([2, 2, 3], gap="medium")
    with text:
        st.write(
            f"k-means finds {subject.words} typical descriptors in {len(subject.sample)} images of the dataset: "
            "the visual words. Each descriptor is then coded by its nearest word."
        )
        st.latex(r"m(x_j)=\operatorname*{argmin}_k\,\lVert x_j-c_k\rVert^2")
        rank = slider("Word, by its use here", "rank", 1, subject.words, 1, "1 is this image's commonest word.")
    word = int(np.argsort(-counts, kind="stable")[rank - 1])
    caption = f"A colour per word: {np.count_nonzero(counts)} of {subject.words} occur"
    every.image(inline(pictures.word_map(image, words)), caption, width="stretch")
    caption = f"Word {word + 1}: {counts[word]:,} of {len(words):,} descriptors"
    one.image(inline(pictures.word_map(image, words, only=word)), caption, width="stretch")
    st.write(
        f"**The dataset's patches of word {word + 1}, from near its centre to far.** "
        "BoW counts them all alike. BOSSA also records how far each lies, in units of the word's spread σ."
    )
    if patches := vocabulary.patches(word, _PATCHES):
        with st.container(key="patches", horizontal=True, gap="xsmall"):
            for patch in patches:
                st.image(inline(pictures.enlarged(patch.pixels, 96)), f"{patch.distance:.2f} σ", width=72)
    else:
        st.caption("No patch of the sample is nearest to this word.")


def signature_step(subject: Subject) -> None:
    """Draw the image's BoW and BOSSA signatures, and those of the sample by class."""
    image, vocabulary = subject.described(), subject.vocabulary()
    text, left, right = st.columns([3, 1, 1], gap="medium")
    with left:
        bins = bins_slider("signature-bins", 6)
    with right:
        radius = radius_slider("signature-radius")
    text.write(
        f"BoW counts each word: **{subject.words} numbers**. BOSSA also sorts a word's descriptors into {bins} "
        f"bins by their distance from it, and scales those to sum to 1: **{subject.words * (bins + 1):,} numbers**."
    )
    st.latex(
        r"{N_m=\operatorname{card}\{j: m(x_j)=m\}}\qquad\allowbreak "
        r"{z_{m,k}=\operatorname{card}\Big\{j: m(x_j)=m,}\;\allowbreak "
        r"{\tfrac{\lVert x_j-c_m\rVert}{\lambda\sigma_m}\in\big[\tfrac kB,\tfrac{k+1}B\big)\Big\}}"
    )
    figures = signature_figures(walkthrough.pool([vocabulary.code(image)], vocabulary.codebook, bins, radius))
    for column, figure, key in zip(st.columns(2, gap="medium"), figures, ("signature", "histograms"), strict=True):
        with column:
            show(figure, key)
    st.write(
        f"**BOSSA signatures by class**, as in the paper's figure 5. A row is an image, and shows the bins of the "
        f"{_STRIP_WORDS} commonest words, from empty (black) to full (white). Do the rows of a class look alike?"
    )
    sample = walkthrough.pool(vocabulary.codes, vocabulary.codebook, bins, radius)
    extracts = sample.histograms[:, np.argsort(-sample.bow.sum(axis=0), kind="stable")[:_STRIP_WORDS]]
    with st.grid(key="strips", min_column_width=260):
        for label in dict.fromkeys(vocabulary.labels):
            own = [index for index, each in enumerate(vocabulary.labels) if each == label]
            strips = pictures.signature_strips([vocabulary.images[index] for index in own], extracts[own])
            st.image(inline(strips), plain(label), width="stretch")


def evidence_step(subject: Subject) -> None:
    """Draw which places spoke for and against a class, and the words that weigh most for it."""
    image = subject.described()
    classifier = SampleClassifier(subject.vocabulary(), image)
    decision, classes = classifier.decision(image), classifier.classes
    predicted = int(decision.scores.argmax())
    maps, text = st.columns([4, 3], gap="medium")
    with text:
        st.write(
            f"An SVM, trained on {len(classifier.images)} images of the dataset other than this one, scores each class "
            f"from the BOSSA signature z. It says **{plain(classes[predicted])}**. The evidence of a place R is what a "
            "score loses when the signature is pooled without the descriptors there."
        )
        st.latex(r"e_c(R)=f_c\big(z\big)-f_c\big(z_{\setminus R}\big)")
        label = st.selectbox("Evidence for", classes, predicted, help="The class whose evidence is mapped.")
    with maps:
        show_maps(decision, classes, [label], subject.grey)
    st.write(f"**The words that weigh most for {plain(label)}**, with what its score loses without each.")
    own = [(each.pixels, classifier.decision(each)) for each in classifier.images_of(label)]
    show_words(heaviest_words(own, classes.index(label), _HEAVIEST_WORDS))


STEPS = {
    "wavelet": wavelet_step,
    "descriptors": descriptor_step,
    "words": word_step,
    "signatures": signature_step,
    "evidence": evidence_step,
}


# `content` stands for the sample in these caches' keys, since hashing the sample itself takes longer.
@st.cache_resource(max_entries=32, show_spinner=False)
def _vocabulary(_sample: tuple[Image, ...], content: str, level: int, words: int) -> Vocabulary:
    return walkthrough.learn_vocabulary(_described(_sample, content, level), [image.label for image in _sample], words)


@st.cache_resource(max_entries=12, show_spinner=False)
def _described(_sample: tuple[Image, ...], content: str, level: int) -> list[Described]:
    return walkthrough.describe_sample(_greys(_sample, content), level)


@st.cache_resource(max_entries=4, show_spinner="Reading a sample of the dataset")
def _greys(_sample: tuple[Image, ...], content: str) -> list[np.ndarray]:
    return parallel_map(walkthrough.read_grey, _sample)
