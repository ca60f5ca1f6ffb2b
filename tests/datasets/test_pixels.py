import io
import os
import struct
import sys
import time
import zlib
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
import pydicom
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps
from pydicom import uid

from bossa_core.datasets.decode.pixels import bounded_size, decode, read_pixels, thumbnail
from bossa_core.datasets.loader import load_files
from bossa_core.errors import InputError
from tests.support.sample_files import dicom, encoded, mean_error, picture, tiff, write_files

RGB = picture()
GREY = cv2.cvtColor(RGB, cv2.COLOR_RGB2GRAY)
TWELVE_BITS = (GREY * (4095 / 255)).round().astype(np.uint16)
TWELVE_BIT_RGB = (RGB * (4095 / 255)).round().astype(np.uint16)
SIGNED = TWELVE_BITS.astype(np.int16) - 2048


def opencv(suffix, values):
    return cv2.imencode(suffix, values)[1].tobytes()


def rewritten(content, *, compression=None):
    """A DICOM file either compressed, or as old scanners wrote it, with no preamble and no header."""
    dataset, buffer = pydicom.dcmread(io.BytesIO(content)), io.BytesIO()
    if compression:
        dataset.compress(compression)
        dataset.save_as(buffer)
    else:
        pydicom.Dataset({element.tag: element for element in dataset}).save_as(buffer, implicit_vr=True)
    return buffer.getvalue()


def encapsulated(content, syntax, frame):
    """A DICOM file with its pixels replaced by a compressed frame, in two fragments."""
    dataset, buffer = pydicom.dcmread(io.BytesIO(content)), io.BytesIO()
    dataset.file_meta.TransferSyntaxUID = syntax
    dataset.PixelData = pydicom.encaps.encapsulate([bytes(frame)], fragments_per_frame=2)
    dataset.save_as(buffer)
    return buffer.getvalue()


def lossless_jpeg(values, bits, **options):
    return imagecodecs.jpeg8_encode(values, lossless=True, bitspersample=bits, **options)


def with_chunk(png, kind, body):
    return png[:33] + struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body)) + png[33:]


def interlaced(grey):
    passes = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)]
    rows = b"".join(b"\0" + row.tobytes() for y, x, down, across in passes for row in grey[y::down, x::across])
    plain = encoded(grey)
    header = plain[12:28] + b"\1"
    empty = plain[:12] + header + struct.pack(">I", zlib.crc32(header)) + plain[-12:]
    return with_chunk(empty, b"IDAT", zlib.compress(rows))


def pixels_of(content, colour=True, max_side=1280):
    return decode(content, "picture", colour=colour, max_side=max_side)


