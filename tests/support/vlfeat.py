"""VLFeat through ctypes (Debian: libvlfeat-dev), as a peer in benchmarks and an oracle in tests."""

import ctypes
import ctypes.util
import functools
from typing import Any

import cv2
import numpy as np

_FLOAT, _SQUARE_ROOT, _IMPROVED = 1, 2, 3


class _DenseSiftFilter(ctypes.Structure):
    """The start of VlDsiftFilter. The header's accessors are inline, so the library does not export them."""

    _fields_ = (
        ("sizes_steps_and_bounds", ctypes.c_int * 13),
        ("use_flat_window", ctypes.c_int),
        ("window_size", ctypes.c_double),
        ("count", ctypes.c_int),
        ("length", ctypes.c_int),
        ("keypoints", ctypes.c_void_p),
        ("values", ctypes.POINTER(ctypes.c_float)),
    )


@functools.cache
def library() -> Any:
    """None where VLFeat is not installed."""
    if not (name := ctypes.util.find_library("vl")):
        return None
    loaded = ctypes.CDLL(name)
    loaded.vl_dsift_new_basic.restype = ctypes.POINTER(_DenseSiftFilter)
    loaded.vl_set_num_threads(ctypes.c_uint64(1))
    return loaded


def dense_sift(grey: np.ndarray, step: int) -> np.ndarray:
    """Unit-length descriptors from the fast, flat-window mode, after the usual smoothing."""
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), step / 6)
    extractor = library().vl_dsift_new_basic(grey.shape[1], grey.shape[0], step, step)
    extractor.contents.use_flat_window = True
    library().vl_dsift_process(extractor, _address(smooth))
    values = np.ctypeslib.as_array(extractor.contents.values, (extractor.contents.count, 128)).copy()
    library().vl_dsift_delete(extractor)
    return values


def fisher(points: np.ndarray, means: np.ndarray, variances: np.ndarray, priors: np.ndarray) -> np.ndarray:
    """The improved Fisher vector. All arrays are C-ordered float32."""
    out = np.empty(2 * means.size, np.float32)
    mixture = _address(means), *_sizes(*means.shape[::-1]), _address(variances), _address(priors)
    library().vl_fisher_encode(_address(out), _FLOAT, *mixture, _address(points), *_sizes(len(points)), _IMPROVED)
    return out


def vlad(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Square-rooted VLAD. VLFeat leaves the assignment to its caller; BLAS is the fastest exact way."""
    nearest = (points @ (-2 * centres.T) + (centres**2).sum(axis=1)).argmin(axis=1)
    assignments, out = np.zeros((len(points), len(centres)), np.float32), np.empty(centres.size, np.float32)
    assignments[np.arange(len(points)), nearest] = 1
    data = _address(points), *_sizes(len(points)), _address(assignments)
    library().vl_vlad_encode(
        _address(out), _FLOAT, _address(centres), *_sizes(*centres.shape[::-1]), *data, _SQUARE_ROOT
    )
    return out


def _address(array: np.ndarray) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.ctypes.data)


def _sizes(*sizes: int) -> list[ctypes.c_uint64]:
    return [ctypes.c_uint64(size) for size in sizes]
