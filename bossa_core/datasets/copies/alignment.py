"""The audit's check: pairs of images that show one picture once they are aligned, such as cropped or tilted copies."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from bossa_core.datasets.copies.forest import LEAF, leaves
from bossa_core.progress import Progress, no_progress
from bossa_core.threads import parallel_map, tracked_map

# Images are compared at about this many pixels a side. Reading them at twice that is enough.
WORKING_SIDE = 160
_MAX_ENLARGEMENT = 4
_KEYPOINTS = 150
_TREES = 4
_PARTNERS = 5
_MIN_PRODUCT = 0.9 * 512**2
_MIN_INLIERS = 5
_MIN_OVERLAP = 0.4
_MIN_SIMILARITY = 0.8
# A SIFT descriptor's mirror image: its rows of cells reversed, and its gradient directions negated.
_MIRRORED = np.arange(128).reshape(4, 4, 8)[::-1, :, -np.arange(8)].ravel()


class Landmarks(NamedTuple):
    grey: np.ndarray  # uint8 (height, width), at the working size.
    points: np.ndarray  # float32 (keypoints, 2), as x and y.
    descriptors: np.ndarray  # uint8 (keypoints, 128): RootSIFT, of length 512.
    grain: float  # The size, in working pixels, of the finest detail that the image can hold.


class AlignedPair(NamedTuple):
    first: int
    second: int
    similarity: float  # The correlation of their fine detail where they overlap.


def landmarks(grey: np.ndarray) -> Landmarks:
    """The strongest SIFT keypoints of a uint8 (height, width) image. They depend on that image alone."""
    scale = min(WORKING_SIDE / grey.size**0.5, _MAX_ENLARGEMENT)
    size = [max(1, round(side * scale)) for side in grey.shape[::-1]]
    grey = cv2.resize(grey, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    # The usual contrast threshold leaves hardly a keypoint in a radiograph.
    sift = cv2.SIFT.create(_KEYPOINTS, contrastThreshold=0.004, edgeThreshold=20)
    keypoints, found = sift.detectAndCompute(grey, None)
    values = found if keypoints else np.empty((0, 128))
    roots = 512 * np.sqrt(values / np.maximum(values.sum(1, keepdims=True), 1))
    points = np.array([keypoint.pt for keypoint in keypoints], np.float32).reshape(-1, 2)
    return Landmarks(grey, points, roots.clip(0, 255).astype(np.uint8), max(1.0, scale))


def aligned_pairs(images: Sequence[Landmarks], progress: Progress = no_progress) -> list[AlignedPair]:
    """Likely copies by their places, `first` < `second`, the most similar first.

    Each image is tried against a few partners only, so a picture's many copies are linked, but not each with each.
    """
    # Every later tie is broken by this order, which the content alone decides.
    order = sorted(range(len(images)), key=lambda place: hashlib.sha256(images[place].grey.tobytes()).digest())
    candidates = [(order[a], order[b]) for a, b in _candidates([images[place].descriptors for place in order])]
    scores = tracked_map(lambda pair: _similarity(images[pair[0]], images[pair[1]]), candidates, "Aligning", progress)
    pairs = [AlignedPair(min(pair), max(pair), score) for pair, score in zip(candidates, scores, strict=True)]
    return sorted((pair for pair in pairs if pair.similarity >= _MIN_SIMILARITY), key=lambda pair: -pair.similarity)


def _candidates(descriptors: list[np.ndarray]) -> list[list[int]]:
    """Each keypoint votes for the image that holds its nearest descriptor; each image keeps its best partners."""
    count = len(descriptors)
    owner = np.repeat(np.arange(count), [len(values) for values in descriptors])
    if not len(owner):
        return []
    keys = np.vstack([_mirror_free(values) for values in descriptors])

    def search(seed: int) -> tuple[np.ndarray, np.ndarray]:
        nearest, distance = np.empty(len(keys), np.int32), np.empty(len(keys), np.float32)
        for leaf in leaves(keys, seed):
            vectors = keys[leaf].astype(np.float32)
            distances = (vectors**2).sum(1) - 2 * vectors @ vectors.T
            distances[owner[leaf, None] == owner[leaf]] = np.inf
            nearest[leaf], distance[leaf] = owner[leaf[distances.argmin(1)]], distances.min(1)
        return nearest, distance

    nearest, distances = zip(*parallel_map(search, range(_TREES if len(keys) > LEAF else 1)), strict=True)
    partner = np.choose(np.argmin(distances, 0), nearest)
    ballots = np.concatenate([owner * count + partner, partner * count + owner.astype(np.int64)])
    codes, votes = np.unique(ballots, return_counts=True)
    pairs = np.column_stack(np.divmod(codes, count))[np.lexsort((-votes, codes // count))]
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    rank = np.arange(len(pairs)) - np.searchsorted(pairs[:, 0], pairs[:, 0])
    return np.unique(np.sort(pairs[rank < _PARTNERS]), axis=0).tolist()


def _mirror_free(descriptors: np.ndarray) -> np.ndarray:
    """Each value and its mirror image's, the larger first, so that mirrored keypoints meet."""
    mirrored = descriptors[:, _MIRRORED]
    return np.where(np.arange(128) < _MIRRORED, np.maximum(descriptors, mirrored), np.minimum(descriptors, mirrored))


