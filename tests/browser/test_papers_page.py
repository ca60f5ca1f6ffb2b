import shutil

from playwright.sync_api import expect

from bossa_core.experiments.plan import make_plan
from bossa_core.experiments.spec import load_preset
from bossa_core.export.bundles import export_bundle, import_bundle
from bossa_core.jobs.foreground import run_here
from bossa_core.papers.catalogue import WAVELET
from bossa_core.papers.claims import check_claims
from bossa_core.results import store
from tests.support.browser import settle
from tests.support.classroom_pages import main, shown_sweep, tiles
from tests.support.sample_files import write_files


def finished_results(page, preset):
    """Waits for the run, and checks that the table of claims says what its results say."""
    sweep, rows = shown_sweep(page), page.locator(".st-key-claims tbody tr")
    expect(rows.first).not_to_contain_text("Not measured")
    results = store.results_of(sweep)
    for number, claim in enumerate(check_claims(preset, results, sweep.entries)):
        expect(rows.nth(number).locator("td")).to_have_text([claim.claim, claim.paper, claim.measured, claim.verdict])
    settle(page)
    return results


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
