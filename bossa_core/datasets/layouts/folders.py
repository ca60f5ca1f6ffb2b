"""Classes and given splits from folder names: `class/…`, `train/class/…` or `class/train/…`."""

import functools
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping

from bossa_core.datasets.dataset import Caution, Part, Skipped
from bossa_core.datasets.layouts.listing import ListedFile, Listing
from bossa_core.datasets.layouts.split_names import part_named, part_within, parts_among
from bossa_core.datasets.layouts.trees import Tree
from bossa_core.wording import some_of

Folders = tuple[str, ...]
_TRAIN: Part = "train"


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern.replace(" ", r"[\W_]*"), re.IGNORECASE)


_IMAGES = _words(r"((all|raw|jpe?g|png|input) )?(images|imgs)")
_PATIENT = _words(r"(patient|case|study|series) \d+")
# Names that say nothing about what a folder shows.
_HOLLOW = _words(
    rf"{_IMAGES.pattern}|{_PATIENT.pattern}|(.*[\W_])?(fold|part|batch|shard|chunk|split|subset|images) \d+"
    r"|(data|set|image|img|video|file|folder|frame|photo|picture)s?( set)?|jpe?g|png|dicom|unknown"
)
_UNLABELLED = _words(r"(.*[\W_])?(un label+ed|un sorted|no labels?)( (images|data|set))?")
_ANNOTATIONS = _words(r"(.*[\W_])?(annotations|trimaps?|ground truths?|segmentations?( (class|object|masks?))?)")
_MASKS = _words(r"(.*[\W_])?(masks?|labels?|gt|annotation)")  # Classes, unless they lie beside the images.
_WORN = _words(r"(no|non|un|with|without) mask")
_IMAGE_WORD = _words(r"(?<![a-z])(images?|imgs?|frames)$")
_HELD_OUT = _words(r"(test(ing)?|val(idation)?)( (images|data|set))? \d*")
_DATE = _words(r"(19|20)\d\d([\W_]?\d\d){0,2}")
_MASK_FILE = re.compile(r"(?P<image>.+?)[ _.-](mask|gt|seg|segmentation|superpixels)(_\d+)?", re.IGNORECASE)
# Inner folders that outnumber the classes by more than this are more likely the classes of a few sources.
_NESTING = 3
# Names that say how or when a picture was taken. They may recur in every class, and are neither classes nor patients.
VIEW = _words(
    r"\d+ (x|px|dpi)|\d*x \d+|(front(al)?|back|rear|side|lateral|top|bottom|left|right)( view)?"
    r"|axial|coronal|sagittal|day|night|(in|out)doors?|originals?|aug(mented)?"
    r"|jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(tember)?|oct(ober)?|(nov|dec)(ember)?"
)
# Names of a dataset's versions and sources, each of which holds all the classes.
_VERSION = _words(
    r"colou?r|rgb|gr[ae]y( scale)?|raw|original|augmented|(pre)?processed|segmented|cropped|resized"
    r"|(site|hospital|cent(er|re)|lab|source|scanner|camera|version|dataset)([\W_].*|\w)?"
)


def without_annotations(media: Tree) -> Tree:
    """The images and videos outside folders of annotations and of unlabelled items."""
    aside = _set_aside(media)
    return Tree({name: path for name, path in media.files.items() if name not in aside}, media.skipped)


def _set_aside(media: Tree) -> dict[str, str]:
    """For each file in a folder of annotations or of unlabelled items, that folder's name."""
    folders_of = {name: tuple(name.split("/")[:-1]) for name in media.files}
    paths = set(folders_of.values())
    children = _children(paths)

    @functools.cache
    def lie_with_images(parent: Folders) -> bool:
        names = children[parent]
        # A `train` without folders or another part may be a class.
        parts = [name for name in names if part_named(name)]
        has_parts = len(parts) > 1 or any(children.get((*parent, name)) for name in parts)
        has_images = any(map(_IMAGE_WORD.search, names)) or not names.isdisjoint(parent[-1:])  # As `trout/trout`.
        return (has_parts or has_images) and not any(map(_WORN.match, names))

    @functools.cache
    def topmost(folders: Folders) -> str:
        if not folders or (above := topmost(folders[:-1])):
            return above if folders else ""
        name, parent = folders[-1], folders[:-1]
        if len(children[parent]) == 1 and parent not in paths:  # It holds all that there is.
            return ""
        is_masks = _MASKS.fullmatch(name) and lie_with_images(parent)
        return name if is_masks or _ANNOTATIONS.fullmatch(name) or _UNLABELLED.fullmatch(name) else ""

    aside = {name: folder for name, folders in folders_of.items() if (folder := topmost(folders))}
    return aside if len(aside) < len(media.files) else {}


