"""From a `DatasetSpec` to a `Dataset`: list, choose classes, scan, group, and say what may mislead."""

import dataclasses
import posixpath
from collections.abc import Iterable, Sequence
from pathlib import Path

from bossa_core.datasets import saved
from bossa_core.datasets.cautions import find_cautions, mask_patients
from bossa_core.datasets.dataset import Caution, Dataset, Image, Part, Skipped, reasons_of
from bossa_core.datasets.grouping import group_files
from bossa_core.datasets.layouts.listing import ListedFile, Listing, clean_name
from bossa_core.datasets.layouts.trees import TABLE_SUFFIXES, media_of, walk
from bossa_core.datasets.scales import dataset_scales, pixel_cautions
from bossa_core.datasets.scans import Scan, scan_file, scan_files
from bossa_core.datasets.sources import list_dataset, list_source, resolve_spec
from bossa_core.datasets.spec import DatasetSpec
from bossa_core.errors import InputError
from bossa_core.progress import Progress, no_progress
from bossa_core.threads import parallel_map
from bossa_core.wording import some_of
lazy from bossa_core.datasets.layouts.archives import unpack


def load_dataset(spec: DatasetSpec, progress: Progress = no_progress) -> Dataset:
    """Read the dataset that the spec names. Images come in order of name, and a video's key frames in order of time.

    Naming a catalogue entry that is not yet on disk downloads it.
    """
    spec = resolve_spec(spec)
    try:
        dataset = _read(spec, progress)
    except InputError:
        saved.note_reading(spec, succeeded=False)
        raise
    saved.note_reading(spec, succeeded=True)
    return dataset


