"""Bundles move results between machines: whole, once, and without anything private."""

import dataclasses
import io
import json
import zipfile

import numpy as np
import pytest

from bossa_core.analysis.conclusions import conclusion
from bossa_core.datasets.dataset import Caution
from bossa_core.errors import InputError
from bossa_core.experiments.plan import make_plan, plan_again
from bossa_core.experiments.spec import make_spec
from bossa_core.export import bundles
from bossa_core.export.bundles import export_bundle, import_bundle
from bossa_core.export.html import html_report
from bossa_core.export.privacy import WITHHELD, shared_partition
from bossa_core.results import store
from bossa_core.storage.files import pack_arrays


@pytest.fixture
def move(tmp_path, monkeypatch):
    """Switches to another machine's empty home."""

    def switch():
        monkeypatch.setenv("BOSSA_HOME", str(tmp_path))
        return tmp_path

    return switch


def members(bundle):
    with zipfile.ZipFile(io.BytesIO(bundle)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewritten(bundle, start, end, change):
    """With the last such member changed, or left out if `change` gives None."""
    files, buffer = members(bundle), io.BytesIO()
    name = [name for name in files if name.startswith(start) and name.endswith(end)][-1]
    with zipfile.ZipFile(buffer, "w") as archive:
        for each, content in (files | {name: change(files[name])}).items():
            if content is not None:
                archive.writestr(each, content)
    return buffer.getvalue()


def setting(*keys, to):
    def change(content):
        place = fields = json.loads(content)
        for key in keys[:-1]:
            place = place[key]
        place[keys[-1]] = to
        return json.dumps(fields)

    return change


def partition_with(**changes):
    def change(content):
        partition = store.unpack_partition(content)
        return store.pack_partition(
            dataclasses.replace(partition, **{name: make(partition) for name, make in changes.items()})
        )

    return change


def snapshot(home):
    return {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}


def readable(bundle):
    return "".join(
        str(vars(store.unpack_partition(content))) if name.startswith("studies") else content.decode("latin-1")
        for name, content in members(bundle).items()
    )


def test_a_bundle_opens_fully_elsewhere_and_a_second_import_adds_nothing(sweep, results, move):
    bundle, sentence, failures = export_bundle(sweep), conclusion(results), store.failures_of(sweep)
    scores, home = store.load_scores(results[3].id), move()
    imported, new = import_bundle(bundle)
    assert (new, imported.name, store.results_of(imported)) == (12, sweep.name, results)
    assert (conclusion(results), store.failures_of(imported)) == (sentence, failures)
    assert np.array_equal(store.load_scores(results[3].id), scores)
    assert "Signature length" in html_report(imported)
    before = snapshot(home)
    assert import_bundle(bundle) == (imported, 0)
    assert snapshot(home) == before
    assert members(export_bundle(imported)).keys() == members(bundle).keys()


def test_ones_own_copy_of_the_images_finds_the_imported_results_done(sweep, move):
    bundle = export_bundle(sweep)
    move()
    import_bundle(bundle)
    assert make_plan(make_spec(sweep.spec)).missing() == []


def test_importing_replaces_nothing_local_and_restores_what_is_missing(sweep, results, home):
    bundle, before = export_bundle(sweep.model_copy(update={"name": "Theirs"})), snapshot(home)
    store.path_of("results", results[0].id).unlink()
    assert import_bundle(bundle) == (sweep, 1)
    assert snapshot(home) == before


def test_names_and_images_travel_only_on_request_and_paths_never(sweep, move):
    # Its failures are to come at run time, where their reasons can name files.
    first, second, *_ = store.failures_of(sweep)
    entries = [entry.model_copy(update={"objection": None}) for entry in sweep.entries]
    store.save_sweep(sweep := sweep.model_copy(update={"entries": entries}))
    store.save_failure(first, f"Cannot read {sweep.spec['dataset']['source']}: it is gone.")
    store.save_failure(second, "private7.jpg has changed since the dataset was loaded.")
    bare, full = export_bundle(sweep), export_bundle(sweep, names=True, images=True)
    assert [word for word in ("secret", "private", "patient", "JFIF") if word in readable(bare)] == []
    assert [word for word in ("secret", "private7", "patient0", "JFIF") if word in readable(full)] == [
        "private7",
        "JFIF",
    ]
    move()
    imported = import_bundle(bare).sweep
    assert store.failures_of(imported)[first] == WITHHELD
    with pytest.raises(InputError, match="not on this computer"):
        export_bundle(imported, images=True)
    import_bundle(full)
    assert len(store.load_partition(sweep.entries[0].partition).names) == 96
    assert html_report(imported, images=True).count('src="data:image/jpeg') == 3


def test_a_manifests_absolute_names_are_cut_to_the_file(results):
    names = ["/data/a/1.png", "C:/scans/2.png", "a/3.png"]
    partition = dataclasses.replace(
        store.load_partition(results[0].partition),
        names=names,
        notes=[Caution("One", "/data/4.png"), Caution("Two", "a/b")],
    )
    shared = shared_partition(partition, names=True)
    assert (shared.names, [*map(str, shared.notes)]) == (["1.png", "2.png", "a/3.png"], ["One.", "Two: a/b."])


def test_an_imported_sweep_cannot_name_a_path(sweep, move):
    naming = setting("sweep", "spec", "dataset", "source", to=sweep.spec["dataset"]["source"])
    bundle = rewritten(export_bundle(sweep), "bundle", "", naming)
    move()
    with pytest.raises(InputError, match="did not come with it"):
        plan_again(import_bundle(bundle).sweep)


FAULTS = {
    "has format 3": ("bundle", "", setting("format", to=3)),
    "has no bundle.json": ("bundle", "", lambda content: None),
    "it is damaged": ("bundle", "", lambda content: content[:-9]),
    "id does not fit": ("bundle", "", setting("sweep", "entries", 0, "result", to="0" * 20)),
    "entries.0.study is wrong": ("bundle", "", setting("sweep", "entries", 0, "study", to="../../x")),
    "level cannot be": ("bundle", "", setting("sweep", "entries", 0, "config", "level", to=[1])),
    "not short text": ("bundle", "", setting("sweep", "entries", 0, "config", "pooling", to=7)),
    "isoformat": ("bundle", "", setting("sweep", "created", to="soon")),
    "not the sweep's": ("bundle", "", setting("results", to=["../x"])),
    "it is missing": ("results", ".npz", lambda content: None),
    "results has format 3": ("results", ".json", setting("format", to=3)),
    "a score is impossible": ("results", ".json", setting("folds", 0, "map", to=float("nan"))),
    "a cost is missing": ("results", ".json", setting("seconds", to={})),
    r"have shape \(5, 3\)": ("results", ".npz", lambda content: pack_arrays({"scores": np.zeros((5, 3))})),
    "not finite": ("results", ".npz", lambda content: pack_arrays({"scores": np.full((96, 3), np.nan)})),
    "unpacks to": ("results", ".npz", lambda content: pack_arrays({"scores": np.zeros(10**6)}, compress=True)),
    "differ in length": ("studies", "", partition_with(groups=lambda partition: partition.groups[1:])),
    "not one of its classes": ("studies", "", partition_with(labels=lambda partition: partition.labels + 1)),
    "no test image": ("studies", "", partition_with(parts=lambda partition: partition.parts * 0)),
    "valid list": ("studies", "", partition_with(classes=lambda partition: "abc")),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_faulty_bundle_is_refused_whole_with_the_cause(cause, sweep, move):
    bundle = rewritten(export_bundle(sweep), *FAULTS[cause])
    home = move()
    with pytest.raises(InputError, match=cause):
        import_bundle(bundle)
    assert not snapshot(home)


def test_any_flipped_byte_or_cut_is_refused_or_harmless(sweep, results, tmp_path, monkeypatch):
    bundle, generator, refused = export_bundle(sweep), np.random.default_rng(0), 0
    for trial, at in enumerate(generator.integers(0, len(bundle), 200)):
        monkeypatch.setenv("BOSSA_HOME", str(home := tmp_path / str(trial)))
        flipped = bundle[:at] + bytes([bundle[at] ^ 1 << trial % 8]) + bundle[at + 1 :]
        try:
            assert store.results_of(import_bundle(flipped if trial % 10 else bundle[:at]).sweep) == results
        except InputError:
            refused += 1
            assert not snapshot(home)
    assert refused > 150


def test_a_bundle_past_a_limit_or_at_odds_with_a_local_partition_is_refused(sweep, monkeypatch):
    bundle = export_bundle(sweep)
    with pytest.raises(InputError, match="differs from the one here"):
        import_bundle(rewritten(bundle, "studies", "", partition_with(labels=lambda partition: partition.labels[::-1])))
    monkeypatch.setattr(bundles, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="the limit is"):
        import_bundle(bundle)