def _mask_files(names: Collection[str]) -> set[str]:
    """The files such as `a_mask.png` that lie beside their image `a.png`, outside any class that is about masks."""
    stems = {name: name.rpartition(".")[0] for name in names}
    present = set(stems.values())
    return {
        name
        for name, stem in stems.items()
        if (match := _MASK_FILE.fullmatch(stem)) and match["image"] in present and "mask" not in match["image"].lower()
    }


def list_folders(name: str, media: Tree) -> Listing:
    """Every file, with the class and part that its folders give, if any.

    Files are named from below any wrapping folders, so that a zip and the folder that it was made from agree.
    """
    wrapper = _wrapper({tuple(file.split("/")[:-1]) for file in media.files})
    prefix = "".join(f"{folder}/" for folder in wrapper)
    listing = Listing(name, [], [Skipped(file.path.removeprefix(prefix), file.reason) for file in media.skipped])
    aside, masks, wrapped = _set_aside(media), _mask_files(media.files), []
    for full_name, path in media.files.items():
        file = ListedFile(full_name.removeprefix(prefix), path, aside.get(full_name, ""))
        if file.label:
            holds = "no class" if _UNLABELLED.fullmatch(file.label) else "annotations"
            listing.skipped.append(Skipped(file.name, f"the folder {file.label} holds {holds}"))
            listing.aside.append(file)
        elif full_name in masks:
            listing.skipped.append(Skipped(file.name, "it is the mask of an image beside it"))
        else:
            listing.entries.append(file)
            if full_name.startswith(prefix):  # A file beside the wrapping folders is in no class.
                wrapped.append(file)
    place_files(listing, wrapped)
    return listing


def place_files(listing: Listing, files: Collection[ListedFile]) -> None:
    """Give these files of a listing the classes and parts of the folders in their names."""
    folders_of = [tuple(file.name.split("/")[:-1]) for file in files]
    counts = Counter(folders_of)
    levels, parts = _class_levels(counts, set())
    wrappers: set[str] = set()
    # A single class that holds several folders, as in `train/Fruit/apple`, only wraps the real ones.
    while len(found := {path[level] for path, level in levels.items()} - wrappers) == 1:
        deeper = _class_levels(counts, wrappers := wrappers | found)
        if not deeper[0]:
            break
        levels, parts = deeper
    for file, folders in zip(files, folders_of, strict=True):
        file.label = folders[levels[folders]] if folders in levels else ""
        file.parts = file.parts or ((parts.get(folders, "unused"),) if parts else ())
    if levels:
        listing.rules["label"] = (
            f"folder:{min(levels.values()) + 1}" if len(set(levels.values())) == 1 else "the folders"
        )
    if parts:
        listing.rules.setdefault("split", "the folders")
    classes, inner = {path[level] for path, level in levels.items()}, _recurring_folders(counts, levels)
    doubt, names = _doubt(levels, parts), some_of(sorted({path[level] for path, level in inner.items()}))
    if not doubt and inner:
        stems = (posixpath.splitext(posixpath.basename(file.name))[0] for file in files)
        within = [(path[inner[path]], stem) for stem, path in zip(stems, folders_of, strict=True) if path in inner]
        if _may_be_sources(classes, within):
            doubt = f"the classes could be {some_of(sorted(classes))}, or the folders within them, {names}"
        else:
            rule = f"folder:{min(inner.values()) + 1}" if len(set(inner.values())) == 1 else "folder:-1"
            fact = f"The same folders recur within the classes. If they are the classes, set the label to {rule}"
            listing.label_cautions.append(Caution(fact, names))
    if doubt:
        listing.doubts["label"] = f"In {listing.name}, {doubt}."


