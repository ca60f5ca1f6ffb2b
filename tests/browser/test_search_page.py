import pytest
from playwright.sync_api import expect

from bossa_core.datasets import saved
from bossa_core.models import library
from bossa_core.models.files import load_model
from tests.support.browser import click, settle
from tests.support.classroom_pages import HOSTILE, hostile_manifest, keep_model, main, tiles, upload


@pytest.fixture(autouse=True)
def no_models():
    for card in library.cards():
        library.delete_model(card.id)


def test_a_visitor_finds_two_models_ready_and_searches_with_an_upload(visitor, new_page, home):
    visitor.goto("/search")
    values = visitor.get_by_test_id("stMetricValue")
    expect(values).to_have_count(4)
    expect(values).to_contain_text(["astronaut", "s", "astronaut", "s"])
    assert sorted(card.config["pooling"] for card in library.cards()) == ["bossa", "bow"]

    query = tiles("brick")[5] + b"a visitor's own"
    upload(visitor, "private.jpg", query)
    expect(values).to_contain_text(["brick", "s", "brick", "s"])
    settle(visitor)
    with visitor.expect_download() as download:
        click(visitor.get_by_role("button", name="Download").first)
    model = load_model(download.value.path())
    answer = model.ask(query, top=12)
    assert model.config.record()["pooling"] == "bow"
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
    expect(visitor.get_by_role("alert")).to_contain_text("notes.jpg (it is not an image")


def test_a_visitor_sees_only_offered_models_whose_class_names_stay_text(visitor, tmp_path):
    record = saved.add_path(hostile_manifest(tmp_path / "data"), "Hostile search")
    keep_model()
    keep_model(dataset=record.id)
    visitor.goto("/search")
    expect(main(visitor)).to_contain_text("Train a second model")
    saved.update(record.id, offered=True)
    visitor.reload()
    expect(visitor.get_by_role("combobox", name="Class", exact=True)).to_have_value(HOSTILE[0])  # The model's own.
    upload(visitor, "cat.jpg", tiles("cat")[0])
    expect(visitor.get_by_test_id("stMetricValue").first).to_have_text(HOSTILE[0])
    expect(visitor.locator("figcaption").first).to_have_text(f"{HOSTILE[0]} 0.00")
    saved.remove(record.id)


def test_file_names_are_left_out_of_a_download_unless_asked_for(owner, photographs):
    for file in list(photographs.glob("*/*.png")):
        file.rename(file.with_name(f"patient{file.name}"))
    keep_model(dataset=photographs)
    owner.goto("/search")
    for has_names in (False, True):
        with owner.expect_download() as download:
            click(owner.get_by_role("button", name="Download"))
        assert (b"patient" in download.value.path().read_bytes()) == has_names
        click(owner.get_by_text("With file names"))
