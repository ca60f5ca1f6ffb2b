"""A video as the middle frame of each of its shots, following Avila et al.'s protocol."""

import contextlib
import functools
import os
import re
import zlib
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from scenedetect import FrameTimecode
from scenedetect.detectors import AdaptiveDetector

from bossa_core.datasets import limits
from bossa_core.errors import InputError
from bossa_core.storage import cache

# FFmpeg would print a line for each damaged block. The scan names the file instead.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")

_VERSION = 1
_DETECTION_WIDTH = 128
_SHORTEST_SHOT = 8  # Frames. Anything shorter is a flash.
_SEEK_BEYOND = 60  # Frames. Decoding up to a nearer one is quicker than seeking.
_MATROSKA_HEAD = 1024
_MATROSKA_SEGMENT = re.compile(rb"\x1aE\xdf\xa3.*?\x18S\x80g(?=.)", re.S)
_UNDECODABLE = "the video cannot be decoded"


class Shots(NamedTuple):
    """Where a video's shots begin."""

    starts: list[int]  # Each shot's first frame, counted from 0.
    checksums: list[int]  # One per frame.
    declared_frames: int

    @property
    def middles(self) -> list[int]:
        return [(start + end) // 2 for start, end in pairwise([*self.starts, len(self.checksums)])]


class Video(NamedTuple):
    """A video's key frames and their size."""

    key_frames: dict[int, bytes]  # JPEG files, by frame number.
    width: int
    height: int
    ends_early: bool


def find_shots(path: Path) -> Shots:
    """The video's shots. A cut is a change that stands out from those nearby, so fast motion is not taken for one."""
    detector = AdaptiveDetector(min_scene_len=_SHORTEST_SHOT)
    starts, checksums = [0], list[int]()
    with _open(path) as capture:
        declared_frames = int(capture.get(cv2.CAP_PROP_FRAME_COUNT))
        while (frame := capture.read()[1]) is not None:
            small = _shrink(frame)
            # Only frame numbers are used, so any rate will do.
            cuts = detector.process_frame(FrameTimecode(len(checksums), fps=25.0), small)
            starts += [cut.frame_num for cut in cuts]
            checksums.append(zlib.crc32(small.data))
    if not checksums:
        raise InputError(_UNDECODABLE)
    return Shots(starts, checksums, declared_frames)


def cache_key_frames(path: Path, digest: str) -> Video:
    """Extract the video's key frames, and keep them in the cache."""
    video = _extract(path, digest)
    for frame, content in video.key_frames.items():
        cache.put_arrays(_cache_key(digest, frame), {"jpeg": np.frombuffer(content, np.uint8)})
    return video


def key_frame(path: Path, digest: str, frame: int) -> bytes:
    """One key frame as a JPEG file, extracted again if the cache has lost it."""
    if found := cache.get_arrays(_cache_key(digest, frame)):
        return found["jpeg"].tobytes()
    if (content := cache_key_frames(path, digest).key_frames.get(frame)) is None:
        raise InputError(f"{path.name} no longer splits into the same shots. Clear the cache and load it again.")
    return content


def _cache_key(digest: str, frame: int) -> str:
    return f"key-frame-{_VERSION}-{digest}-{frame}"


# With a cache that cannot be written, each key frame would otherwise cost a pass over its whole video.
@functools.lru_cache(maxsize=4)
def _extract(path: Path, digest: str) -> Video:
    shots = find_shots(path)
    key_frames, (height, width) = {}, (0, 0)
    for number, frame in _middle_frames(path, shots):
        key_frames[number] = cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, 98])[1].tobytes()
        height, width = frame.shape[:2]
    # Some containers only estimate their length.
    seems_short = len(shots.checksums) < 0.9 * shots.declared_frames - 2
    return Video(key_frames, width, height, ends_early=seems_short and not _is_whole_matroska(path))


def _is_whole_matroska(path: Path) -> bool:
    """Whether the file is an MKV or a WebM with all the bytes that it declares.

    These state a duration and no number of frames. A longer sound track or a varying rate makes them seem short.
    """
    with path.open("rb") as file:
        head = file.read(_MATROSKA_HEAD)
        file.seek(max(0, (size := path.stat().st_size) - _MATROSKA_HEAD))
        is_padded = not any(file.read())  # As an interrupted download leaves it.
    if is_padded or not (segment := _MATROSKA_SEGMENT.match(head)):
        return False
    # The segment's size follows its id. The first bit that is set tells how many bytes that size takes.
    at = segment.end()
    length = 9 - head[at].bit_length()
    return at + length + int.from_bytes(head[at : at + length]) % 2 ** (7 * length) <= size


def _middle_frames(path: Path, shots: Shots) -> Iterator[tuple[int, np.ndarray]]:
    """Each shot's middle frame, with its number.

    Seeking is quick but inexact in some containers, so each frame is checked; a miss means decoding in order.
    """
    wanted = shots.middles
    for may_seek in (True, False):
        with _open(path) as capture:
            position = 0
            while wanted:
                if may_seek and wanted[0] - position > _SEEK_BEYOND:
                    capture.set(cv2.CAP_PROP_POS_FRAMES, wanted[0])
                else:
                    for _ in range(position, wanted[0]):
                        capture.grab()
                position, frame = wanted[0] + 1, capture.read()[1]
                if frame is None or (may_seek and zlib.crc32(_shrink(frame).data) != shots.checksums[wanted[0]]):
                    break
                yield wanted.pop(0), frame
        if not wanted:
            return
    raise InputError(_UNDECODABLE)


@contextlib.contextmanager
def _open(path: Path) -> Iterator[cv2.VideoCapture]:
    # Given a stream, FFmpeg never interprets the name, which may be in any encoding or look like a frame pattern.
    with path.open("rb") as file:
        capture = cv2.VideoCapture(file, cv2.CAP_FFMPEG, [])  # type: ignore[call-overload]
        try:
            if not capture.isOpened():
                raise InputError(_UNDECODABLE)
            limits.check_pixels(int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)), int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT)))
            capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
            yield capture
        finally:
            capture.release()


def _shrink(frame: np.ndarray) -> np.ndarray:
    height = max(1, round(_DETECTION_WIDTH * frame.shape[0] / frame.shape[1]))
    return cv2.resize(frame, (_DETECTION_WIDTH, height), interpolation=cv2.INTER_LINEAR)
