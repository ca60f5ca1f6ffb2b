from playwright.sync_api import expect

from bossa_core.datasets import saved
from tests.support.browser import choose, settle
from tests.support.classroom_pages import HOSTILE, hostile_manifest, switch_to


def test_class_names_stay_text_and_every_formula_renders(owner, tmp_path):
    record = saved.add_path(hostile_manifest(tmp_path), "Hostile steps")
    owner.goto("/how_it_works?step=signatures")
    choose(owner, "Dataset", record.name)
    expect(owner.locator(".st-key-strips").get_by_test_id("stImageCaption")).to_have_text(HOSTILE)
    for step in ("1 Wavelet", "2 Descriptors", "3 Visual words", "4 Signatures"):
        switch_to(owner, step)
        settle(owner)
        expect(owner.locator(".katex-display")).to_have_count(1)
        expect(owner.locator(".katex-error")).to_have_count(0)
    saved.remove(record.id)
