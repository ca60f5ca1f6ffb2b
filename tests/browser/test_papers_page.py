import re
import shutil

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from bossa_core.datasets import saved
from bossa_core.evaluation import splits
from bossa_core.experiments.plan import make_plan
from bossa_core.experiments.spec import load_preset
from bossa_core.export.bundles import export_bundle, import_bundle
from bossa_core.jobs.foreground import run_here
from bossa_core.papers.catalogue import IMAGES, VIDEO, WAVELET
from bossa_core.papers.claims import check_claims
from bossa_core.papers.levels import trade_sentence
from bossa_core.results import store
from tests.support.browser import choose, click, press, settle
from tests.support.classroom_pages import main, shown_sweep, slide, switch_to, tiles
from tests.support.sample_files import write_files


@pytest.fixture
def open_on(owner):
    """Opens a paper on a folder, which is a saved dataset while the test lasts."""
    records = []

    def open_page(preset, folder):
        records.append(saved.add_path(folder, f"For {preset}"))
        owner.goto(f"/papers?paper={preset}")
        choose(owner, "Dataset", records[-1].name)

    yield open_page
    for record in records:
        saved.remove(record.id)


def finished_results(page, preset):
    """Waits for the run, and checks that the table of claims says what its results say."""
    sweep, rows = shown_sweep(page), page.locator(".st-key-claims tbody tr")
    expect(rows.first).not_to_contain_text("Not measured")
    results = store.results_of(sweep)
    for number, claim in enumerate(check_claims(preset, results, sweep.entries)):
        expect(rows.nth(number).locator("td")).to_have_text([claim.claim, claim.paper, claim.measured, claim.verdict])
    settle(page)
    return results


def run_videos(page, open_on, folder):
    open_on(VIDEO, folder)
    press(page, "Reproduce")
    results = finished_results(page, VIDEO)
    partition = store.load_partition(results[0].partition)
    names = np.array(partition.names)
    assert len(partition.parts) == 5
    assert not any(set(names[fold == splits.TRAIN]) & set(names[fold == splits.TEST]) for fold in partition.parts)
    expect(main(page)).to_contain_text("Videos on both sides of a fold: 0.")
    return [result.mean("accuracy") for result in results]


