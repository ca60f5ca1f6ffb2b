import os
import pickle
import shutil
import sqlite3
from pathlib import Path

import cv2
import numpy as np
import pytest
from skimage import data

from bossa_core.errors import InputError
from bossa_core.experiments.plan import make_plan
from bossa_core.experiments.spec import make_spec
from bossa_core.pipeline import descriptors, distances, runner
from bossa_core.results import store
from bossa_core.storage import cache


@pytest.fixture
def calls(monkeypatch):
    """Notes each image read and each distance matrix computed, and lets both go ahead."""
    noted = []
    for module, name in ((descriptors, "read_pixels"), (distances, "balanced_distances")):
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *a, real=real, name=name, **k: noted.append(name) or real(*a, **k))
    return noted


def test_changing_c_b_or_lambda_repeats_nothing_upstream_and_is_charged_in_full(run, photographs, calls):
    [first] = run(photographs, pooling="bossa", level=1, c=1)
    calls.clear()
    [other_c] = run(photographs, pooling="bossa", level=1, c=100)
    assert calls == []
    others = run(photographs, level=1, bins=3, radius=1.5)
    assert set(calls) == {"balanced_distances"}
    assert other_c.seconds["kernel"] == first.seconds["kernel"]
    for stage in ("read", "reduce", "describe", "vocabulary"):
        assert {result.seconds[stage] for result in (other_c, *others)} == {first.seconds[stage]}


def test_editing_one_test_image_recomputes_only_its_chunk(run, manifest, photographs, calls):
    [before] = run(manifest(), pooling="bow")
    cv2.imwrite(str(photographs / "rocket" / "07.png"), data.coins())
    calls.clear()
    [after] = run(manifest(), pooling="bow")
    assert after.descriptor_count > before.descriptor_count
    assert after.seconds["vocabulary"] == before.seconds["vocabulary"]
    assert 16 <= calls.count("read_pixels") < 48


def test_bytes_and_counts(run, photographs):
    bow, bossa = run(photographs, level=1, step=6, c=10)
    assert bow.descriptor_count == 48 * 4 * 4
    assert (bow.bytes["images"], bow.bytes["descriptors"]) == (48 * 40 * 40, 48 * 16 * 128)
    assert (bow.bytes["signatures"], bossa.bytes["signatures"]) == (48 * 16 * 4, 48 * 16 * 7 * 4)
    assert 0.3 * bow.bytes["images"] < bow.bytes["files"] < 1.1 * bow.bytes["images"]


def test_blank_and_tiny_images_are_counted_and_stay_in_the_folds(run, photographs):
    cv2.imwrite(str(photographs / "rocket" / "blank.png"), np.full((80, 80), 9, np.uint8))
    cv2.imwrite(str(photographs / "rocket" / "tiny.png"), data.coins()[:30, :30])
    results = run(photographs, level="0,1", step=6, pooling="bossa")
    assert [result.empty_images for result in results] == [1, 2]
    assert [np.isfinite(store.load_scores(result.id)).sum() for result in results] == [50 * 4] * 2


NOT_ON_WINDOWS = pytest.mark.skipif(os.name == "nt", reason="Windows protects the index while it is open")


@pytest.mark.parametrize("victim", ["*.val", pytest.param("cache.db", marks=NOT_ON_WINDOWS)])
def test_a_damaged_cache_changes_no_score(run, photographs, home, victim):
    expected = store.load_scores(run(photographs)[1].id)
    shutil.rmtree(home / "results")
    cache._store().close()
    cache._open.cache_clear()
    for file in (home / "cache").rglob(victim):
        content = bytearray(file.read_bytes())
        content[len(content) // 4 if victim == "*.val" else 0 :] = b"\7" * 300
        file.write_bytes(content)
    np.testing.assert_array_equal(store.load_scores(run(photographs)[1].id), expected)


def test_one_flipped_bit_is_a_miss(home):
    cache.put_arrays("key", {"values": np.zeros(1000)})
    [file] = (home / "cache").rglob("*.val")
    content = bytearray(file.read_bytes())
    content[4000] ^= 1
    file.write_bytes(content)
    assert cache.get_arrays("key") is None


def test_a_pickle_in_the_cache_is_never_loaded(home, tmp_path):
    class Marker:
        def __reduce__(self):
            return Path.touch, (tmp_path / "loaded",)

    cache.put_json("key", 1)
    with sqlite3.connect(home / "cache" / "stages" / "cache.db") as index:
        index.execute("UPDATE Cache SET mode = 4, filename = NULL, value = ?", [pickle.dumps(Marker())])
    assert cache.get_json("key") is None
    assert not (tmp_path / "loaded").exists()


@NOT_ON_WINDOWS
def test_a_run_needs_no_cache_at_all(run, photographs, home, monkeypatch):
    expected = store.load_scores(run(photographs)[1].id)
    shutil.rmtree(home / "results")
    shutil.rmtree(home / "cache")
    (home / "cache").write_text("A file where the folder should be.")
    monkeypatch.setattr("bossa_core.pipeline.stage_cache._MEMORY", 0)
    np.testing.assert_array_equal(store.load_scores(run(photographs)[1].id), expected)


def test_a_file_that_vanishes_is_named_and_finished_results_stay(photographs):
    plan = make_plan(make_spec({"dataset": photographs, "words": 8, "level": "0,1"}))
    sweep = plan.save()

    def vanish_after_level_one(stage, done, total):
        if len(store.results_of(sweep)) == 2:
            (photographs / "coffee" / "05.png").unlink(missing_ok=True)

    runner.run(plan, vanish_after_level_one)
    assert [result.config["level"] for result in store.results_of(sweep)] == [1, 1]
    assert ["coffee/05.png" in reason for reason in store.failures_of(sweep).values()] == [True, True]


def test_a_full_disk_is_named_and_loses_nothing(run, photographs, home, monkeypatch):
    kept = run(photographs)

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(InputError, match="No space left"):
        run(photographs, c=3)
    assert store.results_of(store.list_sweeps()[0]) == kept
    assert not list(home.rglob("*.part"))


def test_damaged_scores_are_computed_again(run, photographs):
    [result] = run(photographs, pooling="bow")
    expected = store.load_scores(result.id)
    store.path_of("results", result.id, ".npz").write_bytes(b"PK")
    with pytest.raises(InputError, match="damaged"):
        store.load_scores(result.id)
    run(photographs, pooling="bow")
    np.testing.assert_array_equal(store.load_scores(result.id), expected)


def test_work_that_cannot_fit_is_refused_with_a_setting_that_does(run, photographs, monkeypatch):
    monkeypatch.setenv("BOSSA_MEMORY_GB", "0.05")
    settings = {"pooling": "fisher", "words": 32, "pyramid": 2}
    with pytest.raises(InputError, match=r"GB of memory.*limit of \d+") as refusal:
        run(photographs, **settings)
    assert len(run(photographs, limit=str(refusal.value).split("limit of ")[1].split()[0], **settings)) == 1
