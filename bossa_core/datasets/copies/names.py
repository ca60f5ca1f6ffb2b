"""Copies that their names give away: augmented exports, and a file manager's duplicates."""

import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

from bossa_core.datasets.layouts.split_names import part_named

_EDIT = (
    r"(?P<edit>aug(?:ment(?:ed|ation)?)?|(?:[hv]|horizontal_?|vertical_?)?flip(?:ped)?(?:_?(?:lr|ud|tb|[hvxy]|"
    r"horizontal|vertical))?|mirror(?:ed)?|rot(?:ated?|ation)?|(?:new)?\d+deg(?:flip\w\w)?|nois[ey]|blur(?:red)?|"
    r"bright(?:ness|er|ened)?|darker|contrast|gamma|jitter(?:ed)?|zoom(?:ed)?|shear(?:ed)?|shift(?:ed)?|translated?|"
    r"crop(?:ped)?|resized?|(?:re)?scaled|copy|kopie|copie|copia|orig(?:inal)?)"
)
# Each gives the name of the picture that a file was made from. They are applied until none fits.
_MARKS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?P<source>.+?)(?:[_-](?:jpe?g|png|bmp|tiff?|webp))?\.rf\.[0-9a-z]{8,}",  # Roboflow
        r".*?_original_(?P<source>.+?)(?:\.[a-z]{3,4})?_[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}",  # Augmentor
        rf"(?P<source>.*[^ _.-])[ _.-]{{1,3}}\(?{_EDIT}(?:[ _-]{{0,2}}\(?\d+(?:\.\d+)?(?:deg)?)?\)?",
        rf"{_EDIT}(?: of |\d*[_-](?:\d+[_-](?=[a-z]))?)(?P<source>.+)",
    )
]
_KERAS = re.compile(r"(?P<prefix>.*)_(?P<index>0|[1-9]\d{0,5})_(?P<random>[1-9]\d{0,6})")
_REPEAT = re.compile(r"(?P<source>.+?) ?\((?P<count>\d+)\)")
_MOST_REPEATS = 4
_DEFAULT_NAME = re.compile(r"images?|img|download|unnamed|untitled|photo|picture|index", re.IGNORECASE)
_EDIT_FOLDER = re.compile(rf"{_EDIT}s?\d*|output", re.IGNORECASE)


def named_copies(names: Sequence[str], labels: Sequence[str]) -> list[list[int]]:
    """The positions of each set of files whose names say that they were made from one picture of one class."""
    folders, stems = [], []
    for name in names:
        folder, _, last = name.rpartition("/")
        folders.append(folder)
        stems.append(last.rpartition(".")[0] or last)
    places = {folder: _place(folder) for folder in set(folders)}
    sources = _keras_sources(stems) | _repeat_sources(stems, folders, labels)
    families: dict[tuple[str, tuple[str, ...], str], list[int]] = defaultdict(list)
    marked = set()
    for file, (stem, label) in enumerate(zip(stems, labels, strict=True)):
        if (source := _unmarked(sources.get(file, stem), label)) != stem:
            marked.add(file)
        families[label, places[folders[file]], source].append(file)
    found = []
    for family in families.values():
        # Where `train` and `test` each have a `1.jpg`, these are two pictures, and each keeps the copies beside it.
        is_ambiguous = len({folders[file] for file in family if file not in marked}) > 1
        by_folder = defaultdict(list)
        for file in family:
            by_folder[folders[file] if is_ambiguous else ""].append(file)
        found += [files for files in by_folder.values() if len(files) > 1 and marked.intersection(files)]
    # What most of a class shares, as in `img_crop_1` to `img_crop_500`, is a running number's prefix.
    sizes = Counter(labels)
    return [files for files in found if 2 * len(files) <= sizes[labels[files[0]]] or len(files) <= _MOST_REPEATS]


def _place(folder: str) -> tuple[str, ...]:
    """The folders without those that part a picture from its copies, such as `train` and `augmented`."""
    return tuple(each for each in folder.split("/") if each and not (part_named(each) or _EDIT_FOLDER.fullmatch(each)))


def _unmarked(stem: str, label: str) -> str:
    """The name without its marks. A word of the class's name, as in `black_rot_12`, is no mark."""
    for mark in _MARKS:
        if match := mark.fullmatch(stem):
            edit = match.groupdict().get("edit")
            if not edit or edit.lower() not in re.split(r"[\W_]+", label.lower()):
                return _unmarked(match["source"], label)
    return stem


def _keras_sources(stems: Sequence[str]) -> dict[int, str]:
    """The sources of Keras's `PREFIX_INDEX_RANDOM`, which counts only if the last numbers do look random."""
    matches = {file: match for file, stem in enumerate(stems) if (match := _KERAS.fullmatch(stem))}
    numbers = sorted({int(match["random"]) for match in matches.values()})
    if len(numbers) < _MOST_REPEATS or len(numbers) < 0.6 * min(len(matches), 10_000):
        return {}
    if statistics.median(numbers) < 1000:
        return {}
    is_sparse = statistics.median(high - low for low, high in pairwise(numbers)) > 2
    indices = defaultdict(set)
    for match in matches.values():
        indices[match["prefix"]].add(match["index"])
    sources = {}
    for file, match in matches.items():
        is_bare = not match["prefix"] or bool(_EDIT_FOLDER.fullmatch(match["prefix"]))
        if indices[match["prefix"]] == {"0"}:  # Pictures that are given one at a time differ by prefix.
            if is_sparse and not is_bare:
                sources[file] = match["prefix"]
        # A few indices, as in `cam_2_8323`, count cameras or sites.
        elif is_bare or (is_sparse and len(indices[match["prefix"]]) > _MOST_REPEATS):
            sources[file] = f"{match['prefix']}#{match['index']}"
    return sources


def _repeat_sources(stems: Sequence[str], folders: Sequence[str], labels: Sequence[str]) -> dict[int, str]:
    """The sources of names such as `a (1)`. Renaming or downloading many files numbers them in the same way."""
    present = set(zip(folders, stems, strict=True))
    repeats: dict[tuple[str, str], dict[int, int]] = defaultdict(dict)
    for file, stem in enumerate(stems):
        if (match := _REPEAT.fullmatch(stem)) and match["source"].casefold() != labels[file].casefold():
            repeats[folders[file], match["source"]][file] = int(match["count"])
    return {
        file: source
        for (folder, source), counts in repeats.items()
        if (folder, source) in present and max(counts.values()) <= _MOST_REPEATS and not _DEFAULT_NAME.fullmatch(source)
        for file in counts
    }
