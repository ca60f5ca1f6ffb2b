"""Put a dataset's files into groups, by patient, by a chosen rule and by copies, and say how that was done."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from bossa_core.datasets.copies.names import named_copies
from bossa_core.datasets.dataset import Caution, Grouping, Image, numbered
from bossa_core.datasets.digests import digest_of_patient
from bossa_core.datasets.layouts.listing import ListedFile, Listing
from bossa_core.datasets.layouts.rules import values_of
from bossa_core.datasets.patients import MANY, Patients, dicom_patients, patients_in_paths
from bossa_core.datasets.scans import Scan
from bossa_core.datasets.spec import DatasetSpec
from bossa_core.progress import Progress
from bossa_core.wording import counted, some_of
lazy from bossa_core.datasets.copies.search import near_copies

# This many matching images may be their class's look, as with drawn shapes, and no copies of one picture.
_CROWD = 10


class FileGroups(NamedTuple):
    """The fields of a `Dataset` that tell of its groups, with a number per file where that has one per image."""

    groups: Sequence[int]
    own_groups: Sequence[int]
    copy_groups: Sequence[int]
    grouping: Grouping
    patients: dict[str, str]


def group_files(
    listing: Listing,
    entries: Sequence[ListedFile],
    scans: Sequence[Scan],
    images: Sequence[Image],
    spec: DatasetSpec,
    progress: Progress,
) -> FileGroups:
    """The groups of these files, given one image of each. Cautions are added to the listing's."""
    names, labels = [entry.name for entry in entries], [entry.label for entry in entries]
    in_headers = dicom_patients([scan.patient for scan in scans], [scan.study for scan in scans])
    dicom = [in_headers] if in_headers else []
    stated = [Patients("the dataset's own groups", keys)] if any(keys := [entry.group for entry in entries]) else []
    is_known = stated or (in_headers and in_headers.keys == [scan.patient for scan in scans] and all(in_headers.keys))
    guessed = [] if is_known else patients_in_paths(names, labels)
    own = ways = [*stated, *dicom, *guessed]
    if spec.group == "none":
        ways = []
    elif spec.group != "auto":
        ways = [Patients(f"the rule {spec.group}", values_of("group", spec.group, entries, listing.columns)), *dicom]
    if ways and (loose := [name for file, name in enumerate(names) if not any(way.keys[file] for way in ways)]):
        fact = f"No group was found for {counted(len(loose), 'file')}, so each stands alone"
        listing.cautions.append(Caution(fact, some_of(loose)))
    for way in guessed if spec.group == "auto" else ():
        fact = f"Patients or cases are taken from {way.rule}. If that is wrong, set the group to a rule or to none"
        listing.cautions.append(Caution(fact, _example(way, names)))

    copies = (
        _copy_groups(listing, images, spec.source, progress)
        if spec.near_copies
        else numbered(scan.digest for scan in scans)
    )
    rules = [way.rule for way in ways] + ["near copies" if spec.near_copies else "identical files"]
    rules += ["video"] * any(scan.frames for scan in scans)
    shown = next((way for way in ways if way not in dicom), None)
    patients = {entry.name: digest_of_patient(entry.patient) for entry in entries if entry.patient}
    for way in guessed:
        patients |= {name: digest_of_patient(text) for name, text in zip(names, way.spellings, strict=True) if text}
    patients |= {name: scan.patient for name, scan in zip(names, scans, strict=True) if scan.patient}
    return FileGroups(
        _joined(copies, ways),
        _joined(copies, own),
        copies,
        Grouping(" and by ".join(rules), _example(shown, names) if shown else ""),
        patients,
    )


def number_groups(links: Sequence[Iterable[Hashable]]) -> list[int]:
    """Number the items by first appearance, so that any two with a link in common, however indirectly, share one."""
    parent = list(range(len(links)))

    def root(item: int) -> int:
        while parent[item] != item:
            parent[item] = parent[parent[item]]
            item = parent[item]
        return item

    first_with: dict[Hashable, int] = {}
    for item, own_links in enumerate(links):
        for link in own_links:
            if (first := first_with.setdefault(link, item)) != item:
                parent[root(item)] = root(first)
    return list(numbered(map(root, range(len(links)))))


def _joined(copies: Sequence[int], ways: Sequence[Patients]) -> Sequence[int]:
    rows = zip(copies, *(way.keys for way in ways), strict=True)
    return number_groups([[(kind, key) for kind, key in enumerate(row) if key != ""] for row in rows])


def _copy_groups(listing: Listing, images: Sequence[Image], source: str, progress: Progress) -> list[int]:
    """A number per file, which it shares with its identical files and with its copies by name or by pixels."""
    labels = [image.label for image in images]
    sets, alike = _without_looks(near_copies(images, source, progress), labels)
    sets += named_copies([image.name for image in images], labels)
    if alike:
        fact = (
            f"Most images of these classes look the same, and are not joined as copies: {some_of(sorted(alike))}. "
            "If they are copies of one picture, the scores are flattered"
        )
        listing.cautions.append(Caution(fact, undermines=True))
    links: list[list[Hashable]] = [[image.file_digest] for image in images]
    for number, files in enumerate(sets):
        for file in files:
            links[file].append(number)
    return number_groups(links)


def _without_looks(sets: list[list[int]], labels: Sequence[str]) -> tuple[list[list[int]], set[str]]:
    """The sets of matching images that swallow no class, and the classes that the others would swallow."""
    sizes, shares = Counter(labels), [Counter(labels[file] for file in files) for files in sets]
    groups = sizes.copy()
    for share in shares:
        groups.subtract({label: count - 1 for label, count in share.items()})
    # Where few groups would be left, a smaller set is a look too if it is most of a class, or joins classes.
    emptied = {
        label
        for share in shares
        for label, count in share.items()
        if groups[label] < MANY <= sizes[label]
        and share.total() >= (MANY if len(share) > 1 or 2 * count > sizes[label] else _CROWD)
    }
    kept, alike = [], set(emptied)
    for files, share in zip(sets, shares, strict=True):
        crowded = {label for label, count in share.items() if count >= _CROWD and 2 * count > sizes[label]}
        alike |= crowded
        if not crowded and not emptied.issuperset(share):
            kept.append(files)
    return kept, alike


def _example(way: Patients, names: Sequence[str]) -> str:
    """Two files that share a group in this way, in words. Empty if no two do."""
    files = defaultdict(list)
    for key, name in zip(way.keys, names, strict=True):
        files[key].append(name)
    pairs = (f"{own[0]} goes with {own[-1]}" for key, own in files.items() if key and len(own) > 1)
    return next(pairs, "")