def _read(spec: DatasetSpec, progress: Progress) -> Dataset:
    listing = list_dataset(spec, progress)
    entries, scans = _usable_files(listing, spec, progress)
    by_image = listing.is_mura and spec.group == "none"
    file_splits = [] if by_image else _given_splits(listing, entries)
    scales = dataset_scales(scans, file_splits)
    listing.cautions += pixel_cautions([entry.name for entry in entries], scans, scales)

    of_file = [
        scan.images(entry.name, entry.label, entry.path, listing.origin, scales, entry.cells)
        for entry, scan in zip(entries, scans, strict=True)
    ]
    images, files = [image for own in of_file for image in own], [n for n, own in enumerate(of_file) for _ in own]
    # A video is compared by its middle key frame, since titles and credits are shared by many.
    found = group_files(listing, entries, scans, [own[len(own) // 2] for own in of_file], spec, progress)
    dataset = Dataset(
        name=listing.name,
        images=tuple(images),
        groups=tuple(found.groups[file] for file in files),
        splits=tuple(tuple(split[file] for file in files) for split in file_splits),
        description=listing.description,
        credit=listing.credit,
        skipped=tuple(sorted(listing.skipped, key=lambda file: file.path)),
        all_classes=tuple(sorted({entry.label for entry in listing.entries})),
        columns=listing.columns,
        own_groups=tuple(found.own_groups[file] for file in files),
        copy_groups=tuple(found.copy_groups[file] for file in files),
        grouping=found.grouping,
        patients=found.patients,
    )
    cautions = dict.fromkeys([*listing.cautions, *find_cautions(dataset)])
    return dataclasses.replace(dataset, cautions=mask_patients(cautions, dataset.patients))


def load_files(paths: Iterable[str | Path]) -> tuple[tuple[Image, ...], tuple[Skipped, ...]]:
    """The images of these files, folders, zips and manifests, and the skipped files. Only a manifest gives labels.

    Names begin with the path as given, except that a manifest given by itself names its files as `inspect` does.
    """
    sources = {given: Path(given).expanduser().absolute() for given in map(str, paths)}
    tables = [given for given, path in sources.items() if path.suffix.lower() in TABLE_SUFFIXES and not path.is_dir()]
    files: dict[str, ListedFile] = {}
    origins: dict[str, str] = {}
    skipped: list[Skipped] = []
    for given in sorted(sources, key=tables.__contains__):  # Tables come last, since `new/*` may match one too.
        try:
            listing = list_source(str(sources[given])) if given in tables else _unlabelled(sources[given])
        except InputError as error:
            skipped.append(Skipped(given, str(error).removesuffix(".")))
            continue
        prefix = "" if tables == list(sources) == [given] else given
        earlier = {file.path for file in files.values()} if given in tables else set()
        for file in (file for file in listing.entries if file.path not in earlier):
            name = posixpath.join(prefix, file.name) if file.name else given
            files[name], origins[name] = file, listing.origin
        skipped += [Skipped(posixpath.join(prefix, file.path), file.reason) for file in listing.skipped]
    images: list[Image] = []
    scans = parallel_map(scan_file, [file.path for file in files.values()])
    for (name, file), scan in zip(files.items(), scans, strict=True):
        if scan.problem:
            skipped.append(Skipped(name, scan.problem))
        else:
            images += scan.images(name, file.label, file.path, origins[name])
    return tuple(images), tuple(skipped)


def _unlabelled(path: Path) -> Listing:
    """The images and videos of a folder or a zip, or else the one file, which has no name of its own."""
    if path.is_dir():
        kind, media = "folder", media_of(walk(path))
    elif path.suffix.lower() == ".zip":
        kind, media = "zip", media_of(unpack(path, path.name, no_progress))
    else:
        return Listing(path.name, [ListedFile("", path, "")])
    if not media.files and not media.skipped:
        raise InputError(f"the {kind} holds no images or videos")
    entries = [ListedFile(name, file, "") for name, file in media.files.items()]
    return Listing(path.name, entries, media.skipped, origin=str(path) if kind == "zip" else "")


def _usable_files(listing: Listing, spec: DatasetSpec, progress: Progress) -> tuple[list[ListedFile], list[Scan]]:
    """The readable files of the chosen classes. What was left out is added to the listing's notes."""
    classes = _chosen_classes(listing, spec.classes)
    chosen = sorted((entry for entry in listing.entries if entry.label in classes), key=lambda entry: entry.name)
    scanned = list(zip(chosen, scan_files([entry.path for entry in chosen], spec.source, progress), strict=True))
    listing.skipped += [Skipped(entry.name, scan.problem) for entry, scan in scanned if scan.problem]
    usable = [(entry, scan) for entry, scan in scanned if not scan.problem]
    if not usable:
        reasons = reasons_of(listing.skipped)
        raise InputError(f"{listing.name} has no readable image or video. Skipped: {reasons or 'nothing'}.")
    if lost := sorted(classes - {entry.label for entry, _ in usable}):
        listing.cautions.append(Caution("Classes with no readable file are left out", some_of(lost)))
    if paged := [entry.name for entry, scan in usable if scan.partly_used and not scan.frames]:
        listing.cautions.append(Caution("Only the first page or frame is used of files with several", some_of(paged)))
    if short := [entry.name for entry, scan in usable if scan.partly_used and scan.frames]:
        listing.cautions.append(Caution("Videos that seem cut off are used as far as they play", some_of(short)))
    return [entry for entry, _ in usable], [scan for _, scan in usable]


def _chosen_classes(listing: Listing, wanted: Sequence[str]) -> set[str]:
    labels = {entry.label for entry in listing.entries}
    chosen = set()
    for name in map(clean_name, wanted):
        folded = name.strip().casefold().removeprefix("xr_" if listing.is_mura else "")
        matches = {name} & labels or {label for label in labels if label.casefold() == folded}
        if not matches:
            raise InputError(f"{listing.name} has no class {name!r}. Its classes are: {', '.join(sorted(labels))}.")
        chosen |= matches
    return chosen or labels


def _given_splits(listing: Listing, entries: list[ListedFile]) -> list[Sequence[Part]]:
    """The given splits that have a training and a test part. Without the latter, the validation part becomes it."""
    splits: list[Sequence[Part]] = []
    for split in zip(*(entry.parts for entry in entries), strict=True):
        parts = set(split)
        if {"train", "test"} <= parts:
            splits.append(split)
        elif {"train", "val"} <= parts:
            splits.append(["test" if part == "val" else part for part in split])
            fact = "The given split has no test part, so its validation part is the test part"
            listing.cautions.append(Caution(fact, scope="split"))
        elif parts != {"unused"}:
            missing = "test" if "train" in parts else "training"
            listing.cautions.append(Caution(f"The given split has no labelled {missing} part, so it is not used"))
    return splits