COLOUR_FORMS = {
    "png": encoded(RGB),
    "png with gamma": with_chunk(encoded(RGB), b"gAMA", struct.pack(">I", 45455)),
    "png with alpha": encoded(Image.fromarray(RGB).convert("RGBA")),
    "png 16-bit": opencv(".png", RGB[..., ::-1].astype(np.uint16) * 257),
    "png 16-bit with alpha": opencv(".png", cv2.cvtColor(RGB.astype(np.uint16) * 257, cv2.COLOR_RGB2BGRA)),
    "png 12-bit": opencv(".png", (RGB[..., ::-1] * (4095 / 255)).round().astype(np.uint16)),
    "bmp": encoded(RGB, "BMP"),
    "ppm": encoded(RGB, "PPM"),
    "webp lossless": encoded(RGB, "WEBP", lossless=True),
    "tiff lzw": encoded(RGB, "TIFF", compression="tiff_lzw"),
    "tiff cmyk": encoded(Image.fromarray(RGB).convert("CMYK"), "TIFF"),
    "tiff planar": tiff(RGB.transpose(2, 0, 1), photometric="rgb", planarconfig="separate"),
    "tiff 16-bit": tiff(RGB.astype(np.uint16) * 257),
    "tiff 16-bit lzw": opencv(".tif", RGB[..., ::-1].astype(np.uint16) * 257),
    "tiff 16-bit planar": tiff(RGB.transpose(2, 0, 1).astype(np.uint16) * 257, photometric="rgb", planarconfig=2),
    "tiff float": tiff(RGB.astype(np.float32) / 255, photometric="rgb"),
    "tiff 16-bit zstd": tiff(RGB.astype(np.uint16) * 257, compression="zstd"),
    "tiff 16-bit with a spare channel": tiff(np.dstack([RGB, GREY]).astype(np.uint16) * 257, extrasamples=[0]),
    "tiff jpeg 2000": tiff(RGB, compression="jpeg2000"),
    "jpeg 2000 of 12 bits": imagecodecs.jpeg2k_encode(TWELVE_BIT_RGB, bitspersample=12, reversible=True),
    "jpeg 2000 of 12 bits in 16": imagecodecs.jpeg2k_encode(TWELVE_BIT_RGB, reversible=True),
    "ppm of 12 bits": b"P6 # a comment\n64 48 4095\n" + TWELVE_BIT_RGB.astype(">u2").tobytes(),
    "ppm of 12 bits in 16": opencv(".ppm", TWELVE_BIT_RGB[..., ::-1]),
    "ppm as text": b"P3 64 48 4095 " + " ".join(map(str, TWELVE_BIT_RGB.ravel())).encode() + b"\n",
    "tiff of three bands": tiff(TWELVE_BIT_RGB, photometric="minisblack", planarconfig="contig"),
    "jpeg 2000": encoded(RGB, "JPEG2000"),
    "dicom": dicom(RGB, "RGB", 8),
    "dicom lossless jpeg": encapsulated(dicom(RGB, "RGB", 8), uid.JPEGLosslessSV1, lossless_jpeg(RGB, 8)),
    "dicom jpeg-ls": encapsulated(dicom(RGB, "RGB", 8), uid.JPEGLSLossless, imagecodecs.jpegls_encode(RGB)),
}
GREY_FORMS = {
    "png": encoded(GREY),
    "png palette": encoded(Image.fromarray(GREY).convert("P")),
    "png with alpha": encoded(Image.fromarray(GREY).convert("LA")),
    "png 16-bit": encoded(GREY.astype(np.uint16) * 257),
    "png 12-bit": encoded(TWELVE_BITS),
    "png 8 bits in 16": encoded(GREY.astype(np.uint16)),
    "png interlaced": interlaced(GREY),
    "gif": encoded(GREY, "GIF"),
    "pgm 16-bit": opencv(".pgm", GREY.astype(np.uint16) * 257),
    "tiff white is zero": tiff(255 - GREY, photometric="miniswhite"),
    "tiff 16-bit white is zero": tiff((255 - GREY).astype(np.uint16) * 257, photometric="miniswhite"),
    "tiff 16-bit big-endian": tiff(GREY.astype(np.uint16) * 257, byteorder=">"),
    "tiff 12-bit tiled": tiff(TWELVE_BITS, tile=(16, 16), compression="zlib", bigtiff=True),
    "tiff signed": tiff(TWELVE_BITS.astype(np.int16) - 1024),
    "tiff 32-bit": tiff(GREY.astype(np.uint32) * 0x01010101),
    "tiff half float": tiff((GREY / 255).astype(np.float16)),
    "tiff float": tiff(GREY.astype(np.float32) / 255),
    "tiff float to 255": tiff(GREY.astype(np.float32)),
    "tiff double": tiff(GREY / 100 - 1),
    "tiff float lzw": tiff(GREY.astype(np.float32) / 255, compression="lzw", predictor=True),
    "tiff 16-bit of four bands": tiff(
        np.dstack([GREY] * 4).astype(np.uint16) * 257, photometric="minisblack", planarconfig="contig"
    ),
    "dicom 8-bit": dicom(GREY, bits=8),
    "dicom 12-bit": dicom(TWELVE_BITS, bits=12),
    "dicom monochrome1": dicom(4095 - TWELVE_BITS, "MONOCHROME1", 12),
    "dicom signed": dicom(TWELVE_BITS.astype(np.int16) - 1024),
    "dicom negative slope": dicom(4095 - TWELVE_BITS, RescaleSlope=-1, RescaleIntercept=4095),
    "dicom rescale and window": dicom(
        GREY.astype(np.uint16) * 2 + 900,
        RescaleSlope=0.5,
        RescaleIntercept=-1000,
        WindowCenter=[-422, 0],
        WindowWidth=[256, 9000],
    ),
    "dicom empty window": dicom(TWELVE_BITS, WindowCenter="", WindowWidth=""),
    "dicom rle": rewritten(dicom(TWELVE_BITS, bits=12), compression=uid.RLELossless),
    "dicom lossless jpeg": encapsulated(
        dicom(TWELVE_BITS, bits=12), uid.JPEGLosslessSV1, lossless_jpeg(TWELVE_BITS, 12)
    ),
    "dicom lossless jpeg signed": encapsulated(
        dicom(SIGNED, bits=12), uid.JPEGLossless, lossless_jpeg(SIGNED.view(np.uint16) & 4095, 12, predictor=6)
    ),
    "dicom lossless jpeg 8 bits in 16": encapsulated(
        dicom(GREY.astype(np.uint16), bits=8), uid.JPEGLosslessSV1, lossless_jpeg(GREY, 8)
    ),
    "dicom jpeg-ls signed": encapsulated(
        dicom(SIGNED), uid.JPEGLSLossless, imagecodecs.jpegls_encode(SIGNED.view(np.uint16))
    ),
    "dicom jpeg 2000 signed": encapsulated(
        dicom(SIGNED), uid.JPEG2000Lossless, imagecodecs.jpeg2k_encode(SIGNED, codecformat="j2k")
    ),
    "dicom htj2k": encapsulated(
        dicom(TWELVE_BITS), uid.HTJ2KLossless, imagecodecs.htj2k_encode(TWELVE_BITS, reversible=True)
    ),
    "dicom without preamble": rewritten(dicom(TWELVE_BITS, bits=12)),
}
LOSSY_FORMS = {
    "jpeg": encoded(RGB, "JPEG", quality=95),
    "jpeg progressive": encoded(RGB, "JPEG", quality=95, progressive=True),
    "jpeg cmyk": encoded(Image.fromarray(RGB).convert("CMYK"), "JPEG", quality=95),
    "jpeg with a trailer": encoded(RGB, "JPEG", quality=95) + b"motion photo" * 50,
    "webp": encoded(RGB, "WEBP", quality=95),
    "avif": encoded(RGB, "AVIF", quality=95),
    "png palette": encoded(Image.fromarray(RGB).quantize()),
    "tiff jpeg": tiff(RGB, compression="jpeg"),
}
ALL_FORMS = [*COLOUR_FORMS.values(), *GREY_FORMS.values(), *LOSSY_FORMS.values()]


