"""Distances between signatures.

chi2       Σ (x − y)² / (x + y)
l1         Σ |x − y|, of L1-normalised signatures
hellinger  Σ (√x − √y)², of L1-normalised signatures
euclidean  Σ (x − y)², of L2-normalised signatures
"""

import numpy as np

from bossa_core.arithmetic.products import matmul, squared_norms
from bossa_core.compiled import Scalar, compiled
from bossa_core.norms import l1
from bossa_core.threads import parallel_map

_TILE = 128  # Reference rows met at once. Fixed, so that the thread count cannot change a sum.
_PANEL = 256
_RECIPROCAL_OF_ZERO = 1e9  # Large enough to add nothing, small enough that its fourth power fits a float32.


def distances(queries: np.ndarray, reference: np.ndarray | int, metric: str) -> np.ndarray:
    """Shape (queries, reference rows), float32.

    An integer `reference` means that many leading rows of `queries`; their symmetric square is computed once.
    """
    symmetric = isinstance(reference, int)

    def prepared(rows: np.ndarray) -> np.ndarray:
        return l1(rows) if metric == "l1" else np.sqrt(rows) if metric == "hellinger" else rows

    queries = prepared(queries)
    rows = queries[:reference] if isinstance(reference, int) else prepared(reference)
    out = np.empty((len(queries), len(rows)), np.float32)
    (_histogram_distances if metric in {"chi2", "l1"} else _unit_distances)(queries, rows, metric, symmetric, out)
    if symmetric:
        _mirror(out)
    return out


def _unit_distances(queries: np.ndarray, rows: np.ndarray, metric: str, symmetric: bool, out: np.ndarray) -> None:
    """The product is scaled rather than the signatures, which may be hundreds of megabytes."""
    query_norms = np.sqrt(squared_norms(queries))
    row_norms = query_norms[: len(rows)] if symmetric else np.sqrt(squared_norms(rows))

    def panel(start: int) -> None:
        here, there = slice(start, start + _PANEL), slice(start + _PANEL if symmetric else None)
        product = matmul(queries[here], rows[there].T)
        product /= np.maximum(np.outer(query_norms[here], row_norms[there]), 1e-30)
        out[here, there] = np.maximum(np.sign(query_norms[here, None]) + np.sign(row_norms[there]) - 2 * product, 0)

    parallel_map(panel, reversed(range(0, len(queries), _PANEL)))


def _histogram_distances(queries: np.ndarray, rows: np.ndarray, metric: str, symmetric: bool, out: np.ndarray) -> None:
    """χ² = Σx + Σy − 4 Σ 1/(1/x + 1/y) and L1 = Σx + Σy − 2 Σ min(x, y). Either way, empty bins can be skipped."""
    chi2 = metric == "chi2"
    sparse = _filled_bins(queries, chi2)

    def tile(start: int) -> None:
        _meet_tile(*sparse, rows[start : start + _TILE], chi2, start if symmetric else 0, start, out)

    parallel_map(tile, range(0, len(rows), _TILE))


@compiled
def _stored(value: Scalar, chi2: bool) -> Scalar:
    return np.float32(1) / max(value, np.float32(1 / _RECIPROCAL_OF_ZERO)) if chi2 else value


@compiled
def _filled_bins(rows: np.ndarray, chi2: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each row's non-zero bins, padded with zeros to a multiple of four, and each row's sum."""
    starts, totals = np.zeros(len(rows) + 1, np.int64), np.empty(len(rows))
    for i in range(len(rows)):
        row, count, total = rows[i], 0, 0.0
        for k in range(len(row)):
            count += row[k] > 0
            total += row[k]
        starts[i + 1], totals[i] = starts[i] + (count + 3) // 4 * 4, total
    bins, values = np.zeros(starts[-1] + 1, np.uint32), np.zeros(starts[-1] + 1, np.float32)
    for i in range(len(rows)):
        row, at = rows[i], np.uint64(starts[i])
        for k in range(len(row)):
            bins[at], values[at] = k, row[k]
            at += np.uint64(row[k] > 0)
    for k in range(len(values)):
        values[k] = _stored(values[k], chi2)
    return starts, bins, values, totals


@compiled
def _meet_tile(
    starts: np.ndarray,
    bins: np.ndarray,
    values: np.ndarray,
    totals: np.ndarray,
    reference: np.ndarray,
    chi2: bool,
    first_row: int,
    first_column: int,
    out: np.ndarray,
) -> None:
    count, length = reference.shape
    width = (count + 63) // 64 * 64
    tile, tile_totals, shared = np.zeros((length, width), np.float32), np.zeros(count), np.empty(width, np.float32)
    for block in range(0, length, 64):
        for j in range(count):
            part, total = reference[j, block : block + 64], 0.0
            for k in range(len(part)):
                tile[np.uint64(block + k), j] = part[k]
                total += part[k]
            tile_totals[j] += total
    flat = tile.reshape(-1)
    for k in range(len(flat)):
        flat[k] = _stored(flat[k], chi2)
    for i in range(first_row, len(totals)):
        shared[:] = 0
        row_bins, row_values = bins[starts[i] : starts[i + 1]], values[starts[i] : starts[i + 1]]
        for group in range(len(row_bins) // 4):
            at = 4 * group
            p, q, r, s = row_bins[at], row_bins[at + 1], row_bins[at + 2], row_bins[at + 3]
            w, x, y, z = row_values[at], row_values[at + 1], row_values[at + 2], row_values[at + 3]
            if chi2:
                for j in range(width):
                    a, b, c, d = w + tile[p, j], x + tile[q, j], y + tile[r, j], z + tile[s, j]
                    # 1/a + 1/b + 1/c + 1/d, with one division instead of four.
                    shared[j] += ((a + b) * (c * d) + (c + d) * (a * b)) / ((a * b) * (c * d))
            else:
                for j in range(width):
                    shared[j] += min(w, tile[p, j]) + min(x, tile[q, j]) + min(y, tile[r, j]) + min(z, tile[s, j])
        target, factor = out[i, first_column:], 4.0 if chi2 else 2.0
        for j in range(count):
            target[j] = max(totals[i] + tile_totals[j] - factor * shared[j], 0.0)


@compiled
def _mirror(out: np.ndarray) -> None:
    n = out.shape[1]
    for block in range(0, n, 32):
        for i in range(block, n):
            for j in range(block, min(block + 32, i)):
                out[j, i] = out[i, j]
    for i in range(n):
        out[i, i] = 0
