import re

import numpy as np
from playwright.sync_api import expect

from bossa_core.datasets import saved
from tests.support.browser import choose
from tests.support.classroom_pages import HOSTILE, hostile_manifest, main, slide, switch_to, upload
from tests.support.sample_files import encoded, picture


def test_a_student_follows_an_image_through_every_step(visitor):
    visitor.goto("/how_it_works")
    kept = main(visitor).locator("tr:has(strong)")
    expect(kept.locator("td")).to_have_text(["1", "96×96", "25.0%", "169"])
    mosaic = main(visitor).locator("img").get_attribute("src")
    slide(visitor, "Wavelet level", "ArrowLeft")
    expect(kept.locator("td")).to_have_text(["0", "192×192", "100.0%", "841"])
    expect(main(visitor).locator("img")).not_to_have_attribute("src", mosaic)

    switch_to(visitor, "2 Descriptors")
    expect(main(visitor)).to_contain_text("841 descriptors, on a grid of 29×29")
    slide(visitor, "Across", "Home")
    expect(main(visitor)).to_contain_text(f"Descriptor {14 * 29 + 1}.")

    switch_to(visitor, "3 Visual words")
    patches = visitor.locator(".st-key-patches")
    expect(patches.locator("img")).to_have_count(12)
    distances = [float(text) for text in re.findall(r"([\d.]+) σ", patches.inner_text())]
    assert distances == sorted(distances) and distances[0] < 1 < distances[-1]
    commonest = re.search(r"Word \d+: \d+ of 841", main(visitor).inner_text())[0]
    slide(visitor, "Word, by its use here", "ArrowRight")
    expect(main(visitor)).not_to_contain_text(commonest)

    switch_to(visitor, "4 Signatures")
    expect(main(visitor)).to_contain_text("224 numbers")
    expect(visitor.locator(".st-key-strips img")).to_have_count(12)
    slide(visitor, "Words (M)", "ArrowLeft")
    expect(visitor.locator(".st-key-signature .bars .point")).to_have_count(16)
    slide(visitor, "Bins (B)", "End")
    expect(main(visitor)).to_contain_text("176 numbers")
    expect(visitor.locator(".katex-error")).to_have_count(0)

    slide(visitor, "Wavelet level", "End")
    expect(visitor.get_by_role("alert")).to_contain_text("At level 5 this image is 6×6 pixels and has no descriptors")


def test_the_playground_starts_on_sets_that_only_bossa_tells_apart(visitor):
    visitor.goto("/how_it_works?step=playground")
    metrics, bars = visitor.get_by_test_id("stMetric"), visitor.locator(".st-key-playground .bars .point")
    expect(metrics).to_contain_text(["BoW cannot tell them apart", "BOSSA sees a difference", "0 of 120"])
    expect(bars).to_have_count(2 * (3 + 3 * 4))
    slide(visitor, "Bins (B)", "Home")
    expect(metrics.nth(1)).to_contain_text("BOSSA cannot tell them apart")
    slide(visitor, "Radius (λ)", "Home")
    expect(metrics.nth(2)).to_contain_text("88 of 120")
    slide(visitor, "Words (M)", "End")
    expect(bars).to_have_count(2 * (8 + 8))


def test_an_upload_is_followed_and_a_bad_one_is_named(visitor):
    visitor.goto("/how_it_works")
    upload(visitor, "mine.png", encoded(picture(1, 300, 200)))
    expect(main(visitor).locator("tr:has(strong)")).to_contain_text("150×100")
    assert main(visitor).locator("img").get_attribute("src").startswith("data:")
    upload(visitor, "<b>notes.jpg", b"not an image")
    expect(visitor.get_by_role("alert")).to_contain_text("Cannot read <b>notes.jpg")
    upload(visitor, "blank.png", encoded(np.zeros((99, 99), np.uint8)))
    expect(main(visitor).locator("tr:has(strong) td")).to_have_text(["1", "50×50", "25.5%", "0"])
    switch_to(visitor, "3 Visual words")
    expect(visitor.get_by_role("alert")).to_contain_text("has no descriptors")


def test_class_names_stay_text(owner, tmp_path):
    record = saved.add_path(hostile_manifest(tmp_path), "Hostile steps")
    owner.goto("/how_it_works?step=signatures")
    choose(owner, "Dataset", record.name)
    expect(owner.locator(".st-key-strips").get_by_test_id("stImageCaption")).to_have_text(HOSTILE)
    saved.remove(record.id)
