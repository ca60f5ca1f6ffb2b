"""SIFT at the keypoints that OpenCV detects."""

import cv2
import numpy as np

from bossa_core.features.descriptor import Descriptor
from bossa_core.features.local import LocalFeatures, quantise


def keypoint_sift(grey: np.ndarray) -> LocalFeatures:
    keypoints, values = cv2.SIFT.create().detectAndCompute(grey, None)
    if not keypoints:
        return LocalFeatures(np.empty((0, 128), np.uint8), np.empty((0, 2), np.float32))
    centres = np.array([keypoint.pt[::-1] for keypoint in keypoints])
    return LocalFeatures(quantise(values / 2), ((centres + 0.5) / grey.shape).astype(np.float32))


KEYPOINT_SIFT = Descriptor(
    "Keypoint SIFT", "OpenCV's SIFT at detected keypoints.", keypoint_sift, 128, seconds_per_megapixel=0.15
)
