"""The figures hold the results' own numbers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bossa_core.reports import figures, sweep_figures
from bossa_core.reports.conclusions import cautions
from bossa_core.reports.drawing import class_labels
from bossa_core.reports.effects import cells, effect, points_of
from bossa_core.reports.latex import latex_table
from bossa_core.reports.measures import pareto_front
from bossa_core.reports.palette import colour_of
from bossa_core.reports.parallel import parallel_figure
from bossa_core.reports.tables import results_table


def changed(result, **settings):
    return result.model_copy(update={"config": result.config | settings})


def test_every_fold_is_drawn_with_the_mean_and_its_spread(results):
    bow_folds, bow, _, bossa = figures.scores_figure(results[:2], "map").data
    scores = [fold.map for fold in results[0].folds]
    assert list(bow_folds.x) == scores
    assert (bow.x[0], bow.error_x.array[0]) == pytest.approx((np.mean(scores), np.std(scores, ddof=1)))
    assert (bow.marker.color, bossa.marker.color) == (colour_of("bow"), colour_of("bossa"))


def test_stages_stack_up_to_the_whole_time_and_artefacts_are_all_there(results):
    stacked = np.sum([trace.x for trace in figures.time_figure(results).data], axis=0)
    assert stacked == pytest.approx([sum(result.seconds.values()) for result in results])
    assert sorted(trace.x[0] for trace in figures.storage_figure(results).data) == sorted(results[0].bytes.values())


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), max_size=20))
def test_the_pareto_front_is_what_nothing_dominates(points):
    literal = [i for i, p in enumerate(points) if not any(q != p and q[0] <= p[0] and q[1] >= p[1] for q in points)]
    assert sorted(pareto_front([cost for cost, _ in points], [score for _, score in points])) == literal


def test_times_from_two_machines_never_share_an_axis_or_a_front(results):
    worst = min(results, key=lambda result: result.mean("accuracy"))
    slow = {"machine": worst.machine.model_copy(update={"cores": 99}), "seconds": dict.fromkeys(worst.seconds, 50.0)}
    mixed = [result for result in results if result is not worst] + [worst.model_copy(update=slow)]
    for figure in (figures.time_figure(mixed), figures.cost_figure(mixed, "accuracy", "time")):
        assert {(trace.xaxis, max(trace.x) >= 50) for trace in figure.data} == {("x", False), ("x2", True)}
    assert mixed[-1] in figures.front_of(mixed, "accuracy", "time")
    assert {trace.xaxis for trace in figures.cost_figure(mixed, "accuracy", "storage").data} == {"x"}
    assert any("2 different machines" in caution for caution in cautions(mixed))
    assert list(results_table(mixed)["Machine"])[-2:] == ["Machine 1", "Machine 2"]
    assert "only within one machine" in latex_table(mixed, "")


def test_a_missing_result_does_not_tilt_an_effect(results):
    bow = {(r.config["level"], r.config["words"]): r for r in results if r.config["pooling"] == "bow"}
    del bow[1, 32]
    found = effect(points_of(list(bow.values()), "accuracy"), "level", ["level", "words"])
    assert found == {level: bow[level, 8].mean("accuracy") for level in (0, 1)}


def test_level_0_starts_every_wavelets_series(results):
    original, reduced = results[0], results[6]
    found = cells(points_of([original, reduced, changed(reduced, wavelet="resize")], "map"), "level", "wavelet")
    assert found.keys() == {(level, wavelet) for level in (0, 1) for wavelet in ("bior2.2", "resize")}
    assert found[0, "resize"] == [original.mean("map")]


def test_a_heat_maps_cell_is_the_mean_and_bow_has_a_column_of_its_own(results):
    figure = sweep_figures.heat_map_figure(results, "accuracy", "bins", "words")
    assert figure.layout.xaxis.ticktext == ("n/a", "3", "5")
    own = [each.mean("accuracy") for each in results if (each.config["bins"], each.config["words"]) == (5, 32)]
    assert figure.data[0].z[1][2] == pytest.approx(np.mean(own))


def test_parallel_lines_join_each_results_settings_to_its_score(results):
    lines = np.concatenate([trace.y.reshape(-1, 6)[::-1] for trace in parallel_figure(results, "map").data])
    ranked = sorted(results, key=lambda result: result.mean("map"))
    scores = np.array([result.mean("map") for result in ranked])
    assert lines[:, :2].round().tolist() == [[r.config["pooling"] == "bossa", r.config["level"]] for r in ranked]
    assert lines[:, 4] == pytest.approx((scores - scores[0]) / np.ptp(scores), abs=1e-6)


def test_an_unknown_poolings_name_stays_text(results):
    mixed = [changed(results[0], pooling="<b>x</b>"), *results[1:]]
    for make in (figures.scores_figure, figures.cost_figure, sweep_figures.effects_figure, sweep_figures.length_figure):
        text = str(make(mixed, "accuracy").to_plotly_json())
        assert "&lt;b&gt;x" in text
        assert "<b>x" not in text


@pytest.mark.parametrize(("down", "row"), [("bins", 0), ("pooling", 0), ("words", 1)])
def test_a_heat_map_stars_only_the_cell_that_lacks_a_result(results, down, row):
    def starred(shown):
        texts = sweep_figures.heat_map_figure(shown, "accuracy", "level", down).data[0].text
        return [(x, y) for y, row in enumerate(texts) for x, text in enumerate(row) if text.endswith("*")]

    assert starred(results) == []
    assert starred(results[:3] + results[4:]) == [(0, row)]  # Without BoW at level 0 with 32 words.


def test_long_class_names_stay_apart():
    assert class_labels(["cat", "Staffordshire bull terrier puppy"]) == ["cat", "Staffordshire bull terr…"]
    assert class_labels([f"Radiograph of the left hand, grade {grade}" for grade in (1, 2)]) == [
        "Radiograph …and, grade 1",
        "Radiograph …and, grade 2",
    ]


def test_a_smaller_dataset_takes_no_place_on_the_pareto_front(results):
    best = max(results, key=lambda result: result.mean("accuracy"))
    small = changed(best, limit=30).model_copy(update={"study": "0" * 20, "seconds": dict.fromkeys(best.seconds, 0.0)})
    assert figures.front_of([small, *results], "accuracy", "time") == figures.front_of(results, "accuracy", "time")
    figure = figures.cost_figure([small, *results])
    assert min(min(trace.x) for trace in figure.data) > 0
    assert figure.layout.yaxis.title.text == "Accuracy, on the largest set"
