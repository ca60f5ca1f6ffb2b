"""BOSSA Lab: compare image classifiers built on visual words. See docs/python-api.md."""

import importlib
from typing import Any

__version__ = "0.2.0"

# Imported on first use: the command line and the pages should not wait for scikit-learn.
_PUBLIC = {
    "compare": "api",
    "auto": "api",
    "train": "api",
    "predict": "api",
    "audit": "api",
    "evaluate": "api",
    "paper_kit": "api",
    "Model": "models.model",
    "load_model": "models.files",
    "save_model": "models.files",
    "WaveletReducer": "estimators.images",
    "LocalDescriptors": "estimators.images",
    "Pooler": "estimators.pooler",
    "KernelSVM": "estimators.svm",
    "LocalFeatures": "features.local",
    "POOLINGS": "encoding.registry",
    "Pooling": "encoding.pooling",
    "DESCRIPTORS": "features.registry",
    "Descriptor": "features.descriptor",
    "load_plugin": "experiments.plugins",
    "Parameter": "parameter",
    "InputError": "errors",
}
__all__ = list(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_PUBLIC[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
