"""The paper kit: what it says, that pdfLaTeX compiles it, and that it replaces nothing of the user's."""

import io
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import bossa_core
from bossa_core.analysis.baselines import baseline_comparisons
from bossa_core.analysis.dataset_table import dataset_table
from bossa_core.analysis.percentages import percent
from bossa_core.analysis.ranks import ranking
from bossa_core.analysis.score_rows import score_rows
from bossa_core.datasets.builtin import catalogue
from bossa_core.encoding.registry import POOLINGS
from bossa_core.experiments.plan import make_plan
from bossa_core.experiments.spec import make_spec
from bossa_core.export.bundles import export_bundle, import_bundle
from bossa_core.export.kit import references
from bossa_core.export.kit.contents import kit_files, kit_zip
from bossa_core.export.kit.document import Document
from bossa_core.features.registry import DESCRIPTORS
from bossa_core.jobs.foreground import run_here
from bossa_core.plots.interval_figure import interval_figure
from bossa_core.plots.print_figures import redrawn
from bossa_core.results import store
from bossa_core.storage.kit_folder import write_kit_folder
from tests.support import leaky_split
from tests.support.clinic import QUICK
from tests.support.manual import write_plugin
from tests.support.three_datasets import run_on

FORMAT1 = Path(__file__).parents[1] / "formats" / "format1"


@pytest.fixture
def typeset(tmp_path_factory):
    """Compile a kit's files as its first line says, and return the PDF's text on one line."""
    if not all(map(shutil.which, ("pdflatex", "bibtex", "pdftotext"))):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("pdfLaTeX or poppler is not installed: see .ci/run")

    def typeset(files):
        write_kit_folder(folder := tmp_path_factory.mktemp("kit"), files)
        latex = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "main"]
        for words in (latex, ["bibtex", "main"], latex, latex):
            done = subprocess.run(words, cwd=folder, capture_output=True, text=True, errors="replace")
            assert done.returncode == 0, done.stdout[-2000:]
        assert not re.findall(r".*(?:undefined|Float too large|Missing character|Overfull .hbox .\d\d).*", done.stdout)
        return " ".join(subprocess.check_output(["pdftotext", "main.pdf", "-"], cwd=folder, text=True).split())

    return typeset


def swept(dataset, **fields):
    return run_here(make_plan(make_spec({"dataset": dataset} | QUICK | fields)))


def figures(files):
    names = {name.removesuffix(".pdf") for name in files if name.endswith(".pdf")}
    assert names == {name.removesuffix(".svg") for name in files if name.endswith(".svg")}
    return names


def test_a_kit_states_the_stored_settings_and_scores_and_no_file_name(sweep, results, typeset):
    files = kit_files(sweep)
    text, methods = typeset(files), files["methods.tex"].decode()
    for stated in (
        "96 images in 3 classes",
        "level 0 or 1",
        "8 or 32",
        "3 or 5",
        "fixed at 10",
        "18 configurations, 6 failed",
    ):
        assert stated in methods
    assert all(name in text for name in ("</script><b>x</b>", "=1+1: 32", "BOSSA: Extended BoW formalism"))
    cited = {"avila2011bossa", "sivic2003words", "lowe2004sift", "kourtiche2020wavelet", "cortes1995svm", "bossalab"}
    keys = set(re.findall(r"@\w+\{(\w+),", files["references.bib"].decode()))
    assert cited <= keys
    assert not keys & {"perronnin2010fisher", "holm1979multiple", "demsar2006ranks"}
    assert not re.search(rb"secret|private|patient\d|/tmp", b"".join(files.values()) + text.encode())

    table = pd.read_csv(io.BytesIO(files["scores.csv"])).set_index("Configuration")
    stored = {round(result.mean("accuracy"), 9) for result in results}
    assert set(table.loc[~table.index.str.contains("choice"), "Accuracy"].round(9)) <= stored
    for label, (score, low, high) in table.iterrows():
        assert low <= score <= high
        assert f"{label} & {percent(score, '')} & " in files["scores-table.tex"].decode()

    settings = pd.read_csv(io.BytesIO(files["settings.csv"]))
    assert settings[["words", "step"]].values.tolist() == [[r.config["words"], r.config["step"]] for r in results]

    assert figures(files) == {"scores", "cost", "roc", "reliability"}
    for name in figures(files):
        assert ElementTree.fromstring(files[f"{name}.svg"]).get("width") == "237.6pt"
        assert not re.search(rb"/Subtype /(Image|Type3)", files[f"{name}.pdf"])


