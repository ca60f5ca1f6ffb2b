"""A given split that puts each patient on both sides, and a quick plan on it."""

from bossa_core.experiments.plan import make_plan
from bossa_core.experiments.spec import make_spec

QUICK = {"pooling": "bow", "words": 8, "level": 0, "c": 10}
LEAK = "cuts across 16 groups"


def manifest(folder, patient=lambda number: number // 3, part=lambda number: "train" if number % 3 else "test"):
    """By default each patient has two training images and a test image."""
    rows = [
        f"{file.parent.name}/{file.name},{file.parent.name},{part(number)},secret{patient(number)}"
        for number, file in enumerate(sorted(folder.glob("*/*.png")))
    ]
    (folder / "list.csv").write_text("\n".join(["path,label,split,patient", *rows]))
    return folder / "list.csv"


def plan(source, group="auto", **fields):
    return make_plan(make_spec({"dataset": {"source": str(source), "group": group}} | QUICK | fields))