def _similarity(first: Landmarks, second: Landmarks) -> float:
    warps = (_warp(first, second.points, values) for values in (second.descriptors, second.descriptors[:, _MIRRORED]))
    return max((_agreement(first, second, warp) for warp in warps if warp is not None), default=0.0)


def _warp(first: Landmarks, points: np.ndarray, descriptors: np.ndarray) -> np.ndarray | None:
    """The affine map of `points` onto the first image's, by RANSAC on mutual nearest descriptors, if there is one."""
    products = first.descriptors.astype(np.float32) @ descriptors.astype(np.float32).T
    theirs = products.argmax(1)
    ours = np.flatnonzero((products.argmax(0)[theirs] == np.arange(len(theirs))) & (products.max(1) > _MIN_PRODUCT))
    if len(ours) < _MIN_INLIERS:
        return None
    warp, inliers = cv2.estimateAffine2D(
        points[theirs[ours]], first.points[ours], ransacReprojThreshold=2, maxIters=300
    )
    if warp is None or inliers.sum() < _MIN_INLIERS or not np.isfinite(warp).all():
        return None
    stretches = np.linalg.svd(warp[:, :2], compute_uv=False)
    return warp if stretches[0] < 3 and stretches[1] > 1 / 3 else None


def _agreement(first: Landmarks, second: Landmarks, warp: np.ndarray) -> float:
    """The correlation of fine detail over the overlap. Keypoints alone also agree on a shared logo or label."""
    size, grain = first.grey.shape[::-1], max(first.grain, second.grain)
    covered = cv2.warpAffine(np.ones_like(second.grey), warp, size, flags=cv2.INTER_NEAREST)
    inside = cv2.erode(covered, np.ones((9, 9), np.uint8), borderValue=0) > 0
    if inside.mean() < _MIN_OVERLAP:
        return 0.0
    planes = first.grey, cv2.warpAffine(second.grey, warp, size, borderMode=cv2.BORDER_REPLICATE)
    detail = np.array([_blur(plane, grain) - _blur(plane, 3 * grain) for plane in planes]) * inside
    for axis in (0, 1):  # Frames, bars and rulings tell no picture apart.
        means = detail.sum(axis + 1, keepdims=True) / np.maximum(inside.sum(axis, keepdims=True), 1)
        detail -= means * inside
    a, b = detail
    # Faint areas count as much as strong edges, which look-alikes share.
    energy = _blur(a**2 + b**2, 6)
    weights = 1 / (energy + 0.03 * energy.mean() + 0.5)
    return float((weights * a * b).sum() / np.sqrt((weights * a**2).sum() * (weights * b**2).sum() + 1e-6))


def _blur(plane: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(plane.astype(np.float32), (0, 0), sigma)
