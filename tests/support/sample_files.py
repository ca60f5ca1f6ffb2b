"""Small real files for the tests of the readers."""

import io
import zipfile
import zlib
from pathlib import Path

import cv2
import numpy as np
import pydicom
import tifffile
from PIL import Image
from pydicom.uid import ExplicitVRLittleEndian, SecondaryCaptureImageStorage

from bossa_core.datasets.loader import load_dataset
from bossa_core.datasets.spec import DatasetSpec


def picture(seed=0, width=64, height=48):
    """Smooth RGB with no symmetry, from black to white."""
    coarse = np.random.default_rng(seed).integers(0, 256, (4, 5, 3), np.uint8)
    coarse[0, 0], coarse[-1, -1] = 0, 255
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_LINEAR)


def encoded(pixels, kind="PNG", **options):
    buffer = io.BytesIO()
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(buffer, kind, **options)
    return buffer.getvalue()


def tiff(values, **options):
    buffer = io.BytesIO()
    tifffile.imwrite(buffer, values, **options)
    return buffer.getvalue()


def images_named(*names):
    """A different PNG for each name."""
    return {name: encoded(picture(zlib.crc32(name.encode()), 16, 12)) for name in names}


def dicom(pixels, photometric="MONOCHROME2", bits=16, **attributes):
    dataset = pydicom.Dataset()
    dataset.file_meta = pydicom.dataset.FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    dataset.SOPClassUID = SecondaryCaptureImageStorage
    dataset.set_pixel_data(pixels, photometric, bits)
    dataset.update(attributes)
    buffer = io.BytesIO()
    dataset.save_as(buffer, enforce_file_format=True)
    return buffer.getvalue()


def write_files(root, files):
    for name, content in files.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def write_video(path, shot_lengths, seed=0, codec="MJPG"):
    """Each shot is its own picture, drifting slowly. Returns the frames, in RGB."""
    path.parent.mkdir(parents=True, exist_ok=True)
    frames = [
        picture(100 * seed + shot, 160 + length, 120)[:, offset : offset + 160]
        for shot, length in enumerate(shot_lengths)
        for offset in range(length)
    ]
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), 25, (160, 120))
    for frame in frames:
        writer.write(cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))
    writer.release()
    return frames


def load(source, **choices):
    return load_dataset(DatasetSpec(source=str(source), **choices))


def labels(dataset):
    return {image.name: image.label for image in dataset.images}


def parts(dataset):
    return {image.name: part for image, part in zip(dataset.images, dataset.splits[0], strict=True)}


def reasons(dataset):
    return {file.path: file.reason for file in dataset.skipped}


def warning(dataset, words):
    """The one warning that holds `words`."""
    [found] = [text for text in map(str, dataset.cautions) if words in text]
    return found


def mean_error(first, second):
    assert first.shape == second.shape
    return np.abs(first.astype(int) - second).mean()
