"""Models are trained, refused and deleted on the Search page."""

import base64
import io
import shutil

import numpy as np
from PIL import Image

from bossa_core.datasets import saved
from bossa_core.jobs import board
from bossa_core.models import library
from tests.support.app import (
    choose,
    errors,
    figure,
    opened,
    press,
    text,
    work,
)
from tests.support.classroom_pages import (
    HOSTILE,
    hostile_manifest,
    keep_model,
)
from tests.support.sample_files import encoded, picture, write_files


def test_a_model_whose_images_are_gone_still_answers_and_the_owner_deletes_it(tmp_path):
    keep_model(dataset=saved.add_path(hostile_manifest(tmp_path / "data")).id)
    shutil.rmtree(tmp_path / "data")
    app = opened("search")
    assert figure(app, "Predicted class") == HOSTILE[1]
    assert "No model is kept yet" in text(press(app, "Delete this model"))
    work(app)
    assert library.cards() == []


def test_the_page_opens_ready_to_use_on_the_built_in_dataset(become, photographs):
    keep_model(dataset=photographs)  # A visitor does not see this one.
    become("visitor")
    app = work(opened("search"))
    assert [each.value for each in app.metric if each.label == "Predicted class"] == ["astronaut"] * 2
    assert [card.config["pooling"] for card in library.cards() if card.dataset == "tiles"] == ["bossa", "bow"]
    become("another visitor")
    assert figure(opened("search"), "Predicted class") == "astronaut"
    assert not board.queue("quick")


def without_first_models():
    app = opened("search")
    for job in board.queue("quick"):
        board.cancel(job)
    return app.run()


def test_the_test_part_is_left_out_unless_asked_for(photographs):
    for file in list(photographs.glob("*/*.png")):
        folder = photographs / ("test" if int(file.stem) < 3 else "train") / file.parent.name
        folder.mkdir(parents=True, exist_ok=True)
        shutil.move(file, folder)
    record = saved.add_path(photographs)
    app = choose(choose(without_first_models(), "Dataset", record.id), "Settings", "Fast")
    assert "Trained on 36 images from the training part of the given split." in text(work(press(app, "Train and keep")))
    app.checkbox("all-images").check()
    assert "Trained on 48 images from the whole dataset" in text(work(press(app, "Train and keep")))


def test_a_preset_trains_and_a_failure_or_a_refusal_names_its_cause(become):
    become("visitor")
    app = press(choose(without_first_models(), "Descriptor", "dinov2"), "Train and keep")
    assert "Only the owner can run" in app.sidebar.error[0].value
    press(choose(choose(app, "Descriptor", "sift"), "Wavelet level", "5"), "Train and keep")
    assert "Level 5 is unavailable" in errors(app)
    work(press(choose(choose(app, "Wavelet level", "3"), "Words (M)", "2048"), "Train and keep"))
    assert "A model could not be trained. There are 2048 words" in errors(app)
    assert library.cards() == []
    assert errors(choose(app, "Words (M)", "32")).count("There are 2048 words") == 1

    work(press(choose(app, "Settings", "Fast"), "Train and keep"))
    assert (figure(app, "Predicted class"), errors(app)) == ("astronaut", "")
    [card] = library.cards()
    assert (card.name, len(card.config["channels"])) == ("Fast", 1)


def test_a_query_is_shown_and_answered_on_the_grey_scale_of_its_model(tmp_path):
    gains = {"a-dim": 4, "bright": 16}
    files = {
        f"{name}/{n}.png": encoded(picture(gain + n)[..., 0].astype(np.uint16) * gain)
        for name, gain in gains.items()
        for n in range(8)
    }
    keep_model(dataset=saved.add_path(write_files(tmp_path, files)).id, descriptor="colour", level=0, words=4)
    app = opened("search")
    assert figure(app, "Predicted class") == "a-dim"
    preview = base64.b64decode(app.image[0].proto.imgs[0].url.partition(",")[2])
    assert 58 < np.asarray(Image.open(io.BytesIO(preview))).max() < 70
