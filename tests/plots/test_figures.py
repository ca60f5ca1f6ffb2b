"""The figures hold the results' own numbers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bossa_core.analysis.conclusions import cautions, conclusion
from bossa_core.analysis.effects import cells, effect, points_of, varied_parameters
from bossa_core.analysis.pareto import front_of, pareto_front
from bossa_core.analysis.percentages import percent, points
from bossa_core.experiments.spec import make_spec
from bossa_core.export.latex import latex_table
from bossa_core.export.tables import results_table
from bossa_core.plots import figures, sweep_figures
from bossa_core.plots.palette import colour_of
from bossa_core.plots.parallel import parallel_figure
from bossa_core.plots.style import class_labels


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
    assert mixed[-1] in front_of(mixed, "accuracy", "time")
    assert {trace.xaxis for trace in figures.cost_figure(mixed, "accuracy", "storage").data} == {"x"}
    assert any("2 different machines" in caution for caution in cautions(mixed))
    assert list(results_table(mixed)["Machine"])[-2:] == ["Machine 1", "Machine 2"]
    assert "only within one machine" in latex_table(mixed, "")


def grid_of(result, **grid):
    """A result for each configuration of a grid, with seeded scores."""
    rng = np.random.default_rng(0)
    return [
        result.model_copy(
            update={
                "id": f"{number:020x}",
                "config": config.record(),
                "folds": [fold.model_copy(update={"accuracy": rng.random()}) for fold in result.folds],
            }
        )
        for number, config in enumerate(make_spec({"grid": grid}).configs())
    ]


def where(results, **settings):
    return [each for each in results if settings.items() <= each.config.items()]


def without(results, **settings):
    return [each for each in results if not where([each], **settings)]


def table_mean(results, **settings):
    return results_table(where(results, **settings))["Accuracy"].mean()


def curves(results, title):
    """One panel of the effects figure, by pooling."""
    figure = sweep_figures.effects_figure(results, "accuracy")
    own = [t for t in figure.data if figure.layout[t.xaxis.replace("x", "xaxis")].title.text.startswith(f"{title}:")]
    return {trace.name: pytest.approx(list(trace.y)) for trace in own if trace.name}


def test_level_0_is_counted_once_and_under_no_wavelet(results):
    grid = grid_of(results[0], level=[0, 1, 2], wavelet=["bior2.2", "haar", "resize"], pooling=["bow", "bossa"])
    figure = sweep_figures.heat_map_figure(grid, "accuracy", "wavelet", "pooling")
    assert figure.layout.xaxis.ticktext == ("n/a", "bior2.2", "haar", "resize")
    means = [table_mean(grid, pooling="bow", wavelet=wavelet) for wavelet in (None, "bior2.2", "haar", "resize")]
    assert list(figure.data[0].text[0]) == [percent(mean) for mean in means]
    assert curves(grid, "Wavelet")["BoW"] == means[1:]
    assert curves(grid, "Pooling")["BoW"] == [table_mean(grid, pooling="bow")]
    assert curves(grid, "Wavelet level")["BoW"] == [table_mean(grid, pooling="bow", level=level) for level in (0, 1, 2)]
    assert "*" not in str(sweep_figures.heat_map_figure(grid, "accuracy", "level", "pooling").data[0].text)


def test_poolings_are_set_against_each_other_only_at_kernels_that_both_have_run(results):
    grid = grid_of(results[0], pooling=["bow", "vlad"], kernel=["chi2", "linear"], words=[8, 16])
    grid = without(grid, pooling="vlad", kernel="chi2")
    linear = where(grid, kernel="linear")
    assert curves(grid, "Pooling") == {
        "BoW": [table_mean(linear, pooling="bow")],
        "VLAD": [table_mean(linear, pooling="vlad")],
    }
    assert curves(grid, "Words (M)")["BoW"] == [table_mean(linear, pooling="bow", words=words) for words in (8, 16)]
    assert curves(grid, "Kernel")["BoW"] == [table_mean(grid, pooling="bow", kernel=k) for k in ("chi2", "linear")]
    assert "Pooling leaves out what lacks a counterpart: BoW, M=8, χ²" in sweep_figures.effects_note(grid, "accuracy")
    texts = sweep_figures.heat_map_figure(grid, "accuracy", "words", "pooling").data[0].text
    assert [[text.endswith("*") for text in row] for row in texts] == [[False, False], [True, True]]


def test_a_missing_result_does_not_tilt_an_effect(results):
    fewer = without(results, level=1, words=32, bins=5)
    assert curves(fewer, "Wavelet level")["BoW"] == [
        table_mean(results, pooling="bow", level=n, words=8) for n in (0, 1)
    ]
    even = without(results, level=1, words=32)
    assert curves(fewer, "Pooling") == {
        "BoW": [table_mean(even, pooling="bow")],
        "BOSSA": [table_mean(even, pooling="bossa")],
    }


def test_an_effect_with_no_settings_in_common_is_not_drawn(results):
    apart = where(results, pooling="bow", level=0, words=8) + where(results, pooling="bow", level=1, words=32)
    assert curves(apart, "Wavelet level") == {}
    assert "no settings in common" in sweep_figures.effects_figure(apart, "accuracy").layout.xaxis.title.text


@given(failed=st.sets(st.integers(0, 41), max_size=6))
def test_whatever_fails_the_points_of_an_effect_weigh_the_shared_settings_alike(results, failed):
    grid = grid_of(results[0], level=[0, 1, 2], wavelet=["haar", "db4", "resize"], words=[8, 16], bins=[3, 5])
    kept = [each for number, each in enumerate(grid) if number not in failed]
    names, scored = varied_parameters(kept), points_of(kept, "accuracy")
    for name in names:
        found = effect(scored, name, names)
        shared = [other for other in ("level", "words") if other != name]
        mixes = [
            {values: len(some) / len(own) for values, some in cells(own, *shared).items()}
            for own in found.cells.values()
        ]
        assert all(mix == pytest.approx(mixes[0]) for mix in mixes)
        assert failed or not found.left_out


def test_a_half_is_rounded_up_in_every_figure_and_export(results):
    halves = [
        r.model_copy(update={"folds": [f.model_copy(update={"accuracy": 0.5625}) for f in r.folds]}) for r in results
    ]
    makers = figures.scores_figure, figures.cost_figure, sweep_figures.effects_figure, sweep_figures.length_figure
    drawn = [make(halves, "accuracy") for make in (*makers, parallel_figure)]
    drawn.append(sweep_figures.heat_map_figure(halves, "accuracy", "level", "words"))
    for text in (*(figure.to_json() for figure in drawn), conclusion(halves[:1])):
        assert ("56.3%" in text, "56.2%" in text, ":.1%}" in text) == (True, False, False)
    assert latex_table(halves, "").count(r"& 56.3 $\pm$ 0.0") == len(halves)


def test_rounding_ignores_the_order_of_a_sum_and_the_sign():
    assert {percent(np.nextafter(0.5625, side)) for side in (0, 1)} == {"56.3%"}
    assert [percent(each) for each in (0.56249, 0.0015, 0, 1)] == ["56.2%", "0.2%", "0.0%", "100.0%"]
    assert [points(each) for each in (0.0125, -0.0125, -0.0001)] == ["+1.3", "−1.3", "+0.0"]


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
    mixed = [changed(each, pooling="<b>x</b>") if each.config["pooling"] == "bow" else each for each in results]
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
    small = changed(best, limit=30).model_copy(
        update={"partition": "0" * 20, "seconds": dict.fromkeys(best.seconds, 0.0)}
    )
    assert front_of([small, *results], "accuracy", "time") == front_of(results, "accuracy", "time")
    figure = figures.cost_figure([small, *results], "accuracy")
    assert min(min(trace.x) for trace in figure.data) > 0
    assert figure.layout.yaxis.title.text == "Accuracy, on the largest set"
