"""What a single file's own tags mean for its grey values."""

import io
import struct
import zlib

import imagecodecs
import numpy as np
import pydicom
import pytest
import tifffile
from pydicom import uid

from bossa_core.datasets.decode.pixels import decode, read_pixels
from bossa_core.datasets.loader import load_files
from tests.support.sample_files import dicom, encoded, load, picture, tiff, warning, write_files

RAMP = np.tile(np.arange(256, dtype=np.uint8), (16, 1))
WIDE = RAMP.astype(np.uint16)
SHAPE = np.where(RAMP % 32 < 8, 255, 0).astype(np.uint8)
RGB = picture()


def grey(content, **options):
    return decode(content, "picture", colour=False, max_side=1280, **options)


def item(**attributes):
    (dataset := pydicom.Dataset()).update(attributes)
    return dataset


def edited(content, **attributes):
    (dataset := pydicom.dcmread(io.BytesIO(content))).update(attributes)
    dataset.save_as(buffer := io.BytesIO())
    return buffer.getvalue()


def framed(values, fill):
    return np.pad(values, ((4, 0), (0, 0)), constant_values=fill)


def with_table(values, bits, data, count=256, first=0):
    table = pydicom.Dataset()
    table.add_new("LUTDescriptor", "US", [count, first, bits])
    table.add_new("LUTData", "OW" if isinstance(data, bytes) else "US", data)
    return dicom(values, VOILUTSequence=[table])


def enhanced(values, **groups):
    rescale = item(PixelValueTransformationSequence=[item(RescaleSlope=2, RescaleIntercept=-1000)])
    return dicom(values, **{"SharedFunctionalGroupsSequence": [rescale]} | groups)


def window(centre, width):
    return item(FrameVOILUTSequence=[item(WindowCenter=centre, WindowWidth=width)])


def geotiff(values, no_data, **options):
    return tiff(values, extratags=[(42113, "s", 0, no_data)], **options)


def bands(*planes, **options):
    return tiff(np.dstack(planes), photometric="minisblack", planarconfig="contig", **options)


def paged(*pages):
    with tifffile.TiffWriter(buffer := io.BytesIO()) as writer:
        for values, options in pages:
            writer.write(values, **options)
    return buffer.getvalue()


