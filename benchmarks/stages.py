"""Every reader, descriptor, pooling and kernel on one core, beside a peer or the floor that it cannot pass."""

import argparse
import os
import time
from pathlib import Path

import cv2
import numpy as np
import pywt
from scipy.spatial.distance import cdist
from skimage.feature import fisher_vector
from sklearn.metrics.pairwise import additive_chi2_kernel, euclidean_distances
from sklearn.mixture import GaussianMixture
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from benchmarks import peer
from benchmarks.processes import print_machine, print_row
from bossa_core.channel import Channel
from bossa_core.classify.distances import distances
from bossa_core.classify.svm import fit_exact
from bossa_core.datasets.decode.pixels import decode
from bossa_core.encoding.registry import POOLINGS
from bossa_core.features.local import LocalFeatures
from bossa_core.features.wavelet import reduce
from bossa_core.library_threads import single_threaded_libraries
from tests.support import vlfeat
from tests.support.engine import describe


def milliseconds(function, inputs):
    """Per input: the best of three passes, after one call that may compile."""
    function(inputs[0])
    passes = []
    while len(passes) < 3 and sum(passes) < 1:
        start = time.perf_counter()
        for each in inputs:
            function(each)
        passes.append(time.perf_counter() - start)
    return 1000 * min(passes) / len(inputs)


def compare(work, inputs, ours, name, theirs):
    mine, other = milliseconds(ours, inputs), milliseconds(theirs, inputs)
    print_row(work, f"{mine:.3g}", name, f"{other:.3g}", f"{other / mine:.1f}×")


def readers(colour):
    def grey(content):
        return cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_GRAYSCALE)

    photograph = cv2.resize(colour[0], (4000, 3000), interpolation=cv2.INTER_CUBIC)
    forms = {suffix: (suffix, colour[:5]) for suffix in (".jpg", ".png", ".tif", ".bmp", ".webp")}
    forms |= {"16-bit .png": (".png", [colour[0][..., 1] * np.uint16(16)]), "12-megapixel .jpg": (".jpg", [photograph])}
    for form, (suffix, images) in forms.items():
        files = [cv2.imencode(suffix, image)[1].tobytes() for image in images]
        compare(f"Read {form}", files, lambda file: decode(file, "", colour=False, max_side=1280), "OpenCV", grey)


def descriptors(grey, colour):
    def flat_window(channels):
        return lambda image: [vlfeat.dense_sift(plane, 6) for plane in cv2.split(image)[:channels]]

    compare(
        "Wavelet, one level", grey, lambda x: reduce(x, 1), "PyWavelets", lambda x: pywt.dwt2(x, "bior2.2", "reflect")
    )
    rivals = {
        "sift": (grey, "VLFeat, flat window", flat_window(1)),
        "rootsift": (grey, "VLFeat's SIFT alone", flat_window(1)),
        "huesift": (colour, "VLFeat's SIFT alone", flat_window(1)),
        "opponentsift": (colour, "VLFeat, three channels", flat_window(3)),
        "surf": (grey, "VLFeat's SIFT (no SURF exists)", flat_window(1)),
        "colour": (colour, "Floor: conversion to Lab", lambda image: cv2.cvtColor(image, cv2.COLOR_RGB2Lab)),
        "keypoint-sift": (grey[:4], "Floor: OpenCV", lambda image: cv2.SIFT.create().detectAndCompute(image, None)),
    }
    for name, (images, *rival) in rivals.items():
        compare(name, images, lambda image, name=name: describe(image, name), *rival)


def poolings(bags):
    sample, floats = [bag[::4].copy() for bag in bags], [bag.astype(np.float32) for bag in bags[:4]]
    for name, words in [*((name, None) for name in POOLINGS if name != "mean"), ("bow", 4096)]:
        fitted = Channel.of(pooling=name, words=words).learn(sample, 0)
        codebook, work = fitted.codebook, f"{name}, {len(fitted.codebook.centres)} words"
        centres, arrays = codebook.float_centres, codebook.arrays

        def ours(index, fitted=fitted):
            return fitted.encode(LocalFeatures(bags[index], np.empty((0, 2))))

        if name == "fisher":
            variances, mixture = arrays["precision"] ** -2, GaussianMixture(len(centres), covariance_type="diag")
            mixture.weights_, mixture.means_, mixture.covariances_ = arrays["priors"], centres, variances
            mixture.precisions_cholesky_ = arrays["precision"]
            rivals = {
                "VLFeat": lambda points, c=centres, v=variances, p=arrays["priors"]: vlfeat.fisher(points, c, v, p),
                "scikit-image": lambda points, mixture=mixture: fisher_vector(points, mixture, improved=True),
            }
            for rival, encode in rivals.items():
                compare(
                    work, range(4), ours, rival, lambda i, f=encode, a=arrays: f(floats[i] @ a["axes"] - a["shift"])
                )
        elif name == "vlad":
            compare(work, range(4), ours, "VLFeat with BLAS", lambda i, c=centres: vlfeat.vlad(floats[i], c))
        else:
            compare(work, range(4), ours, "BLAS, nearest word alone", lambda i, c=centres: peer.nearest(floats[i], c))


def kernels(files):
    bags = [describe(reduce(cv2.imread(str(file), cv2.IMREAD_GRAYSCALE), 1), "sift") for file in files]
    fitted = Channel.of(pooling="bossa").fit(bags, 0)
    rows = np.vstack([np.hstack(fitted.encode(bag)) for bag in bags])
    rivals = {
        "chi2": ("scikit-learn", additive_chi2_kernel),
        "l1": ("SciPy", lambda x: cdist(x, x, "cityblock")),
        "hellinger": ("scikit-learn", lambda x: euclidean_distances(np.sqrt(x), squared=True)),
        "euclidean": ("scikit-learn", lambda x: euclidean_distances(x, squared=True)),
    }
    for metric, rival in rivals.items():
        compare(f"{metric} distances, {len(rows)} images", [rows], lambda x, m=metric: distances(x, len(x), m), *rival)
    matrix, labels = (
        distances(rows, len(rows), "chi2"),
        np.unique([file.parent for file in files], return_inverse=True)[1],
    )
    compare(
        f"SVM, {len(rows)} images",
        [np.exp(-matrix / matrix.mean())],
        lambda kernel: fit_exact(kernel, labels, labels.max() + 1, [10], np.ones(len(labels), bool)),
        "scikit-learn",
        lambda kernel: OneVsRestClassifier(SVC(C=10, kernel="precomputed")).fit(kernel, labels),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="A folder per class of colour JPEGs.")
    files = sorted(parser.parse_args().folder.glob("*/*.jpg"))
    os.environ["BOSSA_THREADS"] = "1"
    colour = [cv2.imread(str(file), cv2.IMREAD_COLOR_RGB) for file in files[:: max(len(files) // 12, 1)]]
    grey = [cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in colour]
    print_machine()
    print_row("Work", "Ours, ms", "Beside", "Theirs, ms", "Speed-up", heading=True)
    with single_threaded_libraries():
        readers(colour)
        descriptors(grey, colour)
        poolings([describe(image, "sift").values for image in grey])
        kernels(files[::2])


if __name__ == "__main__":
    main()
