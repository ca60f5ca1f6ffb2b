"""Copies and patients cannot raise a score under default settings, and a given split that leaks says by how much."""

import cv2
import numpy as np
import pytest

import bossa_core
from benchmarks.copies import EDITS, jpeg
from bossa_core.export.bundles import export_bundle, import_bundle
from bossa_core.export.html import html_report
from bossa_core.results import store
from tests.support.sample_files import load, warning, write_files

QUICK = ("--words", 64, "--pooling", "bow", "--c", 100, "--step", 4, "--json")


def scene(random):
    """Stripes of a random direction and width over a random ground, so that each scene has a texture of its own."""
    rows, columns = np.mgrid[:72, :72]
    waves = sum(np.sin(across * columns + down * rows) for across, down in random.uniform(-0.8, 0.8, (2, 2)))
    ground = cv2.GaussianBlur(random.standard_normal((72, 72)), (0, 0), 3)
    return 120 + 20 * waves + 25 * ground / ground.std()


def saved(pixels):
    return jpeg(np.ascontiguousarray(pixels)).tobytes()


@pytest.mark.parametrize("kind", ["re-encoded", "resized", "squeezed", "mirrored", "turned", "brightened", "noisy"])
def test_random_labels_score_at_chance_with_copies(tmp_path, command, kind):
    random, files = np.random.default_rng(0), {}
    for number in range(60):
        pixels, label = scene(random), "xy"[number % 2]
        files |= {
            f"{label}/{number}.jpg": saved(pixels),
            f"{label}/{number + 100}.jpg": saved(EDITS[kind](pixels, random)),
        }
    write_files(tmp_path, files)
    assert len(command("inspect", tmp_path, "--json")[1]["copies"]) == 60
    assert command("run", tmp_path, *QUICK)[1]["results"][0]["accuracy"] < 0.65
    if kind == "noisy":
        assert command("inspect", tmp_path, "--no-near-copies", "--json")[1]["copies"] == []
        assert command("run", tmp_path, "--no-near-copies", *QUICK)[1]["results"][0]["accuracy"] > 0.75


def test_random_labels_score_at_chance_with_crops_that_only_their_names_give_away(tmp_path, command):
    random, files = np.random.default_rng(0), {}
    for number in range(40):
        pixels = scene(random)
        for top, left in [(0, 0), (0, 24), (24, 0), (24, 24)]:
            name = f"{'xy'[number % 2]}/{number}_jpg.rf.{random.bytes(16).hex()}.jpg"
            files[name] = saved(pixels[top : top + 48, left : left + 48])
    write_files(tmp_path, files)
    kept, mixed = (command("run", tmp_path, *QUICK, *more)[1] for more in ((), ("--no-near-copies",)))
    assert kept["results"][0]["accuracy"] < 0.65 < 0.8 < mixed["results"][0]["accuracy"]


def visits(root, part_of=lambda patient, visit: "", patients=40):
    """Each patient's images are different views of one scene, and the labels say nothing."""
    random, files = np.random.default_rng(1), {}
    for patient in range(patients):
        pixels = scene(random)
        for visit, (top, left) in enumerate([(0, 0), (0, 24), (24, 0), (24, 24)]):
            name = f"{part_of(patient, visit)}{'xy'[patient % 2]}/Q{patient}Z/{visit}.jpg"
            files[name] = saved(pixels[top : top + 48, left : left + 48])
    return write_files(root, files)


def test_random_labels_score_at_chance_in_patients_folders(tmp_path, command):
    kept, mixed = (command("run", visits(tmp_path), *QUICK, *more)[1] for more in ((), ("--group", "none")))
    assert kept["results"][0]["accuracy"] < 0.65 < 0.8 < mixed["results"][0]["accuracy"]
    assert kept["results"][0]["leak_free"] is None
    assert kept["results"][0]["grouping"] == {
        "rule": "the folders below each class and by near copies",
        "groups": 40,
        "on_both_sides": 0,
    }
    assert "mixes patients" in mixed["undermined_by"][0]
    assert "independent" not in str(mixed)


def test_a_leaking_split_gives_its_clean_score_and_a_protocol_that_works(tmp_path, command):
    visits(tmp_path, lambda patient, visit: "test/" if patient >= 30 or (patient < 20 and visit == 0) else "train/")
    found = command("run", tmp_path, *QUICK)[1]
    result, sweep = found["results"][0], store.load_sweep(found["sweep"])
    partition = store.load_partition(result["study"])
    tested = partition.test_rows[1]
    clean = [int(partition.names[image].split("/")[2][1:-1]) >= 30 for image in tested]
    right = store.load_scores(result["id"]).argmax(axis=1) == partition.labels[tested]
    assert (result["leak_free"]["items"], result["grouping"]["on_both_sides"]) == (40, 20)
    assert result["leak_free"]["accuracy"] == pytest.approx(right[clean].mean())
    assert result["leak_free"]["accuracy"] < result["accuracy"]
    assert "on the 40 of 60 test items" in found["conclusion"]
    assert "protocol cv:4" in found["conclusion"]
    assert "independent" not in str(found)
    report = html_report(sweep)
    assert "on the 40 of 60 test items" in report
    assert "40 groups, 20 on both sides" in report
    assert "Q0Z" not in report
    shared = export_bundle(sweep)
    store.delete_sweep(sweep.id)
    import_bundle(shared)
    imported = store.load_partition(result["study"])
    assert (imported.grouping, "Q0Z" in repr(imported)) == (partition.grouping, False)
    with pytest.warns(UserWarning, match="Patients or cases"):
        frame = bossa_core.compare(tmp_path, words=8, pooling="bow", c=1, protocol="cv:4")
    assert frame["leak_free"][0] is None


def test_a_split_with_no_clean_item_offers_as_many_folds_as_there_are_groups(tmp_path, command):
    visits(tmp_path, lambda patient, visit: "test/" if visit == 0 else "train/", patients=6)
    found = command("run", tmp_path, *QUICK)[1]
    assert (found["results"][0]["leak_free"]["items"], found["results"][0]["leak_free"]["accuracy"]) == (0, None)
    assert "no leak-free score. Cross-validation, with the protocol cv:3" in found["conclusion"]
    assert command("run", tmp_path, *QUICK, "--protocol", "cv:3")[0] == 0


def test_too_few_guessed_groups_are_refused_with_a_way_on(tmp_path, command):
    status, _, errors = command("run", visits(tmp_path, patients=6), *QUICK)
    assert status
    assert "Use cv:3" in errors
    assert "--group none" in errors
    assert command("run", tmp_path, *QUICK, "--group", "none")[0] == 0


def test_a_class_of_one_look_is_not_swallowed_and_is_pointed_out(tmp_path):
    random = np.random.default_rng(2)
    look = scene(random)
    files = {f"x/{n}.jpg": saved(look + random.normal(0, 3, look.shape)) for n in range(12)}
    dataset = load(write_files(tmp_path, files | {f"y/{n}.jpg": saved(scene(random)) for n in range(12)}))
    assert len(set(dataset.groups)) == 24
    assert "copies: x." in warning(dataset, "look the same")


def test_the_search_for_copies_is_cached(tmp_path, monkeypatch):
    first = load(visits(tmp_path, patients=4))
    monkeypatch.delattr("bossa_core.datasets.copies.search.copy_groups")
    monkeypatch.delattr("bossa_core.datasets.copies.search.fingerprints_of")
    assert load(tmp_path).copy_groups == first.copy_groups
