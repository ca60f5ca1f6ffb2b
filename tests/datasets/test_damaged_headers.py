import cv2
import numpy as np
from skimage import data

from bossa_core.datasets.loading import load_files
from bossa_core.datasets.pixels import read_pixels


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
