"""A visitor on another host, behind nginx as the manual configures it. Each host is a network namespace."""

import contextlib
import os
import re
import subprocess
import time

import pytest
from playwright.sync_api import Error, expect

from tests.support.browser import find_chromium, launch, wait_for_comparison
from tests.support.needs import program
from tests.support.server import CHECKOUT, running_server

LAB, STUDENT = "192.0.2.1", "192.0.2.2"  # Reserved for documentation, and known only inside the two namespaces.


@pytest.fixture
def hosts():
    """For each of two hosts on one cable, the words that run a command there."""
    if not hasattr(os, "geteuid") or os.geteuid():
        pytest.skip("Only root can make network namespaces")
    ip = program("ip", "iproute2")
    names = {address: f"bossa-{os.getpid()}-{address}" for address in (LAB, STUDENT)}
    with contextlib.ExitStack() as cleanup:
        for name in names.values():
            subprocess.run([ip, "netns", "add", name], check=True)
            cleanup.callback(subprocess.run, [ip, "netns", "delete", name], check=True)
        cable = f"link add cable netns {names[LAB]} type veth peer name cable netns {names[STUDENT]}"
        subprocess.run([ip, *cable.split()], check=True)
        for address, name in names.items():
            commands = f"address add {address}/24 dev cable\nlink set cable up\nlink set lo up\n"
            subprocess.run([ip, "-netns", name, "-batch", "-"], input=commands, text=True, check=True)
        yield {address: [ip, "netns", "exec", name] for address, name in names.items()}


@pytest.fixture
def lab(hosts, tmp_path):
    [location] = re.findall(r"```nginx\n(.*?)```", (CHECKOUT / "docs/hosting.md").read_text("utf-8"), re.DOTALL)
    settings = f"""daemon off; user root; pid {tmp_path}/nginx.pid; events {{}}
        http {{ access_log {tmp_path}/access.log; server {{ listen 80; {location} }} }}"""
    (tmp_path / "nginx.conf").write_text(settings)
    arguments = ["-m", "bossa_core", "dashboard", "--no-browser"]
    environment = {"BOSSA_PUBLIC_URL": f"http://{LAB}", "BOSSA_ACCESS_CODE": "lecture"}
    with (
        running_server(tmp_path, arguments, environment, wrapper=hosts[LAB]) as server,
        subprocess.Popen([*hosts[LAB], program("nginx", "nginx-light"), "-c", tmp_path / "nginx.conf"]) as nginx,
    ):
        try:
            while not (tmp_path / "nginx.pid").exists():  # It is written once the port is open.
                assert nginx.poll() is None
                time.sleep(0.05)
            yield server
        finally:
            nginx.terminate()


@pytest.fixture
def student(browser, hosts, tmp_path):
    (starter := tmp_path / "chromium").write_text(
        f'#!/bin/sh\nexec {" ".join(hosts[STUDENT])} {find_chromium()} "$@"\n'
    )
    starter.chmod(0o755)
    with launch(browser.browser_type, str(starter)) as elsewhere:
        context = elsewhere.new_context()
        context.set_default_timeout(120_000)
        yield context.new_page()


@pytest.mark.slow
def test_a_student_on_another_host_gets_in_with_the_code_and_only_as_a_visitor(lab, student, tmp_path):
    assert student.goto(f"http://{LAB}/").status == 403
    student.get_by_label("Access code").fill("lecture")
    student.keyboard.press("Enter")
    wait_for_comparison(student, rows=6)
    expect(student.get_by_role("button", name="Visitor")).to_be_visible()
    assert "lecture" not in student.url

    # nginx reaches the dashboard from loopback, which gives nobody a right, and the dashboard's own port is closed.
    student.goto(f"http://{LAB}/datasets")
    expect(student.get_by_role("button", name="Visitor")).to_be_visible()
    with pytest.raises(Error, match="ERR_CONNECTION_REFUSED"):
        student.context.new_page().goto(f"http://{LAB}:8501/")

    student.goto(lab.owner_link.replace(lab.url, f"http://{LAB}"))
    expect(student.get_by_role("button", name="Owner")).to_be_visible()
    assert {line.split()[0] for line in (tmp_path / "access.log").read_text().splitlines()} == {STUDENT}
