import re

import numpy as np
import pytest
from sklearn.metrics import precision_recall_curve

from bossa_core.analysis.decisions import decisions
from bossa_core.experiments.plan import make_plan
from bossa_core.experiments.spec import make_spec
from bossa_core.jobs.foreground import run_here
from bossa_core.results import store
from bossa_core.teaching import mistakes
from bossa_core.teaching.confusion import confusion_html
from tests.support.sample_files import write_video


def run(**fields):
    results = store.results_of(run_here(make_plan(make_spec({"words": 16, "c": 10, **fields}))))
    return store.load_partition(results[0].partition), results, [store.load_scores(result.id) for result in results]


def test_the_views_add_up_to_the_stored_scores():
    partition, (result, _), (scores, _) = run(level=1, repeats=2)
    decided = decisions(partition, store.predictions_of(result))
    confusion = decided.confusion()
    assert confusion.sum() == 2 * 384
    assert confusion.trace() / confusion.sum() == pytest.approx(result.mean("accuracy"))
    assert mistakes.class_average_precisions(partition, scores).mean() == pytest.approx(result.mean("map"))
    assert mistakes.precision_curve(partition, scores, None).mean() == pytest.approx(result.mean("map"), abs=0.002)

    truth, predicted = decided.commonest_mistake()
    rows = decided.in_cell(truth, predicted)
    assert len(rows) == confusion[truth, predicted] == confusion[~np.eye(12, dtype=bool)].max()
    assert {partition.names[image].split("/")[0] for image in decided.images[rows]} == {partition.classes[truth]}
    assert list(decided.score[rows]) == sorted(decided.score[rows], reverse=True)
    assert sorted(decided.images[decided.once_each(rows)]) == sorted(set(decided.images[rows]))


def test_a_curve_is_scikit_learns():
    partition, _, (scores, _) = run(level=2, protocol="holdout:0.5", repeats=1)
    precision, recall, _ = precision_recall_curve(partition.labels[partition.test_rows[1]] == 3, scores[:, 3])
    expected = [precision[recall >= wanted][-1] for wanted in mistakes.RECALLS]
    assert mistakes.precision_curve(partition, scores, 3) == pytest.approx(expected)


def test_disagreements_explain_the_whole_difference_in_accuracy():
    partition, (bow, bossa), _ = run(level=1)
    first, second = (decisions(partition, store.predictions_of(result)) for result in (bow, bossa))
    gained, lost = len(second.right_unlike(first)), len(first.right_unlike(second))
    assert gained and lost
    assert (gained - lost) / 384 == pytest.approx(bossa.mean("accuracy") - bow.mean("accuracy"))


def test_a_video_is_one_decision(tmp_path):
    for number in range(8):
        write_video(tmp_path / f"class{number % 2}/{number}.avi", [12, 12, 12], seed=number)
    partition, (result, _), (scores, _) = run(dataset=tmp_path, protocol="cv:2")
    decided = decisions(partition, store.predictions_of(result))
    assert (len(scores), len(decided.images)) == (24, 8)
    assert decided.right.mean() == pytest.approx(result.mean("accuracy"))


def test_a_cells_shade_is_its_share_of_the_true_class_whether_right_or_wrong():
    html = confusion_html(np.array([[360, 40], [1, 9]]), ["common", "rare"], (0, 1))
    common, common_missed, rare_missed, rare = map(float, re.findall(r"/ ([\d.]+)\)", html))
    assert common == rare > common_missed == rare_missed


def test_the_first_result_shown_is_the_bossa_that_validation_prefers():
    _, results, _ = run(level=1, words=[2, 32])
    assert [mistakes.natural_first(results).config[name] for name in ("pooling", "words")] == ["bossa", 32]
    assert mistakes.natural_first(results[:1]) == results[0]
