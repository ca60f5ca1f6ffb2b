"""The headings under which tables usually give the file, the class, the split and the group."""

import functools
import re
from collections.abc import Iterable

# In lower case and without punctuation. An earlier line wins over a later one.
_HEADINGS = {
    "path": (
        "path",
        "paths filepath filepaths imagepath imgpath videopath relativepath relpath fullpath pathname",
        "file files filename filenames fname image images img imagefile imagefilename imagename imgname",
        "video videofile photo picture",
        "name imageid",
        "imgid imageindex idcode",
        "id",
    ),
    "label": (
        "label",
        "labels class classes classname classlabel labelname category categoryname",
        "target diagnosis species classid labelid categoryid y",
        "breed dx diagnostic finding findinglabels",
        "choice",
    ),
    "split": ("split", "splits splitname datasplit set subset partition traintest", "usage phase dataset"),
    "group": (
        "group",
        "groups groupid groupname",
        "patient patientid",
        "subject subjectid participant participantid",
        "caseid videoid",
        "patientno patientnr patientnumber patid ptid subjectno subjectnumber caseno casenumber",
        "patientname",
        "pid",
        "lesionid",
        "studyinstanceuid slideid",
    ),
}
_RANKS = {
    role: {heading: rank for rank, line in enumerate(lines) for heading in line.split()}
    for role, lines in _HEADINGS.items()
}
UNKNOWN = 99
PATIENT = re.compile(r"(patient|subject|participant)[\W_]*(id|no\.?|nr|number|name)?", re.IGNORECASE)
LIKE_A_LABEL = re.compile(r"(?:^|[\W_])(labels?|class|category|diagnosis|choices)$", re.IGNORECASE)
LIKE_A_PREDICTION = re.compile(r"(?:^|[\W_])pred(icted|iction)?s?(?:$|[\W_])", re.IGNORECASE)
LIKE_A_SPLIT = re.compile(r"(?:^|[\W_])(k?fold|split|partition)s?(?:$|[\W\d_])", re.IGNORECASE)
LIKE_A_MASK = re.compile(r"mask|segment|annotation|thumbnail", re.IGNORECASE)


@functools.lru_cache(maxsize=4096)
def rank(role: str, heading: str) -> int:
    """How surely a heading stands for the role: 0 for the role's own name, up to `UNKNOWN`."""
    return _RANKS[role].get(re.sub(r"[\W_]", "", heading.casefold()), UNKNOWN)


def headed(role: str, columns: Iterable[str]) -> list[str]:
    """The columns whose headings most surely stand for the role."""
    ranks = {column: rank(role, column) for column in columns}
    best = min(ranks.values(), default=UNKNOWN)
    return [column for column, own in ranks.items() if own == best != UNKNOWN]
