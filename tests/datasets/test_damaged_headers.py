import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import pydicom.data
import pytest
from skimage import data

from bossa_core.datasets.decode.pixels import read_pixels
from bossa_core.datasets.decode.silence import quiet_decoders
from bossa_core.datasets.loader import load_files
from tests.support.sample_files import dicom, encoded, picture, write_files


def test_a_jpeg_with_a_damaged_header_is_skipped_or_can_be_read(tmp_path):
    """One that passed the scan and then failed would stop every configuration."""
    sound, rng = cv2.imencode(".jpg", data.chelsea()[:64, :64])[1].tobytes(), np.random.default_rng(0)
    (tmp_path / "sound.jpg").write_bytes(sound)
    for place in range(2, sound.index(b"\xff\xda") + 14):
        damaged = bytearray(sound)
        damaged[place] = rng.integers(256)
        (tmp_path / f"{place}.jpg").write_bytes(damaged)
    images, skipped = load_files(sorted(tmp_path.iterdir(), reverse=True))
    assert len(images) > 100
    assert len(skipped) > 20
    for image in images:
        for colour in (False, True):
            assert read_pixels(image, colour=colour, max_side=64).size


def test_decoders_print_nothing_of_their_own(tmp_path):
    cut_dicom = Path(pydicom.data.get_testdata_file("MR_small_RLE.dcm", download=False)).read_bytes()[:3000]
    write_files(tmp_path, {"a.dcm": cut_dicom, "b.tif": encoded(picture(), "TIFF", compression="tiff_lzw")[:900]})
    script = "import sys; from bossa_core.datasets.loader import load_files; print(len(load_files(sys.argv[1:])[1]))"
    result = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True, text=True, check=True)
    assert (result.stdout, result.stderr) == ("2\n", "")


def test_pillow_and_pydicom_are_left_as_they_were_for_the_rest_of_the_program(tmp_path):
    script = """
import io, sys, warnings
import pydicom
from PIL import Image

def state():
    plugins = pydicom.pixels.get_decoder(pydicom.uid.JPEGLossless).available_plugins
    return pydicom.config.settings.reading_validation_mode, plugins, Image.MAX_IMAGE_PIXELS

before = state()
from bossa_core.datasets.loader import load_files
assert len(load_files(sys.argv[1:])[0]) == 1
assert state() == before
print("ours are read", file=sys.stderr)
pydicom.dcmread(sys.argv[1]).StudyInstanceUID
Image.MAX_IMAGE_PIXELS = 3
Image.open(io.BytesIO(b"P5 2 2 255 abcd"))
"""
    content = dicom(picture()[..., 0], bits=8, StudyInstanceUID="1.2.3.4.5.6").replace(b"1.2.3.4.5.6", b"Maria Silva")
    write_files(tmp_path, {"a.dcm": content})
    result = subprocess.run([sys.executable, "-c", script, tmp_path / "a.dcm"], capture_output=True, text=True)
    assert result.stderr.startswith("ours are read")
    assert "Maria Silva" in result.stderr
    assert "DecompressionBombWarning" in result.stderr


def test_other_threads_still_warn_while_one_decodes():
    with pytest.warns(UserWarning, match="theirs") as caught, quiet_decoders(), ThreadPoolExecutor(1) as pool:
        warnings.warn("ours", stacklevel=1)
        pool.submit(warnings.warn, "theirs").result()
    assert len(caught) == 1
