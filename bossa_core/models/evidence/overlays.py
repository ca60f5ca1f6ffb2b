"""A map of evidence drawn over its image."""

import cv2
import numpy as np

from bossa_core.models.evidence.maps import Evidence

# Orange and blue stay apart in every common kind of colour blindness.
_FOR, _AGAINST = (255, 110, 0), (0, 120, 255)
_MOST_OPAQUE = 0.8
LEGEND = "Orange places spoke for the class, and blue ones against. The strongest place has the full colour."


def overlay(grey: np.ndarray, evidence: Evidence) -> np.ndarray:
    """An RGB picture of the image in grey, so that all colour in it is evidence."""
    values = evidence.resized(*grey.shape[::-1])
    opacity = np.abs(values)
    opacity *= _MOST_OPAQUE / max(float(opacity.max()), 1e-30)
    colours = np.array([_AGAINST, _FOR], np.uint8)[(values > 0).view(np.uint8)]
    return cv2.blendLinear(colours, cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB), opacity, 1 - opacity)
