"""Every export gives back the stored scores, and every score in a sentence is in a row."""

import html
import io
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import bossa_core
from bossa_core.analysis.choices import validated_choices
from bossa_core.analysis.conclusions import findings
from bossa_core.analysis.filters import Filter
from bossa_core.analysis.percentages import percent
from bossa_core.cli import main
from bossa_core.export import tables
from bossa_core.export.html import html_report
from bossa_core.export.latex import latex_table
from bossa_core.plots import figures
from bossa_core.results import store
from tests.support.sample_files import encoded, picture, write_files, write_video


def read(frame):
    return pd.read_csv(io.BytesIO(tables.to_csv(frame)))


def quoted_scores(text):
    return set(re.findall(r"\d+\.\d(?=%)", text))


@pytest.fixture(scope="module")
def manifests(tmp_path_factory):
    """Images and videos of noise, in unequal classes and groups of two, so that many decisions are wrong."""
    folder = tmp_path_factory.mktemp("items")
    for kind in ("png", "avi"):
        lines = ["path,label,group"]
        for number in range(60):
            if kind == "png":
                write_files(folder, {f"{number}.png": encoded(picture(number))})
            else:
                write_video(folder / f"{number}.avi", [20] * (1 + number % 3), seed=number)
            lines.append(f"{number}.{kind},{'aabbc'[number // 2 % 5]},patient{number // 2}")
        (folder / f"{kind}.csv").write_text("\n".join(lines))
    return folder


@settings(max_examples=10)
@given(
    kind=st.sampled_from(["png", "avi"]),
    limit=st.none() | st.integers(36, 59),
    protocol=st.sampled_from(["cv:2", "cv:3", "holdout:0.5"]),
    repeats=st.integers(1, 2),
    is_grouped=st.booleans(),
    seed=st.integers(0, 9),
)
@example(kind="png", limit=40, protocol="cv:3", repeats=1, is_grouped=False, seed=0)
@example(kind="avi", limit=40, protocol="cv:3", repeats=2, is_grouped=True, seed=0)
def test_every_export_gives_back_the_stored_scores(
    manifests, tmp_path, capsys, kind, limit, protocol, repeats, is_grouped, seed
):
    options = f"--words 4 --level 1 --c 1 --protocol {protocol} --repeats {repeats} --seed {seed} --json".split()
    options += ["--limit", str(limit)] * bool(limit) + ["--group", "none"] * (not is_grouped)
    assert main(["run", str(manifests / f"{kind}.csv"), *options, "--predictions", str(tmp_path / "p.csv")]) == 0
    printed, predictions = json.loads(capsys.readouterr().out), pd.read_csv(tmp_path / "p.csv")
    results = store.results_of(store.load_sweep(printed["sweep"]))
    partition = store.load_partition(results[0].partition)
    folds, table = read(tables.folds_table(results)), read(tables.results_table(results)).set_index("Result")
    latex = re.findall(r"& ([\d.]+)[^&]* & ([\d.]+)[^&]* & \d+ &", latex_table(results, ""))
    for result, summary, in_latex in zip(results, printed["results"], latex, strict=True):
        for number, fold in enumerate(result.folds):
            own = predictions[(predictions["result"] == result.id) & (predictions["fold"] == number + 1)]
            assert sorted(own["path"]) == sorted({partition.names[image] for image in partition.folds[number].test})
            right, confusion = own["label"] == own["predicted"], np.array(summary["folds"][number]["confusion"])
            assert right.mean() == pytest.approx(fold.accuracy) == confusion.trace() / confusion.sum()
            assert right.groupby(own["label"]).mean().mean() == pytest.approx(fold.balanced_accuracy)
            precisions = np.array(list(summary["folds"][number]["average_precision"].values()), float)
            assert np.nanmean(precisions) == pytest.approx(fold.map)
        for metric, title in {"accuracy": "Accuracy", "balanced_accuracy": "Balanced accuracy", "map": "MAP"}.items():
            found = [folds[folds["result"] == result.id][metric].mean(), table[title][result.id], summary[metric]]
            assert found == pytest.approx([result.mean(metric)] * 3)
        assert in_latex == (percent(result.mean(printed["metric"]), ""), percent(result.mean("map"), ""))
    assert quoted_scores(printed["conclusion"]) <= {percent(printed["majority"], ""), *(lead for lead, _ in latex)}