def test_generated_videos_run_end_to_end(owner, open_on, tmp_path):
    for label in ("brick", "coins"):
        shots = [cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR) for content in tiles(label)]
        (tmp_path / label).mkdir()
        for clip in range(8):
            writer = cv2.VideoWriter(
                str(tmp_path / label / f"{clip}.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 25, (192, 192)
            )
            # Shots alternate between dark and bright, so that each cut is plain.
            for frame in np.repeat([shots[clip] // 4, shots[clip + 8] // 2 + 127, shots[clip + 16] // 4], 12, axis=0):
                writer.write(frame)
            writer.release()
    (tmp_path / "brick/broken.avi").write_bytes(b"RIFF\0\0\0\0AVI no video")
    assert min(run_videos(owner, open_on, tmp_path)) > 0.85
    expect(main(owner)).to_contain_text("16 videos in 2 classes, with 48 key frames")
    expect(main(owner)).to_contain_text("Skipped a file: brick/broken.avi")
    expect(owner.locator(".js-plotly-plot .legend")).to_have_count(2)
    choose(owner, "Video", "brick/3.avi")
    expect(owner.locator(".gallery figcaption")).to_have_text(["Shot 1", "Shot 2", "Shot 3"])
    expect(owner.locator('.gallery img[alt="brick/3.avi"]')).to_have_count(3)


def test_real_videos_score_well_above_chance(owner, open_on, real_data):
    assert min(run_videos(owner, open_on, real_data / "videos")) > 1 / 3 + 0.2
    expect(main(owner)).to_contain_text("63 videos in 3 classes")


def test_a_visitor_reproduces_the_image_experiment_in_one_click(visitor):
    visitor.goto("/papers")
    expect(visitor.locator(".st-key-claims")).to_contain_text("64% against 59%")
    press(visitor, "Reproduce")
    results = finished_results(visitor, IMAGES)
    assert len(results) == 54
    expect(visitor.locator(".st-key-penalty-accuracy .xtick")).to_have_text(["C = 1", "C = 10", "C by validation"])
    expect(visitor.locator(".st-key-choices-bossa tbody tr")).to_contain_text([re.compile(r"M=\d+, B=\d+, C=")] * 4)
    expect(main(visitor)).to_contain_text("200 descriptors per word, where the paper samples 10%")

    switch_to(visitor, "BOSSA on video")
    expect(main(visitor)).to_contain_text("has not been run on this dataset")
    switch_to(visitor, "BOSSA on images")
    assert finished_results(visitor, IMAGES) == results


def test_both_wavelet_partitions_run_on_a_copy_of_mura(owner, open_on, tmp_path):
    parts = {"ELBOW": "brick", "HAND": "coins", "SHOULDER": "grass", "WRIST": "cat"}
    files = {
        f"train/XR_{part}/patient{number // 2:05}/study1_negative/image{number}.png": content
        for part, label in parts.items()
        for number, content in enumerate(tiles(label)[:20])
    }
    open_on(WAVELET, write_files(tmp_path / "MURA-v1.1", files))
    sidebar = owner.get_by_test_id("stSidebar")
    expect(sidebar).to_contain_text("US patent 8,165,401")
    click(sidebar.get_by_text("Split by image, as the paper does"))
    expect(sidebar).to_contain_text("Splitting by image mixes patients")
    press(owner, "Reproduce")
    results = finished_results(owner, WAVELET)
    partition = store.load_partition(results[0].partition)
    assert partition.classes == ["elbow", "hand", "shoulder"]
    assert len(set(partition.groups)) == len(partition.groups)
    assert {result.config["limit"] for result in results} == {20, 40, 60}
    expect(owner.locator(".js-plotly-plot")).to_have_count(8)
    expect(owner.locator(".st-key-levels_figure-storage .legendtext")).to_have_text(
        ["Wavelet", "Plain resize (control)"]
    )
    expect(owner.locator(".st-key-growth_figure-training .xtick")).to_have_text(["20", "40", "60"])
    expect(owner.locator(".st-key-claims tr", has_text="Levels 4 and 5")).to_contain_text("Could not run: level 4")
    click(owner.get_by_text("of 33 configurations could not run"))
    expect(main(owner)).to_contain_text("could not run. There are 500 words but only")
    expect(main(owner)).to_contain_text("The split is by image. It mixes patients")
    expect(owner.locator(".st-key-trade")).to_contain_text(trade_sentence(results, 0.02))
    slide(owner, "Tolerance, in points", "End")
    expect(owner.locator(".st-key-trade")).to_contain_text(trade_sentence(results, 0.1))

    owner.reload()
    assert finished_results(owner, WAVELET) == results
    expect(sidebar).to_contain_text("Splitting by image mixes patients")


def test_an_imported_run_shows_its_claims_to_the_owner_alone(owner, visitor, tmp_path, monkeypatch):
    files = {f"{label}/{at}.jpg": content for label in ("cat", "rocket") for at, content in enumerate(tiles(label))}
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("BOSSA_HOME", str(tmp_path / "elsewhere"))
        spec = load_preset(WAVELET).override(dataset=write_files(tmp_path / "theirs", files), level=[0, 1], words=16)
        bundle = export_bundle(sweep := run_here(make_plan(spec)))
    shutil.rmtree(tmp_path / "theirs")
    import_bundle(bundle)
    owner.goto(f"/papers?sweep={sweep.id}")
    assert len(finished_results(owner, WAVELET)) == 2
    expect(main(owner)).to_contain_text("Measured on theirs")
    expect(main(owner)).to_contain_text("departs from the preset: level = 0, 1; words = 16.")
    visitor.goto(f"/papers?sweep={sweep.id}")
    expect(visitor.get_by_role("alert")).to_contain_text("does not offer")
