"""Eigenvectors of a symmetric matrix: Householder's reduction, then implicit QR steps (Golub and Van Loan, 8.3).

LAPACK's last bits, and even the signs of its vectors, depend on the processor.
"""

import numpy as np

from bossa_core.arithmetic.vectors import dot
from bossa_core.compiled import compiled

_EPSILON = 2.0**-52


def eigh(symmetric: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As `numpy.linalg.eigh`: the rising eigenvalues, and their unit vectors as columns, in float64."""
    if not np.isfinite(symmetric).all():
        raise np.linalg.LinAlgError("The matrix holds values that are not finite.")
    scale = float(np.abs(symmetric).max(initial=0)) or 1.0
    matrix, vectors = np.ascontiguousarray(symmetric, np.float64) / scale, np.eye(len(symmetric))
    _make_tridiagonal(matrix, vectors, *np.empty((2, len(matrix))))
    values = matrix.diagonal().copy()
    _make_diagonal(values, matrix.diagonal(1).copy(), vectors)
    order = np.argsort(values, kind="stable")
    return values[order] * scale, vectors[order].T


@compiled
def _make_tridiagonal(matrix: np.ndarray, vectors: np.ndarray, normal: np.ndarray, image: np.ndarray) -> None:
    """Reflect away each row's tail, in place. The rows of `vectors` become the new basis."""
    n = len(matrix)
    for k in range(n - 2):
        tail, v, w = matrix[k, k + 1 :], normal[k + 1 :], image[k + 1 :]
        length = np.sqrt(dot(tail, tail))
        if length < _EPSILON**2:
            continue
        length = length if tail[0] > 0 else -length
        factor = 1 / np.sqrt(length * (length + tail[0]))  # Makes |v|² = 2, so that the reflection is I − vvᵀ.
        tail[0] += length
        for i in range(len(v)):
            v[i] = tail[i] * factor
        tail[0] = -length
        for i in range(len(v)):
            w[i] = dot(matrix[k + 1 + i, k + 1 :], v)
        _subtract(w, dot(w, v) / 2, v)
        for i in range(len(v)):
            row, own_v, own_w = matrix[k + 1 + i, k + 1 :], v[i], w[i]
            for j in range(len(row)):
                row[j] -= own_v * w[j] + own_w * v[j]
        image[:] = 0
        for i in range(len(v)):
            _subtract(image, -v[i], vectors[k + 1 + i])
        for i in range(len(v)):
            _subtract(vectors[k + 1 + i], v[i], image)


@compiled
def _subtract(target: np.ndarray, factor: float, source: np.ndarray) -> None:
    for i in range(len(target)):
        target[i] -= factor * source[i]


@compiled
def _make_diagonal(diagonal: np.ndarray, beside: np.ndarray, vectors: np.ndarray) -> None:
    """Rotate until nothing is left `beside` the diagonal, with Wilkinson's shift. The matrix's scale is 1."""
    last = len(diagonal) - 1
    while last > 0:
        first = last
        while first and abs(beside[first - 1]) > _EPSILON * max(abs(diagonal[first - 1]) + abs(diagonal[first]), 1.0):
            first -= 1
        if first == last:
            last -= 1
            continue
        gap, square = (diagonal[last - 1] - diagonal[last]) / 2, beside[last - 1] * beside[last - 1]
        root = np.sqrt(gap * gap + square)
        x, bulge = diagonal[first] - diagonal[last] + square / (gap + (root if gap > 0 else -root)), beside[first]
        for k in range(first, last):
            radius = np.sqrt(x * x + bulge * bulge)
            cos, sin = (x / radius, bulge / radius) if radius > 0 else (1.0, 0.0)
            if k > first:
                beside[k - 1] = radius
            turned = (diagonal[k + 1] - diagonal[k]) * sin + 2 * cos * beside[k]
            diagonal[k] += sin * turned
            diagonal[k + 1] -= sin * turned
            x = beside[k] = cos * turned - beside[k]
            if k + 1 < last:
                bulge, beside[k + 1] = sin * beside[k + 1], cos * beside[k + 1]
            upper, lower = vectors[k], vectors[k + 1]
            for i in range(len(upper)):
                upper[i], lower[i] = cos * upper[i] + sin * lower[i], cos * lower[i] - sin * upper[i]
