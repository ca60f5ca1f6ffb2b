"""Images and labels that a program holds in memory, as a saved dataset."""

import csv
import io
from collections.abc import Mapping
from typing import Any

import numpy as np

from bossa_core.datasets import saved
from bossa_core.datasets.layouts.packed_images import checked_image, image_file
from bossa_core.errors import InputError


def save_arrays(images: Any, columns: Mapping[str, Any]) -> saved.SavedDataset:
    """Keep the images, with a value for each under `label` and perhaps `group` and `split`.

    Results refer to their images, so these have to outlast the program. Equal arrays give the same saved dataset.
    """
    try:
        files = [image_file(checked_image(image)) for image in images]
    except (InputError, TypeError, ValueError) as error:
        shape = "an array of shape (images, height, width) or (images, height, width, channels), or a list of images"
        raise InputError(f"With labels, the dataset must be {shape}: {error}.") from error
    if not files:
        raise InputError("The array holds no images.")
    names = [f"{number:0{len(str(len(files)))}}" for number in range(len(files))]
    cells = [_cells(role, values, len(files)) for role, values in columns.items()]
    table = io.StringIO()
    csv.writer(table, quoting=csv.QUOTE_ALL).writerows([["path", *columns], *zip(names, *cells, strict=True)])
    return saved.add_arrays({"manifest.csv": table.getvalue().encode(), **dict(zip(names, files, strict=True))})


def _cells(role: str, values: Any, count: int) -> list[Any]:
    column = np.asarray(values)
    if column.shape not in ((count,), (count, 1)):
        hint = " For one-hot labels, give labels.argmax(axis=1)." * (role == "label" and column.ndim == 2)
        raise InputError(f"There are {count:,} images, but the {role}s have the shape {column.shape}.{hint}")
    cells = [value.decode(errors="replace") if isinstance(value, bytes) else value for value in column.ravel().tolist()]
    return ["" if cell != cell else cell for cell in cells]