@pytest.mark.parametrize("form", COLOUR_FORMS)
def test_colour_forms_decode_to_the_same_pixels(form):
    np.testing.assert_array_equal(pixels_of(COLOUR_FORMS[form]), RGB)
    np.testing.assert_array_equal(pixels_of(COLOUR_FORMS[form], colour=False), GREY)


@pytest.mark.parametrize("form", GREY_FORMS)
def test_grey_forms_decode_to_the_same_pixels(form):
    np.testing.assert_array_equal(pixels_of(GREY_FORMS[form], colour=False), GREY)
    np.testing.assert_array_equal(pixels_of(GREY_FORMS[form]), np.dstack([GREY] * 3))


@pytest.mark.parametrize("form", LOSSY_FORMS)
def test_lossy_forms_decode_to_nearly_the_same_pixels(form):
    assert mean_error(pixels_of(LOSSY_FORMS[form]), RGB) < 6
    assert mean_error(pixels_of(LOSSY_FORMS[form], colour=False), GREY) < 4


def test_every_form_is_told_by_content_and_scanned_at_its_size(tmp_path):
    write_files(tmp_path, {f"{number}.jpg": content for number, content in enumerate(ALL_FORMS)})
    images, skipped = load_files(tmp_path.iterdir())
    assert not skipped
    assert [(image.width, image.height) for image in images] == [(64, 48)] * len(ALL_FORMS)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "16-bit PNG", "16-bit TIFF"])
def test_orientation_is_applied_once(tmp_path, kind, orientation):
    stored = Image.fromarray(GREY)
    stored.getexif()[274] = orientation
    expected = np.asarray(ImageOps.exif_transpose(stored))
    values = TWELVE_BITS if kind.startswith("16") else GREY
    write_files(tmp_path, {"turned": encoded(values, kind.split()[-1], exif=stored.getexif())})
    [image], _ = load_files([tmp_path / "turned"])
    assert (image.height, image.width) == expected.shape
    assert mean_error(read_pixels(image, colour=False, max_side=1280), expected) < 3


def test_transparent_pixels_are_white_whatever_lies_under_them():
    layers = np.dstack([RGB, np.tile(np.linspace(0, 255, 64).astype(np.uint8), (48, 1))])
    expected = Image.alpha_composite(Image.new("RGBA", (64, 48), "white"), Image.fromarray(layers))
    assert mean_error(pixels_of(encoded(layers)), np.asarray(expected)[..., :3]) < 0.1
    assert (pixels_of(encoded(GREY, transparency=0), colour=False)[GREY == 0] == 255).all()


def test_a_dim_picture_is_the_same_at_8_and_16_bits():
    dim = GREY // 3 + 40
    np.testing.assert_array_equal(pixels_of(encoded(dim.astype(np.uint16) * 257), colour=False), dim)


