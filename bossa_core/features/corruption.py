"""Corruptions of test images: Gaussian noise, Gaussian blur and JPEG compression, each written as KIND:AMOUNT."""

import math
from typing import Annotated, NamedTuple

import cv2
import numpy as np
from pydantic import AfterValidator

from bossa_core.parameter import Parameter

CLEAN = "none"


class CorruptionKind(NamedTuple):
    """How a kind of corruption is called, and how far its amount goes."""

    noun: str  # In a sentence.
    title: str  # Of an axis of its amounts.
    most: float


KINDS = {
    "noise": CorruptionKind("noise", "Noise (σ in grey levels)", 255),
    "blur": CorruptionKind("blur", "Blur (σ in pixels)", 50),
    "jpeg": CorruptionKind("JPEG compression", "JPEG quality", 100),
}


def kind_and_amount(corruption: str) -> tuple[str, float]:
    """For "noise:10", ("noise", 10.0). The amount of `CLEAN` is 0."""
    kind, _, amount = corruption.partition(":")
    return kind.strip(), float(amount or 0)


def severity(corruption: str) -> float:
    """A number that orders the corruptions of one kind from mild to harsh, with `CLEAN` before them."""
    kind, amount = kind_and_amount(corruption)
    return 101 - amount if kind == "jpeg" else amount


def corrupt(pixels: np.ndarray, corruption: str, seed: int) -> np.ndarray:
    """A corrupted copy of uint8 pixels, which are grey or RGB.

    A pixel's three colours get the same noise, so that grey and colour descriptors meet the same σ.
    Every σ scales the one pattern that `seed` gives.
    """
    kind, amount = kind_and_amount(corruption)
    if kind == "noise":
        noise = amount * np.random.default_rng(seed).standard_normal(pixels.shape[:2], np.float32)
        return np.rint(np.atleast_3d(pixels) + noise[..., None]).clip(0, 255).astype(np.uint8).reshape(pixels.shape)
    if kind == "blur":
        return cv2.GaussianBlur(pixels, (0, 0), amount)
    order = np.s_[..., ::-1] if pixels.ndim == 3 else np.s_[...]  # OpenCV's codecs take and give BGR.
    file = cv2.imencode(".jpg", pixels[order], [cv2.IMWRITE_JPEG_QUALITY, int(amount)])[1]
    return np.ascontiguousarray(np.asarray(cv2.imdecode(file, cv2.IMREAD_UNCHANGED))[order])


def _usual_spelling(text: str) -> str:
    try:
        kind, amount = kind_and_amount(text)
    except ValueError:
        kind, amount = "", math.nan
    if text == CLEAN or (kind in ("noise", "blur") and ":" in text.rstrip(":") and amount == 0):
        return CLEAN
    if kind not in KINDS or not 0 < amount <= KINDS[kind].most or (kind == "jpeg" and amount % 1):
        raise ValueError(
            "use none, noise:SIGMA with up to 255 grey levels, blur:SIGMA with up to 50 pixels, "
            "or jpeg:QUALITY with a whole number from 1 to 100"
        )
    return f"{kind}:{amount:g}"


CORRUPT = Parameter(
    "Test corruption",
    "What is done to test images, at their original size: none, noise:SIGMA in grey levels of 255, blur:SIGMA in "
    "pixels, or jpeg:QUALITY. Training images stay as they are.",
    Annotated[str, AfterValidator(_usual_spelling)],
    CLEAN,
    (CLEAN, "noise:5", "noise:10", "noise:20", "noise:40", "blur:1", "blur:2", "blur:4", "jpeg:50", "jpeg:10"),
    form="corruption {}",
)