def drawing(level, dtype=np.uint8):
    return (np.dstack([np.full_like(SHAPE, level)] * 3 + [SHAPE]).astype(dtype)) * (np.iinfo(dtype).max // 255)


def padded(values, vr="SS", **attributes):
    dataset = pydicom.dcmread(io.BytesIO(dicom(values)))
    for name, value in attributes.items():
        dataset.add_new(name, vr, value)
    dataset.save_as(buffer := io.BytesIO())
    return buffer.getvalue()


PALETTE = np.tile(np.arange(256, dtype=np.uint16) * 257, (3, 1))
SIGNED = WIDE.astype(np.int16) - 100
QUARTER = (WIDE * 4 * (255 / 4095)).round()
CASES = {
    "12 bits stored": (dicom(WIDE * 4, bits=12), QUARTER),
    "12 bits stored, and an overlay above them": (edited(dicom(WIDE * 4 | 0x8000), BitsStored=12, HighBit=11), QUARTER),
    "12 bits stored, signed": (dicom((WIDE * 4).astype(np.int16) - 2048, bits=12), QUARTER),
    "6 bits stored": (dicom(RAMP // 4, bits=6), (RAMP // 4 * (255 / 63)).round()),
    "12 bits in a pgm": (b"P5 256 16 4095\n" + (WIDE * 4).astype(">u2").tobytes(), QUARTER),
    "12 bits in a jpeg 2000": (imagecodecs.jpeg2k_encode(WIDE * 4, bitspersample=12, reversible=True), QUARTER),
    "padding": (padded(framed(SIGNED, -2000), PixelPaddingValue=-2000), framed(RAMP, 0)),
    "padding written unsigned": (padded(framed(SIGNED, -2000), "US", PixelPaddingValue=63536), framed(RAMP, 0)),
    "a range of padding": (
        padded(framed(SIGNED, 3000), PixelPaddingValue=3010, PixelPaddingRangeLimit=2990),
        framed(RAMP, 0),
    ),
    "padding in monochrome1": (
        edited(padded(framed(SIGNED, -2000), PixelPaddingValue=-2000), PhotometricInterpretation="MONOCHROME1"),
        framed(255 - RAMP, 0),
    ),
    "no data": (geotiff(framed(SIGNED, -9999), "-9999"), framed(RAMP, 0)),
    "no data above": (geotiff(framed(WIDE, 65535), "65535"), framed(RAMP, 0)),
    "no data in floats": (
        geotiff(framed(RAMP / np.float32(255), np.finfo(np.float32).min), "-3.402823e+38"),
        framed(RAMP, 0),
    ),
    "no data in one of the bands": (
        bands(*[WIDE] * 4, np.full_like(WIDE, 9999), extratags=[(42113, "s", 0, "9999")]),
        RAMP,
    ),
    "a window for each frame": (
        enhanced(np.stack([WIDE * 4, WIDE]), PerFrameFunctionalGroupsSequence=[window(-872, 256), window(0, 9)]),
        np.minimum(WIDE * 8, 255),
    ),
    "a shared window": (enhanced(WIDE, SharedFunctionalGroupsSequence=[window(228, 256)]), (RAMP - 100.0).clip(0)),
    "a table of bytes": (with_table(WIDE, 8, bytes(range(255, -1, -1))), 255 - RAMP),
    "a table of bytes in words": (with_table(WIDE, 8, np.arange(256, dtype="<u2").tobytes()), RAMP),
    "a long table of 8 bits": (with_table(WIDE * 16 + 50, 8, [n // 16 for n in range(4096)], 4096, 50), RAMP),
    "a table of 8 bits that declares 16": (with_table(WIDE, 16, list(range(256))), RAMP),
    "1-bit dicom": (
        edited(
            dicom(SHAPE, bits=8),
            BitsAllocated=1,
            BitsStored=1,
            HighBit=0,
            PixelData=pydicom.pixels.pack_bits(SHAPE // 255),
        ),
        SHAPE,
    ),
    "1 bit stored in 8": (dicom(SHAPE // 255, bits=1), SHAPE),
    "1-bit png": (encoded(SHAPE > 0), SHAPE),
    "1-bit pbm": (encoded(SHAPE > 0, "PPM"), SHAPE),
    "1-bit tiff": (tiff(SHAPE > 0, photometric="minisblack"), SHAPE),
    "1-bit tiff where white is zero": (tiff(SHAPE == 0, photometric="miniswhite"), SHAPE),
    "1-bit jpeg 2000": (imagecodecs.jpeg2k_encode(SHAPE // 255, bitspersample=1, reversible=True), SHAPE),
    "many bands": (bands(RAMP * 0, *[RAMP] * 4), (RAMP * 0.8).round()),
    "channels as ImageJ's pages": (
        tiff(np.array([[RAMP * 0, *[RAMP] * 4], [SHAPE] * 5]), imagej=True, metadata={"axes": "ZCYX"}),
        (RAMP * 0.8).round(),
    ),
    "channels as OME's pages": (
        tiff(np.array([RAMP * 0, *[RAMP] * 4]), ome=True, metadata={"axes": "CYX"}),
        (RAMP * 0.8).round(),
    ),
    "a marked thumbnail first": (paged((RAMP[::2, ::2], {"subfiletype": 1}), (RAMP, {})), RAMP),
    "an unmarked thumbnail first": (paged((RAMP[::4, ::4], {}), (RAMP, {})), RAMP),
    "a thumbnail above the picture": (paged((RAMP[::4, ::4], {"subfiletype": 1, "subifds": 1}), (RAMP, {})), RAMP),
    "a thumbnail before a palette": (paged((RAMP[::4, ::4], {}), (RAMP, {"colormap": PALETTE})), RAMP),
    "a second page that is a little larger": (paged((RAMP, {}), (framed(SHAPE, 0), {})), RAMP),
    "white on transparent": (encoded(drawing(255)), SHAPE),
    "white on transparent webp": (encoded(drawing(255), "WEBP", lossless=True), SHAPE),
    "white on transparent tiff": (tiff(drawing(255, np.uint16), extrasamples=["unassalpha"]), SHAPE),
    "black on transparent": (encoded(drawing(0)), 255 - SHAPE),
    "a narrow range": (encoded(WIDE * 8 + 29_000), ((RAMP - 1.0) * (255 / 253)).round().clip(0, 255)),
}


@pytest.mark.parametrize("case", CASES)
def test_a_file_gives_the_grey_values_that_it_means(tmp_path, case):
    content, expected = CASES[case]
    [image], _ = load_files([write_files(tmp_path, {"file": content}) / "file"])
    assert (image.height, image.width) == expected.shape
    np.testing.assert_array_equal(read_pixels(image, colour=False, max_side=1280), expected)


def test_lost_bands_and_pages_are_named_and_thumbnails_are_not(tmp_path):
    files = {
        "x/bands.tif": CASES["many bands"][0],
        "x/infrared.tif": tiff(np.dstack([RAMP] * 4), extrasamples=[0]),
        "y/thumbnail.tif": CASES["an unmarked thumbnail first"][0],
        "y/pages.tif": CASES["a second page that is a little larger"][0],
    }
    dataset = load(write_files(tmp_path, files))
    assert warning(dataset, "5 bands").endswith("the mean of their bands: x/bands.tif.")
    assert warning(dataset, "further bands").endswith(": x/infrared.tif.")
    assert warning(dataset, "first page").endswith(": y/pages.tif.")


def with_tag(content, name, value):
    with tifffile.TiffFile(buffer := io.BytesIO(content)) as file:
        file.pages[0].tags[name].overwrite(value)
    return buffer.getvalue()


def bmp_holding(png):
    header = struct.pack("<IiiHHII16x", 40, 64, 48, 1, 24, 5, len(png))
    return b"BM" + struct.pack("<I4xI", 54 + len(png), 54) + header + png


UNSUPPORTED = {
    "12-bit jpeg": imagecodecs.jpeg8_encode(WIDE * 16, bitspersample=12),
    "jpeg-ls": imagecodecs.jpegls_encode(RAMP),
    "16-bit lab": tiff(RGB.astype(np.uint16), photometric="cielab"),
    "float cmyk": tiff(np.ones((8, 8, 4), np.float32), photometric="separated"),
    "complex": tiff(RAMP.astype(np.complex64)),
    "rare compression": with_tag(tiff(RAMP), "Compression", 34661),
    "raw sensor data": tiff(WIDE, photometric="cfa"),
    "jpeg 2000 of many bands": imagecodecs.jpeg2k_encode(np.dstack([RAMP] * 6), planar=False),
    "png in bmp": bmp_holding(encoded(RGB)),
}


@pytest.mark.parametrize("form", UNSUPPORTED)
def test_a_sound_file_in_a_rare_form_is_not_called_damaged(tmp_path, form):
    _, [skipped] = load_files([write_files(tmp_path, {"file": UNSUPPORTED[form]}) / "file"])
    assert "is not supported" in skipped.reason


def test_a_dicom_report_is_not_called_cut_off(tmp_path):
    report = item(SOPClassUID=uid.BasicTextSRStorage, SOPInstanceUID="1.2")
    report.save_as(tmp_path / "report", implicit_vr=True, enforce_file_format=True)
    _, [skipped] = load_files([tmp_path / "report"])
    assert skipped.reason == "the DICOM file holds no image: it is of the class Basic Text SR Storage"


# Checksums of the pixels that release 0.1.0 gave.
RELEASED = {
    "12 bits stored": 4097915483,
    "6 bits stored": 2127302814,
    "12 bits in a pgm": 3953506847,
    "12 bits in a jpeg 2000": 648408968,
    "padding": 2620894782,
    "no data": 989598585,
    "no data in floats": 1567926641,
    "a shared window": 2727420034,
    "a long table of 8 bits": 4108154479,
    "1-bit dicom": 473482626,
    "many bands": 3340501009,
    "a marked thumbnail first": 3481962219,
    "white on transparent": 4048840458,
    "a narrow range": 1883906562,
}


@pytest.mark.parametrize("case", RELEASED)
def test_a_model_of_format_1_gets_the_pixels_that_it_got(case):
    assert zlib.crc32(grey(CASES[case][0], scales=None)) == RELEASED[case]
