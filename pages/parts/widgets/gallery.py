"""Pictures that travel inside the page: a gallery of thumbnails with captions, or a single one."""

import base64
import functools
import html
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
import streamlit as st

from bossa_core.datasets.dataset import Image
from bossa_core.datasets.decode.pixels import thumbnail
from bossa_core.errors import InputError
from bossa_core.teaching.pictures import as_jpeg

_SIDE = 160
_GRID = "display: grid; gap: 0.6rem; grid-template-columns: repeat(auto-fill, minmax({}rem, 1fr))"


def across_classes(images: Sequence[Image], count: int) -> list[Image]:
    """Up to `count` images, as many of each class, spread evenly through it."""
    by_class = defaultdict(list)
    for image in images:
        by_class[image.label].append(image)
    each = max(1, count // len(by_class))
    return [image for _, own in sorted(by_class.items()) for image in own[:: -(-len(own) // each)]][:count]


def show_gallery(
    images: Sequence[Image | bytes], captions: Iterable[str] | None = None, *, notes: Sequence[str] = (), rem: int = 6
) -> None:
    """Draw thumbnails as one element, which is far quicker than a widget for each. Bytes are ready-made JPEGs.

    Each of `notes` is a smaller line under its caption.
    """
    labels = captions or [getattr(image, "label", "") for image in images]
    figures = map(_figure, images, labels, notes or [""] * len(images), strict=True)
    st.html(f'<div class="gallery" style="{_GRID.format(rem)}">{"".join(figures)}</div>')


def _figure(image: Image | bytes, caption: str, note: str) -> str:
    name = html.escape(getattr(image, "name", caption))
    try:
        style = "width: 100%; aspect-ratio: 1; object-fit: contain; border-radius: 0.3rem"
        picture = f'<img src="{_data_url(image)}" alt="{name}" style="{style}">'
    except InputError:
        picture = "<em>Unreadable</em>"
    small = note and f'<small style="display: block; line-height: 1.2; opacity: 0.8">{html.escape(note)}</small>'
    return (
        f'<figure title="{name}" style="margin: 0">{picture}<figcaption style="font-size: 0.85rem; '
        f'text-align: center; overflow-wrap: anywhere">{html.escape(caption)}{small}</figcaption></figure>'
    )


@functools.lru_cache(maxsize=1000)
def _data_url(image: Image | bytes) -> str:
    return inline(image if isinstance(image, bytes) else thumbnail(image, _SIDE))


def inline(picture: np.ndarray | bytes) -> str:
    """Pixels or a JPEG as a data URL. Given pixels, `st.image` would publish them for anyone admitted to fetch."""
    jpeg = picture if isinstance(picture, bytes) else as_jpeg(picture)
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
