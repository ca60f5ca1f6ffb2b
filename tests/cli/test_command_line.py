import csv
import os
import subprocess
import sys

import pytest

from bossa_core.experiments.spec import make_spec, parse_spec


def test_redirected_output_is_utf8_whatever_the_systems_code_page(photographs):
    (photographs / "rocket").rename(photographs / "猫")
    words = [sys.executable, "-m", "bossa_core", "inspect", photographs]
    output = subprocess.check_output(words, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "猫" in output.decode()


def test_run_prints_the_documented_json_and_predictions(command, photographs, tmp_path):
    grid = ["--words", 16, "--bins", "2,4", "--c", 10, "--predictions", tmp_path / "p.csv"]
    status, output, _ = command("run", photographs, *grid, "--json")
    assert status == 0
    assert [(r["config"]["pooling"], r["config"]["bins"], r["config"]["c"]) for r in output["results"]] == [
        ("bow", None, 10),
        ("bossa", 2, 10),
        ("bossa", 4, 10),
    ]
    result = output["results"][0]
    assert result["seconds"].keys() >= {"reduce", "describe", "vocabulary", "encode", "kernel", "train", "predict"}
    assert result["bytes"].keys() >= {"images", "descriptors", "signatures", "model"}
    assert [sum(map(sum, fold["confusion"])) for fold in result["folds"]] == [12] * 4
    with (tmp_path / "p.csv").open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row["result"] == result["id"]]
    assert len({row["path"] for row in rows}) == 48
    assert sum(row["label"] == row["predicted"] for row in rows) / 48 == pytest.approx(result["accuracy"])
    assert [(s["id"], s["done"], s["total"]) for s in command("list", "--json")[1]["sweeps"]] == [
        (output["sweep"], 3, 3)
    ]


def test_impossible_settings_name_a_value_that_works_and_stop_no_other(command, photographs):
    status, output, errors = command(
        "run", photographs, "--level", "0,2,3", "--step", 6, "--words", "16,99", "--pooling", "bow", "--json"
    )
    assert status == 1
    assert [(r["config"]["level"], r["config"]["words"]) for r in output["results"]] == [(0, 16), (0, 99), (2, 16)]
    assert "Use at most 36 words" in errors
    assert "10×10 pixels, too small for SIFT. Use level 2 or lower" in errors


def test_an_unfit_pair_is_explained_before_anything_runs(command, photographs):
    status, _, errors = command("run", photographs, "--pooling", "bow,vlad", "--kernel", "chi2", "--words", 8)
    assert status == 1
    assert errors.index("negative values") < errors.index("Sampling")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--level 6", "less than or equal to 5"),
        ("--wavelet haarr", "choose from bior2.2"),
        ("--c nan", "c cannot be 'nan'"),
        ("--sample 2.5", "whole count per word"),
        ("--protocol cv:1", "K from 2"),
        ("--protocol cv:13", "has 12 images, and cv:13 needs 13. Use cv:12"),
        ("--protocol given", "no splits of its own"),
        ("--preset nope", "Choose from"),
        ("--channel wordz=3", "Did you mean words"),
        ("--channel c=3", "belongs in the grid"),
        ("--inner-radius 3 --pooling bossa", "below the radius"),
        ("--classes rocket", "two classes"),
        ("--limit 5", "raise it"),
    ],
)
def test_bad_input_exits_with_two_and_names_the_cause(command, photographs, options, message):
    status, output, errors = command("run", photographs, *options.split())
    assert (status, output) == (2, "")
    assert message in errors


def test_options_override_a_file_whose_dataset_lies_beside_it(command, photographs):
    file = photographs.parent / "sweep.toml"
    text = 'dataset = "photographs"\nprotocol = "CV: 3"\n[grid]\nwords = [8, 16]\nc = 1\n'
    file.write_text(text, encoding="utf-8-sig", newline="\r\n")
    _, output, _ = command("run", "--spec", file, "--words", 12, "--pooling", "BoW", "--select", "--json")
    [result] = output["results"]
    assert (result["config"]["words"], result["config"]["c"], len(result["folds"])) == (12, 1, 3)
    assert output["selection"][0]["accuracy"] == result["accuracy"]


def test_an_empty_dataset_in_a_file_is_not_the_files_folder(command, photographs):
    (file := photographs / "sweep.toml").write_text('dataset = ""')
    assert command("run", "--spec", file, "--dry-run")[0] == 2


def test_a_spec_survives_toml():
    spec = make_spec({"name": 'a "b"', "level": "0,1", "c": ["auto", 0.1], "channels": [{}, {"descriptor": "colour"}]})
    assert parse_spec(spec.to_toml().encode(), "x") == spec
    assert len(spec.configs()) == 8


def test_a_report_and_a_bundle_travel(command, photographs, tmp_path, monkeypatch):
    sweep = command("run", photographs, "--words", 8, "--name", "mine", "--json")[1]["sweep"]
    assert (
        command("report", "mine", "-o", tmp_path / "r.html")[0]
        == command("export", sweep[:6], "-o", tmp_path / "b.zip")[0]
        == 0
    )
    assert "BOSSA" in (tmp_path / "r.html").read_text(encoding="utf-8")
    monkeypatch.setenv("BOSSA_HOME", str(tmp_path / "elsewhere"))
    assert "2 new results" in command("import", tmp_path / "b.zip")[1]
    assert "0 new results" in command("import", tmp_path / "b.zip")[1]
    assert command("import", tmp_path / "r.html")[0] == command("import", tmp_path / "none.zip")[0] == 2


def test_names_stay_text_in_the_terminal(command, photographs):
    (photographs / "rocket").rename(photographs / "[bold]x")
    assert "[bold]x" in command("inspect", photographs)[1]
    assert command("inspect", photographs, "--json")[1]["classes"]["[bold]x"] == 12


@pytest.mark.parametrize(
    ("words", "spared"),
    # The methods declare their own options, so the help of `run` has to import them.
    [(["--help"], {"numpy"}), (["run", "--help"], {"sklearn", "pandas", "plotly", "torch"})],
)
def test_help_imports_no_library_that_it_does_not_need(words, spared):
    script = "import sys, atexit; atexit.register(lambda: print(*sys.modules)); from bossa_core.cli import main; main()"
    imported = subprocess.check_output([sys.executable, "-c", script, *words], text=True).splitlines()[-1].split()
    assert "bossa_core.cli" in imported
    assert not spared.intersection(imported)