@pytest.mark.parametrize("flaw", ["offset", "hot pixel", "nan", "tiny floats"])
def test_contrast_survives_awkward_ranges(flaw):
    values = {
        "offset": GREY.astype(np.uint16) * 2 + 30_000,
        "hot pixel": TWELVE_BITS.copy(),
        "nan": GREY.astype(np.float32),
        "tiny floats": GREY.astype(np.float32) * 1e-9,
    }[flaw]
    values[5, 5] = {"hot pixel": 65_535, "nan": np.nan}.get(flaw, values[5, 5])
    assert mean_error(pixels_of(tiff(values), colour=False), GREY) < 3


@pytest.mark.parametrize("function", ["LINEAR", "LINEAR_EXACT", "SIGMOID"])
def test_dicom_windows_agree_with_pydicom(function):
    content = dicom(TWELVE_BITS, bits=12, WindowCenter=1500, WindowWidth=1200, VOILUTFunction=function)
    expected = pydicom.pixels.apply_windowing(TWELVE_BITS, pydicom.dcmread(io.BytesIO(content))) * 255 / 4095
    assert np.abs(pixels_of(content, colour=False) - expected).max() < 0.51


def test_a_dicom_lookup_table_is_applied():
    table = pydicom.Dataset()
    table.add_new("LUTDescriptor", "US", [256, 0, 16])
    table.add_new("LUTData", "US", [(255 - level) * 257 for level in range(256)])
    content = dicom(255 - GREY.astype(np.uint16), VOILUTSequence=[table])
    np.testing.assert_array_equal(pixels_of(content, colour=False), GREY)


def test_twelve_bit_jpeg_is_read_in_dicom_and_tiff():
    frame = imagecodecs.jpeg8_encode(TWELVE_BITS, level=95, bitspersample=12)
    for content in (
        encapsulated(dicom(TWELVE_BITS, bits=12), uid.JPEGExtended12Bit, frame),
        tiff(TWELVE_BITS, compression="jpeg", bitspersample=12),
    ):
        assert mean_error(pixels_of(content, colour=False), GREY) < 0.5


@pytest.mark.parametrize(
    ("syntax", "frame", "reason"),
    [
        (uid.MPEG2MPML, bytes(100), "MPEG2.*export it uncompressed"),
        (uid.JPEGLosslessSV1, lossless_jpeg(TWELVE_BITS, 12)[:1000], "cut off or damaged"),
        (uid.JPEGLosslessSV1, lossless_jpeg(np.tile(TWELVE_BITS, (2, 2)), 12), "cut off or damaged"),
    ],
    ids=["video", "half a frame", "wrong size"],
)
def test_a_dicom_frame_that_cannot_be_decoded_is_named(syntax, frame, reason):
    with pytest.raises(InputError, match=reason):
        pixels_of(encapsulated(dicom(TWELVE_BITS, bits=12), syntax, frame))


@pytest.mark.parametrize("kind", ["unassalpha", "assocalpha"])
@pytest.mark.parametrize("colours", [RGB, GREY[..., None]], ids=["rgb", "grey"])
def test_a_deep_tiff_with_alpha_is_laid_over_white(colours, kind):
    stored = np.dstack([colours * (0.4 if kind == "assocalpha" else 1.0), np.full(GREY.shape, 0.4 * 255)]) * 257
    content = tiff(stored.astype(np.uint16), photometric="rgb" if colours is RGB else "minisblack", extrasamples=[kind])
    assert np.abs(pixels_of(content) - (0.4 * colours + 0.6 * 255)).max() <= 1


def test_heic_without_its_extra_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(InputError, match=r"HEIC.*pip install"):
        pixels_of(Path(__file__).with_name("portrait.heic").read_bytes())


def test_a_heic_photograph_is_turned_upright():
    """The file holds `RGB`, with the quarter turn of a phone held upright."""
    content = Path(__file__).with_name("portrait.heic").read_bytes()
    assert mean_error(pixels_of(content), np.rot90(RGB, -1)) < 4
    with pytest.raises(InputError, match="cut off"):
        pixels_of(content[:-200])


@pytest.mark.parametrize("colour", [False, True])
@pytest.mark.parametrize("max_side", [100, 300, 600, 1001])
def test_large_images_are_bounded(colour, max_side):
    large = picture(width=1001, height=703)
    expected = cv2.resize(large, bounded_size(1001, 703, max_side), interpolation=cv2.INTER_AREA)
    for content in (encoded(large, "JPEG", quality=95), encoded(large, "BMP")):
        pixels = pixels_of(content, colour, max_side)
        assert pixels.flags.c_contiguous
        assert max(pixels.shape) == max_side
        assert mean_error(pixels, expected if colour else cv2.cvtColor(expected, cv2.COLOR_RGB2GRAY)) < 1.5


