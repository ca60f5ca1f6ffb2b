"""DINOv2 (Oquab et al. 2023) as a modern reference. This is the only module that needs torch."""

import functools
import hashlib
import importlib.util
import os
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from bossa_core.environment import variable
from bossa_core.errors import InputError
from bossa_core.features.descriptor import Descriptor
from bossa_core.features.local import LocalFeatures, grid_positions

HUB_NAME = "facebook/dinov2-small"
SIDE, PATCH = 224, 14
_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)


class _Weights:
    """The network in the folder that BOSSA_DINOV2 names, or else the model hub's."""

    def name(self) -> str:
        digest = hashlib.sha256()
        for file in sorted(Path(_source()).glob("*.safetensors")):
            digest.update(_file_digest(file, file.stat().st_mtime_ns))
        return digest.hexdigest() if Path(_source()).is_dir() else _source()

    def objection(self) -> str | None:
        if all(map(importlib.util.find_spec, ("torch", "transformers"))):
            return None
        return 'DINOv2 needs the dinov2 extra. In the project\'s folder: pip install ".[dinov2]"'

    def load(self) -> str:
        return _network(_source())[1]


def patches(rgb: np.ndarray) -> LocalFeatures:
    """The 256 patch tokens."""
    centres = np.arange(0, SIDE, PATCH) + (PATCH - 1) / 2
    return LocalFeatures(_tokens(rgb)[1:], grid_positions(centres, centres, (SIDE, SIDE)))


def embedding(rgb: np.ndarray) -> LocalFeatures:
    """The class token, as the image's only descriptor."""
    return LocalFeatures(_tokens(rgb)[:1].copy(), np.full((1, 2), 0.5, np.float32))


def _source() -> str:
    return variable("BOSSA_DINOV2", HUB_NAME)


@functools.cache
def _file_digest(file: Path, modified: int) -> bytes:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").digest()


@functools.cache
def _network(source: str) -> tuple[Any, str]:
    if objection := _Weights().objection():
        raise InputError(objection)
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from transformers import Dinov2Model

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
    network, _ = _network(_source())
    import torch

    square = cv2.resize(
        rgb, (SIDE, SIDE), interpolation=cv2.INTER_AREA if min(rgb.shape[:2]) > SIDE else cv2.INTER_CUBIC
    )
    batch = ((square / np.float32(255) - _IMAGENET_MEAN) / _IMAGENET_DEVIATION).transpose(2, 0, 1)[None]
    torch.get_num_threads()  # A thread's first call sets its count, and would otherwise undo the limit below.
    # Images already run side by side. OpenMP's limit holds for this thread alone, where torch's own is for all.
    with threadpool_limits(1, "openmp"), torch.inference_mode():
        tokens = network(pixel_values=torch.from_numpy(batch)).last_hidden_state[0].numpy()
    return tokens / np.linalg.norm(tokens, axis=1, keepdims=True)


_pretrained = functools.partial(Descriptor, length=384, colour=True, weights=_Weights())
PATCHES = _pretrained("DINOv2 patches", "256 patch vectors from a pretrained network.", patches)
EMBEDDING = _pretrained(
    "DINOv2 embedding",
    "One vector per image from a pretrained network, with no vocabulary.",
    embedding,
    fixed={"pooling": "mean", "pyramid": 0, "position": 0.0},
)
