"""The DICOM decoder: the first frame as a viewer shows it, rescaled and windowed."""

import io

import numpy as np
import pydicom
from pydicom import pixels as dicom_pixels
from pydicom.uid import UID, ImplicitVRLittleEndian

from bossa_core.datasets import limits
from bossa_core.datasets.decode import dicom_jpeg
from bossa_core.datasets.decode.grey_scale import stretch
from bossa_core.datasets.decode.picture import Picture
from bossa_core.errors import InputError


def decode_dicom(content: bytes, as_format1: bool) -> Picture:
    """The file's first frame. One with a window or a VOI table comes at 8 bits, and needs no scale."""
    dataset = pydicom.dcmread(io.BytesIO(content), force=True)
    if not any(name in dataset for name in ("PixelData", "FloatPixelData", "DoubleFloatPixelData")):
        contents = UID(dataset.get("SOPClassUID") or "")
        if contents.type == "SOP Class" and "Image" not in contents.name:
            raise InputError(f"the DICOM file holds no image: it is of the class {contents.name}")
        raise InputError("the DICOM file holds no image, or is cut off")
    limits.check_pixels(dataset.Columns, dataset.Rows)
    if "TransferSyntaxUID" not in dataset.file_meta:  # Old files have no header, and use the standard's default.
        dataset.file_meta.TransferSyntaxUID = ImplicitVRLittleEndian
    stored = _first_frame(dataset)
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        picture = Picture(dicom_pixels.apply_color_lut(stored, dataset)[..., :3])
    elif as_format1:
        picture = Picture(stored if stored.ndim == 3 else _grey(stored, dataset, as_format1).values)
    elif stored.ndim == 3:
        picture = Picture(stored, dataset.get("BitsStored"))
    else:
        _lift_functional_groups(dataset)
        picture = _grey(stored, dataset, as_format1)._replace(missing=_padding(stored, dataset))
    return picture._replace(
        is_inverted=dataset.PhotometricInterpretation == "MONOCHROME1",
        pages=int(dataset.get("NumberOfFrames") or 1),
        patient=str(dataset.get("PatientID") or "").strip(),
        study=str(dataset.get("StudyInstanceUID") or "").strip(),
    )


def _first_frame(dataset: pydicom.Dataset) -> np.ndarray:
    syntax = dataset.file_meta.TransferSyntaxUID
    try:
        decoder = dicom_jpeg.decoder_for(syntax)
    except NotImplementedError as error:
        raise InputError(f"its DICOM compression ({syntax.name}) is not supported; export it uncompressed") from error
    return decoder.as_array(dataset, index=0)[0]


def _lift_functional_groups(dataset: pydicom.Dataset) -> None:
    """Copy an enhanced file's rescale and window for its first frame to where a plain file has them."""
    for groups in ("SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence"):
        for group in (dataset.get(groups) or [])[:1]:
            for name in ("PixelValueTransformationSequence", "FrameVOILUTSequence"):
                for item in (group.get(name) or [])[:1]:
                    dataset.update(item)


def _padding(stored: np.ndarray, dataset: pydicom.Dataset) -> np.ndarray | None:
    """Where the stored values only fill the frame around the image, if the file says which do."""
    prefix = {4: "Float", 8: "DoubleFloat"}[stored.itemsize] if stored.dtype.kind == "f" else ""
    value, limit = (_first(dataset, f"{prefix}PixelPadding{name}") for name in ("Value", "RangeLimit"))
    if value is None:
        return None
    ends = np.array([value, value if limit is None else limit])
    if stored.dtype.kind == "i":  # Writers often store a negative value as unsigned.
        ends = ends.astype(np.int64).astype(stored.dtype)
    return (ends.min() <= stored) & (stored <= ends.max())


def _grey(stored: np.ndarray, dataset: pydicom.Dataset, as_format1: bool) -> Picture:
    slope, intercept = _first(dataset, "RescaleSlope") or 1.0, _first(dataset, "RescaleIntercept") or 0.0
    has_table = bool(dataset.get("ModalityLUTSequence"))
    values = dicom_pixels.apply_modality_lut(stored, dataset) if has_table else stored * np.float32(slope) + intercept
    centre, width = _first(dataset, "WindowCenter"), _first(dataset, "WindowWidth")
    if centre is not None and width is not None and width > 0:
        return Picture(_window(values, centre, width, dataset.get("VOILUTFunction")))
    if tables := dataset.get("VOILUTSequence"):
        indices = values.round().astype(np.int64)
        if as_format1:
            return Picture(stretch(dicom_pixels.apply_voi(indices, dataset), 0, 2 ** tables[0].LUTDescriptor[2] - 1))
        return Picture(_looked_up(indices, tables[0], dataset.file_meta.TransferSyntaxUID.is_little_endian))
    if as_format1:
        return Picture(values if has_table or slope < 0 else stored)
    # Scanners store one Hounsfield value in different ways, and PET rescales each slice by itself.
    modality = str(dataset.get("Modality") or "DICOM")
    if has_table or (slope, intercept) != (1, 0) or modality in ("CT", "PT"):
        return Picture(values.astype(np.float32), unit=f"rescaled {modality}")
    return Picture(stored, dataset.get("BitsStored"))


def _window(values: np.ndarray, centre: float, width: float, function: str | None) -> np.ndarray:
    """The values through a window, by one of the three functions of DICOM PS3.3, section C.11.2."""
    if function == "SIGMOID":
        return stretch(np.tanh(2 * (values - centre) / width), -1, 1)
    black = centre - width / 2
    return stretch(values, black, black + (width if function == "LINEAR_EXACT" or width <= 1 else width - 1))


def _looked_up(values: np.ndarray, table: pydicom.Dataset, is_little_endian: bool) -> np.ndarray:
    """The values through a VOI table, at 8 bits. pydicom's own look-up fails on tables of 8-bit entries."""
    count, first, bits = table.LUTDescriptor
    count, entries = count % 2**16 or 2**16, table.LUTData
    if isinstance(entries, bytes):
        entries = np.frombuffer(entries, "<u2" if is_little_endian else ">u2")
    entries = np.array(entries, "<u2", ndmin=1)
    if bits == 8 and len(entries) < count:  # Two entries to a word.
        entries = entries.view(np.uint8)
    # Some writers declare 16 bits for entries of 8, and others the reverse.
    most = int(entries.max())
    white = 255 if most <= 255 else 2 ** max(bits, most.bit_length()) - 1
    return stretch(entries[:count], 0, white).take(values - first, mode="clip")


def _first(dataset: pydicom.Dataset, name: str) -> float | None:
    """A numeric attribute, which may be missing, empty, or a list with the preferred value first."""
    if name not in dataset or dataset[name].is_empty:
        return None
    return float(dataset[name].value[0] if dataset[name].VM > 1 else dataset[name].value)
