"""A trace of the system calls of a default run, a report and the dashboard, with their workers."""

import json
import re
import subprocess
import sys

import pytest

from tests.support.needs import program
from tests.support.server import running_server
from tests.support.student import Tab, new_visitor


@pytest.mark.slow
def test_a_run_a_report_and_the_dashboard_name_no_address_beyond_loopback(tmp_path):
    calls = "trace=connect,bind,sendto,sendmsg,sendmmsg"
    trace = [program("strace", "strace"), "--seccomp-bpf", "-ff", "-s", "0", "-e", calls, "-o", f"{tmp_path}/trace"]
    command = [*trace, sys.executable, "-m", "bossa_core"]
    with running_server(tmp_path, wrapper=trace) as server, Tab(server.url, new_visitor(server.url)) as tab:
        tab.wait_until_finished()
        assert tab.charts and not tab.errors
    sweep = json.loads(subprocess.check_output([*command, "run", "tiles", "--json"]))["sweep"]
    subprocess.run([*command, "report", sweep, "-o", tmp_path / "report.html"], check=True)

    traced = "".join(path.read_text() for path in tmp_path.glob("trace.*"))
    # The server's own port shows that the trace works. A name server can be on loopback, so its port counts too.
    assert set(re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', traced)) - {"::1"} == {"127.0.0.1"}
    assert "htons(53)" not in traced