def test_a_figure_has_the_scores_and_their_intervals(results):
    rows = score_rows(results, "accuracy", 3)
    [axes] = redrawn(interval_figure(rows, results, "accuracy")).axes
    dots = [line.get_xydata()[0].tolist() for line in axes.lines if line.get_marker() not in ("|", "None", "none")]
    assert dots == [[row.score, place] for place, row in enumerate(rows)]
    for whisker, row in zip(axes.collections, rows, strict=True):
        assert whisker.get_segments()[0][:, 0] == pytest.approx(row.interval)
        assert axes.get_xlim()[0] < row.interval[0]


def test_users_text_stays_text(typeset):
    document = Document()
    document.section(r"\input{/none} ^^5c")
    document.latex("cited", references.cite(*references.entries()))
    document.text("words", ["50% & #1 a--b\x00\x0cc\n\n", "Ærø Dvořák Жук 猫 β≥2 e\u0301 🙂"])
    document.table("rows", [{"[a]": "*b", r"\\": "}"}, {"[a]": "[1cm]", r"\\": "<x>|"}], "word " * 900)
    text = typeset(document.files(r"\end{document}"))
    for shown in (r"\input{/none}", r"\end{document}", "50% & #1 a--b c", "Ærø", "Zhuk Mao β≥2", "[1cm]", "<x>|"):
        assert shown.replace(" ", "") in text.replace(" ", "")


def test_clinical_measures_and_curves(clinic, typeset):
    asked = {"by": "site", "at_specificity": 0.9, "shots": "4,all", "corrupt": "none,noise:10", "pooling": "bow"}
    files = kit_files(swept(str(clinic), **asked))
    text = typeset(files)
    assert figures(files) >= {"roc", "learning-curve", "robustness-to-noise"}
    for stated in ("The positive class is ill", "90.0% specificity", "<b>south</b>", "nested draws of 4", "NPV"):
        assert stated in text
    assert "MRN" not in text
    assert b"for 90.0\\% specificity on validation data" in files["methods.tex"]


def test_subgroups_that_identify_people_are_numbered(clinic):
    files = kit_files(swept(str(clinic), by="patient", pooling="bow"))
    everything = b"".join(files.values())
    assert (b"subgroup 1" in everything, b"MRN0" in everything) == (True, False)


def test_a_leak_stands_beside_every_score(photographs):
    files = kit_files(run_here(leaky_split.plan(leaky_split.manifest(photographs))))
    for name in ("methods", "results-text", "scores-table", "measures-table", "results-table", "main"):
        assert leaky_split.LEAK in files[f"{name}.tex"].decode()
    assert b"secret" not in b"".join(files.values())


def test_an_outside_test_is_not_called_a_split(two_datasets):
    methods = kit_files(swept(str(two_datasets[0]), test=str(two_datasets[1]), pooling="bow"))["methods.tex"].decode()
    assert "to test on the second" in methods
    assert "32 training and 16 test images" in methods


def test_a_search_states_its_budget_and_its_choice():
    table = bossa_core.auto("tiles", budget=2, limit=120, protocol="cv:2")
    files = kit_files(store.find_sweep(table.attrs["sweep"]))
    assert "a search reached within 2 seconds" in files["methods.tex"].decode()
    assert pd.read_csv(io.BytesIO(files["scores.csv"]))["Accuracy"][0] == pytest.approx(
        table.attrs["chosen"]["accuracy"]
    )


def test_a_bundle_of_the_first_format(typeset):
    [bundle] = FORMAT1.glob("*.zip")
    text = typeset(kit_files(import_bundle(bundle)[0]))
    for stated in ("24 images in 3 classes", "2 channels were joined", "The grouping rule was not recorded"):
        assert stated in text


def test_an_imported_sweep_gives_the_same_kit(sweep, tmp_path, monkeypatch):
    (tmp_path / "bundle.zip").write_bytes(export_bundle(sweep))
    with zipfile.ZipFile(io.BytesIO(kit_zip(sweep))) as archive:
        at_home = {name: archive.read(name) for name in archive.namelist()}
    monkeypatch.setenv("BOSSA_HOME", str(tmp_path / "elsewhere"))
    written = bossa_core.paper_kit(import_bundle(tmp_path / "bundle.zip")[0].id, tmp_path / "kit")
    assert {path.name: path.read_bytes() for path in written} == at_home


