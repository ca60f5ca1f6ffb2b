"""The peer: BoW and BOSSA from the fastest existing libraries, on every core. It shares no code with BOSSA Lab.

VLFeat's flat-window dense SIFT, scikit-learn's k-means on 200 descriptors per word, BLAS for the nearest
words, and libsvm on a precomputed χ² kernel. Prints its accuracies as JSON.
"""

import json
import math
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
from sklearn import cluster, model_selection, multiclass, svm
from sklearn.metrics.pairwise import additive_chi2_kernel
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from tests.support import vlfeat

WORDS, BINS, RADIUS = 512, 6, 2
THREADS = os.cpu_count() or 1


def everywhere(function, items):
    with ThreadPoolExecutor(THREADS) as threads, threadpool_limits(1):
        return list(threads.map(function, items))


def sift_bytes(file):
    return (512 * vlfeat.dense_sift(cv2.imread(str(file), cv2.IMREAD_GRAYSCALE), 6)).clip(max=255).astype(np.uint8)


def nearest(points, centres):
    table = points @ (-2 * centres.T)
    table += np.vecdot(centres, centres)
    words = table.argmin(axis=1)
    return words, np.maximum(np.take_along_axis(table, words[:, None], 1)[:, 0] + np.vecdot(points, points), 0)


def signatures(bags, training):
    rng, share = np.random.default_rng(0), math.ceil(200 * WORDS / len(training))
    points = np.vstack(
        [rng.choice(bags[i], min(share, len(bags[i])), replace=False) for i in training], dtype=np.float32
    )
    centres = cluster.KMeans(WORDS, init="random", n_init=1, max_iter=15, random_state=0).fit(points).cluster_centers_
    owners, squares = nearest(points, centres)
    reach = RADIUS * np.sqrt(np.bincount(owners, squares, WORDS) / np.bincount(owners, minlength=WORDS).clip(1)) + 1e-6

    def count(bag):
        words, squared = nearest(bag.astype(np.float32), centres)
        bins = (np.sqrt(squared) / reach[words] * BINS).clip(max=BINS).astype(int)
        return np.bincount(bins * WORDS + words, minlength=(BINS + 1) * WORDS).reshape(-1, WORDS)

    counted = np.array(everywhere(count, bags), np.float32)
    rings = counted[:, :BINS] / counted[:, :BINS].sum(axis=1, keepdims=True).clip(1)
    return normalize(counted.sum(axis=1), "l1"), rings.reshape(len(bags), -1)


def scaled_distances(block, training):
    columns = block[training]
    matrix = np.vstack(everywhere(lambda part: additive_chi2_kernel(part, columns), np.array_split(block, THREADS)))
    return matrix / matrix[training].mean()


def main(folder):
    cv2.setNumThreads(1)
    files = sorted(file for file in Path(folder).glob("*/*") if file.suffix.lower() in {".jpg", ".png"})
    classes, bags, scores = np.array([file.parent.name for file in files]), everywhere(sift_bytes, files), []
    for training, testing in model_selection.StratifiedKFold(3, shuffle=True, random_state=0).split(files, classes):
        counts, rings = (scaled_distances(block, training) for block in signatures(bags, training))
        for kernel in (np.exp(-counts), np.exp(-(counts + rings) / 2)):
            model = multiclass.OneVsRestClassifier(svm.SVC(C=10, kernel="precomputed"))
            scores.append(model.fit(kernel[training], classes[training]).score(kernel[testing], classes[testing]))
    accuracy = {"bow": np.mean(scores[::2]), "bossa": np.mean(scores[1::2])}
    print(json.dumps({"accuracy": accuracy, "descriptor_count": sum(len(bag) for bag in bags)}))


if __name__ == "__main__":
    main(sys.argv[1])
