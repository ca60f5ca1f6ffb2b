import shutil
import struct

import numpy as np
import pytest

from bossa_core.datasets import cached_files
from bossa_core.datasets.decode import videos
from bossa_core.datasets.decode.pixels import read_pixels
from bossa_core.datasets.loader import load_files
from bossa_core.datasets.summary import summarise
from bossa_core.errors import InputError
from tests.support.sample_files import load, mean_error, reasons, warning, write_files, write_video


def pixels_of(image):
    return read_pixels(image, colour=True, max_side=1280)


@pytest.mark.parametrize(("name", "codec"), [("a.avi", "MJPG"), ("a.mp4", "mp4v"), ("a.mkv", "XVID"), ("a.ts", "mpg2")])
def test_key_frames_are_the_middle_frames_of_the_shots(tmp_path, name, codec):
    frames = write_video(tmp_path / name, [20, 150, 131], codec=codec)
    images, _ = load_files([(tmp_path / name).rename(tmp_path / "видео %02d")])
    assert [image.frame for image in images] == [10, 95, 235]
    for image in images:
        errors = [mean_error(pixels_of(image), frame) for frame in frames]
        assert (np.argmin(errors), image.width, image.height) == (image.frame, 160, 120)


def test_a_video_is_one_item_and_one_group(tmp_path):
    write_video(tmp_path / "x/a.avi", [20, 20], seed=1)
    write_video(tmp_path / "y/b.avi", [20, 20, 20], seed=2)
    shutil.copy(tmp_path / "x/a.avi", tmp_path / "y/copy.avi")
    dataset = load(tmp_path, group="none")
    assert dataset.is_video
    assert dataset.groups == (0, 0, 1, 1, 1, 0, 0)
    assert len({image.digest for image in dataset.images}) == 5
    summary = summarise(dataset, 1280)
    assert (summary["items"], summary["images"], summary["classes"]) == (3, 7, {"x": 1, "y": 2})


def test_broken_videos_are_named(tmp_path):
    write_video(tmp_path / "x/good.mp4", [30], codec="mp4v")
    write_video(tmp_path / "x/half.avi", [60])
    whole, half = (tmp_path / "x/good.mp4").read_bytes(), (tmp_path / "x/half.avi").read_bytes()
    write_files(tmp_path, {"x/cut.mp4": whole[: len(whole) // 2], "x/half.avi": half[: len(half) // 2]})
    dataset = load(tmp_path)
    assert reasons(dataset) == {"x/cut.mp4": "the video cannot be decoded"}
    assert warning(dataset, "seem cut off").endswith("x/half.avi.")


def test_a_matroska_file_is_called_cut_off_only_if_it_is(tmp_path):
    write_video(tmp_path / "plain.mkv", [60])
    content = (tmp_path / "plain.mkv").read_bytes()
    at = content.index(b"\x44\x89\x88") + 3  # The duration, which a longer sound track would set.
    longer = content[:at] + struct.pack(">d", 2 * struct.unpack_from(">d", content, at)[0]) + content[at + 8 :]
    half = content[: len(content) // 2]
    files = {"x/whole.mkv": longer, "x/half.mkv": half, "y/padded.mkv": half.ljust(len(content), b"\0")}
    cut_off = warning(load(write_files(tmp_path / "videos", files)), "seem cut off")
    assert [name in cut_off for name in files] == [False, True, True]


def test_key_frames_come_back_the_same_after_the_cache_is_cleared(tmp_path):
    write_video(tmp_path / "x/a.avi", [20, 20])
    images = load(tmp_path).images
    before = [pixels_of(image) for image in images]
    cached_files.clear_cache()
    videos._extract.cache_clear()
    np.testing.assert_array_equal([pixels_of(image) for image in images], before)
    write_video(tmp_path / "x/a.avi", [20, 20], seed=5)
    with pytest.raises(InputError, match=r"x/a\.avi has changed"):
        pixels_of(images[0])


def test_bikes_splits_at_its_five_cuts(real_data):
    np.testing.assert_allclose(videos.find_shots(real_data / "bikes.mp4").starts, [0, 30, 76, 137, 187, 242], atol=1)