def _wrapper(paths: Collection[Folders]) -> Folders:
    """The chain of single folders above the first level that offers a choice."""
    tops = {path[0] for path in paths if path}
    if len(tops) != 1 or all(len(path) < 2 for path in paths):
        return ()
    return (*tops, *_wrapper({path[1:] for path in paths if path}))


def _children(paths: Iterable[Folders]) -> dict[Folders, set[str]]:
    children: dict[Folders, set[str]] = defaultdict(set)
    for path in paths:
        for depth, name in enumerate(path):
            children[path[:depth]].add(name)
    return children


def _class_levels(counts: Mapping[Folders, int], wrappers: set[str]) -> tuple[dict[Folders, int], dict[Folders, Part]]:
    """For each folder of files, which of its levels is the class, and its part, where it has them."""
    children = _children(counts)
    sizes: Counter[Folders] = Counter()
    for path, count in counts.items():
        sizes.update({path[:depth]: count for depth in range(len(path) + 1)})
    classes: set[Folders] = set()
    part_at: dict[Folders, Part] = {}

    def visit(parent: Folders, part: Part | None) -> None:
        inside = {name: children[(*parent, name)] for name in children[parent]}
        if part is None and (part_of := _parts_beside(inside)):
            for name, own in part_of.items():
                part_at[(*parent, name)] = own
                visit((*parent, name), own)
            return
        size = {name: sizes[(*parent, name)] for name in inside}
        holders, others = _sorted_out(inside, size, parent, wrappers)
        for name in holders:
            visit((*parent, name), part)
        classes.update((*parent, name) for name in others)
        for name in inside.keys() - {*holders, *others}:  # `test/cat` beside `cat` is a test part, and no copy.
            if part is None and inside[name] and (held := part_named(name)) and held in ("val", "test"):
                part_at.update(dict.fromkeys(((*parent, other) for other in others), _TRAIN) | {(*parent, name): held})
                visit((*parent, name), held)

    visit((), None)
    levels = {path: depth for path in counts for depth in range(len(path)) if path[: depth + 1] in classes}
    parts = {path: part_at[path[:end]] for path in counts for end in range(len(path) + 1) if path[:end] in part_at}
    below = {path: part_named(path[level + 1]) for path, level in levels.items() if len(path) > level + 1}
    if not parts and "train" in below.values() and all(below.values()):
        parts = {path: part for path, part in below.items() if part}
    return levels, parts


def _parts_beside(inside: Mapping[str, set[str]]) -> dict[str, Part]:
    """The parts among sibling folders. `train` may also be a class beside `bus` and `car`."""
    parts = {name: part for name, part in parts_among(inside).items() if part}
    has_training_classes = any(inside[name] and part == "train" for name, part in parts.items())
    has_others = bool({"val", "test"} & set(parts.values()))
    are_all = all(name in parts or _HOLLOW.fullmatch(name) for name in inside) and len(set(parts.values())) > 1
    return parts if (has_training_classes and has_others) or are_all else {}


def _sorted_out(
    inside: Mapping[str, set[str]], size: Mapping[str, int], parent: Folders, wrappers: set[str]
) -> tuple[list[str], list[str]]:
    """Of sibling folders, those that hold the classes further down, and those that are classes. Some are neither."""

    def is_hollow(name: str) -> bool:
        # Unpacking often leaves `train/train/…`, and SUN keeps `a/abbey` and `b/beach`.
        is_index = len(name) == 1 and len(inside) > 9 and {below[0] for below in inside[name]} == {name}
        is_alone = len(inside) == 1 and (name in parent[-1:] or bool(part_within(name)) or "image" in name.lower())
        return bool(_HOLLOW.fullmatch(name)) or is_alone or is_index or name in wrappers

    if all(map(is_hollow, inside)):
        return list(inside), []
    copies = {name for name, below in inside.items() if len(below) > 1 and name not in below and below <= inside.keys()}
    # Downloads often hold everything again, in a folder whose name differs only in letter case.
    twins = {name.lower(): name for name in inside if name != name.lower() and inside.get(name.lower())}
    copies |= {name for name, twin in twins.items() if twin in inside[name] or inside[twin] == inside[name]}
    branching = [name for name, below in inside.items() if len(below) > 1 and name not in copies]
    holders = [name for name in branching if is_hollow(name) or part_named(name) == "train"]
    holders = [name for name in inside if name in wrappers] or holders
    if set(holders) >= set(branching) and 2 * sum(size[name] for name in holders) > sum(
        size[name] for name in inside.keys() - copies
    ):
        return holders, []
    strays = {name for name in inside if _IMAGES.fullmatch(name) or (len(inside) > 2 and _HELD_OUT.fullmatch(name))}
    return [], list(inside.keys() - copies - strays)