def test_the_command_writes_a_kit_and_keeps_an_edited_file(command, sweep, tmp_path):
    assert command("report", sweep.id, "--kit", tmp_path / "kit", "-o", tmp_path / "report.html")[0] == 0
    assert (tmp_path / "report.html").exists()
    (methods := tmp_path / "kit" / "methods.tex").write_text("My words.")
    status, _, errors = command("report", sweep.id, "--kit", tmp_path / "kit")
    assert (status, "would replace methods.tex," in errors, methods.read_text()) == (2, True, "My words.")
    for words, said in {(): "Say what to write", ("--kit", tmp_path, "--names"): "no file names"}.items():
        status, _, errors = command("report", sweep.id, *words)
        assert (status, said in errors) == (2, True)


def test_a_new_kit_replaces_only_unedited_files_of_an_earlier_one(tmp_path):
    write_kit_folder(tmp_path, {"a.tex": b"1", "stale.tex": b"1", "edited.tex": b"1"})
    for name in ("edited.tex", "mine.tex"):
        (tmp_path / name).write_bytes(b"mine")
    write_kit_folder(tmp_path, {"a.tex": b"2"})
    kept = {"a.tex": b"2", "edited.tex": b"mine", "mine.tex": b"mine"}
    assert {path.name: path.read_bytes() for path in tmp_path.glob("*.tex")} == kept
    with pytest.raises(bossa_core.InputError, match=r"mine\.tex"):
        write_kit_folder(tmp_path, {"a.tex": b"3", "mine.tex": b"3"})
    (tmp_path / "kit.json").write_text("[1]")
    with pytest.raises(bossa_core.InputError, match=r"kit\.json"):
        write_kit_folder(tmp_path, {"b.tex": b"3"})
    with pytest.raises(bossa_core.InputError, match="not a folder"):
        write_kit_folder(tmp_path / "a.tex", {"b.tex": b"3"})
    assert {path.name: path.read_bytes() for path in tmp_path.glob("*.tex")} == kept


def test_published_methods_and_built_in_data_are_cited():
    assert {name for name in (*POOLINGS, *DESCRIPTORS) if not references.cite_method(name)} == {"mean", "colour"}
    assert all(references.cite_data(name, each["credit"]) for name, each in catalogue.records().items())
    assert "medmnist" in references.cite_data("breastmnist_64", "")
    tables = references.METHODS, references.CREDITS, references.DATASET_NAMES
    assert {key for table in tables for key in table.values()} <= references.entries().keys()


def test_only_a_kit_imports_matplotlib():
    modules = "bossa_core.api, bossa_core.cli.sweeps, bossa_core.export.html, pages.parts.results.share"
    script = f"import sys, {modules}; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], cwd=FORMAT1.parents[2]).returncode == 0


def test_a_plugin_and_a_file_of_features_are_named_but_not_cited(photographs, tmp_path):
    names = [f"{file.parent.name}/{file.name}" for file in photographs.glob("*/*")]
    np.savez(tmp_path / "my_own.npz", paths=names, features=np.random.default_rng(0).random((48, 20, 4)))
    words = ["run", photographs, "--plugin", write_plugin(tmp_path), "--pooling", "damped", "--alpha", "1,3"]
    words += ["--descriptor", f"file:{tmp_path / 'my_own.npz'}", "--words", "4", "--c", "1", "--protocol", "cv:2"]
    subprocess.run([sys.executable, "-m", "bossa_core", *words], check=True, capture_output=True)
    files = kit_files(store.list_sweeps()[0])  # This process never loads the plug-in.
    for stated in (r"(my\_own.npz, content hash", "damped (run with a plug-in)", "Alpha: 1 or 3", "damped.py (content"):
        assert stated in files["methods.tex"].decode()
    assert not re.search(rb"lowe2004|sivic2003|" + re.escape(bytes(tmp_path)), b"".join(files.values()))


def test_several_datasets_with_ranks_and_a_baseline(three_datasets, tmp_path, typeset):
    sweep = run_on([*three_datasets, tmp_path / "private" / "gone"], baseline="pooling=bow", select=True)
    files = kit_files(sweep)
    text, ranked = typeset(files), ranking(dataset_table(sweep))
    assert figures(files) >= {"critical-difference", "forest", "dataset1-scores", "dataset3-roc"}
    for stated in ("There are no results on gone", "Holm", "Statistical comparisons of classifiers", "Any pooling"):
        assert stated in text
    assert pd.read_csv(io.BytesIO(files["datasets.csv"])).iloc[:, -1].tolist() == pytest.approx(ranked.by_row())
    differences = [each.difference.value for each in baseline_comparisons(sweep)]
    assert pd.read_csv(io.BytesIO(files["baseline.csv"]))["Difference"].tolist() == pytest.approx(differences)
    assert (len(differences), b"private" in b"".join(files.values())) == (6, False)
