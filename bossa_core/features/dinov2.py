"""DINOv2 (Oquab et al. 2023) on the whole image, where its own preprocessing would crop the middle."""

import functools
from collections.abc import Sequence

import cv2
import numpy as np

from bossa_core.environment import variable
from bossa_core.features.descriptor import Descriptor, SourceFeatures
from bossa_core.features.networks import Network
from bossa_core.norms import l2

SIDE = 224
_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)


class _Squeezed(Network):
    """The network in the folder that BOSSA_DINOV2 names, or else the hub's, on images squeezed to 224×224."""

    def location(self) -> str:
        return str(variable("BOSSA_DINOV2", self.place))

    def preprocessed(self, rgb: np.ndarray) -> np.ndarray:
        method = cv2.INTER_AREA if min(rgb.shape[:2]) > SIDE else cv2.INTER_CUBIC
        square = cv2.resize(rgb, (SIDE, SIDE), interpolation=method) / np.float32(255)
        return ((square - _IMAGENET_MEAN) / _IMAGENET_DEVIATION).transpose(2, 0, 1)

    def run(self, names: Sequence[str], images: Sequence[np.ndarray]) -> list[SourceFeatures]:
        return [each._replace(embedding=l2(each.embedding)) for each in super().run(names, images)]


_dinov2 = functools.partial(Descriptor, length=384, colour=True, source=_Squeezed("facebook/dinov2-small"))
PATCHES = _dinov2("DINOv2 patches", "256 patch vectors from a pretrained network.", gives="grid")
EMBEDDING = _dinov2("DINOv2 embedding", "One vector per image from a pretrained network.", gives="embedding")
