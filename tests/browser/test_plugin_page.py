import pytest
from playwright.sync_api import expect

from bossa_core.results import store
from tests.support.browser import choose, enter, press, settle
from tests.support.manual import write_plugin
from tests.support.server import running_server


@pytest.mark.slow
def test_the_owner_loads_the_manuals_plugin_and_sweeps_its_setting(new_page, tmp_path, monkeypatch):
    with running_server(tmp_path) as server:  # Its own, since a plug-in changes a server.
        monkeypatch.setenv("BOSSA_HOME", str(server.home))
        owner, visitor = new_page(server, as_owner=True), new_page(server)
        visitor.goto("/sweeps?view=new")
        expect(visitor.get_by_role("button", name="Start", exact=True)).to_be_visible()
        expect(visitor.get_by_role("button", name="Plug-ins")).to_have_count(0)
        visitor.close()
        owner.goto("/sweeps?view=new")
        settle(owner)
        owner.get_by_role("button", name="Plug-ins").locator("visible=true").click()
        owner.get_by_role("textbox", name="Python file").fill(str(write_plugin(tmp_path)))
        press(owner, "Load")
        expect(owner.get_by_text("Loaded: damped.py")).to_be_visible()
        owner.keyboard.press("Escape")
        settle(owner)
        toml = owner.get_by_role("textbox", name="The same sweep as TOML")
        toml.fill('[grid]\nlevel = [2]\nwords = [8]\npooling = ["bow"]')
        toml.blur()
        choose(owner, "Pooling", "Damped")
        owner.get_by_text("More parameters").click()
        for value in ("2", "3"):
            enter(owner, "Alpha", value)
        press(owner, "Start")
        expect(owner.locator(".leader").filter(has_text="Damped, alpha 3")).to_have_count(1)
        [sweep] = store.list_sweeps()
        assert [*sweep.plugins] == ["damped.py"]
        owner.close()
