"""The answers in docs/classroom.md are read from that page, and checked against the engine."""

import re
import textwrap
from pathlib import Path

import numpy as np
import pytest

from bossa_core.analysis.conclusions import conclusion
from bossa_core.analysis.decisions import decisions
from bossa_core.datasets.loader import load_dataset
from bossa_core.datasets.spec import DatasetSpec
from bossa_core.experiments.plan import make_plan
from bossa_core.experiments.spec import make_spec
from bossa_core.jobs.foreground import run_here
from bossa_core.models.trainer import train_model
from bossa_core.results import store
from bossa_core.teaching import walkthrough
from bossa_core.teaching.playground import SCENES, play

LESSON = (Path(__file__).parents[2] / "docs/classroom.md").read_text(encoding="utf-8")
ANSWERS = re.split(r"^\d+\. ", LESSON.partition("### Answers")[2], flags=re.MULTILINE)
SPREADS, _, DRAWS = SCENES


def answer(number):
    """The bold parts of an answer."""
    return [float(text) if text[0].isdigit() else text for text in re.findall(r"\*\*(.+?)\*\*", ANSWERS[number])]


def compare(**fields):
    return store.results_of(run_here(make_plan(make_spec(fields))))


def percent(results):
    return [100 * result.mean("accuracy") for result in results]


def test_from_pixels_to_a_signature():
    dataset = load_dataset(DatasetSpec())
    grey, sample = walkthrough.read_grey(dataset.images[0]), walkthrough.choose_sample(dataset)
    assert answer(1) == [len(walkthrough.describe_at(grey, level).centres) for level in range(3)]

    described = walkthrough.describe_sample([walkthrough.read_grey(image) for image in sample], 1)
    vocabulary = walkthrough.learn_vocabulary(described, [image.label for image in sample], 32)
    signatures = walkthrough.pool([vocabulary.code(walkthrough.describe_at(grey, 1))], vocabulary.codebook, 6, 2.0)
    *lengths, first, second = answer(2)
    assert lengths == [signatures.bow.size, signatures.bossa.size]
    assert (signatures.counts[0] @ signatures.histograms[0])[[int(first) - 1, int(second) - 1]].sum() > 0.9


def test_the_playground():
    start, one_bin = play(SPREADS, 3, 4, 2.0), play(SPREADS, 3, 1, 2.0)
    assert answer(3) == pytest.approx([start.bow_distance, start.bossa_distance, one_bin.bossa_distance], abs=0.005)
    narrow = play(SPREADS, 3, 4, 1.0)
    assert answer(4) == [narrow.outside] == [len(narrow.points[1])]
    assert not narrow.signatures.histograms[1].any()
    assert answer(5) == pytest.approx([play(DRAWS, 3, bins, 2.0).bossa_distance for bins in (2, 10)], abs=0.005)


def test_comparing_mistakes_and_searching():
    results = compare(level=[0, 1, 2])
    assert answer(6) == pytest.approx(percent(results[:2] + results[4:]), abs=2.5)
    assert "cannot tell" in conclusion(results)

    bow_1, bow_10, _, bossa_10 = percent(compare(c=[1, 10]))
    assert answer(7) == pytest.approx([bossa_10 - bow_1, bossa_10 - bow_10], abs=2)
    assert bow_10 > bow_1

    partition = store.load_partition(results[0].partition)
    original, reduced = (decisions(partition, store.predictions_of(results[index])) for index in (1, 5))
    *hardest, taken_for = answer(8)
    assert set(hardest) == {partition.classes[label] for label in np.argsort(original.class_accuracies())[:2]}
    grass = partition.classes.index("grass")
    assert (
        partition.classes[np.bincount(reduced.predicted[(reduced.truth == grass) & ~reduced.right]).argmax()]
        == taken_for
    )

    image = load_dataset(DatasetSpec()).images[40]
    nearest = train_model(make_spec({})).ask(image.path.read_bytes()).matches[0]
    assert nearest.path == image.name
    assert answer(9) == pytest.approx([nearest.distance], abs=0.005)


def test_leakage():
    assert answer(10) == pytest.approx(percent(compare(dataset={"group": "none"})), abs=2.5)


@pytest.mark.filterwarnings("ignore")
def test_near_copies(capsys):
    exec(textwrap.dedent(re.search(r"```python\n(.*?) *```", LESSON, re.DOTALL)[1]), {})
    assert answer(11) == pytest.approx([100 * float(line) for line in capsys.readouterr().out.split()], abs=2.5)
