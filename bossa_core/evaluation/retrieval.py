"""Search quality: each test image is a query, the training images are the collection, and its class is relevant."""

import numpy as np

from bossa_core.compiled import compiled

TOP = 10


def retrieval_scores(distances: np.ndarray, query_labels: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    """Retrieval MAP and precision at 10. Among equal distances the wrong class ranks first, so ties earn nothing."""
    totals = np.zeros(2)
    for at in range(0, len(distances), 512):
        # Non-negative floats sort like their bits, so relevance can ride in a spare bit through a plain sort.
        keys = distances[at : at + 512].view(np.uint32) << 1 | (query_labels[at : at + 512, None] == labels)
        keys.sort(axis=1)
        totals += _sum_over_queries(keys)
    return float(totals[0] / len(distances)), float(totals[1] / len(distances))


@compiled
def _sum_over_queries(ranked: np.ndarray) -> tuple[float, float]:
    average_precisions, precisions_at_top, top = 0.0, 0.0, min(TOP, ranked.shape[1])
    for query in range(len(ranked)):
        hits, precisions = 0, 0.0
        for rank in range(ranked.shape[1]):
            if ranked[query, rank] & 1:
                hits += 1
                precisions += hits / (rank + 1)
                precisions_at_top += (rank < top) / top
        average_precisions += precisions / max(hits, 1)
    return average_precisions, precisions_at_top
