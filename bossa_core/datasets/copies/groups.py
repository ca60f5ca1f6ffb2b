"""The default check: groups of images that are one picture re-encoded, resized, flipped, turned, relit or noisy."""

import functools
import hashlib
from collections.abc import Sequence

import numpy as np

from bossa_core.datasets.copies.detail import best_orientations, differences, same_colours, spectra
from bossa_core.datasets.copies.fingerprints import FINGERPRINT
from bossa_core.datasets.copies.neighbours import NEAREST, invariant_keys, neighbours
from bossa_core.threads import parallel_map

_BATCH = 256
_ROUNDS = 5
# A thumbnail that spans fewer grey levels shows no picture.
_BLANK = 4
# Detail this close is a copy's, however many look-alikes there are.
_CERTAIN = 0.003
# A group's leader may be a worn copy itself, so its members may lie this much beyond the limit for a pair.
_GROUP_WIDTH = 1.5


def copy_groups(fingerprints: Sequence[bytes]) -> list[list[int]]:
    """The places of the images in each group of two or more near copies, sorted. Blank images are in none.

    The groups do not depend on the order of the images. They do depend on which images there are: the more
    look-alikes a picture has, the closer its copies must be.
    """
    places: dict[bytes, list[int]] = {}
    for place, fingerprint in enumerate(fingerprints):
        places.setdefault(fingerprint, []).append(place)
    # Every later tie is broken by this order, which the content alone decides.
    distinct = sorted(places, key=lambda fingerprint: hashlib.sha1(fingerprint, usedforsecurity=False).digest())
    distinct = [fingerprint for fingerprint in distinct if np.ptp(_record(fingerprint)["grey"]) >= _BLANK]
    groups = (sorted(place for member in group for place in places[distinct[member]]) for group in _join(distinct))
    return sorted(group for group in groups if len(group) > 1)


def _join(fingerprints: list[bytes]) -> list[list[int]]:
    """Join the closest pairs first. Each group has one leader, and only leaders go on to the next round."""
    if not fingerprints:
        return []
    batches = [fingerprints[start : start + _BATCH] for start in range(0, len(fingerprints), _BATCH)]
    coarse = np.vstack(
        parallel_map(lambda batch: spectra(np.frombuffer(b"".join(batch), FINGERPRINT)["grey"]), batches)
    )
    keys = np.vstack([invariant_keys(batch) for batch in np.array_split(coarse, len(batches))])
    sides = [int(_record(fingerprint)["shorter_side"]) for fingerprint in fingerprints]
    spacing = np.empty(len(fingerprints))
    leader = list(range(len(fingerprints)))
    groups = {image: [image] for image in leader}

    @functools.cache
    def compare(first: int, second: int) -> tuple[float, float]:
        a, b = _record(fingerprints[first]), _record(fingerprints[second])
        orientation = best_orientations(coarse[[first]], coarse[[second]])[0][0]
        return differences(a, b, orientation) if same_colours(a, b, orientation) else (np.inf, np.inf)

    def mismatch(first: int, second: int) -> float:
        """At most 1 for copies. Both limits tighten among look-alikes."""
        distance, local = compare(min(first, second), max(first, second))
        room = (spacing[first] + spacing[second]) / 2
        # Noise and compression average out in the thumbnail of a large image, and stay in that of a small one.
        wear = 0.09 + 8 / min(sides[first], sides[second])
        return max(distance / max(min(0.38 * room, wear), _CERTAIN), local / (0.025 + 0.15 * room))

    for _ in range(_ROUNDS):
        leaders = np.array(list(groups))
        crowded = False
        pairs, spacing[leaders] = neighbours(keys[leaders])
        for first, second in _closest_first(leaders[pairs], coarse, spacing):
            kept, joined = sorted((leader[first], leader[second]), key=lambda image: -len(groups[image]))
            if kept == joined or (mismatch(kept, joined) > 1 and mismatch(first, second) > 1):
                continue
            # Every member must be near the leader, or a chain of small steps could join unrelated pictures.
            if all(mismatch(kept, image) <= _GROUP_WIDTH for image in groups[joined]):
                for image in groups[joined]:
                    leader[image] = kept
                groups[kept] += groups.pop(joined)
                crowded |= len(groups[kept]) > NEAREST
        # A picture's many copies fill each other's candidates, and pass for look-alikes, until some are joined.
        if not crowded:
            break
    return list(groups.values())


def _closest_first(pairs: np.ndarray, coarse: np.ndarray, spacing: np.ndarray) -> list[list[int]]:
    """The pairs whose spectra are close enough to be worth a look at their fine detail."""
    batches = np.array_split(pairs, len(pairs) // _BATCH + 1)
    distances = 1 - np.concatenate(
        [best_orientations(coarse[batch[:, 0]], coarse[batch[:, 1]])[1] for batch in batches]
    )
    order = np.argsort(distances, kind="stable")
    return pairs[order[(distances <= np.maximum(0.6 * spacing[pairs].mean(1), _CERTAIN))[order]]].tolist()


def _record(fingerprint: bytes) -> np.void:
    return np.frombuffer(fingerprint, FINGERPRINT)[0]
