"""Each paper is reproduced from its page, which says what the results say."""

import re

import cv2
import numpy as np
import pytest

from bossa_core.datasets import saved
from bossa_core.evaluation import splits
from bossa_core.papers.catalogue import IMAGES, VIDEO, WAVELET
from bossa_core.papers.claims import check_claims
from bossa_core.papers.levels import trade_sentence
from bossa_core.results import store
from tests.support.app import (
    address,
    charts,
    choose,
    galleries,
    named,
    opened,
    press,
    shown_sweep,
    text,
    work,
)
from tests.support.classroom_pages import (
    tiles,
)
from tests.support.sample_files import write_files


def opened_on(preset, folder):
    record = saved.add_path(folder)
    return choose(opened("papers", paper=preset), "Dataset", record.id)


def finished_results(app, preset):
    """The shown sweep's results, after checking that the table of claims agrees with them."""
    results = store.results_of(sweep := shown_sweep(app))
    claims = check_claims(preset, results, sweep.entries)
    assert "Not measured" not in claims[0].measured + claims[0].verdict
    rows = re.findall(r"(?m)^\| (.*) \| (.*) \| (.*) \| :\w+-badge\[(.*)\] \|$", text(app))
    assert rows == [(claim.claim, claim.paper, claim.measured, claim.verdict) for claim in claims]
    return results


def video_accuracies(app):
    results = finished_results(work(press(app, "Reproduce")), VIDEO)
    partition = store.load_partition(results[0].partition)
    names = np.array(partition.names)
    assert len(partition.parts) == 5
    assert not any(set(names[fold == splits.TRAIN]) & set(names[fold == splits.TEST]) for fold in partition.parts)
    assert "Videos on both sides of a fold: 0." in text(app)
    return [result.mean("accuracy") for result in results]


def legend(chart):
    return [trace["name"] for trace in chart["data"] if trace.get("showlegend", True) and "name" in trace]


def test_generated_videos_run_end_to_end(tmp_path):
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
    app = opened_on(VIDEO, tmp_path)
    assert min(video_accuracies(app)) > 0.85
    assert "16 videos in 2 classes, with 48 key frames" in text(app)
    assert "Skipped a file: brick/broken.avi" in text(app)
    assert [legend(chart) for chart in charts(app).values()] == [["BoW", "BOSSA"]] * 2
    choose(app, "Video", store.load_partition(shown_sweep(app).entries[0].partition).names.index("brick/3.avi"))
    assert galleries(app) == [[("brick/3.avi", f"Shot {number}") for number in (1, 2, 3)]]


@pytest.mark.slow
def test_real_videos_score_well_above_chance(real_data):
    app = opened_on(VIDEO, real_data / "videos")
    assert min(video_accuracies(app)) > 1 / 3 + 0.2
    assert "63 videos in 3 classes" in text(app)


def test_a_visitor_reproduces_the_image_experiment_in_one_click(become):
    become("visitor")
    app = opened("papers")
    assert "64% against 59%" in text(app)
    results = finished_results(work(press(app, "Reproduce")), IMAGES)
    assert len(results) == 54
    assert list(charts(app)["penalty-accuracy"]["data"][0]["x"]) == ["C = 1", "C = 10", "C by validation"]
    assert len(re.findall(r"\| \d \| M=\d+, B=\d+, C=", text(app))) == 4
    assert "200 descriptors per word, where the paper samples 10%" in text(app)
    assert "has not been run on this dataset" in text(choose(app, "Paper", VIDEO))
    assert finished_results(choose(app, "Paper", IMAGES), IMAGES) == results


def test_both_wavelet_studies_run_on_a_copy_of_mura(tmp_path):
    parts = {"ELBOW": "brick", "HAND": "coins", "SHOULDER": "grass", "WRIST": "cat"}
    files = {
        f"train/XR_{part}/patient{number // 2:05}/study1_negative/image{number}.png": content
        for part, label in parts.items()
        for number, content in enumerate(tiles(label)[:20])
    }
    app = opened_on(WAVELET, write_files(tmp_path / "MURA-v1.1", files))
    assert "US patent 8,165,401" in text(app)
    assert "Splitting by image mixes patients" in text(named(app.toggle, "Split by image").set_value(True).run())
    results = finished_results(work(press(app, "Reproduce")), WAVELET)
    partition = store.load_partition(results[0].partition)
    assert partition.classes == ["elbow", "hand", "shoulder"]
    assert len(set(partition.groups)) == len(partition.groups)
    assert {result.config["limit"] for result in results} == {20, 40, 60}
    drawn = charts(app)
    assert len(drawn) == 8
    assert legend(drawn["levels_figure-storage"]) == ["Wavelet", "Plain resize (control)"]
    assert drawn["growth_figure-training"]["layout"]["xaxis"]["tickvals"] == [20, 40, 60]
    for said in (
        "Levels 4 and 5.*Could not run: level 4",
        "of 33 configurations could not run",
        "could not run. There are 500 words but only",
        "The split is by image. It mixes patients",
    ):
        assert re.search(said, text(app))
    assert trade_sentence(results, 0.02) in text(app)
    assert trade_sentence(results, 0.1) in text(named(app.slider, "Tolerance").set_value(10.0).run())

    app = opened("papers", **address(app))
    assert finished_results(app, WAVELET) == results
    assert "Splitting by image mixes patients" in text(app)
