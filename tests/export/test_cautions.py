"""A caution's fact goes wherever the scores go, is true of what was run, and names files only on request."""

import json
import shutil

import pytest

import bossa_core
from bossa_core.cli import main
from bossa_core.export.bundles import export_bundle, import_bundle
from bossa_core.export.html import html_report
from bossa_core.export.latex import latex_table
from bossa_core.jobs.foreground import run_here
from bossa_core.results import store
from bossa_core.storage.files import array_to_json, json_to_array, pack_arrays, unpack_arrays
from tests.support.leaky_split import LEAK, QUICK, manifest, plan


def said(source, **fields):
    return " ".join(plan(source, **fields).warnings())


def report(sweep, **options):
    return html_report(sweep, **options).partition("<script>")[0]


def test_a_leak_stands_beside_the_conclusion_in_every_output(photographs, capsys):
    source = manifest(photographs)
    with pytest.warns(UserWarning, match=LEAK):
        attrs = bossa_core.compare(source, **QUICK).attrs
    assert LEAK in attrs["undermined_by"][0]
    assert attrs["cautions"][0] == attrs["undermined_by"][0]
    sweep = store.load_sweep(attrs["sweep"])
    assert LEAK in report(sweep).partition("<ul>")[0]
    assert LEAK in latex_table(store.results_of(sweep), "").partition(r"\caption")[2].partition("\n")[0]
    words = ["run", str(source), *(f"--{name}={value}" for name, value in QUICK.items())]
    main(words)
    assert f"{attrs['conclusion']}\nCaution: The given split {LEAK}" in capsys.readouterr().out
    main([*words, "--json"])
    printed = json.loads(capsys.readouterr().out)
    assert printed["undermined_by"] == attrs["undermined_by"] == printed["warnings"][:1]


def test_facts_survive_a_bundle_and_names_come_only_on_request(photographs, tmp_path, monkeypatch):
    shutil.copyfile(photographs / "coffee/00.png", photographs / "coffee/01.png")
    (photographs / "rocket/11.png").rename(photographs / "rocket/11-secret.png")
    (photographs / "rocket/11-secret.png").write_text("no image")
    sweep = run_here(plan(manifest(photographs)))
    bare, full = export_bundle(sweep), export_bundle(sweep, names=True)
    monkeypatch.setenv("BOSSA_HOME", str(tmp_path / "elsewhere"))
    text = report(import_bundle(bare).sweep, names=True)
    for fact in (LEAK, "Duplicates lie across the given split", "1 file with the same content", "Skipped a file"):
        assert fact in text
    assert ".png" not in text
    assert "secret" not in text
    imported = import_bundle(full).sweep
    assert ".png" not in report(imported)
    assert "rocket/11-secret.png" in report(imported, names=True)
    assert "flatters its scores: coffee/00.png = coffee/01.png" in report(imported, names=True)


def test_the_given_split_says_nothing_about_drawn_folds(photographs):
    shutil.copyfile(photographs / "coffee/00.png", photographs / "coffee/01.png")
    source = manifest(photographs, part=lambda number: "train" if number % 3 else "val")
    assert LEAK in said(source)
    assert "validation part is the test part" in said(source)
    assert "given split" not in said(source, protocol="cv:4")


def test_only_the_drawn_images_count(photographs):
    source = manifest(photographs, part=lambda number: "train" if number % 12 < 6 else "test", patient=lambda n: n % 47)
    assert "cuts across 1 group" in said(source)
    [partition] = plan(source, limit=8, seed=1).partitions.values()
    assert not {"astronaut/00.png", "rocket/11.png"} <= set(partition.names)
    assert not any(caution.undermines for caution in partition.cautions)


def test_a_patient_in_training_and_validation_does_not_undermine_the_test_score(photographs):
    source = manifest(photographs, lambda n: n // 2, lambda n: ("train", "val", "test", "test")[n % 4])
    [partition] = plan(source).partitions.values()
    assert [("validation scores" in each.fact, each.undermines) for each in partition.cautions] == [(True, False)]


def test_any_rule_that_parts_patients_is_a_leak_unless_the_folds_keep_them_whole(photographs):
    assert "mixes patients" in said(manifest(photographs), group=r"pattern:\d+", protocol="cv:4")
    assert said(manifest(photographs, patient=lambda number: number), group="none", protocol="cv:4") == ""
    assert said(manifest(photographs, part=lambda number: "train" if number % 6 < 3 else "test"), group="none") == ""


def test_unequal_classes_undermine_the_score_when_the_test_items_are_unequal(photographs):
    for file in sorted(photographs.glob("rocket/*"))[4:]:
        file.unlink()
    assert "astronaut has 12 test items and rocket has 4" in report(run_here(plan(photographs))).partition("<ul>")[0]
    source = manifest(photographs, lambda number: number, lambda number: "test" if number % 12 < 2 else "train")
    assert "though not among the test items" in report(run_here(plan(source))).partition("<ul>")[2]


def test_sweeps_that_share_a_partition_keep_their_own_notes_and_every_known_leak(photographs, tmp_path):
    copy = shutil.copytree(photographs, tmp_path / "copy")
    source = manifest(photographs)
    source.write_text(source.read_text() + "\ngone.png,rocket,train,secret0")
    first, second = (run_here(plan(each, group="none", protocol="cv:4")) for each in (source, copy))
    assert first.entries[0].partition == second.entries[0].partition
    first, second = (report(store.load_sweep(sweep.id), names=True) for sweep in (first, second))
    assert "gone.png" in first
    assert "Skipped" not in second
    assert "mixes patients" in first
    assert "mixes patients" in second


def test_a_note_goes_once_its_cause_is_mended(photographs):
    (photographs / "rocket/bad.png").write_text("no image")
    assert "Skipped a file" in report(run_here(plan(photographs)))
    (photographs / "rocket/bad.png").unlink()
    assert "Skipped" not in report(run_here(plan(photographs)))


def in_format_1(planned, sentences):
    """The plan's study, read back from the file that the first release would have written."""
    [partition] = planned.partitions.values()
    arrays = unpack_arrays(store.pack_partition(partition))
    header = {name: value for name, value in array_to_json(arrays["json"]).items() if name not in ("leaks", "notes")}
    old = json_to_array(header | {"format": 1, "warnings": sentences})
    return store.unpack_partition(pack_arrays(arrays | {"json": old}))


def test_an_old_partition_whose_warnings_were_stripped_still_shows_its_leak(photographs):
    [caution] = in_format_1(plan(manifest(photographs)), []).cautions
    assert LEAK in caution.fact
    assert caution.undermines


def test_old_warnings_are_parted_into_facts_and_names(photographs):
    old = [
        "The given split cuts across 16 groups, which flatters its scores. It is kept as given.",
        "Duplicates lie across the given split, which flatters its scores: secret.png = b.png.",
        "Duplicates: 1 file with the same content as another (secret.png = b.png). Identical files stay on one side.",
        "Splitting by image mixes patients: one patient's images can lie on both sides, which flatters scores.",
        "secret counts as one class, though it holds the folders a, b.",
        "Skipped secret.png: it is empty",
    ]
    cautions = in_format_1(plan(manifest(photographs), protocol="cv:4"), old).cautions
    assert [(each.fact.split()[0], each.undermines, "secret" in each.names) for each in cautions] == [
        ("Splitting", True, False),
        ("Duplicates:", False, True),
        ("There", False, True),
        ("Skipped", False, True),
    ]
    assert not any("secret" in each.fact for each in cautions)
