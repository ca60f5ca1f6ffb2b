"""The near copies among a dataset's images, with the fingerprints and the answer cached."""

import contextlib
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from bossa_core.datasets.copies.fingerprints import FINGERPRINT, VERSION, fingerprint_of_file
from bossa_core.datasets.copies.groups import copy_groups
from bossa_core.datasets.dataset import Image
from bossa_core.datasets.decode.pixels import read_content
from bossa_core.errors import InputError
from bossa_core.library_threads import single_threaded_libraries
from bossa_core.progress import Progress, no_progress
from bossa_core.storage import cache
from bossa_core.storage.files import content_id
from bossa_core.threads import parallel_map

_STAGE = "Looking for near copies"
_LARGEST_BATCH = 1000


def near_copies(images: Sequence[Image], source: str = "", progress: Progress = no_progress) -> list[list[int]]:
    """The positions of each set of two or more images that show the same picture. `source` is as below."""
    key = "copies-" + content_id(VERSION, [image.digest for image in images])
    if (found := cache.get_json(key)) is None:
        fingerprints = fingerprints_of(images, source, progress)
        with single_threaded_libraries():
            cache.put_json(key, found := copy_groups(fingerprints))
    return found


def fingerprints_of(images: Sequence[Image], source: str = "", progress: Progress = no_progress) -> list[bytes]:
    """Each image's fingerprint. They are cached under the name `source`, so only its new images are read."""
    distinct = {image.digest: image for image in images}
    # The cache limits a value's size, so the fingerprints are stored in batches, by their digests' first digits.
    digits, batches = 0, defaultdict(list)
    while len(distinct) > _LARGEST_BATCH * 16**digits:
        digits += 1
    for digest in distinct:
        batches["fingerprints-" + content_id(VERSION, source, digest[:digits])].append(digest)
    known = {key: _stored(key) for key in batches}
    done, total = 0, sum(digest not in known[key] for key, digests in batches.items() for digest in digests)
    with single_threaded_libraries():
        for key, digests in batches.items():
            if new := [digest for digest in digests if digest not in known[key]]:
                progress(_STAGE, done, total)
                known[key].update(zip(new, parallel_map(_fingerprint, [distinct[each] for each in new]), strict=True))
                records = np.frombuffer(b"".join(known[key].values()), np.uint8).reshape(-1, FINGERPRINT.itemsize)
                cache.put_arrays(key, {"digests": np.array(list(known[key])), "records": records})
                progress(_STAGE, done := done + len(new), total)
    found = {digest: known[key][digest] for key, digests in batches.items() for digest in digests}
    return [found[image.digest] for image in images]


def _stored(key: str) -> dict[str, bytes]:
    arrays = cache.get_arrays(key)
    return dict(zip(arrays["digests"].tolist(), map(bytes, arrays["records"]), strict=True)) if arrays else {}


def _fingerprint(image: Image) -> bytes:
    """A blank one if the image cannot be decoded after all. The run that needs its pixels names it."""
    content = read_content(image)
    with contextlib.suppress(InputError):
        return fingerprint_of_file(content)
    return bytes(FINGERPRINT.itemsize)
