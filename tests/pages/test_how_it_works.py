"""One image is followed through the engine, and the playground tells BoW from BOSSA."""

import re

import numpy as np

from tests.support.app import (
    charts,
    choose,
    errors,
    figure,
    named,
    opened,
    text,
    unescaped,
)
from tests.support.sample_files import encoded, picture


def slide(app, label, value):
    return named([*app.slider, *app.select_slider], label).set_value(value).run()


def chosen_level(app):
    """The bold row of the table of levels."""
    return re.findall(r"\*\*(.*?)\*\*\|", text(app))


def captions(app):
    return [unescaped(caption) for image in app.image for caption in image.captions]


def bars(app, chart):
    return [len(trace["y"]) for trace in charts(app)[chart]["data"] if trace["type"] == "bar"]


def test_a_student_follows_an_image_through_every_step(become):
    become("visitor")
    app = opened("how_it_works")
    assert chosen_level(app) == ["1", "96×96", "25.0%", "169"]
    mosaic = app.image[0].value
    assert chosen_level(slide(app, "Wavelet level", 0)) == ["0", "192×192", "100.0%", "841"]
    assert app.image[0].value != mosaic

    assert "841 descriptors, on a grid of 29×29" in captions(choose(app, "Step", "descriptors"))
    assert captions(slide(app, "Across", 0))[1].startswith(f"Descriptor {14 * 29 + 1}.")

    _, commonest, *patches = captions(choose(app, "Step", "words"))
    distances = [float(caption.removesuffix(" σ")) for caption in patches]
    assert len(distances) == 12
    assert distances == sorted(distances) and distances[0] < 1 < distances[-1]
    assert re.match(r"Word \d+: \d+ of 841", commonest)
    assert commonest not in captions(slide(app, "Word, by its use here", 2))

    assert "224 numbers" in text(choose(app, "Step", "signatures"))
    assert len(app.image) == 12
    assert sum(bars(slide(app, "Words (M)", 16), "signature")) == 16
    assert "176 numbers" in text(slide(app, "Bins (B)", 10))
    assert "At level 5 this image is 6×6 pixels and has no descriptors" in errors(slide(app, "Wavelet level", 5))


def test_the_playground_starts_on_sets_that_only_bossa_tells_apart():
    app = opened("how_it_works", step="playground")
    assert [each.label for each in app.metric[:2]] == ["BoW cannot tell them apart", "BOSSA sees a difference"]
    assert figure(app, "Points beyond") == "0 of 120"
    assert sum(bars(app, "playground")) == 2 * (3 + 3 * 4)
    assert slide(app, "Bins (B)", 1).metric[1].label == "BOSSA cannot tell them apart"
    assert figure(slide(app, "Radius (λ)", 0.5), "Points beyond") == "88 of 120"
    assert sum(bars(slide(app, "Words (M)", 8), "playground")) == 2 * (8 + 8)


def test_an_upload_is_followed_and_a_bad_one_is_named():
    def upload(name, content):
        return app.file_uploader[0].set_value((name, content, "image/png")).run()

    app = opened("how_it_works")
    assert chosen_level(upload("mine.png", encoded(picture(1, 300, 200))))[1] == "150×100"
    assert app.image[0].value[0].startswith("data:")
    assert "Cannot read <b>notes.jpg" in errors(upload("<b>notes.jpg", b"not an image"))
    assert chosen_level(upload("blank.png", encoded(np.zeros((99, 99), np.uint8)))) == ["1", "50×50", "25.5%", "0"]
    assert "has no descriptors" in errors(choose(app, "Step", "words"))
