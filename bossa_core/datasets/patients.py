"""Find the patient of each file: in DICOM headers, in names such as `subject07_left.png`, or in folders."""

import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from bossa_core.datasets.digests import digest_of_patient
from bossa_core.datasets.layouts.folders import VIEW
from bossa_core.datasets.layouts.split_names import part_named

# A class has "many" folders or numbers from this count on. Fewer are more often subtypes, sites or magnifications.
MANY = 5
# Beside or above the classes, a dozen folders are more often the pieces of a download.
_MANY_ELSEWHERE = 20
_WORDS = "patient|subject|participant|volunteer|person|case|subj|sub|pat|pid|pt|uid|id"
# A word may also begin at a capital, as in `leftPatient7`.
_NUMBERED = re.compile(
    rf"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z][a-z]))(?i:(?P<word>{_WORDS}|p|s)[ _.-]?(?:id|no|nr)?[ _.#=(-]?"
    r"(?P<number>(?:(?<=[ _.#=-])[a-z]{1,3})?\d+))"
)
# These words are as often followed by a running number or a page, so they need more evidence.
_WEAKEST_WORDS = {"id", "p", "s"}
_WEAK_WORDS = {"case", "sub", "pat", "pt", "uid", *_WEAKEST_WORDS}
# How public collections spell the patient in a file's name.
_COLLECTIONS = {
    name: re.compile(pattern)
    for name, pattern in {
        "TCGA's patient barcode": r"(TCGA-\w\w-\w{4})",
        "the OASIS subject": r"(OAS[12]_\d{4}|OAS[34]\d{4})",
        "the ADNI subject": r"(?<!\d)(\d{3}_S_\d{4})",
        "the LIDC patient": r"(LIDC-IDRI-\d{4})",
        "the BreakHis slide": r"SOB_[BM]_[A-Z]+[-_](\d\d-\d+)",
        "the patient before “idx5”": r"(\d+)_idx5_x\d+_y\d+",
        "the patient of the retinal scan": r"(?:CNV|DME|DRUSEN|NORMAL)-(\d+)-\d+\.\w+$",
        "the number before “left” or “right”": r"(?:^|/)(\d+)_(?:left|right)\.\w+$",
    }.items()
}
# Years, the pieces of a download, and a camera's folders such as `100CANON`.
_NO_PATIENT = re.compile(r"(19|20)\d\d|(?i:fold|batch|part|chunk|shard|split|set|images?)[\W_]*\d+|[1-9]\d\d[A-Z_]{5}")
_PLACEHOLDERS = {
    digest_of_patient(spelling)
    for word in ("anonymous", "anonymized", "anonymised", "anon", "unknown", "none", "null", "na", "n/a", "removed")
    for spelling in (word, word.upper(), word.title())
}


class Patients(NamedTuple):
    """The patients that were found in one way."""

    rule: str  # The way, in words that name no patient.
    keys: list[str]  # Per file, equal for one patient's files and empty where there is none.
    spellings: Sequence[str] = ()  # Per file, the part of its name that shows the patient.


def dicom_patients(patients: Sequence[str], studies: Sequence[str]) -> Patients | None:
    """Each file's patient or, where that is empty, a placeholder or the same throughout, its study. All are digests."""
    real, varied = set(patients) - _PLACEHOLDERS - {""}, len(set(studies) - {""}) > 1
    if len(set(patients) - {""}) == 1 and all(
        patient for patient, study in zip(patients, studies, strict=True) if study
    ):
        real = set()
    keys = [
        patient if patient in real else study if varied or real else ""
        for patient, study in zip(patients, studies, strict=True)
    ]
    if not any(keys):
        return None
    if not real:
        return Patients("DICOM's study (the patient id is empty or constant)", keys)
    return Patients("DICOM's patient id" + ("" if set(keys) <= {"", *real} else " (or study, without one)"), keys)


def patients_in_paths(names: Sequence[str], labels: Sequence[str]) -> list[Patients]:
    """The patients that the files' names and folders show. Each way that is returned joins some files."""
    by_number = _by_collection(names) or _by_number(names, labels)
    # Where every path names its patient, further folders are visits or views, or else sites that hold many patients.
    by_folder = None if by_number and all(by_number.keys) else _by_folder(names, labels, by_number)
    return [found for found in (by_number, by_folder) if found and _joins(found.keys)]


