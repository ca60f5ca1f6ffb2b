"""Subgroups: the images of a partition, divided by their value in one column of the dataset's table."""

from collections import defaultdict
from collections.abc import Sequence

from bossa_core.datasets.dataset import Dataset, Image
from bossa_core.errors import InputError
from bossa_core.results.records import Subgroups

MOST_VALUES = 200
BLANK = "(blank)"
_MOST_PUBLIC_VALUES = 20  # A column with more may well hold ids, dates or ages.


def find_subgroups(dataset: Dataset, images: Sequence[Image], column: str) -> Subgroups:
    """The subgroups of these images of the dataset. Raises InputError if the column is missing or too varied."""
    if not dataset.columns:
        raise InputError(f"Subgroups come from a table's column, and {dataset.name} has no table. Use a manifest.")
    if not (name := next((each for each in dataset.columns if each.casefold() == column.strip().casefold()), None)):
        raise InputError(f"{dataset.name} has no column {column!r}. Its columns are: {', '.join(dataset.columns)}.")

    def value_of(image: Image) -> str:
        return (image.cells or {}).get(name) or BLANK

    values = sorted({*map(value_of, images)})
    if len(values) > MOST_VALUES:
        raise InputError(
            f"The column {name} has {len(values):,} different values, and there can be {MOST_VALUES} subgroups. "
            "Add a column that sorts them into bands."
        )
    owners = defaultdict(list)
    for image, group, own_group in zip(dataset.images, dataset.groups, dataset.own_groups, strict=True):
        owners[value_of(image)].append((group, own_group, dataset.patients.get(image.name) or image.name))
    private = [
        position
        for position, value in enumerate(values)
        if len(values) > _MOST_PUBLIC_VALUES or any(len({*kind}) == 1 for kind in zip(*owners[value], strict=True))
    ]
    positions = {value: position for position, value in enumerate(values)}
    return Subgroups(values=values, private=private, of_images=[positions[value_of(image)] for image in images])
