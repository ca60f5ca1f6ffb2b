"""A dataset's grey scales, and cautions about what reading its files at 8 bits loses."""

from collections import defaultdict
from collections.abc import Sequence

from bossa_core.datasets.dataset import Caution, GreyScale, Part
from bossa_core.datasets.decode.grey_scale import shared_scales
from bossa_core.datasets.scans import Scan
from bossa_core.wording import some_of

_FEWEST_LEVELS = 8


def dataset_scales(scans: Sequence[Scan], splits: Sequence[Sequence[Part]]) -> tuple[GreyScale, ...]:
    """One scale for each kind of deep image. `splits` holds each given split's part for each file.

    It is chosen from the files that every split trains on. For a kind without any, it is chosen from the first
    split's training part, and failing that from all its files.
    """
    scales: dict[str, GreyScale] = {}
    for deciding in ([], splits[:1], splits):
        trained = (scan for scan, *parts in zip(scans, *deciding, strict=True) if set(parts) <= {"train"})
        scales |= {scale.kind: scale for scale in shared_scales(scan.value_range for scan in trained)}
    return tuple(scales.values())


def pixel_cautions(names: Sequence[str], scans: Sequence[Scan], scales: Sequence[GreyScale]) -> list[Caution]:
    """Cautions about bands that are merged or dropped, and about images that their scale leaves nearly flat."""
    by_kind, files = {scale.kind: scale for scale in scales}, defaultdict(list)
    for name, scan in zip(names, scans, strict=True):
        if scan.remark:
            files[scan.remark].append(name)
        if (own := scan.value_range) and own.high - own.low > own.is_integer * _FEWEST_LEVELS:
            kind, black, white = by_kind[own.kind]
            if 255 * (min(own.high, white) - max(own.low, black)) < _FEWEST_LEVELS * (white - black):
                files[f"Some images keep under {_FEWEST_LEVELS} grey levels on their scale ({kind})"].append(name)
    return [Caution(fact, some_of(concerned)) for fact, concerned in files.items()]