def _by_collection(names: Sequence[str]) -> Patients | None:
    """By the public collection's spelling that most paths have, if any does."""
    sample = names[:: len(names) // 100 + 1]
    for name, pattern in _COLLECTIONS.items():
        if 2 * sum(bool(pattern.search(each)) for each in sample) > len(sample):
            keys = [match[1] if (match := pattern.search(each)) else "" for each in names]
            return Patients(f"{name} in each path", keys, keys)
    return None


def _by_number(names: Sequence[str], labels: Sequence[str]) -> Patients | None:
    """By the word that most paths have before a number, the strong words first."""
    by_word: dict[str, dict[int, re.Match[str]]] = defaultdict(dict)
    for file, (name, label) in enumerate(zip(names, labels, strict=True)):
        for match in _NUMBERED.finditer(name):
            word, rest = match["word"].lower(), name[match.end() :].removeprefix(")")
            # A class may itself be called `subject01`, and the class `person` may count its files as `person_1.jpg`.
            is_class = match[0].lower() in label.lower() or (word == label.lower() and rest.startswith("."))
            # After another number, as in `report7_p2`, a letter counts pages, positions or slices.
            is_page = len(word) == 1 and _follows_number(match)
            is_number = word not in _WEAK_WORDS or word == "uid" or match["number"].isdecimal()
            if is_number and not is_class and not is_page:
                by_word[word].setdefault(file, match)
    for word in sorted(by_word, key=lambda word: (word in _WEAK_WORDS, -len(by_word[word]))):
        matches = [by_word[word].get(file) for file in range(len(names))]
        keys = [re.sub(r"(?<!\d)0+(?=\d)", "", match["number"].lower()) if match else "" for match in matches]
        own = [f"{label}/{key}" if key else "" for label, key in zip(labels, keys, strict=True)]
        if word in _WEAK_WORDS:
            # The four tiles of `scene7_sub0` are no subjects, and a camera's counter repeats only now and then.
            is_weakest = word in _WEAKEST_WORDS or any(map(_follows_number, by_word[word].values()))
            repeats = len(set(own) - {""}) <= 0.9 * len(by_word[word]) if is_weakest else _joins(own)
            if not repeats or _per_class(keys, labels) < (MANY if is_weakest else 2):
                continue
        if len(set(keys) - {""}) > 1:
            spellings = [match[0] if match else "" for match in matches]
            return Patients(f"the number after “{word}” in each path", keys, spellings)
    return None


def _follows_number(match: re.Match[str]) -> bool:
    """Whether its own file's or folder's name has a digit before it."""
    return any(map(str.isdecimal, match.string[: match.start()].rpartition("/")[2]))


def _by_folder(names: Sequence[str], labels: Sequence[str], numbered: Patients | None) -> Patients | None:
    """By the topmost level of many folders below the classes, or failing that, elsewhere in the paths."""
    below, elsewhere = [], []
    for file, (name, label) in enumerate(zip(names, labels, strict=True)):
        folders = [] if numbered and numbered.keys[file] else name.split("/")[:-1]
        start = next((at for at, folder in enumerate(folders) if folder.casefold() == label.casefold()), len(folders))
        below.append(folders[start + 1 :])
        elsewhere.append(folders[:start])
    for paths, rule in ((below, "the folders below each class"), (elsewhere, "the folders in each path")):
        ignored = {each for each in {folder for path in paths for folder in path} if _is_no_patient(each)}
        for level in range(max(map(len, paths))):
            folders = [path[level] if level < len(path) else "" for path in paths]
            if 2 * len(ignored.intersection(folders)) > len(set(folders) - {""}):
                continue
            if _are_many(folders, labels) if paths is below else len(set(folders)) >= _MANY_ELSEWHERE:
                return Patients(
                    rule, _folder_keys(folders, labels), [re.sub(r"^[\W_]+|[\W_]+$", "", f) for f in folders]
                )
    return None


def _is_no_patient(folder: str) -> bool:
    return bool(part_named(folder) or VIEW.fullmatch(folder) or _NO_PATIENT.fullmatch(folder))


def _are_many(folders: Sequence[str], labels: Sequence[str]) -> bool:
    """Whether a typical class has many, or has a few whose names are numbered ids that together are many."""
    distinct, per_class = set(folders) - {""}, _per_class(folders, labels)
    are_ids = len(distinct) > MANY and all(re.search(r"\d", folder) for folder in distinct)
    return per_class >= MANY or (are_ids and per_class >= 3)


def _folder_keys(folders: list[str], labels: Sequence[str]) -> list[str]:
    """Equal names are one patient, also across classes, unless every class just counts its folders from 0 or 1."""
    of_class = _by_class(folders, labels).values()
    if all(folder.isdecimal() and int(folder) <= len(own) for own in of_class for folder in own):
        return [folder and f"{label}/{folder}" for folder, label in zip(folders, labels, strict=True)]
    return folders


def _by_class(keys: Sequence[str], labels: Sequence[str]) -> dict[str, set[str]]:
    found = defaultdict(set)
    for key, label in zip(keys, labels, strict=True):
        if key:
            found[label].add(key)
    return found


def _per_class(keys: Sequence[str], labels: Sequence[str]) -> int:
    """The median number of distinct keys in the classes that have any."""
    return statistics.median_high([len(own) for own in _by_class(keys, labels).values()] or [0])


def _joins(keys: Sequence[str]) -> bool:
    return any(count > 1 for count in Counter(filter(None, keys)).values())
