"""The maps of evidence that `bossa-lab predict --explain` writes."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from bossa_core.cli.terminal import progress_bars, warn
from bossa_core.datasets.dataset import Image
from bossa_core.datasets.decode.pixels import decode, read_content
from bossa_core.library_threads import single_threaded_libraries
from bossa_core.models.evidence.files import write_files
from bossa_core.models.evidence.maps import NoMap
from bossa_core.models.model import Answer, Model
from bossa_core.threads import tracked_map
from bossa_core.wording import counted


def write_evidence(
    model: Model, images: Sequence[Image], paths: Sequence[tuple[Path, Path]], answers: Mapping[str, Answer]
) -> dict[str, list[dict[str, Any]]]:
    """Write each image's evidence for its file's class to its `paths`. Returns what was written, by file name."""

    def write(at: int) -> tuple[bool, str | None]:
        image, content = images[at], read_content(images[at])
        try:
            evidence = model.explain(content, image.name, label=answers[image.name].label)
        except NoMap as reason:
            return False, str(reason)
        grey = decode(content, image.name, colour=False, max_side=max(evidence.size), scales=model.scales)
        write_files(paths[at], grey, evidence)
        return True, evidence.caveat

    with single_threaded_libraries(), progress_bars() as progress:
        outcomes = tracked_map(write, range(len(images)), "Mapping the evidence", progress)
    written: dict[str, list[dict[str, Any]]] = {name: [] for name in answers}
    notes = defaultdict(list)
    for image, (picture, values), (is_written, note) in zip(images, paths, outcomes, strict=True):
        if is_written:
            written[image.name].append({"picture": str(picture), "map": str(values), "frame": image.frame})
        if note:
            notes[note].append(image.name)
    for note, names in notes.items():
        others = f" and {counted(len(names) - 1, 'other')}" if names[1:] else ""
        warn(f"{names[0]}{others}: {note}")
    return written
