"""Pretrained image networks that transformers loads, as `net:NAME` or `net:FOLDER`. Only this module needs torch."""

import functools
import hashlib
import importlib.util
import math
import os
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits
lazy import torch
lazy import transformers
lazy from PIL import Image

from bossa_core.errors import InputError
from bossa_core.features.descriptor import Descriptor, Source, SourceFeatures, file_digest
from bossa_core.features.local import grid_positions
from bossa_core.features.places import is_path
from bossa_core.norms import l2

_loading = threading.Lock()


class _Loaded(NamedTuple):
    model: Any
    processor: Any
    has_pooler: bool  # A checkpoint made for classification often lacks it, and it would then be random.
    digest: str
    revision: str | None


@dataclass(frozen=True)
class Network(Source):
    """The model in a folder, or on the model hub under `NAME` or `NAME@REVISION`."""

    place: str

    def location(self) -> str:
        return self.place

    def identity(self) -> str:
        if not is_path(self.location()):
            return self.location()
        files = sorted(file for file in Path(self.location()).glob("*") if file.suffix in (".json", ".safetensors"))
        return " ".join(map(file_digest, files))

    def objection(self) -> str | None:
        if not all(map(importlib.util.find_spec, ("torch", "transformers"))):
            return 'Pretrained networks need an extra. In the project\'s folder: pip install ".[networks]"'
        if is_path(self.location()) and not any(Path(self.location()).glob("*.safetensors")):
            return f"There is no network in safetensors form in the folder {self.location()}."
        return None

    def load(self) -> str:
        return self._loaded().digest

    def provenance(self) -> str:
        loaded = self._loaded()
        return f"weights {loaded.digest}" + (f" of revision {loaded.revision}" if loaded.revision else "")

    def run(self, names: Sequence[str], images: Sequence[np.ndarray]) -> list[SourceFeatures]:
        """Each image's last grid of features, at unit length, and the network's own embedding."""
        model, _, has_pooler, *_ = self._loaded()
        inputs = [self.preprocessed(image) for image in images]
        if len({each.shape for each in inputs}) > 1:  # Its preprocessing keeps the images' proportions.
            return [self.run([name], [image])[0] for name, image in zip(names, images, strict=True)]
        torch.get_num_threads()  # A thread's first call sets its count, and would otherwise undo the limit below.
        # Batches already run side by side. OpenMP's limit holds for this thread alone, where torch's own is for all.
        with threadpool_limits(1, "openmp"), torch.inference_mode():
            batch = torch.from_numpy(np.stack(inputs)).to(model.device, memory_format=torch.channels_last)
            output = model(pixel_values=batch)
        hidden = output.last_hidden_state.cpu().numpy()
        grids, class_tokens = _as_grids(hidden, batch.shape[2:], getattr(model.config, "patch_size", None))
        if has_pooler and (pooled := getattr(output, "pooler_output", None)) is not None:
            embeddings = pooled.flatten(1).cpu().numpy()
        else:
            embeddings = grids.mean(axis=(1, 2)) if class_tokens is None else class_tokens
        rows, columns = grids.shape[1:3]
        positions = grid_positions(np.arange(rows), np.arange(columns), (rows, columns))
        return [
            SourceFeatures(l2(grid.reshape(len(positions), -1)), positions, embedding.copy())
            for grid, embedding in zip(grids, embeddings, strict=True)
        ]

    def preprocessed(self, rgb: np.ndarray) -> np.ndarray:
        """The network's input, of shape (channels, height, width), by its own preprocessing."""
        return self._loaded().processor(images=Image.fromarray(rgb), return_tensors="pt")["pixel_values"][0].numpy()

    def _loaded(self) -> _Loaded:
        if objection := self.objection():
            raise InputError(objection)
        with _loading:
            return _load(self.location(), self.identity())


@functools.lru_cache(maxsize=256)
def network_descriptor(place: str) -> Descriptor:
    """The descriptor `net:PLACE`. Nothing is read or downloaded until it runs."""
    explanation = "A pretrained network's grid of features, or with mean pooling its own embedding."
    return Descriptor(
        Path(place).name,
        explanation,
        length=1024,
        colour=True,
        source=Network(str(Path(place).expanduser()) if place.startswith("~") else place),
    )


def _as_grids(hidden: np.ndarray, size: Sequence[int], patch: Any) -> tuple[np.ndarray, np.ndarray | None]:
    """A network's last layer in the shape (images, rows, columns, length), and its class tokens if it has any."""
    if hidden.ndim == 4:
        return hidden.transpose(0, 2, 3, 1), None
    rows, columns = (side // patch if isinstance(patch, int) else 0 for side in size)
    if not 0 < rows * columns <= hidden.shape[1]:  # Its patches are merged on the way, as Swin's are.
        rows = columns = math.isqrt(hidden.shape[1])
    extra = hidden.shape[1] - rows * columns
    return hidden[:, extra:].reshape(len(hidden), rows, columns, -1), hidden[:, 0] if extra else None


@functools.lru_cache(maxsize=2)
def _load(place: str, identity: str) -> _Loaded:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    name, _, revision = (place, "", "") if is_path(place) else place.partition("@")
    options: dict[str, Any] = {"revision": revision or "main", "trust_remote_code": False}
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()  # It would list the classifier's layers, which are left out on purpose.
    try:
        whole, report = transformers.AutoModel.from_pretrained(
            name, use_safetensors=True, output_loading_info=True, **options
        )
        processor = transformers.AutoImageProcessor.from_pretrained(name, **options)
    except (OSError, ValueError, ImportError) as error:
        raise InputError(
            f"Cannot load the network {place}. Name an image model in safetensors form that needs no code of its own, "
            f"and go online once or give its folder. transformers says: {str(error).strip().splitlines()[0]}"
        ) from error
    finally:
        transformers.logging.set_verbosity(verbosity)
    model, missing = getattr(whole, "vision_model", whole), set(report["missing_keys"])
    if lacking := sorted(key for key in missing if "pooler" not in key and "num_batches_tracked" not in key):
        raise InputError(f"The network {place} has no weights for {lacking[0]}, so its features would be random.")
    if model.config.is_encoder_decoder or hasattr(model.config, "mask_ratio"):
        raise InputError(f"The network {place} gives no fixed grid of features. Use an image encoder, such as a ViT.")
    digest = hashlib.sha256()
    for key, tensor in whole.state_dict().items():
        digest.update(b"" if key in missing else tensor.float().contiguous().numpy())
    device = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    model = model.float().eval().to(device, memory_format=torch.channels_last)
    has_pooler = not any("pooler" in key for key in missing)
    return _Loaded(model, processor, has_pooler, digest.hexdigest()[:20], getattr(whole.config, "_commit_hash", None))
