"""DINOv2 (Oquab et al. 2023) as a modern reference. This is the only module that needs torch."""

import functools
import hashlib
import os
from typing import Any

import cv2
import numpy as np

from bossa_core.errors import InputError
from bossa_core.features.local import LocalFeatures, grid_positions

HUB_NAME = "facebook/dinov2-small"
SIDE, PATCH = 224, 14
_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)


def load() -> str:
    """Load the network, from the folder in BOSSA_DINOV2 or else the model hub, and name its weights by content."""
    return _network(os.environ.get("BOSSA_DINOV2", HUB_NAME))[1]


def patches(rgb: np.ndarray, step: None = None) -> LocalFeatures:
    centres = np.arange(0, SIDE, PATCH) + (PATCH - 1) / 2
    return LocalFeatures(_tokens(rgb)[1:], grid_positions(centres, centres, (SIDE, SIDE)))


def embedding(rgb: np.ndarray, step: None = None) -> LocalFeatures:
    return LocalFeatures(_tokens(rgb)[:1].copy(), np.full((1, 2), 0.5, np.float32))


@functools.cache
def _network(source: str) -> tuple[Any, str]:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    try:
        import torch
        from transformers import Dinov2Model
    except ImportError as error:
        raise InputError('DINOv2 needs the dinov2 extra. In the project\'s folder: pip install ".[dinov2]"') from error
    torch.set_num_threads(1)  # Images already run side by side.
    try:
        network = Dinov2Model.from_pretrained(source, use_safetensors=True).eval()
    except OSError as error:
        raise InputError(
            f"Cannot load DINOv2. Go online once, or set BOSSA_DINOV2 to a folder holding a copy of {HUB_NAME}."
        ) from error
    digest = hashlib.sha256()
    for tensor in network.state_dict().values():
        digest.update(tensor.contiguous().numpy())
    return network, digest.hexdigest()[:20]


def _tokens(rgb: np.ndarray) -> np.ndarray:
    """The class token and the 256 patch tokens of the whole image, squeezed to 224×224. Each has unit length."""
    network, _ = _network(os.environ.get("BOSSA_DINOV2", HUB_NAME))
    import torch

    square = cv2.resize(
        rgb, (SIDE, SIDE), interpolation=cv2.INTER_AREA if min(rgb.shape[:2]) > SIDE else cv2.INTER_CUBIC
    )
    batch = ((square / np.float32(255) - _IMAGENET_MEAN) / _IMAGENET_DEVIATION).transpose(2, 0, 1)[None]
    with torch.inference_mode():
        tokens = network(pixel_values=torch.from_numpy(batch)).last_hidden_state[0].numpy()
    return tokens / np.linalg.norm(tokens, axis=1, keepdims=True)
