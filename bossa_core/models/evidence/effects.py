"""What groups of an image's descriptors add to a class's decision value: by how much it falls without them.

A decision value is Σ αᵢ k(dᵢ) + b, where dᵢ is the distance to training image i. Each dᵢ is worked out anew for the
signature without the group, and k is taken as linear around dᵢ. That is exact for k = 1 − d/2. For exp(−d) it is close,
and makes the channels' effects add up.
"""

from collections.abc import Callable, Sequence

import numpy as np

from bossa_core.classify.classifier import Classifier
from bossa_core.classify.distances import distances
from bossa_core.classify.kernels import similarity, weighted_sum
from bossa_core.encoding.removal import signatures_without
from bossa_core.features.local import LocalFeatures
lazy from bossa_core.models.model import ModelChannel

Effects = Callable[[np.ndarray], np.ndarray]  # From each descriptor's group, or −1 for none, to each group's effect.
_SAME_IMAGE = 1e-4  # A training image's distance to itself, with room for rounding.


class Decision:
    """A classifier's decision values for one image, with the codes that they came from."""

    def __init__(
        self,
        channels: Sequence[ModelChannel],
        classifier: Classifier,
        exponential: bool,
        features: Sequence[LocalFeatures],
    ) -> None:
        self.channels, self.classifier, self.features = channels, classifier, features
        self.codes = [channel.fitted.code(own) for channel, own in zip(channels, features, strict=True)]
        self._signatures = [channel.fitted.pool(own) for channel, own in zip(channels, self.codes, strict=True)]
        matrices = [
            distances(own, block[: len(classifier.coefficients)], channel.fitted.channel.kernel.metric)
            for channel, signature in zip(channels, self._signatures, strict=True)
            for own, block in zip(signature, channel.blocks, strict=True)
        ]
        self._distances = weighted_sum(matrices, np.concatenate([channel.weights for channel in channels]))[0]
        kernel = similarity(self._distances.copy(), exponential)
        self._kernel_slopes = -kernel if exponential else np.full(len(kernel), -0.5)
        self.scores: np.ndarray = classifier.scores(kernel[None])[0]

    def effects(self, number: int, label: int, *, as_new: bool = False) -> Effects:
        """The effects on one class of groups of channel `number`'s descriptors.

        With `as_new`, a training image's likeness to itself does not count. All of it would speak for its class.
        """
        slopes = self.classifier.coefficients[:, label] * self._kernel_slopes
        slopes = slopes * (self._distances > _SAME_IMAGE) if as_new else slopes
        channel, signature = self.channels[number], self._signatures[number]
        fitted, length = channel.fitted, sum(block.size for block in signature)
        terms = [
            _weighted_distances(block, slopes * weight, fitted.channel.kernel.metric)
            for block, weight in zip(channel.blocks, channel.weights, strict=True)
        ]

        def value(blocks: Sequence[np.ndarray]) -> np.ndarray:
            return np.sum([term(block) for term, block in zip(terms, blocks, strict=True)], axis=0)

        def of_groups(groups: np.ndarray) -> np.ndarray:
            batches = signatures_without(fitted.channel.encoder, fitted.codebook, self.codes[number], groups, length)
            return whole - np.concatenate([value(blocks) for blocks in batches])

        whole = value(signature)
        return of_groups


def _weighted_distances(reference: np.ndarray, weights: np.ndarray, metric: str) -> Callable[[np.ndarray], np.ndarray]:
    """The function x ↦ Σ weightsᵢ · d(x, referenceᵢ) of rows x, up to a constant. Only support vectors count."""
    support = np.flatnonzero(weights)
    if metric in {"chi2", "l1"}:
        rows = reference[support]
        return lambda queries: distances(queries, rows, metric) @ weights[support]
    # Between unit vectors the distance is linear in each, so the reference rows add up to one.
    prepared = np.sqrt if metric == "hellinger" else np.asarray
    direction = np.zeros(reference.shape[1], np.float32)
    for at in support:
        row = prepared(reference[at])
        direction += row * np.float32(weights[at] / max(np.sqrt(row @ row), 1e-15))

    def of_rows(queries: np.ndarray) -> np.ndarray:
        queries = prepared(queries)
        norms = np.sqrt(np.vecdot(queries, queries))
        return np.sign(norms) * weights.sum() - 2 * (queries @ direction) / np.maximum(norms, 1e-15)

    return of_rows