def test_a_choices_row_holds_the_test_scores_of_what_each_fold_chose(results):
    choices = validated_choices(results)
    table, folds = read(tables.results_table(results, choices)), read(tables.folds_table(results))
    assert list(table["Pooling"][:3]) == ["BoW, validated choice", "BOSSA, validated choice", "BoW"]
    assert list(table["Result"].dropna()) == [result.id for result in results]
    ranked = folds.sort_values(["validation_accuracy", "validation_map"], ascending=False)
    for row, pooling in enumerate(("bow", "bossa")):
        chosen = ranked[ranked["pooling"] == pooling].drop_duplicates("fold")
        assert table["Accuracy"][row] == pytest.approx(chosen["accuracy"].mean())
        assert all(label in table["Chosen on validation data"][row] for label in chosen["label"])
    assert validated_choices(results[:2]) == []
    assert validated_choices(results, overall=True)[0].selection.candidates == 12


@given(kept=st.sets(st.integers(0, 11), min_size=1), third=st.sets(st.integers(0, 11), max_size=4))
@example(kept=set(range(12)), third=set())
def test_whichever_results_there_are_a_sentence_quotes_only_rows(results, kept, third):
    some = [
        each.model_copy(update={"config": each.config | {"pooling": "soft"}}) if number in third else each
        for number, each in enumerate(results)
        if number in kept
    ]
    for metric, title in {"accuracy": "Accuracy", "balanced_accuracy": "Balanced accuracy", "map": "MAP"}.items():
        choices, quoted = validated_choices(some, metric), quoted_scores(" ".join(findings(some, metric)))
        chart = figures.scores_figure(some, metric, choices=choices)
        assert quoted <= quoted_scores(" ".join(chart.layout.yaxis.ticktext))
        assert quoted <= {percent(score, "") for score in tables.results_table(some, choices)[title]}
        assert len({choice.label for choice in choices}) == len(choices)


def test_the_reports_sentences_quote_its_tables_rows(sweep):
    report = html.unescape(html_report(sweep))
    sentences = " ".join(re.findall(r'<p class="finding">(.*?)</p>', report))
    rows = " ".join(re.findall(r"<tr><td>\w+, validated choice.*", report))
    assert set() < quoted_scores(sentences) <= quoted_scores(rows)


def test_the_terminals_sentence_quotes_its_tables_rows(photographs, capsys):
    assert main(["run", str(photographs), "--level", "0,1", "--words", "4,6", "--c", "1"]) == 0
    output = capsys.readouterr().out
    rows = set(re.findall(r"validated choice +([\d.]+) ±", output))
    sentences = " ".join(line for line in output.splitlines() if line.endswith("."))
    assert set() < quoted_scores(sentences) == rows
    assert re.search(r"BOSSA, validated choice \(.*among 4 configurations\): BOSSA, level", output)


def test_filtered_exports_keep_the_parameter_and_state_the_filter(results):
    only = Filter({"level": [1], "bins": [5]}, ["pooling", "level", "words", "bins"])
    kept, stated = list(filter(only.passes, results)), "Wavelet level: 1; Bins (B): 5"
    table, folds = read(tables.results_table(kept, only=only)), read(tables.folds_table(kept, only))
    predictions, latex = read(tables.predictions_table(kept, only)), latex_table(kept, "Title", only=only)
    assert (list(table["Wavelet level"]), list(table["Bins (B)"].dropna())) == ([1] * 4, [5] * 2)
    assert (set(predictions["level"]), set(predictions["bins"].dropna())) == ({1}, {5})
    assert {*table["Filter"], *folds["filter"], *predictions["filter"]} == {stated}
    assert "BOSSA, level 1, M=8, B=5" in set(folds["label"])
    assert ("BOSSA, level 1, M=8, B=5 &" in latex, f"Filtered to {stated}." in latex) == (True, True)


def test_no_source_file_rounds_a_score_by_a_rule_of_its_own():
    root = Path(bossa_core.__file__).parents[1]
    sources = [*root.glob("bossa_core/**/*.py"), *root.glob("pages/**/*.py")]
    own_rule = re.compile(r":\+?\.1%\}|\{100 \*[^{}]*:\+?\.1f\}")
    assert [str(path.relative_to(root)) for path in sources if own_rule.search(path.read_text("utf-8"))] == []