def test_bounding_never_enlarges_and_never_reaches_zero():
    assert bounded_size(1280, 720, 1280) == (1280, 720)
    assert bounded_size(3000, 4000, 1280) == (960, 1280)
    assert bounded_size(9000, 1, 100) == (100, 1)


@given(st.sampled_from(ALL_FORMS), st.floats(0.01, 0.7))
def test_a_cut_off_file_is_skipped(tmp_path, content, share):
    write_files(tmp_path, {"cut.jpg": content[: int(share * len(content))]})
    images, skipped = load_files([tmp_path / "cut.jpg"])
    assert (len(images), len(skipped)) == (0, 1)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "empty"),
        (b"<html>Not found</html>", "not an image"),
        (LOSSY_FORMS["jpeg"][:-400] + bytes(4000), "cut off"),
        (COLOUR_FORMS["png"][:200] + b"flipped" + COLOUR_FORMS["png"][207:], "damaged"),
        (encoded(Image.new("1", (13_000, 13_000))), "160 megapixels"),
    ],
    ids=["empty", "html", "padded", "damaged", "huge"],
)
def test_unusable_files_are_named_with_the_cause(tmp_path, content, reason):
    write_files(tmp_path, {"bad.jpg": content})
    _, [skipped] = load_files([tmp_path / "bad.jpg"])
    assert reason in skipped.reason
    with pytest.raises(InputError, match=f"bad.jpg.*{reason}"):
        decode(content, "bad.jpg", colour=False, max_side=100)


def test_a_thumbnail_inside_a_cut_off_jpeg_does_not_pass_for_its_end(tmp_path):
    content = encoded(RGB, "JPEG", quality=95, comment=encoded(GREY[:8, :8], "JPEG"))
    write_files(tmp_path, {"cut.jpg": content[:-300]})
    assert "cut off" in load_files([tmp_path / "cut.jpg"])[1][0].reason


@pytest.mark.parametrize("options", [{}, {"restart_marker_blocks": 2}, {"progressive": True}, {"optimize": True}])
def test_a_jpeg_overwritten_in_the_middle_is_skipped_and_a_sound_one_is_not(tmp_path, options):
    content = encoded(picture(width=320, height=240), "JPEG", **options)
    middle = content.index(b"\xff\xda") + 100
    noise = np.random.default_rng(0).bytes(2000)
    write_files(tmp_path, {"sound": content + noise, "hurt": content[:middle] + noise + content[middle + 2000 :]})
    [sound], [hurt] = load_files([tmp_path / "sound", tmp_path / "hurt"])
    assert (sound.path.name, hurt.reason) == ("sound", "the JPEG file is damaged")


def test_a_file_that_changed_or_vanished_is_named(tmp_path):
    path = write_files(tmp_path, {"фото.bmp": encoded(RGB, "BMP")}) / "фото.bmp"
    time.sleep(0.05)  # Until the scan trusts the file's times.
    [image], _ = load_files([path])
    before = path.stat()
    os.utime(path)
    np.testing.assert_array_equal(read_pixels(image, colour=True, max_side=64), RGB)
    path.write_bytes(encoded(255 - RGB, "BMP"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns - 10**9 * (os.name == "nt")))
    with pytest.raises(InputError, match=r"фото\.bmp has changed"):
        read_pixels(image, colour=True, max_side=64)
    path.unlink()
    with pytest.raises(InputError, match=r"фото\.bmp any more"):
        read_pixels(image, colour=True, max_side=64)


def test_a_thumbnail_keeps_shape_and_colours(tmp_path):
    [image], _ = load_files([write_files(tmp_path, {"a.png": encoded(picture(width=640, height=480))}) / "a.png"])
    assert mean_error(np.asarray(Image.open(io.BytesIO(thumbnail(image, 64)))), RGB) < 5


def test_loose_files_and_folders_keep_their_names_and_order(tmp_path, monkeypatch):
    files = {"b.png": encoded(RGB), "a.png": encoded(GREY), "new/x/c.png": encoded(RGB), "text/notes.txt": "hello"}
    monkeypatch.chdir(write_files(tmp_path, files))
    images, skipped = load_files(["./b.png", "gone.png", "new", "a.png", "text", "new/x/c.png"])
    assert [image.name for image in images] == ["./b.png", "new/x/c.png", "a.png"]
    assert {file.path: file.reason for file in skipped} == {
        "gone.png": "the file does not exist",
        "text": "the folder holds no images or videos",
    }
