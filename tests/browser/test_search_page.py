import shutil

import pytest
from playwright.sync_api import expect

from bossa_core.datasets import saved
from bossa_core.experiments.spec import make_spec
from bossa_core.models import library
from bossa_core.models.files import load_model
from bossa_core.models.trainer import plan_model
from bossa_core.progress import no_progress
from tests.support.browser import choose, click, press, settle
from tests.support.classroom_pages import HOSTILE, hostile_manifest, main, tiles, upload


@pytest.fixture(autouse=True)
def no_models():
    for card in library.cards():
        library.delete_model(card.id)


def keep(**fields):
    spec = make_spec({"level": 1, "words": 16, "c": 10, **fields})
    library.train_and_keep(plan_model(spec)[0].result, spec, no_progress)


def test_a_visitor_trains_two_models_and_searches_with_an_upload(visitor, new_page, home):
    visitor.goto("/search")
    expect(main(visitor)).to_contain_text("No model is kept yet")
    choose(visitor, "Words (M)", "64")
    press(visitor, "Train and keep")
    values = visitor.get_by_test_id("stMetricValue")
    expect(values).to_have_count(4)
    expect(values).to_contain_text(["astronaut", "s", "astronaut", "s"])
    assert sorted((card.config["pooling"], card.config["words"]) for card in library.cards()) == [
        ("bossa", 64),
        ("bow", 64),
    ]

    query = tiles("brick")[5] + b"a visitor's own"
    upload(visitor, "private.jpg", query)
    expect(values).to_contain_text(["brick", "s", "brick", "s"])
    settle(visitor)
    with visitor.expect_download() as download:
        click(visitor.get_by_role("button", name="Download").first)
    model = load_model(download.value.path())
    answer = model.ask(query, top=12)
    assert model.config.pooling == "bow"
    captions = visitor.locator(".gallery").first.locator("figcaption")
    expect(captions).to_have_text([f"{match.label} {match.distance:.2f}" for match in answer.matches])
    expect(visitor.locator(".st-key-scores-0 .bartext").first).to_have_text(f"{answer.scores['brick']:+.2f}")
    expect(visitor.get_by_role("button", name="Delete")).to_have_count(0)

    # The upload has no address, is not on the server's disk, and does not reach another visitor's page.
    preview = visitor.get_by_alt_text("The query").get_attribute("src")
    assert preview.startswith("data:")
    assert not any(b"a visitor's own" in file.read_bytes() for file in home.rglob("*") if file.is_file())
    other = new_page()
    other.goto(visitor.url)
    expect(other.get_by_test_id("stMetricValue")).to_contain_text(["astronaut", "s", "astronaut", "s"])
    assert preview not in other.content() and "private.jpg" not in other.content()

    upload(visitor, "notes.jpg", b"not an image")
    expect(visitor.get_by_role("alert")).to_contain_text("Cannot read notes.jpg")


def test_a_visitor_sees_only_offered_models_and_the_owner_deletes(owner, visitor, tmp_path):
    record = saved.add_path(hostile_manifest(tmp_path / "data"), "Hostile search")
    keep(dataset=record.id)
    visitor.goto("/search")
    expect(main(visitor)).to_contain_text("No model is kept yet")
    saved.update(record.id, offered=True)
    visitor.reload()
    expect(visitor.get_by_role("combobox", name="Class", exact=True)).to_have_value(HOSTILE[0])  # The model's own.
    upload(visitor, "cat.jpg", tiles("cat")[0])
    expect(visitor.get_by_test_id("stMetricValue").first).to_have_text(HOSTILE[0])
    expect(visitor.locator("figcaption").first).to_have_text(f"{HOSTILE[0]} 0.00")

    shutil.rmtree(tmp_path / "data")
    owner.goto("/search")
    expect(owner.get_by_test_id("stMetricValue").first).to_have_text(HOSTILE[1])
    click(owner.get_by_role("button", name="Delete"))
    press(owner, "Delete this model")
    expect(main(owner)).to_contain_text("No model is kept yet")
    assert library.cards() == []
    saved.remove(record.id)


def test_the_test_part_and_file_names_are_left_out_unless_asked_for(owner, photographs):
    for file in photographs.glob("*/*.png"):
        folder = photographs / ("test" if int(file.stem) < 3 else "train") / file.parent.name
        folder.mkdir(parents=True, exist_ok=True)
        shutil.move(file, folder / f"patient{file.name}")
    record = saved.add_path(photographs, "With a split")
    owner.goto("/search")
    choose(owner, "Dataset", "With a split")
    choose(owner, "Settings", "Fast")
    press(owner, "Train and keep")
    expect(main(owner)).to_contain_text("Trained on 36 images from the training part of the given split.")
    for has_names in (False, True):
        with owner.expect_download() as download:
            click(owner.get_by_role("button", name="Download"))
        assert (b"patient" in download.value.path().read_bytes()) == has_names
        click(owner.get_by_text("With file names"))
    click(owner.get_by_text("Train on a test part too"))
    press(owner, "Train and keep")
    expect(main(owner)).to_contain_text("Trained on 48 images from the whole dataset")
    saved.remove(record.id)


def test_a_preset_trains_and_a_failure_or_a_refusal_names_its_cause(visitor):
    visitor.goto("/search")
    choose(visitor, "Descriptor", "DINOv2 patches")
    press(visitor, "Train and keep")
    expect(visitor.get_by_test_id("stSidebar").get_by_role("alert")).to_contain_text("Only the owner can run")
    choose(visitor, "Descriptor", "SIFT")
    click(visitor.get_by_role("radio", name="5", exact=True))
    press(visitor, "Train and keep")
    expect(main(visitor)).to_contain_text("A model could not be trained. At level 5")
    assert library.cards() == []
    choose(visitor, "Words (M)", "32")
    expect(main(visitor).get_by_role("alert")).to_contain_text(["At level 5"])

    choose(visitor, "Settings", "Fast")
    press(visitor, "Train and keep")
    expect(visitor.get_by_test_id("stMetricValue").first).to_have_text("astronaut")
    expect(main(visitor).get_by_role("alert")).to_have_count(0)
    [card] = library.cards()
    assert (card.name, len(card.config["channels"])) == ("Fast", 1)
