"""The audit finds edited copies and a misfiled image, and its manifest changes only what was decided."""

import json
import shutil

import cv2
import numpy as np
import pytest

import bossa_core
from bossa_core.audits.findings import Audit
from bossa_core.audits.manifests import Decisions, cleaned_manifest
from bossa_core.cli import main
from bossa_core.datasets import cached_files
from bossa_core.datasets.loader import load_dataset
from bossa_core.datasets.spec import DatasetSpec
from bossa_core.errors import InputError
from bossa_core.results import store
from tests.support.messy_dataset import COPIES, MISFILED, messy_dataset


def loaded(source):
    return load_dataset(DatasetSpec(source=str(source)))


def test_the_command_finds_the_faults_and_changes_only_what_it_is_told_to(tmp_path, capsys):
    folder, output = messy_dataset(tmp_path / "data"), tmp_path / "cleaned.csv"
    before = {path: path.read_bytes() for path in folder.rglob("*.png")}
    command = ["audit", str(folder), "-o", str(output), "--json"]
    assert main(command) == 0
    found = json.loads(capsys.readouterr().out)
    assert sorted(found["copies"]) == COPIES
    assert found["suspects"][0] | {"probability": 0} == {
        "path": MISFILED,
        "label": "green",
        "suggested": "=red",
        "probability": 0,
    }
    kept = loaded(output)
    assert {each.path: each.label for each in kept.images} == {path: path.parent.name for path in before}
    assert len(set(kept.groups)) == len(before) - 2 == len(set(loaded(folder).groups)) - 2

    assert main([*command, "--relabel", "1", "--drop-copies", "all"]) == 0
    assert "1 file relabelled and 2 dropped" in capsys.readouterr().err
    labels = {each.path: each.label for each in loaded(output).images}
    assert labels[folder / MISFILED] == "=red"
    assert set(before) - set(labels) == {folder / copy for _, copy in COPIES}
    assert before == {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    assert not store.list_sweeps()

    assert main([*command, "--drop", "99"]) == 2
    assert main([*command[:2], "--drop", "1"]) == 2
    assert main([*command[:3], str(folder / "cleaned.csv")]) == 2
    assert main(["audit", str(output), "-o", str(output)]) == 2
    output.write_bytes(edited := output.read_bytes().replace(b",green,", b",lime,"))
    assert main(command) == 2
    assert output.read_bytes() == edited


def test_a_manifest_keeps_several_splits_and_the_groups(tmp_path):
    folder, table = messy_dataset(tmp_path / "data"), tmp_path / "table.csv"
    rows = [f"{path},{path.parent.name},{n % 3},{n // 2}" for n, path in enumerate(sorted(folder.rglob("*.png")))]
    table.write_text("\n".join(["path,label,fold,group", *rows]))
    dataset = load_dataset(DatasetSpec(source=str(table), split="column:fold"))
    Audit(dataset, str(table), [], [], []).write_manifest(tmp_path / "out" / "cleaned.csv")
    again = loaded(tmp_path / "out" / "cleaned.csv")
    assert len(again.splits) == 3
    assert [each.path for each in again.images] == [each.path for each in dataset.images]
    assert (again.labels, again.splits, again.groups) == (dataset.labels, dataset.splits, dataset.groups)


def test_a_manifest_keeps_the_other_columns_of_the_table_except_for_a_visitor(tmp_path):
    files, table = sorted(messy_dataset(tmp_path / "data").rglob("*.png")), tmp_path / "table.csv"
    rows = [f"{path},{path.parent.name},{n % 2 - 1},{n}" for n, path in enumerate(files)]
    table.write_text("\n".join(["file,class,tilt,split_2", *rows]))
    audit = Audit(loaded(table), str(table), [], [], [])
    audit.write_manifest(tmp_path / "cleaned.csv")
    again = loaded(tmp_path / "cleaned.csv")
    assert [each.cells["tilt"] for each in again.images] == [str(n % 2 - 1) for n in range(len(files))]
    assert (again.labels, again.splits) == (audit.dataset.labels, ())
    assert cleaned_manifest(audit, Decisions(), private=True).startswith(b"path,label,group,audit_note\r\n")


def test_the_manifest_of_a_zip_outlives_the_cache(tmp_path):
    archive = shutil.make_archive(tmp_path / "data", "zip", messy_dataset(tmp_path / "data"))
    dataset = loaded(archive)
    audit = Audit(dataset, archive, [], [], [])
    audit.write_manifest(tmp_path / "cleaned.csv", drop=dataset.images[0].name)
    cached_files.clear_cache()
    assert loaded(tmp_path / "cleaned.csv").images == dataset.images[1:]
    with pytest.raises(InputError, match="not among the suspects"):
        audit.write_manifest(tmp_path / "other.csv", relabel=["nothing.png"])


def test_tiny_images_are_checked_and_a_class_too_small_is_named(tmp_path):
    random = np.random.default_rng(0)
    for label, count, grey in (("dark", 12, 60), ("light", 12, 180), ("rare", 1, 120)):
        (tmp_path / label).mkdir()
        for number in range(count):
            mean = 180 if (label, number) == ("dark", 0) else grey
            cv2.imwrite(str(tmp_path / label / f"{number}.png"), random.normal(mean, 15, (28, 28)).astype(np.uint8))
    found = bossa_core.audit(tmp_path)
    assert found.suspects[0][:3] == ("dark/0.png", "dark", "light")
    assert "not checked: rare" in found.cautions[0]
    assert "were not checked" in bossa_core.audit(tmp_path, classes=["dark"]).cautions[0]