def _doubt(levels: Mapping[Folders, int], parts: Mapping[Folders, Part]) -> str:
    """Why the level that was found may not be that of the classes, or nothing."""
    classes = {path[level] for path, level in levels.items()}
    sides = [
        {path[at] for path, at in levels.items() if (parts.get(path) == "train") is side} for side in (True, False)
    ]
    if min(map(len, sides)) > 1 and not sides[0] & sides[1]:
        return "the training part and the other parts have no folder in common, so the folders may not be classes"
    patients = {(path[at - 1], path[at]) for path, at in levels.items() if at and _PATIENT.fullmatch(path[at - 1])}
    if patients and len(patients) == len(classes) > 1:
        return "no two patients' folders hold a folder of the same name, so these may not be classes"
    return ""


def _recurring_folders(counts: Mapping[Folders, int], levels: Mapping[Folders, int]) -> dict[Folders, int]:
    """If most files lie in folders that several classes share, and that could be classes: the level of each."""
    inner, children = {}, _children(counts)
    for path, level in levels.items():
        depths = [at for at in range(level + 1, len(path)) if not (part_named(path[at]) or _HOLLOW.fullmatch(path[at]))]
        if depths:  # A folder without siblings only wraps the next, unless there is none.
            inner[path] = next((at for at in depths if len(children[path[:at]]) > 1), depths[0])
    holders = Counter(name for _, name in {(path[levels[path]], path[at]) for path, at in inner.items()})
    shared = {
        name for name, count in holders.items() if count > 1 and not (VIEW.fullmatch(name) or _DATE.fullmatch(name))
    }
    inner = {path: at for path, at in inner.items() if path[at] in shared}
    # Numbered folders that outnumber the classes are sequences or subjects within each class.
    are_sequences = _is_series(shared) and len(holders) >= len({path[at] for path, at in levels.items()})
    if len(shared) < 2 or 2 * sum(map(counts.__getitem__, inner)) <= sum(counts.values()):
        return {}
    return {} if are_sequences and not _are_numbered_classes(shared, 2) else inner


def _may_be_sources(classes: set[str], within: Collection[tuple[str, str]]) -> bool:
    """Whether these classes look like versions or sources of the real ones, given each file's inner folder and stem."""
    inner = {folder for folder, _ in within}
    if _are_numbered_classes(classes, 10):
        return False
    if any(map(_VERSION.fullmatch, classes)) or _is_series(classes) or _are_numbered_classes(inner, 2):
        return True
    hold_the_same_files = 3 * len(set(within)) <= 2 * len(within)
    return not _is_series(inner) and (hold_the_same_files or len(inner) > _NESTING * len(classes))


def _stems(names: Iterable[str]) -> set[str]:
    return {re.sub(r"[\W_][A-Za-z]$|[\W\d_]", "", name).casefold() for name in names}


def _is_series(names: Iterable[str]) -> bool:
    """Whether they differ only by a number, or by a letter as `sample_a` and `sample_b` do."""
    return len(_stems(names)) == 1


def _are_numbered_classes(names: set[str], most: int) -> bool:
    """Whether they are `class1`, `class2` and so on, or at most this many numbers from 0 on."""
    are_counted = len(names) <= most and names == set(map(str, range(len(names))))
    return are_counted or _stems(names) <= {"class", "label", "grade"}
