"""The confusion matrix as HTML: class names around a square grid. `pages/parts/mistakes/matrix.css` lays it out."""

import html
from collections.abc import Sequence

import numpy as np

from bossa_core.plots.style import class_labels
from bossa_core.teaching.mistakes import cell_name

MOST_NUMBERED = 25  # Classes. With more, the cells are too small for their counts.
# Translucent, so that the theme's own text colour can be read on every cell.
_RIGHT, _WRONG = "53 183 121", "204 102 119"
_DARKEST = 0.7


def confusion_html(confusion: np.ndarray, classes: Sequence[str], chosen: tuple[int, int]) -> str:
    """The matrix with the `chosen` cell marked. Empty cells are no elements, so hundreds of classes draw quickly."""
    names = [html.escape(name) for name in classes]
    # One scale for right and wrong, by the share of the true class. The root keeps rare mistakes visible.
    shades = _DARKEST * np.sqrt(confusion / np.maximum(confusion.sum(axis=1, keepdims=True), 1))
    cells = "".join(
        f'<div title="{cell_name(names, row, column)}: {confusion[row, column]}" style="{_place(row, column)}; '
        f'background: rgb({_RIGHT if row == column else _WRONG} / {shades[row, column]:.2f})">'
        f"{confusion[row, column] if len(names) <= MOST_NUMBERED else ''}</div>"
        for row, column in np.argwhere(confusion).tolist()
    )
    labels = "".join(map('<span title="{}">{}</span>'.format, names, class_labels(classes), strict=True))
    digits = len(str(confusion.max())) if len(names) <= MOST_NUMBERED else 0
    return (
        f'<div class="matrix" style="--classes: {len(names)}; --digits: {digits}">'
        f'<div class="corner">Predicted →<br>True ↓</div>'
        f'<div class="predicted">{labels}</div><div class="true">{labels}</div>'
        f'<div class="cells">{cells}<div class="chosen" style="{_place(*chosen)}"></div></div></div>'
    )


def _place(row: int, column: int) -> str:
    return f"grid-area: {row + 1} / {column + 1}"
