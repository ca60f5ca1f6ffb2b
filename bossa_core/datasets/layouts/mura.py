"""A user's own copy of MURA, read in place: the body part is the class and the patient is the group."""

import re

from bossa_core.datasets.dataset import Part, Skipped
from bossa_core.datasets.layouts.listing import ListedFile, Listing
from bossa_core.datasets.layouts.trees import Tree

_LAYOUT = re.compile(
    r"(?:^|/)(?P<name>(?:(?P<part>train|valid)/)?XR_(?P<body_part>[A-Z]+)/(?P<patient>patient\d+)/study[^/]*/[^/]+)$",
    re.IGNORECASE,
)
_PARTS: dict[str, Part] = {"train": "train", "valid": "test"}  # MURA's own test part was never published.


def list_mura(name: str, media: Tree) -> Listing | None:
    """The radiographs with their body parts and patients, or None unless most files lie as MURA's do."""
    matches = {file: match for file in media.files if "xr_" in file.lower() and (match := _LAYOUT.search(file))}
    if 2 * len(matches) <= len(media.files):
        return None
    entries = [
        ListedFile(
            match["name"],
            media.files[file],
            label=match["body_part"].lower(),
            parts=(_PARTS.get((match["part"] or "").lower(), "unused"),),
            group=match["patient"].lower(),
            patient=match["patient"],
        )
        for file, match in matches.items()
    ]
    strays = [Skipped(file, "it lies outside MURA's study folders") for file in media.files if file not in matches]
    return Listing(
        name,
        entries,
        skipped=[*media.skipped, *strays],
        description="Radiographs in MURA's layout. The class is the body part, and the group is the patient.",
        credit="MURA: Rajpurkar et al., 2017. It may not be redistributed.",
        is_mura=True,
    )
