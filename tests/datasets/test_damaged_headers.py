import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pydicom.data
from skimage import data

from bossa_core.datasets.decode.pixels import read_pixels
from bossa_core.datasets.loader import load_files
from tests.support.sample_files import encoded, picture, write_files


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
