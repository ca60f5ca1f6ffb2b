"""Print a digest of each stage's output on one photograph, as JSON, so that processes can be compared.

python -m tests.support.stage_digests IMAGE
"""

import hashlib
import json
import sys

import cv2
import numpy as np

from bossa_core.channel import Channel
from bossa_core.encoding.vocabulary.tile_search import INSTRUCTIONS

# Each has enough descriptors for shortlists, where its vocabulary is large enough for them.
SEARCHES = [
    {"pooling": "bow", "words": 256, "step": 2, "sample": 110},
    {"pooling": "fisher", "words": 128, "step": 3, "sample": 110, "descriptor": "rootsift", "pca": 20, "power": 0.25},
]
OTHERS = [
    {"pooling": "bossa", "words": 40, "descriptor": "huesift", "level": 1, "scales": 4, "position": 0.5},
    {"pooling": "soft", "words": 20, "descriptor": "colour", "level": 1, "wavelet": "resize"},
    {"pooling": "llc", "words": 20, "descriptor": "surf", "step": 16},
    {"pooling": "vlad", "words": 20, "descriptor": "patch", "pyramid": 1},
    {"pooling": "mean", "descriptor": "opponentsift", "step": 8},
]


def stage_digests(path, channels):
    rgb, found = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB), {}
    for settings in channels:
        channel = Channel.of(**settings)
        extractor = channel.extractor
        pixels = extractor.reduce(rgb if extractor.method.colour else cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))
        features = extractor.describe(pixels)
        fitted = channel.fit([features], 0)
        arrays = {"pixels": pixels, "descriptors": features.values, "signature": np.hstack(fitted.encode(features))}
        for name, array in (arrays | fitted.codebook.arrays | fitted.code(features)).items():
            found[f"{settings['pooling']} {name}"] = hashlib.sha256(array.tobytes()).hexdigest()
    return found


if __name__ == "__main__":
    digests = stage_digests(sys.argv[1], SEARCHES + OTHERS)
    print(json.dumps({"instructions": INSTRUCTIONS, "digests": digests}))
