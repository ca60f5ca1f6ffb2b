"""What a visitor's tab can still get after the page's own checks, and what their upload touches."""

import pytest
from playwright.sync_api import expect

from bossa_core.datasets import saved
from tests.support.browser import choose, click, settle
from tests.support.classroom_pages import main, run, tiles, upload
from tests.support.server import running_server

# The dashboard, saying so whenever an upload is moved from memory to a temporary file.
_WATCHED = """
import sys, tempfile
from streamlit.web.cli import main

rollover = tempfile.SpooledTemporaryFile.rollover
tempfile.SpooledTemporaryFile.rollover = lambda file: print("Temporary file", flush=True) or rollover(file)
sys.argv[1:] = ["run", "streamlit_app.py", "--server.port=0"]
main()
"""


@pytest.fixture
def offered(photographs):
    record = saved.add_path(photographs, "On offer")
    saved.update(record.id, offered=True)
    yield record
    saved.remove(record.id)


@pytest.mark.parametrize("change", [{"offered": False}, {"classes": ("astronaut", "coffee")}])
def test_an_open_tab_gets_no_images_that_were_withdrawn(visitor, offered, change):
    visitor.goto("/datasets")
    choose(visitor, "Dataset", "On offer")
    choose(visitor, "Pictures of", "coffee")
    expect(visitor.locator("figcaption")).to_have_text(["coffee"] * 12)
    saved.update(offered.id, **change)
    choose(visitor, "Pictures of", "chelsea")
    assert "chelsea/" not in visitor.content()


def test_an_open_tab_downloads_nothing_that_was_withdrawn(visitor, offered):
    sweep = run(dataset=offered.id, words=8, c=1)
    visitor.goto(f"/?sweep={sweep.id}")
    button = visitor.get_by_role("button", name="CSV by fold")
    with visitor.expect_download() as download:
        click(button)
    assert "accuracy" in download.value.path().read_text()
    saved.update(offered.id, offered=False)
    click(button)
    expect(main(visitor).get_by_test_id("stDownloadButtonError")).to_be_visible()


def test_a_page_that_is_served_without_the_gate_draws_nothing(new_page, tmp_path):
    options = ["--server.port=0", "--logger.hideWelcomeMessage=false"]
    arguments = ["-m", "streamlit", "run", "pages/datasets.py", *options]
    with running_server(tmp_path, arguments, announcement=r"URL: (http://\S+)(?=\s)") as bare:
        page = new_page(bare)
        page.goto("/")
        expect(main(page)).to_have_text("This server does not check who connects. Start it with bossa-lab.")


def test_a_large_upload_touches_no_temporary_file(new_page, tmp_path):
    with running_server(tmp_path, ["-c", _WATCHED]) as watched:
        page = new_page(watched)
        page.goto("/how_it_works")
        settle(page)
        with page.expect_response("**/upload_file/**") as answer:
            upload(page, "large.jpg", tiles("cat")[0] + bytes(5_000_000))
        assert answer.value.ok
    assert "Temporary file" not in watched.log.read_text(encoding="utf-8")
