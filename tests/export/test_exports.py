"""Tables, LaTeX, the command that reruns a sweep, and the HTML report."""

import csv
import dataclasses
import html
import io
import json
import re
import shlex

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bossa_core.analysis.percentages import percent
from bossa_core.cli import main
from bossa_core.experiments.plan import make_plan
from bossa_core.experiments.spec import make_spec, parse_spec
from bossa_core.export import tables
from bossa_core.export.html import html_report
from bossa_core.export.latex import latex_table
from bossa_core.export.rerun import rerun_command, shared_spec
from bossa_core.jobs.foreground import run_here
from bossa_core.results import store


def rows_of(frame):
    return list(csv.DictReader(io.StringIO(tables.to_csv(frame).decode(), newline="")))


def test_the_tables_hold_the_stored_scores(results):
    row, folds = tables.results_table(results).iloc[1], rows_of(tables.folds_table(results))
    assert (row["Pooling"], row["Bins (B)"], row["MAP"]) == ("BOSSA", 3, results[1].mean("map"))
    assert row["Retrieval MAP"] == results[1].mean("retrieval_map") != row["MAP"]
    assert [float(each["accuracy"]) for each in folds] == [fold.accuracy for r in results for fold in r.folds]
    assert (folds[0]["bins"], folds[4]["bins"], folds[4]["fold"]) == ("", "3", "1")


def test_predictions_give_back_each_folds_accuracy(results):
    frame = tables.predictions_table(results)
    assert list(frame)[:8] == ["result", "fold", "path", "label", "predicted", "score", "group", "p_<b>x</b>"]
    accuracy = (
        (frame["label"] == frame["predicted"]).groupby([frame["result"].astype(str), frame["fold"]], sort=False).mean()
    )
    assert list(accuracy) == pytest.approx([fold.accuracy for result in results for fold in result.folds])
    assert frame["score"][0] == store.load_scores(results[0].id)[0].max()
    assert {row["label"] for row in rows_of(frame)} == {"'=1+1", "<b>x</b>", "it's; $(x)"}
    assert b"private" in tables.to_csv(frame)
    assert b"private" not in tables.to_csv(tables.predictions_table(results, names=False))


@given(st.lists(st.text("=+-@\t\r\n ,\"'a1", min_size=1), min_size=1))
def test_no_text_becomes_a_formula_and_numbers_stay_numbers(texts):
    for text, row in zip(texts, rows_of(pd.DataFrame({"text": texts, "number": -1.5})), strict=True):
        assert not row["text"].lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r"))
        assert (row["text"] in (text, f"'{text}"), row["number"]) == (True, "-1.5")


def test_latex_escapes_names_and_splits_long_tables(results):
    text = latex_table(results * 4, r"\input{x} 5% & a_b λ")
    assert r"\caption{\textbackslash{}input\{x\} 5\% \& a\_b $\lambda$." in text
    assert rf"BoW, level 0, M=8 & {percent(results[0].mean('accuracy'), '')} $\pm$" in text
    assert (text.count(r"\begin{table}"), text.count(r"\\" + "\n"), text.isascii()) == (2, 48 + 2, True)


def test_latex_wraps_long_labels_and_puts_fewer_rows_on_a_page(results):
    other = {"wavelet": "db4", "kernel": "hellinger", "descriptor": "rootsift", "pyramid": 1}
    varied = [each.model_copy(update={"id": each.id[::-1], "config": each.config | other}) for each in results]
    text = latex_table(results + varied, "Long")
    assert r"{p{0.39\linewidth}rrrr}" in text
    assert text.count(r"\raggedright") == 24 and text.count(r"\begin{table}") > 1


def test_the_command_and_the_toml_rerun_the_same_sweep(sweep, capsys):
    spec, source = shared_spec(sweep), sweep.spec["dataset"]["source"]
    words = [source if word == "DATASET" else word for word in shlex.split(rerun_command(spec))]
    assert main([*words[1:], "--json"]) == 1  # Level 5 fails again.
    assert store.load_sweep(json.loads(capsys.readouterr().out)["sweep"]).work == sweep.work
    again = parse_spec(spec.to_toml().encode(), "sweep.toml")
    assert again == make_spec(sweep.spec | {"dataset": sweep.spec["dataset"] | {"source": "DATASET"}})


def test_the_command_carries_channels_and_the_protocol(capsys):
    channels = [{"descriptor": "sift"}, {"descriptor": "colour", "inner_radius": 0.5}]
    fields = {"protocol": "holdout:0.5", "seed": 3, "max_side": 64, "select": True, "channels": channels}
    sweep = run_here(make_plan(make_spec(fields | {"words": 4, "limit": 96, "dataset": {"group": "none"}})))
    assert main([*shlex.split(rerun_command(shared_spec(sweep)))[1:], "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["sweep"] == sweep.id


def test_what_options_cannot_say_is_left_to_the_file():
    assert rerun_command(make_spec({"dataset": {"classes": ["a,b", "c"]}})) == "bossa-lab run tiles --spec sweep.toml"
    assert rerun_command(make_spec({"dataset": {"classes": ["-a", "b"]}})) == "bossa-lab run tiles --classes=-a,b"


def own_part(report):
    """Without Plotly's script."""
    return re.sub(r"(?s)<script>.*?</script>", "", report, count=1)


def test_the_report_tells_everything_but_paths_and_names(sweep, results):
    report = own_part(html_report(sweep))
    for wanted in (
        "95% interval",
        "optimistic",
        "Level 5 is unavailable",
        results[0].id,
        results[0].machine.processor,
        "numpy",
    ):
        assert wanted in report
    assert sweep.name in html.unescape(report)
    assert rerun_command(shared_spec(sweep)) in html.unescape(report)
    for unwanted in ("secret", "private", "patient0", "patient1", "<b>x", "<img", "#00000"):
        assert unwanted not in report
    asked = own_part(html_report(sweep, names=True, images=True))
    assert ("private-gone.jpg" in asked, asked.count("<img"), "secret" in asked) == (True, 3, False)


def test_a_sweep_with_no_result_yet_has_a_report():
    assert "No configuration has finished yet" in html_report(make_plan(make_spec({})).save())


def test_a_videos_frames_make_one_prediction(results):
    partition = store.load_partition(results[0].partition)
    store.save_partition(dataclasses.replace(partition, items=partition.groups, is_video=True))
    frame, own = tables.predictions_table(results[:1]), partition.groups[partition.test_rows[1]]
    scores = store.load_scores(results[0].id)[own == own[0]]
    voted = partition.classes.index(frame["predicted"][0])
    assert len(frame) == 12
    assert (scores.argmax(axis=1) == voted).sum() == max((scores.argmax(axis=1) == k).sum() for k in range(3))
    assert frame["score"][0] == pytest.approx(scores[:, voted].mean(), abs=1e-6)
