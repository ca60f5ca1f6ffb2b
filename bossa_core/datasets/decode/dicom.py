"""DICOM pixels as a viewer shows them: rescaled, windowed, and white where the value is high."""

import io

import numpy as np
import pydicom
from pydicom import pixels as dicom_pixels
from pydicom.uid import ImplicitVRLittleEndian

from bossa_core.datasets import limits
from bossa_core.datasets.decode import dicom_jpeg
from bossa_core.datasets.decode.grey_scale import stretch, to_eight_bits
from bossa_core.errors import InputError


def decode_dicom(content: bytes) -> tuple[np.ndarray, int, str, str]:
    """The first frame at 8 bits, the number of frames, and the ids of the patient and the study."""
    dataset = pydicom.dcmread(io.BytesIO(content), force=True)
    if not any(name in dataset for name in ("PixelData", "FloatPixelData", "DoubleFloatPixelData")):
        raise InputError("the DICOM file holds no image, or is cut off")
    limits.check_pixels(dataset.Columns, dataset.Rows)
    if "TransferSyntaxUID" not in dataset.file_meta:  # Old files have no header, and use the standard's default.
        dataset.file_meta.TransferSyntaxUID = ImplicitVRLittleEndian
    stored = _first_frame(dataset)
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        shown = to_eight_bits(dicom_pixels.apply_color_lut(stored, dataset)[..., :3])
    elif stored.ndim == 3:
        shown = to_eight_bits(stored)
    else:
        shown = _grey_levels(stored, dataset)
    if dataset.PhotometricInterpretation == "MONOCHROME1":
        shown = 255 - shown
    patient, study = (str(dataset.get(name) or "").strip() for name in ("PatientID", "StudyInstanceUID"))
    return shown, int(dataset.get("NumberOfFrames") or 1), patient, study


def _first_frame(dataset: pydicom.Dataset) -> np.ndarray:
    syntax = dataset.file_meta.TransferSyntaxUID
    try:
        return dicom_jpeg.decoder_for(syntax).as_array(dataset, index=0)[0]
    except NotImplementedError as error:
        raise InputError(f"its DICOM compression ({syntax.name}) cannot be read; export it uncompressed") from error


def _grey_levels(stored: np.ndarray, dataset: pydicom.Dataset) -> np.ndarray:
    slope, intercept = _first(dataset, "RescaleSlope") or 1.0, _first(dataset, "RescaleIntercept") or 0.0
    has_table = bool(dataset.get("ModalityLUTSequence"))
    values = dicom_pixels.apply_modality_lut(stored, dataset) if has_table else stored * np.float32(slope) + intercept
    centre, width = _first(dataset, "WindowCenter"), _first(dataset, "WindowWidth")
    if centre is not None and width is not None and width > 0:
        return _window(values, centre, width, dataset.get("VOILUTFunction"))
    if dataset.get("VOILUTSequence"):
        bits = dataset.VOILUTSequence[0].LUTDescriptor[2]
        return stretch(dicom_pixels.apply_voi(values.round().astype(np.int64), dataset), 0, 2**bits - 1)
    # Without a window, a rising rescale changes only the unit, and the stored values tell their own scale.
    return to_eight_bits(values if has_table or slope < 0 else stored)


def _window(values: np.ndarray, centre: float, width: float, function: str | None) -> np.ndarray:
    """The values through a window, by one of the three functions of DICOM PS3.3, section C.11.2."""
    if function == "SIGMOID":
        return stretch(np.tanh(2 * (values - centre) / width), -1, 1)
    black = centre - width / 2
    return stretch(values, black, black + (width if function == "LINEAR_EXACT" or width <= 1 else width - 1))


def _first(dataset: pydicom.Dataset, name: str) -> float | None:
    """A numeric attribute, which may be missing, empty, or a list with the preferred value first."""
    if name not in dataset or dataset[name].is_empty:
        return None
    return float(dataset[name].value[0] if dataset[name].VM > 1 else dataset[name].value)
