"""Datasets of any size, cut from real images."""

from pathlib import Path

import cv2
import numpy as np


def cut_dataset(source: Path, target: Path, count: int, *, side: int | None = None, classes: int | None = None) -> Path:
    """`count` distinct JPEGs from a folder per class, each a slightly different crop of a source image.

    `side` is their longest side. `classes` keeps that many, or divides the source's classes into that many.
    Crops of one image are near copies, so accuracy past the source's size says nothing about a method.
    """
    if target.exists():
        return target
    folders = sorted(folder for folder in source.iterdir() if folder.is_dir())[:classes]
    labelled = [
        (file, f"{folder.name}-{number % -(-(classes or 1) // len(folders))}")
        for folder in folders
        for number, file in enumerate(sorted(folder.iterdir()))
    ]
    kept = set(sorted({label for _, label in labelled})[:classes])
    labelled = [pair for pair in labelled if pair[1] in kept]
    order = np.random.default_rng(0).permutation(len(labelled))
    for number in range(count):
        turn, place = divmod(number, len(labelled))
        file, label = labelled[order[place]]
        image = cv2.imread(str(file), cv2.IMREAD_ANYCOLOR)[turn % 4 :, turn // 4 :]
        if side:
            scale = side / max(image.shape)
            image = cv2.resize(
                image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
            )
        (target / label).mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(target / label / f"{file.stem}-{turn}.jpg"), image, [cv2.IMWRITE_JPEG_QUALITY, 90])
    return target


def cut_windows(source: Path, target: Path, count: int, side: int = 64) -> Path:
    """`count` square JPEGs from a folder per class, each a random window of a source image, shrunk to `side`.

    Few are near copies, and many miss the subject, so the classes overlap as they do in hard sets of small images.
    """
    files, rng = sorted(source.glob("*/*.jpg")), np.random.default_rng(0)
    for number, file in enumerate([] if target.exists() else files):
        image, folder = cv2.imread(str(file)), target / file.parent.name
        folder.mkdir(parents=True, exist_ok=True)
        for turn in range(len(range(number, count, len(files)))):
            size = int(min(image.shape[:2]) * rng.uniform(0.2, 0.6))
            top, left = (rng.integers(length - size) for length in image.shape[:2])
            window = cv2.resize(image[top : top + size, left : left + size], (side, side), interpolation=cv2.INTER_AREA)
            cv2.imwrite(str(folder / f"{file.stem}-{turn}.jpg"), window, [cv2.IMWRITE_JPEG_QUALITY, 90])
    return target


def loop_videos(source: Path, target: Path, frames: int) -> Path:
    """Four long videos per class, each its class's clips one after another, at 640×480."""
    for folder in [] if target.exists() else sorted(source.iterdir()):
        (target / folder.name).mkdir(parents=True)
        for number in range(4):
            writer = cv2.VideoWriter(
                str(target / folder.name / f"{number}.mp4"), cv2.VideoWriter.fourcc(*"mp4v"), 25, (640, 480)
            )
            written = 0
            while written < frames:
                for clip in sorted(folder.iterdir())[number::4]:
                    reader = cv2.VideoCapture(str(clip))
                    while written < frames and (frame := reader.read()[1]) is not None:
                        writer.write(cv2.resize(frame, (640, 480)))
                        written += 1
            writer.release()
    return target
